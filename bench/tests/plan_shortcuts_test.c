/* The short cuts of a plan, each against the long way: stopping a replay, guessing where to begin,
 * taking the runs of another policy, and using parsed traces again. */
#include <math.h>

#include "bench/plan/count_plan.h"
#include "bench/study/export.h"
#include "sim/run/wait_limits.h"
#include "sim/tests/playing.h"
#include "traces/workload/workload.h"

#define GROUP "{name: n, count: 3, " H100 ", gpus: 4}"

static char *draw_scenario(GRand *random, const char *line)
{
    return g_strdup_printf(
        "cluster: [{name: n, count: %d, " H100 ", gpus: 4}]\n"
        "workload: [{generate: {count: 150, arrivals: {poisson: 0.02}, duration: {exponential: 8m},"
        " mix: [{weight: 6, team: a, requests: {gpu: 1}}, {weight: 2, team: b, requests: {gpu: 4}},"
        " {team: b, priority: 5, requests: {gpu: 2}}]}%s}]\n"
        "policies: [%s]\nexpect: ['%s']\n%s\n",
        g_rand_int_range(random, 2, 12),
        any_of(random, KEYS("", ", pending_timeout: 1h", ", recreated_by: none")),
        any_of(random, KEYS("best-fit", "random", "best-fit, replica-aware")), line,
        any_of(random, KEYS("", "warmup: 20m", "until: 100m", "queue: backfill", "growth: 1.5",
                            "plan: {spare: [0, 1]}", "plan: {max: 5}")));
}

static const char *draw_figure(GRand *random)
{
    return any_of(random,
                  KEYS("pending_seconds.p50", "pending_seconds.p95", "pending_seconds.p99",
                       "pending_seconds.max", "pending_seconds.mean", "pending_seconds.total",
                       "by_team.b.pending_seconds.p95", "by_size.4.pending_seconds.mean",
                       "by_resource.nvidia.com/gpu.pending_seconds.p95"));
}

static bool is_stopped(const struct scenario *scenario, uint64_t seed, struct figure figure,
                       double most_s)
{
    g_autoptr(GArray) pods = workload_pods(scenario->workload, seed, NULL);
    g_autoptr(GArray) limits = g_array_new(false, false, sizeof(struct wait_limit));
    g_autoptr(GArray) runs = g_array_set_size(run_results_create(), 1);
    g_autoptr(GError) error = NULL;
    struct wait_limit limit;

    assert_true(wait_limit_make(figure, false, most_s, "less", &limit));
    replay_run(&(struct replay){.scenario = scenario,
                                .pods = pods,
                                .policy = policy_at(scenario, 0),
                                .seed = seed,
                                .wait_limits = g_array_append_val(limits, limit)},
               run_at(runs, 0), &error);
    return g_error_matches(error, SIM_ERROR, SIM_STOPPED);
}

/* Pods of a warm-up, and those that outlast the run, make the stop come late or never. */
static void a_replay_stops_just_if_it_would_pass_the_limit(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned stops = 0;

    (void)state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        g_autofree char *text = draw_scenario(random, "pods.never_fit == 0");
        g_autoptr(Scenario) scenario = scenario_from_text(text, NULL);
        g_autoptr(Played) whole = play_seed(text, policy_at(scenario, 0)->name, seed);
        struct figure figure = figure_named(draw_figure(random));
        double value = figure_or_zero(figure, whole->run);

        assert_false(is_stopped(scenario, seed, figure, value));
        if (value > 0 && !scenario->warmup_ms && scenario->until_ms == NO_END) {
            assert_true(is_stopped(scenario, seed, figure, nextafter(value, 0)));
            stops++;
        }
    }
    assert_true(stops >= 10);
}

static void ignore_progress(void *data)
{
    (void)data;
}

static const struct count_plan *make_plan(const struct scenario *scenario, struct seeds seeds,
                                          bool is_plain, struct arena *arena)
{
    struct plan_spec *spec =
        ARENA_MAKE(arena, struct plan_spec, .scenario = scenario, .seeds = seeds,
                   .workers = ARENA_NEW(arena, struct workers, 1), .arena = arena,
                   .plays_all_whole = is_plain, .is_naive = is_plain, .progress = ignore_progress);

    assert_true(plan_spec_read(spec, NULL));
    return (const struct count_plan *)plan_counts(spec, NULL);
}

