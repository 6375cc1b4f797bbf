#include "bench/measure/fuzz/targets.h"

#include <math.h>

#include "bench/gate/baseline.h"
#include "bench/gate/expectation.h"
#include "bench/measure/fuzz/extender.h"
#include "bench/measure/fuzz/rules.h"
#include "bench/measure/fuzz/status.h"
#include "sim/run/replay.h"
#include "traces/input/document.h"
#include "traces/input/timestamp.h"
#include "traces/kube/dra/cel.h"
#include "traces/native/writer.h"
#include "traces/workload/workload.h"

/* The A30 has the smallest tables of geometry, which are made anew for each input. */
#define NODE "{name: a30, gpu: A30-24GB, gpus: 2, cpu: 64, memory: 256Gi"
#define CLUSTER "cluster: [" NODE ", count: 2, mig: dynamic}, {name: t4, gpu: T4, gpus: 2}]\n"
#define WORKLOAD                                                                                   \
    "workload: [{pods: [{name: a, replicas: 3, duration: 5, requests: {gpu: 1}}, {name: b, "       \
    "requests: {1g.6gb: 2, cpu: 1}}]}]\n"
#define POLICIES "policies: [best-fit, kube-scheduler, least-loss]\n"

static bool quantity(const char *text)
{
    g_autoptr(GError) error = NULL;
    struct field field = {.name = "memory", .text = text};
    int64_t whole = 0;
    int64_t milli = 0;
    int64_t millionths = 0;
    char *end = NULL;
    double real = g_ascii_strtod(text, &end);
    bool accepted = field_quantity(field, &whole, &error);

    if (field_cpu_milli(field, &milli, NULL) && accepted)
        g_assert(whole == milli / 1000 + (milli % 1000 > 0));
    if (field_millionths(field, &millionths, NULL) && accepted)
        g_assert(millionths >= 0 && millionths / 1000000 <= whole);
    if (accepted && !*end)
        g_assert(fabs((double)whole - real) <= 1 + real * 1e-12);
    if (field_real(field, -1e30, 1e30, &real, NULL))
        g_assert(isfinite(real));
    return fuzz_judge(accepted, error);
}

static bool time_or_date(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) seconds = g_string_new(NULL);
    struct timestamp date;
    int64_t ms = 0;
    int64_t again_ms = 0;
    char *end = NULL;
    double real = g_ascii_strtod(text, &end);
    bool is_time = field_time_ms((struct field){.name = "at", .text = text}, &ms, &error);
    bool is_date = timestamp_parse(text, &date);

    if (is_date)
        g_assert(date.day_first_ms != NO_TIMESTAMP || date.month_first_ms != NO_TIMESTAMP);
    if (!fuzz_judge(is_time, error))
        return is_date;
    append_seconds(seconds, ms);
    g_assert(ms >= 0 && field_time_ms((struct field){.text = seconds->str}, &again_ms, NULL));
    g_assert(again_ms == ms && (*end || fabs((double)ms - real * 1000) <= 0.51));
    return true;
}

static bool cel(const char *text)
{
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) error = NULL;
    struct value expression = {.kind = VALUE_TEXT, .text = text, .at = {"claim", 1}};
    const struct value *device = document_from_text(
        "{attributes: {profile: {string: 1g.10gb}, index: {int: 2}, on: {bool: true}, "
        "driverVersion: {version: 580.105.8}}, capacity: {memory: {value: 9984Mi}}}",
        "device", expression.at, arena, NULL);
    enum cel_verdict verdict = CEL_REJECTS;
    struct phrase missing = {""};
    bool in_subset = cel_evaluate(&expression, NULL, &verdict, &missing, NULL);
    bool accepted = cel_evaluate(&expression, device, &verdict, &missing, &error);

    g_assert(in_subset || !accepted);
    return fuzz_judge(accepted, error);
}

static bool expect(const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Scenario) scenario = scenario_from_text(CLUSTER WORKLOAD "expect: [LINE]", NULL);

    value_get(scenario->tree, "expect")->first->text = text;

    const GArray *lines = expectations_read(scenario, &error);

    for (guint i = 0; lines && i < lines->len; i++) {
        const struct expectation *line = expectation_at(lines, i);

        g_assert(isfinite(line->bound) && line->accepted);
    }
    return fuzz_judge(lines, error);
}

static void replay(const struct scenario *scenario, const GArray *pods)
{
    if (pods->len > MOST_REPLAYED || scenario->loader->gpu_count > MOST_REPLAYED ||
        scenario->loader->nodes->len > MOST_REPLAYED)
        return;

    g_autoptr(GError) error = NULL;
    g_autoptr(GString) log = g_string_new(NULL);
    guint policy = pods->len % scenario->policies->len; /* One is enough for each input. */
    struct replay run = {.scenario = scenario,
                         .pods = pods,
                         .seed = 1,
                         .pod_log = log,
                         .policy = policy_at(scenario, policy)};
    struct run_result result = {0};
    bool done = replay_run(&run, &result, &error);

    if (fuzz_judge(done, error))
        run_result_clear(&result);
}

