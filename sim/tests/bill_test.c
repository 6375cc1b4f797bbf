#include "sim/results/metric.h"
#include "sim/tests/playing.h"

#define assert_figure(played, path, expected)                                                      \
    assert_near(figure_of(played, path), expected, 1e-9 * (expected))

/* NaN if the result lacks it. */
static double figure_of(const struct played *played, const char *path)
{
    double value = NAN;

    figure_get(figure_named(path), played->run, &value);
    return value;
}

static void a_node_is_shared_out_by_the_gpus_held(void **state)
{
    g_autoptr(Played) played = play(
        "cluster: [{name: a, " H100 ", gpus: 4, mig: dynamic, price: 20}, {name: b, price: 1}]\n"
        "until: 10h\n"
        "workload: [{pods: [{name: x, team: red, duration: 4h, requests: {gpu: 2}},\n"
        "                   {name: y, team: blue, at: 2h, requests: {3g.40gb: 1}}]}]",
        "best-fit");

    (void)state;
    assert_figure(played, "cost.total", 210);
    assert_figure(played, "cost.node_hours", 20);
    assert_figure(played, "cost.per_month", 21 * 730);
    assert_figure(played, "by_team.red.cost", 2 * 5 * 4);
    assert_figure(played, "by_team.blue.cost", 2.5 * 8);
    assert_figure(played, "cost.idle", 210 - 40 - 20);
    assert_figure(played, "cost.by_group.a.idle", 200 - 40 - 20);
    assert_figure(played, "cost.by_group.b.total", 10);
}

static void a_node_without_gpus_is_shared_out_by_cpu_and_memory(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{cpu: 8, memory: 32Gi, price: 8}]\nuntil: 3h\nwarmup: 1h\n"
             "workload: [{pods: [{name: x, team: early, requests: {cpu: 4, memory: 8Gi}},\n"
             "                   {name: y, team: late, at: 2h, requests: {cpu: 2}}]}]",
             "best-fit");

    (void)state;
    assert_figure(played, "cost.total", 16);
    assert_figure(played, "by_team.early.cost", 2 * (4 * 0.5 + 4 * 0.25));
    assert_figure(played, "by_team.late.cost", 4 * 0.25);
    assert_figure(played, "cost.idle", 9);
}

static void an_added_node_is_paid_for_from_then_and_a_failed_one_throughout(void **state)
{
    g_autoptr(Played) played = play("cluster: [{name: a, gpu: T4, price: 3}]\nuntil: 10h\n"
                                    "delays: {node_startup: 30m}\n"
                                    "events: [{at: 6h, do: add-nodes, like: a, count: 2},\n"
                                    "         {at: 1h, do: fail-node, nodes: a-0, for: 2h}]\n"
                                    "workload: [{pods: [{name: x, requests: {gpu: 1}}]}]",
                                    "best-fit");

    (void)state;
    assert_figure(played, "cost.by_group.a.node_hours", 10 + 2 * 4);
    assert_figure(played, "cost.total", 54);
}

static void a_spot_node_is_not_paid_for_while_it_is_gone(void **state)
{
    g_autoptr(Played) played = play("cluster: [{name: a, gpu: T4, price: 3, spot: true}]\n"
                                    "until: 10h\ndelays: {node_startup: 30m}\n"
                                    "events: [{at: 1h, do: fail-node, nodes: a, for: 2h}]\n"
                                    "workload: [{pods: [{name: x, requests: {gpu: 1}}]}]",
                                    "best-fit");

    (void)state;
    assert_figure(played, "cost.node_hours", 8);
    assert_figure(played, "cost.total", 24);
}

static void an_empty_window_costs_nothing_but_has_a_rate(void **state)
{
    g_autoptr(Played) played = play("cluster: [{gpu: T4, count: 2, price: 3}]\n"
                                    "workload: [{pods: [{name: x, requests: {gpu: 1}}]}]",
                                    "best-fit");

    (void)state;
    assert_figure(played, "cost.total", 0);
    assert_figure(played, "cost.idle", 0);
    assert_figure(played, "cost.per_month", 6 * 730);
}

static void a_sum_that_lacks_a_price_is_absent(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{name: a, gpu: T4, price: 3}, {name: b}]\nuntil: 2h\n"
             "workload: [{pods: [{name: x, requests: {gpu: 1}}]}]",
             "best-fit");

    (void)state;
    for (const char *const *path = KEYS("cost.total", "cost.idle", "cost.per_month",
                                        "by_team.default.cost", "cost.by_group.b.total");
         *path; path++)
        assert_true(isnan(figure_of(played, *path)));
    assert_figure(played, "cost.node_hours", 4);
    assert_figure(played, "cost.by_group.a.total", 6);
}

/* With one price per GPU, the bill must agree with the GPU figures, which are integrated apart. */
static void idle_and_the_teams_agree_with_the_allocation(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 5; seed++) {
        g_autoptr(Played) played = play_seed(
            "cluster: [{name: a, count: 2, " H100 ", gpus: 2, mig: dynamic, price: 7.4},\n"
            "          {name: b, " H100 ", gpus: 3, price: 11.1}]\nwarmup: 1h\n"
            "events: [{at: 3h, do: add-nodes, like: b, count: 1},\n"
            "         {do: fail-node, nodes: a, mtbf: 3h, for: 20m}]\n"
            "workload: [{generate: {count: 300, arrivals: {poisson: 0.01},\n"
            "  duration: {exponential: 15m}, mix: [{team: red, weight: 4, requests: {1g.10gb: "
            "1}},\n"
            "  {team: blue, priority: 5, requests: {gpu: 2}}, {team: red, requests: {cpu: 1}}]}}]",
            "best-fit", seed);
        double held = played->run->cost.total * played->run->gpu.allocation;

        assert_true(held > 10);
        assert_figure(played, "cost.idle", played->run->cost.total - held);
        assert_figure(played, "by_team.red.cost", held - figure_of(played, "by_team.blue.cost"));
    }
}

static void a_currency_is_a_name_or_a_sign(void **state)
{
    g_autoptr(Played) played = play("currency: \xE2\x82\xAC\ncluster: [{}]\n"
                                    "workload: [{pods: [{name: x}]}]",
                                    "best-fit");

    (void)state;
    assert_string_equal(phrase_money(1234.4, played->run->currency).text, "1,234 \xE2\x82\xAC");
    assert_string_equal(phrase_money(3.6, NULL).text, "3.60");
    assert_refused("currency: 12\ncluster: [{}]\nworkload: [{pods: [{name: x}]}]", "such as USD");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_is_shared_out_by_the_gpus_held),
        cmocka_unit_test(a_node_without_gpus_is_shared_out_by_cpu_and_memory),
        cmocka_unit_test(an_added_node_is_paid_for_from_then_and_a_failed_one_throughout),
        cmocka_unit_test(a_spot_node_is_not_paid_for_while_it_is_gone),
        cmocka_unit_test(an_empty_window_costs_nothing_but_has_a_rate),
        cmocka_unit_test(a_sum_that_lacks_a_price_is_absent),
        cmocka_unit_test(idle_and_the_teams_agree_with_the_allocation),
        cmocka_unit_test(a_currency_is_a_name_or_a_sign),
    };

    return RUN_WITH_FILES(tests);
}
