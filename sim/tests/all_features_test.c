/* Features break where they meet. A small month is played twice: as it is, and with none of the
 * short cuts, under an audit. `all_features_test FIRST LAST` plays other seeds. */
#include <stdlib.h>

#include "policies/oracle/scan.h"
#include "sim/results/result_json.h"
#include "sim/tests/audit.h"
#include "sim/tests/naive_queue.h"
#include "sim/tests/playing.h"
#include "sim/tests/small_month.h"

/* A seed in which a gang has room only with a reserved node. */
#define GANG_BEHIND_RESERVATION 224

static guint32 first_seed = 1;
#ifdef __SANITIZE_ADDRESS__
static guint32 last_seed = 10;
#else
static guint32 last_seed = 30;
#endif

static const struct {
    const char *name;
    const struct mig_policy *scan; /* NULL if it has none. */
} policies[] = {{"best-fit", &scan_best_fit},
                {"first-fit", &scan_first_fit},
                {"best-fit", &scan_best_fit},
                {"kube-default", NULL},
                {"least-loss", NULL}};

struct twin {
    struct queue_kind queue; /* First, so that a pointer to it is one to the twin. */
    void *(*create_queue)(struct engine *engine);
    const struct mig_policy *scan;
    struct audit audit;
};

static void *create_audited_queue(struct engine *engine)
{
    struct twin *twin = (struct twin *)engine->scenario->twin_queue;

    audit_watch(&twin->audit, engine);
    return twin->create_queue(engine);
}

static void make_naive(struct scenario *scenario, void *data)
{
    struct twin *twin = data;
    struct policy_choice *policy = &g_array_index(scenario->policies, struct policy_choice, 0);

    twin->queue = scenario->queue == QUEUE_kubernetes ? naive_queue : *queue_of(scenario);
    twin->create_queue = twin->queue.create;
    twin->queue.create = create_audited_queue;
    scenario->twin_queue = &twin->queue;
    scenario->takes_no_shortcuts = true;
    if (twin->scan)
        policy->placement = policy->allocation = twin->scan;
}

static char *figures_of(const struct played *played)
{
    yajl_gen json = json_begin();

    json_open_map(json, NULL);
    json_run(json, played->run);
    json_close_map(json);
    return json_finish(json);
}

static bool are_equal(guint32 seed, const char *fast, const char *naive)
{
    g_auto(GStrv) lines = g_strsplit(fast, "\n", -1);
    g_auto(GStrv) twins = g_strsplit(naive, "\n", -1);
    size_t at = 0;

    while (lines[at] && twins[at] && g_str_equal(lines[at], twins[at]))
        at++;
    if (lines[at] || twins[at])
        print_error("seed %u has\n%s\nwhere its twin has\n%s\n", seed, lines[at] ? lines[at] : "",
                    twins[at] ? twins[at] : "");
    return !lines[at] && !twins[at];
}

static bool passes_audit(guint32 seed, const struct pod_figures *pods, const struct audit *audit)
{
    double sum_ms = 0;
    bool passes = !audit->fault;

    if (audit->fault)
        print_error("seed %u at %g s: %s\n", seed, (double)audit->fault_ms / 1000, audit->fault);
    for (enum cause cause = 0; cause < CAUSES; cause++) {
        sum_ms += audit->waits.ms[cause];
        if (pods->by_cause_s[cause] == audit->waits.ms[cause] / 1000)
            continue;
        print_error("seed %u has %g s for %s, and its audit %g s\n", seed, pods->by_cause_s[cause],
                    cause_names[cause], audit->waits.ms[cause] / 1000);
        passes = false;
    }
    assert_near(sum_ms / 1000, pods->total_s, 1e-9);
    return passes;
}

/* So that the scenarios do not quietly cease to use a feature. */
struct coverage {
    double by_cause_s[CAUSES];
    uint64_t preempted;
    uint64_t evicted;
    uint64_t lost;
    uint64_t added_nodes;
};

static void cover(struct coverage *coverage, const struct run_result *run)
{
    for (enum cause cause = 0; cause < CAUSES; cause++)
        coverage->by_cause_s[cause] += run->pods.by_cause_s[cause];
    coverage->preempted += run->disruption.preempted;
    coverage->evicted += run->disruption.evicted;
    coverage->lost += run->disruption.lost;
    coverage->added_nodes += run->cluster.peak_nodes - run->cluster.nodes;
}

static bool equals_its_twin(guint32 seed, struct coverage *coverage)
{
    size_t policy = seed % G_N_ELEMENTS(policies);
    struct twin twin = {.scan = policies[policy].scan};
    g_autofree char *scenario = small_month(seed);
    g_autoptr(Played) fast = play_seed(scenario, policies[policy].name, seed);
    g_autoptr(Played) naive =
        play_changed(scenario, policies[policy].name, seed, make_naive, &twin);
    g_autofree char *fast_figures = figures_of(fast);
    g_autofree char *naive_figures = figures_of(naive);

    cover(coverage, fast->run);
    return are_equal(seed, fast->log->str, naive->log->str) &&
           are_equal(seed, fast_figures, naive_figures) &&
           passes_audit(seed, &fast->run->pods, &twin.audit);
}

static void short_cuts_change_nothing_and_break_no_rule(void **state)
{
    static const enum cause expected[] = {CAUSE_QUOTA,       CAUSE_NODE_FAULT,     CAUSE_STARTUP,
                                          CAUSE_CPU_MEMORY,  CAUSE_FRAGMENTATION,  CAUSE_CAPACITY,
                                          CAUSE_CONSTRAINTS, CAUSE_RECONFIGURATION};
    struct coverage coverage = {0};
    unsigned failures = 0;

    (void)state;
    for (guint32 seed = first_seed; seed <= last_seed; seed++)
        failures += !equals_its_twin(seed, &coverage);
    failures += !equals_its_twin(GANG_BEHIND_RESERVATION, &coverage);
    assert_int_equal(failures, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_true(coverage.by_cause_s[expected[i]] > 0);
    assert_true(coverage.preempted && coverage.evicted && coverage.lost && coverage.added_nodes);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_cuts_change_nothing_and_break_no_rule),
    };

    if (argc == 3) {
        first_seed = (guint32)strtoul(argv[1], NULL, 10);
        last_seed = (guint32)strtoul(argv[2], NULL, 10);
    }
    return RUN_WITH_FILES(tests);
}
