/* Gangs with a minimum, and gangs whose members need different nodes. */
#include "sim/tests/playing.h"

#define HEADER "name,arrival,duration,resource,count,gang,gang_minimum,own_node,pending_timeout\n"
#define QUEUES KEYS("kubernetes", "kube-scheduler", "fifo", "backfill")

static struct played *play_rows(int nodes, const char *rows, const char *queue, const char *policy)
{
    g_autofree char *trace = g_strconcat(HEADER, rows, NULL);
    g_autofree char *scenario = g_strdup_printf("cluster: [{name: g, count: %d, " H100
                                                ", gpus: 8}]\nworkload: [{file: t.csv}]\nqueue: %s",
                                                nodes, queue);

    write_file("t.csv", trace);
    return play(scenario, policy);
}

static void none_starts_before_the_minimum_and_the_rest_as_room_allows(void **state)
{
    (void)state;
    for (const char *const *queue = QUEUES; *queue; queue++) {
        g_autoptr(Played) played =
            play_rows(1,
                      "busy,0,100,gpu,5,,,,\nlarge,1,50,gpu,4,j,2,,\na,1,50,gpu,2,j,2,,\nb,1,50,"
                      "gpu,2,j,2,,\nc,1,50,gpu,3,j,2,,\n",
                      *queue, "best-fit");

        /* Three GPUs are free, and the two smallest need four. */
        assert_logged(played, "a", "start", "100");
        assert_logged(played, "b", "start", "100");
        assert_logged(played, "large", "start", "100");
        assert_logged(played, "c", "start", "150");
    }
}

static void a_minimum_that_is_never_reached_starts_nobody(void **state)
{
    g_autoptr(Played) few =
        play_rows(1, "a,0,5,gpu,1,j,3,,\nb,0,5,gpu,1,j,3,,\n", "kubernetes", "best-fit");
    g_autoptr(Played) large = play_rows(
        1, "a,0,5,gpu,5,j,2,,\nb,0,5,gpu,5,j,2,,\nc,0,5,gpu,5,j,2,,\n", "kubernetes", "best-fit");
    g_autoptr(Played) impatient = play_rows(
        1, "busy,0,100,gpu,8,,,,\na,1,5,gpu,1,j,2,,9\nb,1,5,gpu,1,j,2,,\nc,1,5,gpu,2,j,2,,\n",
        "kubernetes", "best-fit");

    (void)state;
    assert_logged(few, "b", "state reason", "pending its gang has fewer members than its minimum");
    assert_int_equal(large->run->pods.never_fit, 3);
    assert_logged(impatient, "c", "state end", "timed-out 10");
}

static void members_on_their_own_nodes_wait_for_enough_nodes(void **state)
{
    (void)state;
    for (size_t i = 0; i < 3 * mig_builtin_count(); i++) {
        g_autoptr(Played) played =
            play_rows(2,
                      "busy,0,100,gpu,8,,,,\na,1,50,gpu,2,j,,true,\nb,1,50,gpu,2,j,,true,\n"
                      "x,1,1,gpu,1,k,,true,\ny,1,1,gpu,1,k,,true,\nz,1,1,gpu,1,k,,true,\n",
                      QUEUES[i % 3], mig_builtin_policy(i / 3)->name);
        g_autofree char *first = g_strdup(logged(played, "a", "node"));

        assert_logged(played, "b", "start", "100");
        assert_string_not_equal(logged(played, "b", "node"), first);
        assert_causes(played, "fragmentation 198");
        assert_int_equal(played->run->pods.never_fit, 3);
    }
}

#define JOB(name, deadline)                                                                        \
    "---\n{apiVersion: batch/v1, kind: Job, metadata: {name: " name "}, spec: {" deadline          \
    "template: {metadata: {labels: {scheduling.x-k8s.io/pod-group: g}}, spec: {containers: "       \
    "[{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}\n"

/* At 100 s the gang is in the queue, or waits to be recreated. Without "a" it has no minimum. */
static void a_deadline_while_the_gang_is_down_ends_the_rest_too(void **state)
{
    static const char *const events[] = {"do: drain, for: 100}]",
                                         "do: fail-node, for: 100}]\ndelays: {node_loss: 80}"};

    (void)state;
    write_file("jobs.yaml",
               "{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: g}, "
               "spec: {minMember: 2}}\n" JOB("a", "activeDeadlineSeconds: 100, ") JOB("b", ""));
    for (size_t i = 0; i < 6; i++) {
        g_autofree char *scenario = g_strdup_printf(
            "cluster: [{gpu: T4, gpus: 2}]\nworkload: [{file: jobs.yaml, duration: 500}]\n"
            "queue: %s\nevents: [{at: 50, nodes: all, %s",
            QUEUES[i % 3], events[i / 3]);
        g_autoptr(Played) played = play(scenario, "first-fit");

        assert_logged(played, "a-0", "state end", "deadline-exceeded 100");
        assert_logged(played, "b-0", "state end", "deadline-exceeded 100");
    }
}

static void each_member_of_a_deleted_gang_counts_whether_it_ran_or_waited(void **state)
{
    (void)state;
    for (int at = 50; at <= 105; at += 55) {
        g_autofree char *scenario = g_strdup_printf(
            "cluster: [{gpu: T4, gpus: 2}]\nworkload: [{pods: [{duration: 100, requests: {gpu: "
            "2}}, "
            "{name: m, replicas: 2, gang: g, at: 1, duration: 10, requests: {gpu: 1}}]}]\n"
            "events: [{at: %d, do: delete-pod, pods: [m-0]}]",
            at);
        g_autoptr(Played) played = play(scenario, "first-fit");

        assert_logged(played, "m-1", "state", "deleted");
        assert_int_equal(played->run->disruption.deleted, 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(none_starts_before_the_minimum_and_the_rest_as_room_allows),
        cmocka_unit_test(a_minimum_that_is_never_reached_starts_nobody),
        cmocka_unit_test(a_deadline_while_the_gang_is_down_ends_the_rest_too),
        cmocka_unit_test(each_member_of_a_deleted_gang_counts_whether_it_ran_or_waited),
        cmocka_unit_test(members_on_their_own_nodes_wait_for_enough_nodes),
    };

    return RUN_WITH_FILES(tests);
}