static char *describe(const struct count_plan *plan)
{
    struct page *page = page_create(PAGE_TEXT, NULL);

    count_plan_describe(&plan->plan, page);
    return page_finish(page);
}

static void a_plan_with_short_cuts_says_the_same_as_one_without(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    unsigned stops = 0;

    (void)state;
    for (unsigned round = 0; round < 16; round++) {
        const char *figure = round % 4 ? draw_figure(random) : "by_team.*.pending_seconds.p95";
        g_autofree char *line =
            g_strconcat(figure, any_of(random, KEYS(" <= 1m", " < 10m", " <= 30m", " == 0")), NULL);
        g_autofree char *text = draw_scenario(random, line);
        g_autoptr(Scenario) scenario = scenario_from_text(text, NULL);
        g_autoptr(Arena) arena = arena_create();
        struct seeds seeds = {round, 1 + round % 3 / 2};
        const struct count_plan *quick = make_plan(scenario, seeds, false, arena);
        const struct count_plan *plain = make_plan(scenario, seeds, true, arena);
        const GPtrArray *tried = quick->headline->trials->all;

        assert_string_equal(arena_own(arena, describe(quick), g_free),
                            arena_own(arena, describe(plain), g_free));
        for (guint i = 0; i < tried->len; i++) {
            const struct trial *trial = tried->pdata[i];

            assert_false(
                trial->was_stopped &&
                (trial->set || trial_at(plain->headline->trials, trial->counts)->is_enough));
            stops += trial->was_stopped;
        }
    }
    assert_true(stops >= 20);
}

static char *runs_of(const struct count_plan *plan)
{
    return study_json(plan->plan.study, NULL, NULL);
}

static void replica_aware_takes_the_runs_of_best_fit_only_without_replicas(void **state)
{
    static const struct {
        const char *keys, *small, *large;
        bool repeats;
    } cases[] = {
        {"mig: dynamic", "1g.10gb: 1", "3g.40gb: 2", true},
        {"cpu: 64", "gpu: 0.3", "gpu: 2", true},
        {"plugin_config: {sharing: {timeSlicing: {resources: [{name: gpu, replicas: 2}]}}}",
         "gpu: 1", "gpu: 2", false},
    };

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf(
            "cluster: [{" H100 ", gpus: 2, %s}]\nworkload: [{generate: {count: 100, arrivals: "
            "{poisson: 0.01}, duration: {exponential: 8m}, mix: [{requests: {%s}}, {requests: "
            "{%s}}]}}]\n"
            "policies: [replica-aware, best-fit]\nexpect: [pending_seconds.p95 <= 1m]\nspeed: "
            "false\n",
            cases[i].keys, cases[i].small, cases[i].large);
        g_autoptr(Scenario) scenario = scenario_from_text(text, NULL);
        g_autoptr(Arena) arena = arena_create();
        const struct count_plan *quick = make_plan(scenario, (struct seeds){i, 1}, false, arena);
        const struct count_plan *plain = make_plan(scenario, (struct seeds){i, 1}, true, arena);

        assert_int_equal(first_answer(quick, 0)->trials->original != NULL, cases[i].repeats);
        assert_string_equal(arena_own(arena, runs_of(quick), g_free),
                            arena_own(arena, runs_of(plain), g_free));
    }
}

/* The pod log of the variant, and its warnings. */
static char *replay_variant(const struct scenario *base, const char *path, const char *yaml)
{
    g_autoptr(Arena) arena = arena_create();
    struct value *settings = value_create(arena, VALUE_MAP, "point", (struct location){0});

    settings_add(settings, path, yaml, arena);

    g_autoptr(Scenario) scenario = scenario_vary(base, settings, NULL);
    g_autoptr(GArray) pods = workload_pods(scenario->workload, 1, NULL);
    g_autoptr(GArray) runs = g_array_set_size(run_results_create(), 1);
    GString *log = g_string_new(NULL);

    assert_true(replay_run(
        &(struct replay){
            .scenario = scenario, .pods = pods, .policy = policy_at(scenario, 0), .pod_log = log},
        run_at(runs, 0), NULL));
    for (guint i = 0; i < scenario->loader->warnings->len; i++)
        g_string_append(log, scenario->loader->warnings->pdata[i]);
    return g_string_free(log, false);
}

