/* Backfill's search among its lines against trying every line, on seeded overloaded clusters. */
#include "sim/tests/playing.h"

#define PODS 140
#define SCENARIOS 42

static const char *const *requests_of(guint32 seed)
{
    static const char *const whole[] = {"gpu,1", "gpu,1", "gpu,2", "gpu,4", ",", NULL};
    static const char *const instances[] = {"1g.10gb,1", "1g.10gb,1", "2g.20gb,1", "3g.40gb,1",
                                            "4g.40gb,1", "7g.80gb,1", NULL};
    static const char *const mixed[] = {"gpu,0.4",   "gpu,2",     "1g.10gb,3",
                                        "3g.40gb,1", "3g.40gb,2", NULL};

    return seed % 3 == 0 ? whole : seed % 3 == 1 ? instances : mixed;
}

/* Pods ask for CPUs and memory of their own, or for one of two sizes. A few never end. */
static void write_pods(GRand *random, guint32 seed)
{
    g_autoptr(GString) text =
        g_string_new("arrival,duration,resource,count,cpu,memory,priority,gang\n");
    int sizes = g_rand_boolean(random) ? 60 : 2;
    int priorities = g_rand_boolean(random) ? 1 : 50;
    int gang_chance = g_rand_int_range(random, 0, 3);

    for (int pod = 0; pod < PODS;) {
        int first = pod;
        int count = g_rand_int_range(random, 0, 8) < gang_chance ? 2 + pod % 2 : 1;
        int priority = g_rand_int_range(random, 0, priorities);
        const char *request = any_of(random, requests_of(seed));
        const char *duration = any_of(random, KEYS("0", "1", "2", "3", "5", "9", "20", "45", "90"));

        for (; pod < first + count; pod++) {
            g_string_append_printf(text, "%d,%s,", first / 2,
                                   first % (seed % 5 ? 59 : 7) == 6 ? "" : duration);
            g_string_append_printf(text, "%s,", pod % 7 ? request : *requests_of(seed));
            g_string_append_printf(text, "%dm,", g_rand_int_range(random, 0, sizes) * 6000 / sizes);
            g_string_append_printf(text, "%dMi,%d,", g_rand_int_range(random, 0, sizes), priority);
            g_string_append_printf(text, count > 1 ? "g%d\n" : "\n", first);
        }
    }
    write_file("pods.csv", text->str);
}

static char *random_scenario(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const char *mig = seed % 3 ? "dynamic" : "off";

    write_pods(random, seed);
    return g_strdup_printf(
        "queue: backfill\npreemption: %s\nworkload: [{file: pods.csv}]\ncluster:\n"
        "- {name: n, count: 2, " H100 ", gpus: %d, mig: %s, cpu: 16, memory: 200Mi}\n"
        "- {name: m, " H100 ", gpus: 1, mig: %s, cpu: 12, plugin_config: {sharing: {timeSlicing: "
        "{resources: [{name: 3g.40gb, replicas: 2}]}}}}\n"
        "events: [{at: 30, do: %s, nodes: n-0, for: 20}]\n",
        seed % 4 ? "false" : "true", seed % 3 == 1 ? 1 : 4, mig, mig,
        any_of(random, KEYS("cordon", "fail-gpu", "drain", "hang-plugin")));
}

static void leaving_lines_out_changes_nothing(void **state)
{
    const char *const *policies = KEYS("best-fit", "first-fit", "replica-aware", "kube-default",
                                       "random", "least-loss", "fgd");
    double held_back_s = 0;

    (void)state;
    for (guint32 seed = 1; seed <= SCENARIOS; seed++) {
        g_autofree char *scenario = random_scenario(seed);
        g_autoptr(Played) fast = play_seed(scenario, policies[seed % 7], seed);
        g_autoptr(Played) naive = play_without_shortcuts(scenario, policies[seed % 7], seed);

        if (!g_str_equal(fast->log->str, naive->log->str))
            fail_msg("seed %u: the pod logs differ", seed);
        assert_causes(fast, causes_of_run(naive));
        held_back_s += fast->run->pods.by_cause_s[CAUSE_QUEUE];
    }
    assert_true(held_back_s > 100 * SCENARIOS);
}

