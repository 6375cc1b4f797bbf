/* Pod affinity, topology spread and host ports in replays: worked examples, and seeded runs. */
#include "sim/tests/peer_pods.h"
#include "sim/tests/playing.h"

/* The nodes n-0, n-1, m-0 and m-1, in two zones. */
#define ZONES                                                                                      \
    "cluster:\n- {name: n, count: 2, gpu: T4, gpus: 2, labels: {zone: north}}\n"                   \
    "- {name: m, count: 2, gpu: T4, gpus: 2, labels: {zone: m}}\n"
#define GROUP(name, size)                                                                          \
    "---\napiVersion: scheduling.x-k8s.io/v1alpha1\nkind: PodGroup\nmetadata: {name: " name        \
    "}\nspec: {minMember: " size "}\n"
#define ON(node) "nodeName: " node ", "
#define PLAY(settings, ...) play_pods(settings, (const struct peer_pod[]){__VA_ARGS__, {0}})

static struct played *play_pods(const char *settings, const struct peer_pod *pods)
{
    g_autoptr(GString) text = g_string_new(settings);

    write_file("groups.yaml", GROUP("two", "2") GROUP("three", "3"));
    g_string_append(text, ZONES "workload:\n- file: groups.yaml\n");
    for (; pods->name; pods++)
        append_peer_pod(text, *pods);
    return play(text->str, "first-fit");
}

static void a_binding_lets_a_waiting_pod_follow(void **state)
{
    (void)state;
    for (const char *const *queue = KEYS("", "queue: kube-scheduler\n", "queue: backfill\n");
         *queue; queue++) {
        g_autoptr(Played) played = PLAY(*queue, {"last", "c", NEAR("b", HOST), 0, 10, .gpus = 1},
                                        {"web", "b", NEAR("a", "zone"), 0, 10, .gpus = 1},
                                        {"db", "a", ON("m-1"), 5, 10, .gpus = 1});

        assert_logged(played, "web", "start node", "5 m-0");
        assert_logged(played, "last", "start node", "5 m-0");
        assert_causes(played, "constraints 10");
    }
}

static void a_pod_whose_peer_can_never_run_never_fits(void **state)
{
    g_autoptr(Played) played =
        PLAY("", {"hen", "a", NEAR("b", HOST), .duration = 1},
             {"egg", "b", NEAR("a", HOST), .duration = 1},
             {"racked", "c", NEAR("d", "rack"), .duration = 1}, {"early", "d", NULL, .duration = 1},
             {"late", "e", NEAR("d", HOST), .at = 5, .duration = 1});

    (void)state;
    assert_int_equal(played->run->pods.never_fit, 3);
    assert_logged(
        played, "late", "state reason",
        "pending no node with room can take it: no pod that its affinity asks for (4 nodes)");
}

static void a_finish_frees_the_other_nodes_of_its_zone(void **state)
{
    (void)state;
    for (const char *const *queue =
             KEYS("", "queue: kube-scheduler\n", "queue: fifo\n", "queue: backfill\n");
         *queue; queue++) {
        g_autoptr(Played) played = PLAY(*queue, {"full", "z", ON("n-0"), 0, 99, .gpus = 2},
                                        {"one", "a", ON("n-0"), 0, 7, .gpus = 0},
                                        {"other", "a", ON("m-0"), 0, 99, .gpus = 0},
                                        {"shy", "b", AWAY_FROM("a", "zone"), 1, 9, .gpus = 1});

        assert_logged(played, "shy", "start node", "7 n-1");
        assert_causes(played, "constraints 6");
    }
}

static void a_zone_that_fails_ceases_to_count_if_taints_are_honored(void **state)
{
    const char *spread = SPREAD("a", "zone", ", nodeTaintsPolicy: Honor");
    g_autoptr(Played) played =
        PLAY("events: [{at: 8, do: cordon, nodes: [m]}]\n",
             {"f0", "z", ON("m-0"), 0, 99, .gpus = 2}, {"f1", "z", ON("m-1"), 0, 99, .gpus = 2},
             {"one", "a", spread, 1, 50, .gpus = 1}, {"two", "a", spread, 2, 50, .gpus = 1});

    (void)state;
    assert_logged(played, "two", "start node", "8 n-0");
}

static void a_pod_preempts_for_a_port_but_not_across_its_zone(void **state)
{
    g_autoptr(Played) played =
        PLAY("", {"low", "a", ON("n-1"), 0, 20, .host_port = 80},
             {"port", "b", "priority: 5, nodeSelector: {" HOST ": n-1}, ", 1, 9, .host_port = 80},
             {"m0", "c", ON("m-0"), .duration = 20}, {"m1", "c", ON("m-1"), .duration = 30},
             {"shy", "d", "priority: 5, nodeSelector: {zone: m}, " AWAY_FROM("c", "zone"), .at = 1,
              .duration = 9});

    (void)state;
    assert_logged(played, "low", "end state", "1 preempted");
    /* Victims come from one node, so it can preempt only when one of the two is left. */
    assert_logged(played, "shy", "start node", "20 m-1");
    assert_logged(played, "m1", "end state", "20 preempted");
}

