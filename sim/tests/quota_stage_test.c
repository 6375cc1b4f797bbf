/* What Kueue's decisions and a ResourceQuota do to pods. Each case is worked out by hand. */
#include "sim/tests/playing.h"

#define OBJECT(kind, name, rest)                                                                   \
    "---\n{apiVersion: kueue.x-k8s.io/v1beta2, kind: " kind ", metadata: {name: " name "}, " rest  \
    "}\n"
#define FLAVOR(name, spec) OBJECT("ResourceFlavor", name, "spec: {" spec "}")
#define GPUS(flavor, count)                                                                        \
    "{name: " flavor ", resources: [{name: nvidia.com/gpu, nominalQuota: " #count "}]}"
#define QUEUE(flavors, more)                                                                       \
    OBJECT("ClusterQueue", "all",                                                                  \
           "spec: {namespaceSelector: {}, resourceGroups: [{coveredResources: [nvidia.com/gpu], "  \
           "flavors: [" flavors "]}], " more "}")                                                  \
    OBJECT("LocalQueue", "q, namespace: default", "spec: {clusterQueue: all}")
#define WAIT_FOR_PODS(rules)                                                                       \
    "---\n{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration, "                       \
    "waitForPodsReady: {" rules "}}\n"
#define RESOURCE_QUOTA(hard)                                                                       \
    "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: cap, namespace: default}, "       \
    "spec: {hard: {" hard "}}}\n"

#define TWO_NODES "cluster: [{name: n, count: 2, gpu: T4, gpus: 4}]\n"
#define PODS "workload:\n- pods:\n"
#define POD(name, gpus, rest) "  - {name: " name ", requests: {gpu: " #gpus "}, " rest "}\n"
#define JOB(name, gpus, rest) POD(name, gpus, "queue: q, recreated_by: job, " rest)

static struct played *play_with(const char *objects, const char *scenario)
{
    g_autofree char *text = g_strconcat("quotas: {file: objects.yaml}\n", scenario, NULL);

    write_file("objects.yaml", objects);
    return play(text, "first-fit");
}

static void a_team_waits_for_its_quota_although_there_is_room(void **state)
{
    g_autoptr(Played) played =
        play(TWO_NODES "quotas: {a: {gpus: 2, borrow: 1}, b: {gpus: 6}}\n" PODS //
                 POD("own", 2, "namespace: a, duration: 100")                   //
             POD("borrowed", 1, "namespace: a, duration: 300")                  //
             POD("over", 2, "namespace: a, at: 10, duration: 100"),
             "first-fit");

    (void)state;
    assert_logged(played, "borrowed", "start", "0");
    assert_logged(played, "over", "start end", "100 200");
    assert_causes(played, "quota 90");
}

static void instances_weigh_their_part_of_a_gpu_in_the_short_form(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{" H100 ", gpus: 4, mig: dynamic}]\nquotas: {default: {gpus: 1}}\n" PODS
             "  - {name: a, duration: 100, requests: {4g.40gb: 1}}\n"
             "  - {name: b, duration: 200, requests: {2g.20gb: 1}}\n"
             "  - {name: c, duration: 100, requests: {3g.40gb: 1}}\n",
             "first-fit");

    (void)state;
    assert_logged(played, "b", "start", "0");
    assert_logged(played, "c", "start", "100");
}

#define RECLAIMED(controller)                                                                      \
    TWO_NODES "quotas: {a: {gpus: 4}, b: {gpus: 4, reclaim: true}}\n" PODS POD(                    \
        "first", 4, "namespace: a, duration: 1000")                                                \
        POD("borrower", 4, "namespace: a, at: 1, duration: 500, recreated_by: " controller)        \
            POD("owner", 4, "namespace: b, at: 101, duration: 50")