/* Pods of one device wait behind reservations of several GPUs, whose nodes they fit. */
static void write_small_and_large_pods(GRand *random, const char *const *requests)
{
    g_autoptr(GString) text = g_string_new("arrival,duration,resource,count,cpu\n");

    for (int pod = 0; pod < 2 * PODS; pod++) {
        const char *duration = any_of(random, KEYS("2", "3", "5", "9", "20", "45"));
        const char *request = any_of(random, requests);

        g_string_append_printf(text, "%d,%s,%s,%dm\n", pod / 6, duration, request,
                               g_rand_int_range(random, 0, 3000));
    }
    write_file("pods.csv", text->str);
}

static void failures_that_are_foreseen_leave_the_same_trace(void **state)
{
    const char *const *policies = KEYS("kube-default", "random", "fgd", "least-loss");
    const char *scenario = "queue: backfill\nworkload: [{file: pods.csv}]\n"
                           "cluster: [{count: 4, " H100 ", gpus: 4, mig: dynamic, cpu: 12}]\n";

    (void)state;
    for (guint32 seed = 0; seed < 12; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const char *policy = policies[seed < 6 ? seed % 3 : MIN(seed - 6, 3)];
        bool has_shares = seed >= 6;

        write_small_and_large_pods(
            random, has_shares
                        ? KEYS("gpu,0.15", "gpu,0.3", "gpu,0.45", "gpu,0.6", "gpu,1", "gpu,3")
                        : KEYS("1g.10gb,1", "2g.20gb,1", "3g.40gb,1", "4g.40gb,1", "gpu,1", "gpu,3",
                               "gpu,4"));

        g_autoptr(Played) fast = play_seed(scenario, policy, seed);
        g_autoptr(Played) naive = play_without_shortcuts(scenario, policy, seed);

        if (!g_str_equal(fast->log->str, naive->log->str))
            fail_msg("seed %u: the pod logs differ", seed);
    }
}

/* On over 100 nodes, the victims depend on a draw, which each failure to preempt moves on. A pod
 * that never ends holds a GPU of each node, and on one node it is of low priority. */
static void pods_that_endless_ones_keep_out_preempt_when_they_can(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text =
        g_string_new("arrival,duration,resource,count,cpu,priority,pending_timeout\n");
    const char *scenario = "queue: backfill\nworkload: [{file: pods.csv}]\n"
                           "cluster: [{count: 120, " H100 ", gpus: 2, cpu: 3}]\n";

    (void)state;
    for (int node = 0; node < 120; node++)
        g_string_append_printf(text, "0,,gpu,1,2,%d,\n0,%d,gpu,1,1,%d,\n", node == 7 ? 2 : 99,
                               node == 7 ? 30 : 100, node == 7 ? 99 : 1);
    for (int second = 1; second < 40; second++)
        g_string_append_printf(text, "%d,50,gpu,%d,1,%d,%s\n", second, 1 + second % 2,
                               g_rand_int_range(random, 0, 20), second % 3 ? "" : "8");
    write_file("pods.csv", text->str);

    g_autoptr(Played) fast = play_seed(scenario, "first-fit", 1);
    g_autoptr(Played) naive = play_without_shortcuts(scenario, "first-fit", 1);

    assert_string_equal(fast->log->str, naive->log->str);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leaving_lines_out_changes_nothing),
        cmocka_unit_test(failures_that_are_foreseen_leave_the_same_trace),
        cmocka_unit_test(pods_that_endless_ones_keep_out_preempt_when_they_can),
    };

    return RUN_WITH_FILES(tests);
}
