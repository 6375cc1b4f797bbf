/* Kueue's recorded decisions, through the readers and the engine, on nodes with room for all. */
#include "bench/tests/recordings.h"
#include "sim/compiled/compile.h"
#include "sim/engine/engine.h"
#include "sim/quota/admission.h"
#include "traces/workload/workload.h"

#include <string.h>

#define FAIR_SHARING                                                                               \
    "{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration, fairSharing: "               \
    "{preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]}}"

static void append_node(GString *text, const struct value *flavor)
{
    g_string_append_printf(text, "- {name: %s, count: 4, gpu: T4, gpus: 16, cpu: 4000, labels: {",
                           value_path(flavor, "metadata name")->text);
    FOR_EACH_CHILD(label, value_path(flavor, "spec nodeLabels"))
        g_string_append_printf(text, "%s: %s, ", label->name, label->text);
    g_string_append(text, "}}\n");
}

static void append_pods(GString *text, const struct value *workload)
{
    static const char *const copied[] = {"name", "namespace", "queue", "priority", "duration"};

    g_string_append_printf(text, "  - {recreated_by: job, at: %s, ",
                           value_text(workload, "arrival", ""));
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
        g_string_append_printf(text, "%s: %s, ", copied[i], value_text(workload, copied[i], ""));
    if (!value_text_is(workload, "count", "1"))
        g_string_append_printf(text, "replicas: %s, gang: %s, ", value_text(workload, "count", ""),
                               value_text(workload, "name", ""));
    g_string_append(text, "requests: {");
    FOR_EACH_CHILD(request, value_get(workload, "requests"))
        g_string_append_printf(text, "%s: %s, ", request->name, request->text);
    g_string_append(text, "}}\n");
}

static const char *write_scenario(const struct value *recorded)
{
    g_autoptr(GString) text = g_string_new(NULL);

    write_objects("objects.json", value_get(recorded, "objects"), NULL);
    write_file("fair.yaml", FAIR_SHARING);
    g_string_printf(text, "quotas: {file: [objects.json%s]}\ncluster:\n",
                    value_text_is(recorded, "fair_sharing", "true") ? ", fair.yaml" : "");
    FOR_EACH_CHILD(object, value_get(recorded, "objects"))
        if (value_text_is(object, "kind", "ResourceFlavor"))
            append_node(text, object);
    g_string_append(text, "workload:\n- pods:\n");
    FOR_EACH_CHILD(workload, value_get(recorded, "workloads"))
        append_pods(text, workload);
    return write_file("s.yaml", text->str);
}

/* The state of the observer is a line of text for each pod. */
static GString *line_of(void *lines, const struct pod_record *pod)
{
    return ((GString **)lines)[pod->number];
}

static void note_admission(void *lines, const struct engine *engine, const struct pod_record *pod)
{
    const struct quota_holding *holdings;

    assert_true(quota_holdings(engine, pod, &holdings) > 0);
    g_string_append_printf(line_of(lines, pod), " %s at %g,",
                           flavor_at(engine->scenario->loader->quotas, holdings->flavor)->name,
                           (double)engine->now_ms / 1000);
}

static void note_release(void *lines, const struct engine *engine, const struct pod_record *pod)
{
    g_string_append_printf(line_of(lines, pod), " %s at %g,",
                           quota_preemptor(engine, pod) == NO_QUOTA_NODE ? "finished" : "evicted",
                           (double)engine->now_ms / 1000);
}

static void append_outcome(GString *line, const struct value *outcome)
{
    const struct value *eviction = value_first(value_get(outcome, "evictions"));

    FOR_EACH_CHILD(admission, value_get(outcome, "admissions")) {
        g_string_append_printf(line, " %s at %s,", value_text(admission, "flavor", ""),
                               value_text(admission, "at", ""));
        if (eviction) {
            g_string_append_printf(line, " evicted at %s,", eviction->text);
            eviction = eviction->next;
        }
    }
    if (value_get(outcome, "finished"))
        g_string_append_printf(line, " finished at %s,", value_text(outcome, "finished", ""));
}

static void run_engine(const struct scenario *scenario, const GArray *pods, GString **lines)
{
    static const struct observer observer = {
        .on = {[STEP_TAKES_QUOTA] = note_admission, [STEP_FREES_QUOTA] = note_release}};
    g_autoptr(Compiled) compiled = compiled_create(scenario, pods, NULL);
    const struct mig_policy *policy = mig_builtin_find("first-fit");
    struct engine setup = {.scenario = scenario,
                           .pods = pods,
                           .submitted = pods->len,
                           .compiled = compiled,
                           .policy = policy->name};
    struct run_result result = {0};
    struct engine *engine;

    assert_non_null(compiled);
    assert_int_equal(mig_scheduler_create(
                         compiled->cluster,
                         &(struct mig_scheduler_spec){.placement = policy, .allocation = policy},
                         &setup.scheduler),
                     MIG_OK);
    engine = engine_create(&setup);
    engine_watch(engine, &observer, lines);
    assert_true(engine_run(engine, &result, NULL));
    assert_int_equal(kueue_loops(quota_kueue(engine))->len, 0);
    engine_destroy(engine);
    mig_scheduler_destroy(setup.scheduler);
    run_result_clear(&result);
}

static unsigned check_case(const struct value *recorded)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(Scenario) scenario = scenario_load(write_scenario(recorded), NULL, &error);

    assert_string_equal(error ? error->message : "", "");

    g_autoptr(GArray) pods = workload_pods(scenario->workload, 1, NULL);
    GString **lines = ARENA_NEW(arena, GString *, pods->len);
    GString *name = arena_string(arena);
    GString *expected = arena_string(arena);

    for (guint p = 0; p < pods->len; p++)
        lines[p] = arena_string(arena);
    run_engine(scenario, pods, lines);
    for (guint p = 0; p < pods->len; p++) {
        const char *pod = pod_name(pod_at(pods, p), name);
        const struct value *outcome =
            value_get(value_get(recorded, "outcome"), arena_text_of(arena, pod, strcspn(pod, "-")));

        assert_non_null(outcome);
        append_outcome(g_string_truncate(expected, 0), outcome);
        if (!g_string_equal(lines[p], expected))
            fail_msg("%s, %s:%s but Kueue had%s", value_text(recorded, "id", ""), pod,
                     lines[p]->str, expected->str);
    }
    return (unsigned)value_count(value_get(recorded, "outcome"));
}

static void every_recorded_admission_and_eviction_matches(void **state)
{
    (void)state;
    assert_int_equal(for_each_recording(RECORDINGS "admission.jsonl.gz", check_case), 2912);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_recorded_admission_and_eviction_matches),
    };

    return RUN_WITH_FILES(tests);
}