/* The pods of a scenario that loads, once they have been replayed; or NULL. */
static GArray *play(const struct scenario *scenario, GError **error)
{
    GArray *pods = scenario ? workload_pods(scenario->workload, 1, error) : NULL;

    if (!fuzz_judge(pods, *error))
        return NULL;
    for (guint i = 0; i < pods->len; i++)
        g_assert(pod_at(pods, i)->arrival_ms >= (i ? pod_at(pods, i - 1)->arrival_ms : 0));
    replay(scenario, pods);
    return pods;
}

static void append_text(void *string, const char *text, size_t size)
{
    g_string_append_len(string, text, (gssize)size);
}

struct conversion {
    GString *native; /* NULL if the input was refused. */
    bool warned;
};

/* Of a scenario that names the file `input`. */
static struct conversion convert(const char *scenario_text, const char *input)
{
    g_autoptr(GError) error = NULL;

    fuzz_save("input", input);

    g_autoptr(Scenario) scenario = scenario_from_text(scenario_text, &error);
    g_autoptr(GArray) pods = play(scenario, &error);

    if (!pods)
        return (struct conversion){0};

    GString *native = g_string_new(NULL);
    guint earlier_warnings = scenario->loader->warnings->len;

    native_write(scenario->loader, pods, append_text, native);
    return (struct conversion){native, scenario->loader->warnings->len > earlier_warnings};
}

static bool loads(const char *scenario_text, const char *input)
{
    g_autoptr(GString) native = convert(scenario_text, input).native;

    return native;
}

/* What is written as a native trace without a warning reads back as the same pods. */
static bool workload(const char *text)
{
    static const char scenario[] = CLUSTER POLICIES "workload: [{file: input}]";
    struct conversion first = convert(scenario, text);
    g_autoptr(GString) native = first.native;

    if (native && !first.warned) {
        g_autoptr(GString) again = convert(scenario, native->str).native;

        g_assert_cmpstr(native->str, ==, again ? again->str : NULL);
    }
    return native;
}

static bool nodes(const char *text)
{
    return loads("cluster: [{file: input}]\n" WORKLOAD POLICIES, text);
}

/* One file has both the nodes and their past, which then bear on each other. */
static bool dump(const char *text)
{
#define BOTH POLICIES "growth: 2\ncluster: [{file: input}]\nworkload: [{file: input, as: history"
    bool accepted = loads(BOTH "}]", text);

    return loads(BOTH ", from: 2026-03-02T00:00:00Z}]", text) || accepted;
}

static bool quotas(const char *text)
{
    return loads(CLUSTER WORKLOAD POLICIES "quotas: {file: input}", text);
}

/* A CronJob needs a duration and an end. */
static bool manifests(const char *text)
{
    return loads(CLUSTER POLICIES "workload: [{file: input, duration: 50m}]\nuntil: 3h", text);
}

static bool speeds(const char *text)
{
    return loads(CLUSTER POLICIES "workload: [{speeds: input, pods: [{replicas: 5, duration: 5, "
                                  "requests: {gpu: 1}}, {duration: 5, requests: {1g.6gb: 2}}]}]",
                 text);
}

static bool config(const char *text)
{
    g_autoptr(GError) error = NULL;
    bool accepted = loads("cluster: [" NODE ", mig: {file: input}}]\n" WORKLOAD, text);

    accepted |= loads("cluster: [" NODE ", plugin_config: input}]\n" WORKLOAD, text);
    accepted |= loads(CLUSTER WORKLOAD POLICIES "scheduler_config: input", text);

    g_autoptr(RunSet) baseline = baseline_read("input", &error);

    return fuzz_judge(baseline, error) || accepted;
}

/* The policies are replaced, or the text could load any library as a plug-in. */
static bool whole_scenario(const char *text)
{
    g_autoptr(GError) error = NULL;
    struct scenario_options options = {.policies = (char *[]){"kube-default", "least-loss", NULL}};

    fuzz_save_both(text);

    g_autoptr(Scenario) scenario = scenario_load("input", &options, &error);
    g_autoptr(GArray) pods = play(scenario, &error);

    return pods;
}

/* The importers of pods differ only in their samples, since a file is recognised by its content. */
static const struct {
    const char *name;
    bool (*parse)(const char *text);
} parsers[] = {
    {"quantity", quantity},
    {"time", time_or_date},
    {"cel", cel},
    {"expect", expect},
    {"native", workload},
    {"alibaba-2023", workload},
    {"alibaba-2025", workload},
    {"philly", workload},
    {"slurm", workload},
    {"job-tables", workload},
    {"swf", workload},
    {"prometheus", workload},
    {"pods", workload},
    {"manifests", manifests},
    {"speeds", speeds},
    {"nodes", nodes},
    {"dump", dump},
    {"config", config},
    {"quotas", quotas},
    {"scenario", whole_scenario},
    {"status", fuzz_status},
    {"extender", fuzz_extender},
};

bool fuzz_parser(const char *name, const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parsers); i++)
        if (g_str_equal(parsers[i].name, name))
            return parsers[i].parse(text);
    g_error("there is no parser called %s", name);
}
