/* Who a pod is: the figures by team and by size. */
#include "sim/results/metric.h"
#include "sim/tests/playing.h"

#define TWO_GPUS "cluster: [{" H100 ", gpus: 2, mig: dynamic}]\n"

static void each_team_has_its_own_waits_causes_and_gpu_hours(void **state)
{
    g_autoptr(Played) played =
        play(TWO_GPUS
             "workload:\n"
             "- {namespace: serving, pods: [{name: a, duration: 2h, requests: {3g.40gb: 1}}]}\n"
             "- pods:\n"
             "  - {name: a, namespace: vision, team: research, duration: 1h, requests: {gpu: 2}}\n"
             "  - {name: b, namespace: research, at: 30m, duration: 3h, requests: {gpu: 1}}\n"
             "  - {name: c, duration: 1h}\n",
             "best-fit");
    const struct pod_figures *research = figures_by(played, BY_TEAM, "research");

    (void)state;
    /* vision/a needs both GPUs. 1.5 are free until b takes one at 30m, and b ends at 3.5h. */
    assert_int_equal(played->run->by[BY_TEAM]->len, 3);
    assert_int_equal(research->submitted, 2);
    assert_near(research->max_s, 3.5 * 3600, 0);
    assert_near(research->by_cause_s[CAUSE_CAPACITY], 3.5 * 3600, 0);
    assert_near(research->gpu_hours, 2 * 1 + 1 * 3, 0);
    assert_near(figures_by(played, BY_TEAM, "serving")->gpu_hours, 0.5 * 2, 0);
    assert_near(figures_by(played, BY_TEAM, "serving")->total_s, 0, 0);
    assert_near(figures_by(played, BY_TEAM, "default")->gpu_hours, 0, 0);
    assert_logged(played, "a", "namespace team", "serving serving");
    assert_contains(played->log->str, ",vision,research\n");
}

static void gpu_hours_cover_the_warm_up_and_end_with_the_run(void **state)
{
    g_autoptr(Played) played =
        play(TWO_GPUS "warmup: 1h\nuntil: 4h\n"
                      "workload: [{pods: [{name: early, namespace: a, requests: {gpu: 1}},"
                      " {name: late, namespace: b, at: 2h, duration: 1d, requests: {gpu: 0.25}}]}]",
             "best-fit");

    (void)state;
    assert_int_equal(figures_by(played, BY_TEAM, "a")->submitted, 0);
    assert_near(figures_by(played, BY_TEAM, "a")->gpu_hours, 4, 0);
    assert_near(figures_by(played, BY_TEAM, "b")->gpu_hours, 0.5, 0);
}

static void sizes_are_of_the_pod_or_its_gang_and_rise(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{count: 2, " H100 ", gpus: 8, mig: dynamic}]\n"
             "workload: [{pods: [{name: cpu}, {name: slice, requests: {1g.10gb: 1}},"
             " {name: share, requests: {gpu: 0.5}}, {name: halves, requests: {3g.40gb: 2}},"
             " {name: three-halves, requests: {3g.40gb: 3}},"
             " {name: gang, gang: g, replicas: 5, requests: {gpu: 2}}]}]",
             "best-fit");
    g_autoptr(GString) sizes = g_string_new(NULL);

    (void)state;
    for (guint i = 0; i < played->run->by[BY_SIZE]->len; i++) {
        const struct pod_figures *own =
            &g_array_index(played->run->by[BY_SIZE], struct pod_figures, i);

        g_string_append_printf(sizes, "%s:%d ", own->key, (int)own->submitted);
    }
    assert_string_equal(sizes->str, "0:1 <1:2 1:1 2:1 10:5 ");
}

static void a_team_label_beats_the_namespace(void **state)
{
    write_file(
        "pods.yaml",
        "{kind: Pod, metadata: {name: a, namespace: ml, labels: {owner: speech}},"
        " spec: {containers: [{name: c}]}}\n---\n"
        "{kind: Pod, metadata: {name: b, namespace: ml}, spec: {containers: [{name: c}]}}\n");

    g_autoptr(Played) played =
        play(TWO_GPUS "team_label: owner\nworkload: [{file: pods.yaml}]", "best-fit");

    (void)state;
    assert_logged(played, "a", "namespace team", "ml speech");
    assert_logged(played, "b", "namespace team", "ml ml");
}

static void a_figures_key_may_have_dots(void **state)
{
    (void)state;
    for (const char *const *path = KEYS("by_team.ml.example.gpu_hours", "by_team.a.b.pods.started",
                                        "by_size.<1.pending_seconds.p95");
         *path; path++)
        assert_string_equal(figure_path(figure_named(*path)).text, *path);
    assert_string_equal(figure_named("by_team.ml.example.gpu_hours").key, "ml.example");
    assert_string_equal(figure_named("by_team.a.b.pods.started").key, "a.b");
    assert_false(
        figure_parse("by_size.8.gpu_hours", (struct location){0}, &(struct figure){0}, NULL));
}

static void a_price_is_of_all_nodes_or_absent(void **state)
{
    g_autoptr(Played) all = play("cluster: [{name: a, count: 2, price: 3}, {name: b, price: 0},"
                                 " {name: c, count: 0}]\nworkload: [{pods: [{name: p}]}]",
                                 "best-fit");
    g_autoptr(Played) some = play("cluster: [{name: a, count: 2, price: 3}, {name: b}]\n"
                                  "workload: [{pods: [{name: p}]}]",
                                  "best-fit");

    (void)state;
    assert_near(all->run->cluster.price_per_hour, 6, 0);
    assert_near(some->run->cluster.price_per_hour, 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_team_has_its_own_waits_causes_and_gpu_hours),
        cmocka_unit_test(gpu_hours_cover_the_warm_up_and_end_with_the_run),
        cmocka_unit_test(sizes_are_of_the_pod_or_its_gang_and_rise),
        cmocka_unit_test(a_team_label_beats_the_namespace),
        cmocka_unit_test(a_figures_key_may_have_dots),
        cmocka_unit_test(a_price_is_of_all_nodes_or_absent),
    };

    return RUN_WITH_FILES(tests);
}