static void a_gang_finds_the_zone_that_holds_it_all(void **state)
{
    const char *near = NEAR("a", "zone");
    g_autoptr(Played) played =
        PLAY("", {"busy", "z", ON("n-1"), 0, 99, .gpus = 1},
             {"w0", "a", near, 1, 9, 2, .gang = "two"}, {"w1", "a", near, 1, 9, 2, .gang = "two"},
             {"x0", "b", NEAR("b", "zone"), 0, 9, 2, .gang = "three"},
             {"x1", "b", NEAR("b", "zone"), 0, 9, 2, .gang = "three"},
             {"x2", "b", NEAR("b", "zone"), 0, 9, 2, .gang = "three"});

    (void)state;
    assert_logged(played, "w0", "start node", "1 m-0");
    assert_logged(played, "w1", "start node", "1 m-1");
    assert_logged(played, "x0", "state", "never-fit");
}

static void members_come_after_the_member_that_they_need(void **state)
{
    const char *near = NEAR("head", "zone");
    g_autoptr(Played) played = PLAY(
        "", {"b0", "z", ON("n-1"), 0, 99, .gpus = 1}, {"b1", "z", ON("m-1"), 0, 6, .gpus = 1},
        {"w0", "a", near, 1, 9, 2, .gang = "three"}, {"w1", "a", near, 1, 9, 2, .gang = "three"},
        {"head", "head", NULL, 1, 9, .gang = "three"});

    (void)state;
    assert_logged(played, "head", "start node", "6 m-0");
    assert_logged(played, "w1", "start node", "6 m-1");
    assert_causes(played, "constraints 15");
}

static void a_spread_gang_returns_to_an_earlier_zone(void **state)
{
    const char *spread = SPREAD("a", "zone", "");
    g_autoptr(Played) played = PLAY("", {"busy", "z", ON("m-1"), 0, 99, .gpus = 2},
                                    {"w0", "a", spread, 1, 9, 2, .gang = "three"},
                                    {"w1", "a", spread, 1, 9, 2, .gang = "three"},
                                    {"w2", "a", spread, 1, 9, 2, .gang = "three"});

    (void)state;
    assert_logged(played, "w2", "start node", "1 n-1");
}

static void backfill_keeps_a_long_peer_out_of_the_reserved_zone(void **state)
{
    g_autoptr(Played) played =
        PLAY("queue: backfill\n", {"b0", "z", ON("n-0"), 0, 10, .gpus = 2},
             {"b1", "z", ON("n-1"), 0, 99, .gpus = 1}, {"b2", "z", ON("m-0"), 0, 99, .gpus = 2},
             {"b3", "z", ON("m-1"), 0, 99, .gpus = 1},
             {"head", "h", AWAY_FROM("a", "zone"), 1, 9, .gpus = 2},
             {"long", "a", NULL, 2, 50, .gpus = 1}, {"short", "a", NULL, 3, 5, .gpus = 1});

    (void)state;
    assert_logged(played, "long", "start node", "2 m-1");
    assert_logged(played, "short", "start node", "3 n-1");
    assert_logged(played, "head", "start node", "10 n-0");
}

/* The cause `policy` means that a pod waited while it fitted, which these policies never choose. */
static void no_pod_waits_while_it_fits(void **state)
{
    double constrained_s = 0;

    (void)state;
    write_file("groups.yaml", GROUP("two", "2") GROUP("three", "3"));
    for (guint32 seed = 1; seed <= 24; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) text = g_string_new(seed % 4 ? "" : "queue: backfill\n");

        g_string_append(text, "until: 400\nevents:\n- {at: 20, do: cordon, nodes: [m], for: 15}\n"
                              "- {at: 50, do: fail-node, nodes: [n-0], for: 20}\n" ZONES
                              "workload:\n- file: groups.yaml\n");
        for (int pod = 0; pod < 70; pod++)
            append_random_peer_pod(text, random, pod, pod < 2 ? "two" : pod < 5 ? "three" : NULL);

        g_autoptr(Played) played =
            play_seed(text->str, seed % 3 ? "kube-default" : "least-loss", seed);

        if (played->run->pods.by_cause_s[CAUSE_POLICY] != 0)
            fail_msg("seed %u: %s", seed, causes_of_run(played));
        constrained_s += played->run->pods.by_cause_s[CAUSE_CONSTRAINTS];
    }
    assert_true(constrained_s > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_binding_lets_a_waiting_pod_follow),
        cmocka_unit_test(a_pod_whose_peer_can_never_run_never_fits),
        cmocka_unit_test(a_finish_frees_the_other_nodes_of_its_zone),
        cmocka_unit_test(a_zone_that_fails_ceases_to_count_if_taints_are_honored),
        cmocka_unit_test(a_pod_preempts_for_a_port_but_not_across_its_zone),
        cmocka_unit_test(a_gang_finds_the_zone_that_holds_it_all),
        cmocka_unit_test(members_come_after_the_member_that_they_need),
        cmocka_unit_test(a_spread_gang_returns_to_an_earlier_zone),
        cmocka_unit_test(backfill_keeps_a_long_peer_out_of_the_reserved_zone),
        cmocka_unit_test(no_pod_waits_while_it_fits),
    };

    return RUN_WITH_FILES(tests);
}
