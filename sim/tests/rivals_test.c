/* The placement of other systems, by the rules in their sources. */
#include "policies/builtin/builtin.h"
#include "sim/tests/playing.h"

static const char three_nodes[] =
    "cluster: [{name: n, count: 3, " H100 ", gpus: 2, mig: dynamic}]\n"
    "workload: [{pods: [{name: a, node: n-0, requests: {1g.10gb: 1}}, {name: b, node: n-1, "
    "requests: {4g.40gb: 1}}, {name: c, requests: {3g.40gb: 1}}, {name: d, requests: {2g.20gb: "
    "1}}]}]";

static void hami_packs_nodes_and_spreads_over_their_gpus(void **state)
{
    g_autoptr(Played) played = play(three_nodes, "hami");

    (void)state;
    assert_logged(played, "a", "devices", "0/1g.10gb@6");
    assert_logged(played, "c", "node devices", "n-1 1/3g.40gb@4");
    assert_logged(played, "d", "node devices", "n-1 0/2g.20gb@4");
}

static void instaslice_spreads_over_nodes_and_starts_low(void **state)
{
    g_autoptr(Played) played = play(three_nodes, "instaslice");

    (void)state;
    assert_logged(played, "a", "devices", "0/1g.10gb@0");
    assert_logged(played, "c", "node devices", "n-2 0/3g.40gb@0");
    assert_logged(played, "d", "node devices", "n-0 0/2g.20gb@2");
}

static void mfi_scores_blocked_starts_whose_first_slice_is_free(void **state)
{
    g_autoptr(Played) played = play(three_nodes, "mfi");
    const struct mig_model *model =
        g_array_index(played->scenario->loader->nodes, struct mig_node_spec, 0).model;

    (void)state;
    assert_int_equal(mfi_score(model, 0), 0);
    assert_int_equal(mfi_score(model, 0x0C), 8);  /* A 3g and a 4g at 0. */
    assert_int_equal(mfi_score(model, 0x2C), 16); /* Also a 3g, a 2g and a 1g.20gb at 4. */
}

/* Beside the first share, the second leaves 0.5 of a GPU and a whole one, which suit the third and
 * fourth. On its own GPU it would leave 0.7 and 0.8, and no place for the fourth. */
static void the_fgd_policies_also_work_in_a_replay(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{name: n, count: 2, " H100 ", cpu: 64}]\nworkload: [{pods: ["
             "{name: a, node: n-1, requests: {gpu: 0.3, cpu: 1}}, {name: b, requests: {gpu: 0.2, "
             "cpu: 1}}, {name: c, requests: {gpu: 0.5, cpu: 1}}, {name: d, requests: {gpu: 1, cpu: "
             "1}}]}]",
             "fgd");

    (void)state;
    assert_logged(played, "b", "node", "n-1");
    assert_int_equal(played->run->pods.started, 4);
}

static void a_fill_offers_each_pod_once_and_queues_none(void **state)
{
    g_autoptr(Played) played = play("cluster: [{count: 10, " H100 "}]\nfill: {to: 1.3}\n"
                                    "workload: [{pods: [{duration: 1, requests: {gpu: 1}}]}]",
                                    "fgd");

    (void)state;
    assert_int_equal(played->run->pods.submitted, 13);
    assert_int_equal(played->run->pods.started, 10);
    assert_int_equal(played->run->pods.rejected, 3);
    assert_near(played->run->gpu.allocation_at_end, 1, 0);
    assert_refused("{cluster: [{}], workload: [], fill: {to: 1.3}, until: 1h}", "no clock");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hami_packs_nodes_and_spreads_over_their_gpus),
        cmocka_unit_test(instaslice_spreads_over_nodes_and_starts_low),
        cmocka_unit_test(mfi_scores_blocked_starts_whose_first_slice_is_free),
        cmocka_unit_test(the_fgd_policies_also_work_in_a_replay),
        cmocka_unit_test(a_fill_offers_each_pod_once_and_queues_none),
    };

    return RUN_WITH_FILES(tests);
}
