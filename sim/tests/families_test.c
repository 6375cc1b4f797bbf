/* Lines that are counted and searched by families, against the same run with a look at each. */
#include "sim/causes/size_clocks.h"
#include "sim/tests/playing.h"

#define ARRIVALS 120
#define GANGS 80
#define SIZES 600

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

/* Each family has dozens of lines waiting at once. A further member may want no GPU, the same, or
 * one of another pool. */
static char *scenario_of_gangs(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) text =
        g_string_new("arrival,duration,resource,count,node_selector,cpu,memory,gang\n");
    const char *wish = seed % 8 < 4 ? "gpu,1,pool=n" : "3g.40gb,1,pool=n";
    const char *further = KEYS(",,pool=n", wish, "3g.40gb,1,pool=m", NULL)[seed % 4];

    for (int gang = 0; gang < GANGS; gang++) {
        int duration = g_rand_int_range(random, 1, 15);
        int cpu = g_rand_int_range(random, 1, 100);
        int memory = g_rand_int_range(random, 1, 100);

        for (int member = 0; member < 2 + gang % 2; member++)
            g_string_append_printf(text, "%d,%d,%s,%dm,%d,g%d\n", gang / 3, duration, wish, cpu,
                                   memory, gang);
        if (further)
            g_string_append_printf(
                text, "%d,%d,%s,%dm,%d,g%d\n", gang / 3, gang % 3 ? duration : 60, further,
                g_rand_int_range(random, 0, seed < 8 ? 30 : 90), memory / 3, gang);
    }
    write_file("gangs.csv", text->str);
    return g_strdup_printf(
        "queue: %s\nworkload: [{file: gangs.csv}]\ncluster:\n"
        "- {name: n, count: 6, " H100
        ", gpus: 2, mig: dynamic, cpu: 150m, memory: 150, labels: {pool: n}}\n"
        "- {name: m, count: 3, " H100 ", gpus: 1, mig: dynamic, labels: {pool: m}}\n"
        "events: [{at: 25, do: drain, nodes: [n-0, n-2, m], for: 1}, {at: 40, do: fail-node, "
        "nodes: n-1, for: 20}, {at: 70, do: drain, nodes: [n-0, n-1, n-3, m], for: 1}]\n",
        KEYS("fifo", "kubernetes", "backfill")[seed % 3]);
}

static void many_gangs_have_the_causes_of_each(void **state)
{
    double too_large_s = 0;

    (void)state;
    for (guint32 seed = 0; seed < 12; seed++) {
        g_autofree char *scenario = scenario_of_gangs(seed);
        g_autoptr(Played) fast = play_seed(scenario, "best-fit", seed);
        g_autoptr(Played) naive = play_without_shortcuts(scenario, "best-fit", seed);

        assert_string_equal(fast->log->str, naive->log->str);
        assert_causes(fast, causes_of_run(naive));
        too_large_s += fast->run->pods.by_cause_s[CAUSE_CPU_MEMORY];
    }
    assert_true(too_large_s > 100 * GANGS);
}

static void the_clocks_of_sizes_show_what_a_list_would(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct arena *arena = arena_create();
    struct pod_size sizes[SIZES];
    double expected_ms[SIZES] = {0};

    (void)state;
    for (size_t i = 0; i < SIZES; i++)
        sizes[i] =
            (struct pod_size){g_rand_int_range(random, 0, 200), g_rand_int_range(random, 0, 50)};

    struct size_clocks *clocks = size_clocks_create(arena, sizes, SIZES);

    for (int ms = 1; ms < 300; ms++) {
        int above = g_rand_int_range(random, -1, 200);
        struct pod_size most = {g_rand_int_range(random, above + 1, 210), ms % 55};

        size_clocks_advance(clocks, above, most, ms);
        for (size_t i = 0; i < SIZES; i++)
            expected_ms[i] +=
                sizes[i].cpu_milli > above && pod_size_is_within(sizes[i], most) ? ms : 0;
    }
    for (size_t i = 0; i < SIZES; i++)
        assert_true(size_clocks_read(clocks, sizes[i]) == expected_ms[i]);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(families_change_no_start_and_no_cause),
        cmocka_unit_test(many_gangs_have_the_causes_of_each),
        cmocka_unit_test(the_clocks_of_sizes_show_what_a_list_would)};

    return RUN_WITH_FILES(tests);
}
