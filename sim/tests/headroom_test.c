/* Searches that pass over full nodes in blocks, against plain scans, on enough nodes for that. */
#include "policies/oracle/scan.h"
#include "sim/tests/playing.h"

static void place_by_scan(struct scenario *scenario, void *scan)
{
    struct policy_choice *policy = &g_array_index(scenario->policies, struct policy_choice, 0);

    policy->placement = policy->allocation = scan;
}

static void nodes_that_lack_cpu_or_memory_change_no_choice(void **state)
{
    static const char scenario[] =
        "cluster: [{count: 140, " H100 ", gpus: 3, mig: dynamic, cpu: 12, memory: 12}]\n"
        "workload: [{generate: {count: 2500, arrivals: {poisson: 1}, duration: {exponential: 550}, "
        "mix: [{requests: {1g.10gb: 1, cpu: 1, memory: 5}}, {requests: {1g.10gb: 1, cpu: 6}}, "
        "{requests: {2g.20gb: 1, cpu: 3, memory: 2}}, {requests: {3g.40gb: 1, cpu: 2, memory: 7}}, "
        "{requests: {7g.80gb: 1, cpu: 5, memory: 1}}]}}]\n";
    const struct mig_policy *scans[] = {&scan_best_fit, &scan_first_fit};

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(scans); i++) {
        const char *policy = KEYS("best-fit", "first-fit")[i];
        g_autoptr(Played) fast = play(scenario, policy);
        g_autoptr(Played) naive =
            play_changed(scenario, policy, 1, place_by_scan, (void *)scans[i]);

        assert_true(fast->run->pods.by_cause_s[CAUSE_CPU_MEMORY] > 0);
        assert_true(g_str_equal(fast->log->str, naive->log->str));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_that_lack_cpu_or_memory_change_no_choice)};

    return RUN_WITH_FILES(tests);
}