static void a_preempted_pod_follows_its_controller(void **state)
{
    g_autoptr(Played) job = play(RECLAIMED("job"), "first-fit");
    g_autoptr(Played) service = play(RECLAIMED("deployment"), "first-fit");
    g_autoptr(Played) bare = play(RECLAIMED("none"), "first-fit");

    (void)state;
    assert_logged(job, "owner", "start", "101");
    assert_logged(job, "borrower", "end state", "651 finished");
    assert_near(job->run->figures.gpu_seconds_lost_to_preemption, 400, 0);
    assert_near(job->run->figures.down_seconds, 50, 0);
    assert_logged(service, "borrower", "end", "551");
    assert_logged(bare, "borrower", "end state", "101 preempted");
}

static void a_gang_is_admitted_whole_and_gives_back_what_has_finished(void **state)
{
    g_autoptr(Played) played = play_with(FLAVOR("any", "") QUEUE(GPUS("any", 4), ""),
                                         TWO_NODES PODS                             //
                                             JOB("before", 1, "duration: 50")       //
                                         JOB("short", 2, "gang: g, duration: 100")  //
                                         JOB("long", 2, "gang: g, duration: 300")   //
                                         POD("helper", 0, "gang: g, duration: 300") //
                                         JOB("after", 2, "at: 60, duration: 10"));

    (void)state;
    assert_logged(played, "short", "start", "50");
    assert_logged(played, "helper", "start", "50");
    assert_logged(played, "after", "start", "150");
    assert_causes(played, "quota 240");
}

#define TWO_POOLS                                                                                  \
    "cluster:\n- {name: spot, gpu: T4, gpus: 4, labels: {pool: spot}}\n"                           \
    "- {name: own, gpu: T4, gpus: 4, labels: {pool: own},"                                         \
    " taints: [{key: reserved, effect: NoSchedule}]}\n"
#define TWO_FLAVORS(more)                                                                          \
    FLAVOR("own", "nodeLabels: {pool: own}, tolerations: [{key: reserved, operator: Exists}]")     \
    FLAVOR("spot", "nodeLabels: {pool: spot}") QUEUE(GPUS("own", 2) ", " GPUS("spot", 4), more)

static void a_flavor_decides_the_nodes_of_a_pod_or_a_gang(void **state)
{
    g_autoptr(Played) played = play_with(
        TWO_FLAVORS(""), TWO_POOLS PODS                                                    //
                             JOB("picky", 1, "duration: 100, node_selector: {pool: spot}") //
        JOB("a", 1, "duration: 100, gang: g") JOB("b", 1, "duration: 100, gang: g")
            JOB("c", 1, "duration: 100, gang: h") JOB("d", 1, "duration: 100, gang: h"));

    (void)state;
    assert_logged(played, "picky", "start node", "0 spot-0");
    assert_logged(played, "a", "start node", "0 own-0");
    assert_logged(played, "b", "start node", "0 own-0");
    assert_logged(played, "d", "start node", "0 spot-0");
}

static void a_pod_passes_over_a_flavor_whose_nodes_lack_its_model(void **state)
{
    g_autoptr(Played) played =
        play_with(TWO_FLAVORS(""), "cluster: [{name: own, gpu: T4, labels: {pool: own}}, "
                                   "{name: spot, gpu: L4, labels: {pool: spot}}]\n" PODS //
                                       JOB("picky", 1, "duration: 100, gpu_spec: [L4]"));

    (void)state;
    assert_logged(played, "picky", "start node", "0 spot-0");
}

static void an_evicted_workload_may_come_back_with_another_flavor(void **state)
{
    g_autoptr(Played) played = play_with(
        TWO_FLAVORS("preemption: {withinClusterQueue: LowerPriority}"),
        TWO_POOLS PODS //
            JOB("a", 1, "duration: 100, gang: g") JOB("b", 1, "duration: 100, gang: g")
                JOB("urgent", 2, "at: 10, duration: 500, priority: 1, node_selector: {pool: own}"));

    (void)state;
    assert_logged(played, "urgent", "start node", "10 own-0");
    assert_logged(played, "a", "start end node", "0 110 spot-0");
    assert_logged(played, "b", "start end node", "0 110 spot-0");
}

