/* Lines that are counted and searched by families, against the same run with a look at each. */
#include "sim/tests/playing.h"

#define ARRIVALS 120

static void append_pod(GString *text, GRand *random, const char *common, const char *device)
{
    g_string_append_printf(text, "  - {%s, requests: {%s, cpu: %d, ", common, device,
                           g_rand_int_range(random, 0, 7));
    g_string_append_printf(text, "memory: %d}", g_rand_int_range(random, 0, 7));
}

/* Lone pods, some of them pinned, and gangs of one part, of two, and with a launcher. */
static void append_arrival(GString *text, GRand *random, int number)
{
    const char *device = any_of(random, KEYS("gpu: 1", "3g.40gb: 1"));
    int kind = g_rand_int_range(random, -3, 6);
    int at = g_rand_int_range(random, 0, 100);
    g_autofree char *times =
        g_strdup_printf("at: %d, duration: %d", at, g_rand_int_range(random, 1, 15));

    append_pod(text, random, FORMATTED("name: p%d, %s", number, times), device);
    if (kind == 1)
        g_string_append_printf(text, ", node_selector: {kubernetes.io/hostname: n-%d}",
                               g_rand_int_range(random, 0, 4));
    if (kind >= 2)
        g_string_append_printf(text, ", gang: g%d, replicas: %d", number, kind == 2 ? 3 : 2);
    g_string_append(text, "}\n");
    if (kind < 4)
        return;
    append_pod(text, random,
               FORMATTED("name: q%d, at: %d, duration: %d, gang: g%d", number, at,
                         g_rand_int_range(random, 1, 15), number),
               kind == 4 ? device : "gpu: 0");
    g_string_append(text, "}\n");
}

static char *random_scenario(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GString *text = g_string_new(KEYS("", "queue: fifo\n", "", "queue: backfill\n")[seed % 4]);

    g_string_append_printf(text,
                           "cluster: [{name: n, count: 5, " H100
                           ", gpus: 2, mig: dynamic, cpu: %d, memory: 10}]\nworkload:\n- pods:\n",
                           g_rand_int_range(random, 8, 16));
    for (int number = 0; number < ARRIVALS; number++)
        append_arrival(text, random, number);
    g_string_append(text, "events:\n");
    for (int at = 20; at < 200; at += 45)
        g_string_append_printf(text, "- {at: %d, do: fail-node, nodes: [n-%d], for: 20}\n", at,
                               g_rand_int_range(random, 0, 5));
    return g_string_free(text, false);
}

static void families_change_no_start_and_no_cause(void **state)
{
    double by_cause_s[CAUSES] = {0};

    (void)state;
    for (guint32 seed = 1; seed <= 20; seed++) {
        g_autofree char *scenario = random_scenario(seed);
        g_autoptr(Played) fast = play_seed(scenario, "best-fit", seed);
        g_autoptr(Played) naive = play_without_shortcuts(scenario, "best-fit", seed);

        assert_string_equal(fast->log->str, naive->log->str);
        assert_causes(fast, causes_of_run(naive));
        for (enum cause cause = 0; cause < CAUSES; cause++)
            by_cause_s[cause] += fast->run->pods.by_cause_s[cause];
    }
    assert_true(by_cause_s[CAUSE_NODE_FAULT] > 0 && by_cause_s[CAUSE_QUEUE] > 0 &&
                by_cause_s[CAUSE_CPU_MEMORY] > 0 && by_cause_s[CAUSE_CONSTRAINTS] > 0 &&
                by_cause_s[CAUSE_CAPACITY] > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(families_change_no_start_and_no_cause)};

    return RUN_WITH_FILES(tests);
}
