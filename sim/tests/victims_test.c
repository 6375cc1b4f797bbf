/* Every policy preempts by the same rules, and within the disruption budgets if it can. */
#include "sim/tests/playing.h"

#define URGENT "{pods: [{name: urgent, at: 1m, priority: 10, duration: 1m, requests: {gpu: 1}}]}"
#define FULL                                                                                       \
    "cluster: [{" H100 ", gpus: 1, mig: dynamic}]\n"                                               \
    "workload: [{pods: [{name: low, duration: 61m, requests: {gpu: 1}}]}, " URGENT "]\n"

static void an_urgent_pod_waits_under_no_policy_unless_preemption_is_off(void **state)
{
    (void)state;
    for (size_t i = 0; i < mig_builtin_count(); i++) {
        g_autoptr(Played) on = play(FULL, mig_builtin_policy(i)->name);
        g_autoptr(Played) off = play(FULL "preemption: false", mig_builtin_policy(i)->name);

        assert_logged(on, "urgent", "start", "60");
        assert_logged(on, "low", "state", "preempted");
        assert_logged(off, "urgent", "start", "3660");
    }
}

#define POD_SPEC(priority)                                                                         \
    "spec: {priority: " #priority                                                                  \
    ", containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}"
#define TEMPLATE "template: {metadata: {labels: {app: web}}, " POD_SPEC(1) "}"
#define DEPLOYMENT(replicas)                                                                       \
    "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: " #replicas   \
    ", " TEMPLATE "}}"
#define JOB                                                                                        \
    "{apiVersion: batch/v1, kind: Job, metadata: {name: web}, spec: {parallelism: 3, " TEMPLATE "}}"
#define ONE_JOB_POD                                                                                \
    "{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {" TEMPLATE "}}"
#define BARE(name) "{kind: Pod, metadata: {name: " name ", labels: {app: web}}, " POD_SPEC(1) "}"
#define HIGH "priority: 10, requests: {gpu: 1}"
#define BARE_PODS BARE("a") "\n---\n" BARE("b") "\n---\n" BARE("c")

/* Three of the four GPUs hold pods of priority 1 under the budget. The fourth holds "other", of
 * priority 2, which goes only when the budget is used up. */
static void a_budget_turns_preemption_to_a_more_important_pod(void **state)
{
    static const struct {
        const char *covered;
        const char *limit;
        int allowed;
    } cases[] = {
        {DEPLOYMENT(3), "minAvailable: 3", 0},
        {DEPLOYMENT(3), "minAvailable: 2", 1},
        {DEPLOYMENT(3), "minAvailable: 1", 2},
        {DEPLOYMENT(3), "minAvailable: 34%", 1},
        {DEPLOYMENT(3), "minAvailable: 33%", 2},
        {DEPLOYMENT(3), "maxUnavailable: 0", 0},
        {DEPLOYMENT(3), "maxUnavailable: 1", 1},
        {DEPLOYMENT(3), "maxUnavailable: 34%", 2},
        {DEPLOYMENT(4), "maxUnavailable: 1", 0},
        {DEPLOYMENT(4), "maxUnavailable: 2", 1},
        {JOB, "minAvailable: 2", 1},
        {JOB, "maxUnavailable: 1", 0},
        {BARE_PODS, "minAvailable: 1", 2},
        {BARE_PODS, "maxUnavailable: 1", 0},
        {DEPLOYMENT(2) "\n---\n" ONE_JOB_POD, "maxUnavailable: 1", 0},
    };
    static const char *const policies[] = {"kube-default", "least-loss"};

    (void)state;
    /* A replica that has ended before the first preemption no longer counts. */
    write_file("brief.yaml",
               "{apiVersion: apps/v1, kind: Deployment, metadata: {name: brief}, spec: {template: "
               "{metadata: {labels: {app: web}}, spec: {containers: [{name: c}]}}}}");
    for (size_t i = 0; i < 4 * G_N_ELEMENTS(cases); i++) {
        g_autofree char *manifests =
            g_strdup_printf("{kind: Pod, metadata: {name: other}, " POD_SPEC(
                                2) "}\n---\n%s\n---\n"
                                   "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: "
                                   "{name: web}, spec: {%s, "
                                   "selector: {matchLabels: {app: web}}}}",
                            cases[i / 4].covered, cases[i / 4].limit);

        write_file("pods.yaml", manifests);

        /* On one node the budget picks the victim, and on four it picks the node. */
        g_autoptr(Played) played = play(
            phrase_printf("cluster: [{gpu: T4, %s}]\nuntil: 1h\nworkload: [{file: pods.yaml}, "
                          "{file: brief.yaml, duration: 30}, "
                          "{pods: [{at: 1m, " HIGH "}, {at: 2m, " HIGH "}, {at: 3m, " HIGH "}]}]",
                          i / 2 % 2 ? "gpus: 4" : "gpus: 1, count: 4")
                .text,
            policies[i % 2]);

        assert_logged(played, "other", "state end",
                      phrase_printf("preempted %d", 60 * (cases[i / 4].allowed + 1)).text);
        assert_int_equal(played->run->disruption.preempted, 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_urgent_pod_waits_under_no_policy_unless_preemption_is_off),
        cmocka_unit_test(a_budget_turns_preemption_to_a_more_important_pod),
    };

    return RUN_WITH_FILES(tests);
}