static void a_flavor_without_a_node_holds_its_pods_or_lets_them_never_fit(void **state)
{
    g_autoptr(Played) some = play_with(FLAVOR("gone", "nodeLabels: {pool: gone}") FLAVOR("any", "")
                                           QUEUE(GPUS("gone", 1) ", " GPUS("any", 1), ""),
                                       TWO_NODES "until: 100\n" PODS JOB("a", 1, "duration: 10"));
    g_autoptr(Played) none =
        play_with(FLAVOR("gone", "nodeLabels: {pool: gone}") QUEUE(GPUS("gone", 1), ""),
                  TWO_NODES PODS JOB("a", 1, "duration: 10"));

    (void)state;
    assert_causes(some, "constraints 100");
    assert_non_null(strstr(logged(some, "a", "reason"), "flavor gone"));
    assert_logged(none, "a", "state", "never-fit");
    assert_non_null(strstr(logged(none, "a", "reason"), "labels that it does not select"));
}

/* Pods outside Kueue leave two GPUs free on each node, until `for_s`. */
#define SPLIT(for_s)                                                                               \
    TWO_NODES PODS POD("x", 2, "node: n-0, duration: " #for_s)                                     \
        POD("y", 2, "node: n-1, duration: " #for_s)
#define FOUR_GPUS FLAVOR("any", "") QUEUE(GPUS("any", 4), "")

static void an_admitted_pod_that_finds_no_node_waits_for_fragmentation(void **state)
{
    g_autoptr(Played) played = play_with(FOUR_GPUS, SPLIT(600) JOB("big", 4, "duration: 100")
                                                        JOB("small", 1, "duration: 100"));

    (void)state;
    assert_logged(played, "big", "start", "600");
    assert_logged(played, "small", "start", "700");
    assert_causes(played, "quota 700, fragmentation 600");
}

static void a_workload_that_is_not_ready_in_time_backs_off_for_longer_each_time(void **state)
{
    /* "big" holds the quota over 0-100, 160-260, 380-480, and from 720. */
    g_autoptr(Played) played =
        play_with(FOUR_GPUS WAIT_FOR_PODS("timeout: 100s"),
                  SPLIT(500) JOB("big", 4, "duration: 100") JOB("small", 1, "duration: 10"));

    (void)state;
    assert_logged(played, "small", "start", "100");
    assert_logged(played, "big", "start", "720");
    assert_int_equal(played->run->disruption.evicted, 3);
    assert_causes(played, "quota 520, fragmentation 300");
}

static void the_time_out_is_half_an_hour_unless_configured(void **state)
{
    g_autoptr(Played) played = play_with(FOUR_GPUS, SPLIT(2000) JOB("big", 4, "duration: 100")
                                                        JOB("small", 1, "duration: 10"));

    (void)state;
    assert_logged(played, "small", "start", "1800");
    assert_logged(played, "big", "start", "2000");
}

static void a_workload_is_deactivated_after_its_last_retry(void **state)
{
    g_autoptr(Played) played = play_with(
        FOUR_GPUS WAIT_FOR_PODS("timeout: 100s, requeuingStrategy: {backoffLimitCount: 1}"),
        SPLIT(500) JOB("big", 4, "duration: 100"));

    (void)state;
    assert_logged(played, "big", "state", "pending");
    assert_int_equal(played->run->disruption.evicted, 2);
    assert_non_null(strstr(played->warnings, "deactivated"));
}

static void block_admission_lets_one_workload_start_at_a_time(void **state)
{
    g_autoptr(Played) played =
        play_with(FOUR_GPUS WAIT_FOR_PODS("timeout: 100s, blockAdmission: true"),
                  "delays: {pod_startup: 30}\n" TWO_NODES PODS JOB("a", 1, "duration: 500")
                      JOB("b", 1, "duration: 500") JOB("c", 1, "duration: 500"));

    (void)state;
    assert_logged(played, "c", "start", "90");
    assert_causes(played, "quota 90, startup 90");
}

static void a_workload_keeps_its_quota_while_it_recovers_but_not_for_ever(void **state)
{
    /* "a" is recreated at once, but only n-0 could take it. */
    g_autoptr(Played) played =
        play_with(FOUR_GPUS WAIT_FOR_PODS("timeout: 100s, recoveryTimeout: 40s"),
                  "events: [{at: 10, do: drain, nodes: n-0, for: 1000}]\n" TWO_NODES PODS //
                      POD("x", 2, "node: n-1, duration: 2000") JOB("a", 4, "duration: 500")
                          JOB("b", 1, "duration: 10"));

    (void)state;
    assert_logged(played, "b", "start", "50");
}

static void a_run_ends_although_its_time_outs_never_would(void **state)
{
    g_autoptr(Played) played = play_with(
        FOUR_GPUS,
        "preemption: false\n" TWO_NODES PODS POD("x", 2, "node: n-0") POD("y", 2, "node: n-1")
            JOB("big", 4, "duration: 100, priority: 1")
                JOB("bigger", 4, "duration: 100, priority: 1") JOB("low", 1, "duration: 1"));

    (void)state;
    assert_logged(played, "low", "state", "finished");
    assert_logged(played, "big", "state", "pending");
    assert_non_null(strstr(played->warnings, "again and again"));
}

static void a_workload_without_a_queue_waits_and_blocks_nobody(void **state)
{
    g_autoptr(Played) played =
        play_with(FOUR_GPUS, TWO_NODES PODS POD("lost", 4, "queue: typo, duration: 10")
                                 JOB("a", 4, "duration: 10"));

    (void)state;
    assert_logged(played, "a", "start", "0");
    assert_causes(played, "quota 10");
    assert_non_null(strstr(logged(played, "lost", "reason"), "typo"));
}

static void a_resource_quota_holds_a_controllers_pod_and_refuses_a_bare_one(void **state)
{
    g_autoptr(Played) played =
        play_with(RESOURCE_QUOTA("requests.nvidia.com/gpu: 3"),
                  TWO_NODES "until: 250\n" PODS //
                      POD("a", 2, "duration: 100") POD("b", 1, "duration: 200")
                          POD("bare", 1, "duration: 1, recreated_by: none")
                              POD("three", 3, "duration: 500, recreated_by: job")
                                  POD("two", 2, "duration: 500, recreated_by: job")
                                      POD("other", 1, "duration: 1, namespace: free"));

    (void)state;
    assert_logged(played, "bare", "state", "rejected");
    assert_non_null(strstr(played->warnings, "ResourceQuota"));
    assert_logged(played, "two", "start", "100");
    assert_logged(played, "other", "start", "0");
    assert_causes(played, "quota 350");
    assert_non_null(
        strstr(logged(played, "three", "reason"), "default/cap is short of 2 requests"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_team_waits_for_its_quota_although_there_is_room),
        cmocka_unit_test(instances_weigh_their_part_of_a_gpu_in_the_short_form),
        cmocka_unit_test(a_preempted_pod_follows_its_controller),
        cmocka_unit_test(a_gang_is_admitted_whole_and_gives_back_what_has_finished),
        cmocka_unit_test(a_flavor_decides_the_nodes_of_a_pod_or_a_gang),
        cmocka_unit_test(a_pod_passes_over_a_flavor_whose_nodes_lack_its_model),
        cmocka_unit_test(an_evicted_workload_may_come_back_with_another_flavor),
        cmocka_unit_test(a_flavor_without_a_node_holds_its_pods_or_lets_them_never_fit),
        cmocka_unit_test(an_admitted_pod_that_finds_no_node_waits_for_fragmentation),
        cmocka_unit_test(a_workload_that_is_not_ready_in_time_backs_off_for_longer_each_time),
        cmocka_unit_test(the_time_out_is_half_an_hour_unless_configured),
        cmocka_unit_test(a_workload_is_deactivated_after_its_last_retry),
        cmocka_unit_test(block_admission_lets_one_workload_start_at_a_time),
        cmocka_unit_test(a_workload_keeps_its_quota_while_it_recovers_but_not_for_ever),
        cmocka_unit_test(a_run_ends_although_its_time_outs_never_would),
        cmocka_unit_test(a_workload_without_a_queue_waits_and_blocks_nobody),
        cmocka_unit_test(a_resource_quota_holds_a_controllers_pod_and_refuses_a_bare_one),
    };

    return RUN_WITH_FILES(tests);
}