#define NATIVE "name,arrival,duration,resource,count\na,5,60,gpu,4\nb,0,90,gpu,1\nc,7,30,gpu,4\n"
#define PHILLY                                                                                     \
    "timestamp,duration,num_gpus\n2017-10-01 00:00:09,50,16\n2017-10-01 00:00:00,70,2\n"           \
    "2017-09-30 00:00:00,5,1\n"
#define SACCT(node)                                                                                \
    "JobID|Submit|Start|End|AllocTRES|State|NodeList\n"                                            \
    "1|2024-01-01T00:00:00|2024-01-01T00:00:00|2024-01-01T01:00:00|cpu=1,gres/gpu=2,node=1|"       \
    "COMPLETED|" node "\n"
#define DAEMONS                                                                                    \
    "apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: d}\n"                                  \
    "spec: {selector: {matchLabels: {a: d}}, template: {metadata: {labels: {a: d}},\n"             \
    "  spec: {containers: [{name: c, image: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}}\n"
#define SLOW_GROUP "{name: n, count: 3, gpu: A100-SXM4-80GB, gpus: 4}"

/* The file is emptied once the scenario is loaded, so a variant that reads it again has no pods. */
static void a_variant_takes_kept_traces_only_where_that_changes_nothing(void **state)
{
    static const struct {
        const char *cluster, *trace, *keys, *path, *value;
        bool is_kept;
    } cases[] = {
        {GROUP, NATIVE, "", "cluster.n.count", "1", true},
        {GROUP, NATIVE, ", speedup: 2, team: x", "growth", "2", true},
        {GROUP, PHILLY, ", from: 2017-10-01 00:00:05", "cluster.n.count", "5", true},
        {GROUP, SACCT("gpu07"), "", "cluster.n.count", "9", true},
        {GROUP, DAEMONS, "", "cluster.n.count", "9", true},
        {GROUP ", {name: m, gpus: 0}", NATIVE, "", "cluster.m.count", "0", false},
        {GROUP, PHILLY, "", "cluster.n.gpus", "8", false},
        {GROUP, NATIVE, "", "workload.1.duration", "5", false},
        {SLOW_GROUP, SACCT("n-7"), "", "cluster.n.count", "9", false},
    };

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf(
            "cluster: [%s]\nworkload: [{pods: [{name: p, duration: 9, requests: {gpu: 3}}]}, "
            "{file: t.csv%s}]\npolicies: [best-fit]\n",
            cases[i].cluster, cases[i].keys);
        g_autofree char *header = g_strndup(cases[i].trace, strcspn(cases[i].trace, "\n") + 1);

        write_file("t.csv", cases[i].trace);

        g_autoptr(Scenario) plain = scenario_load(write_file("s.yaml", text), NULL, NULL);
        g_autoptr(Scenario) keeping =
            scenario_load("s.yaml", &(struct scenario_options){.keeps_files = true}, NULL);
        g_autofree char *expected = replay_variant(plain, cases[i].path, cases[i].value);
        g_autofree char *found = replay_variant(keeping, cases[i].path, cases[i].value);

        assert_string_equal(found, expected);
        write_file("t.csv", header);

        g_autofree char *later = replay_variant(keeping, cases[i].path, cases[i].value);

        assert_int_equal(g_str_equal(later, expected), cases[i].is_kept);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replay_stops_just_if_it_would_pass_the_limit),
        cmocka_unit_test(a_plan_with_short_cuts_says_the_same_as_one_without),
        cmocka_unit_test(replica_aware_takes_the_runs_of_best_fit_only_without_replicas),
        cmocka_unit_test(a_variant_takes_kept_traces_only_where_that_changes_nothing),
    };

    return RUN_WITH_FILES(tests);
}
