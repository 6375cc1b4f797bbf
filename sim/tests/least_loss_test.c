/* least-loss: what it may know, and what it should protect. */
#include <string.h>

#include "sim/tests/playing.h"

#define PODS 600
#define MIXED_CLUSTER                                                                              \
    "cluster: [{name: d, count: 5, " H100 ", gpus: 2, cpu: 32, mig: dynamic}, {name: w, count: "   \
    "2, " H100 ", gpus: 4, cpu: 64}]\nworkload: [{file: t.csv}]"

/* One pod a second. From `turn` on, both the later pods and what is left of the earlier ones'
 * durations are drawn from `future`. */
static struct played *play_with_future(guint32 past, guint32 future, int turn)
{
    g_autoptr(GRand) before = g_rand_new_with_seed(past);
    g_autoptr(GRand) after = g_rand_new_with_seed(future);
    g_autoptr(GString) trace = g_string_new("name,arrival,duration,resource,count,cpu\n");
    const char *const *usual = KEYS("1g.10gb,1", "1g.10gb,1", "2g.20gb,1", "3g.40gb,1", "4g.40gb,1",
                                    "gpu,1", "gpu,0.3", "gpu,2");
    const char *const *later =
        future % 2 ? KEYS("7g.80gb,1", "gpu,4") : KEYS("1g.20gb,1", "gpu,0.7");

    for (int pod = 0; pod < PODS; pod++) {
        GRand *random = pod < turn ? before : after;
        const char *request = any_of(random, pod < turn ? usual : later);
        int duration = g_rand_int_range(random, 1, 50);
        int cpu = g_rand_int_range(random, 1, 9);

        if (pod + duration >= turn)
            duration += g_rand_int_range(after, 0, 500);
        g_string_append_printf(trace, "p%d,%d,%d,%s,%d\n", pod, pod, duration, request, cpu);
    }
    write_file("t.csv", trace->str);
    return play(MIXED_CLUSTER, "least-loss");
}

static void another_future_leaves_its_decisions_as_they_were(void **state)
{
    (void)state;
    for (guint32 seed = 1; seed <= 6; seed++) {
        int turn = 50 * (int)seed;
        g_autoptr(Played) one = play_with_future(seed, 100, turn);
        g_autoptr(Played) other = play_with_future(seed, 101, turn);
        int compared = 0;

        for (int pod = 0; pod < turn; pod++) {
            struct phrase name = phrase_printf("p%d", pod);

            if (g_ascii_strtod(logged(one, name.text, "start"), NULL) >= turn)
                continue;
            compared++;
            assert_string_equal(logged(one, name.text, "start node devices"),
                                logged(other, name.text, "start node devices"));
        }
        assert_true(compared > turn / 2);
        assert_string_not_equal(one->log->str, other->log->str);
        assert_near(one->run->pods.by_cause_s[CAUSE_POLICY], 0, 0); /* It never declines. */
        assert_int_equal(one->run->pods.started, PODS);
    }
}

static void it_keeps_whole_gpus_and_the_only_start_of_a_4g(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{name: n, count: 3, " H100 ", mig: dynamic}]\nworkload: [{pods: [{name: "
             "half, node: n-1, requests: {3g.40gb: 1}}, {name: four, requests: {4g.40gb: 1}}]}]",
             "least-loss");

    (void)state;
    assert_logged(played, "half", "devices", "0/3g.40gb@4");
    assert_logged(played, "four", "node devices", "n-1 0/4g.40gb@0");
}

/* Both GPUs hold one 3g, but the older is likelier to stay, so the other may become whole. */
static void it_joins_the_pod_that_has_run_longest(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{name: n, count: 2, " H100 ", mig: dynamic}, {name: cpu}]\nworkload: "
             "[{pods: [{node: n-1, requests: {3g.40gb: 1}}, {at: 1, replicas: 50, duration: 0, "
             "node: cpu-0}, {at: 2, node: n-0, requests: {3g.40gb: 1}}, {name: new, at: 2, "
             "requests: {2g.20gb: 1}}]}]",
             "least-loss");

    (void)state;
    assert_logged(played, "new", "node", "n-1");
}

static void it_leaves_a_scarce_model_to_the_pods_that_need_it(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{name: rare, " H100 ", gpus: 4}, {name: common, gpu: A100-SXM4-80GB, gpus: "
             "8}]\nworkload: [{pods: [{replicas: 4, duration: 1, gpu_spec: [H100-SXM5-80GB], "
             "requests: {gpu: 1}}, {name: any, at: 5, requests: {gpu: 1}}]}]",
             "least-loss");

    (void)state;
    assert_logged(played, "any", "node", "common-0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_future_leaves_its_decisions_as_they_were),
        cmocka_unit_test(it_keeps_whole_gpus_and_the_only_start_of_a_4g),
        cmocka_unit_test(it_joins_the_pod_that_has_run_longest),
        cmocka_unit_test(it_leaves_a_scarce_model_to_the_pods_that_need_it),
    };

    return RUN_WITH_FILES(tests);
}
