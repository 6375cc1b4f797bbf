/* migsim explain, and the causes as `run` shows them. */
#include "cli/tests/running.h"

/* The 4g waits for slices until 10 s, and then for the 1g at slice 0. */
static const char scenario[] = "cluster: [{name: h, gpu: H100-SXM5-80GB, mig: dynamic}, {name: t, "
                               "count: 5, gpu: T4}]\npolicies: [first-fit]\n"
                               "workload: [{pods: [{duration: 30, requests: {1g.10gb: 1}}, {name: "
                               "b, replicas: 5, duration: 10, requests: {1g.10gb: 1}},"
                               " {name: large, at: 2, requests: {4g.40gb: 1, cpu: 2}}]}]";

static void a_story_has_each_stretch_the_nodes_answers_and_the_slices(void **state)
{
    g_autoptr(Outcome) story = MIGSIM("explain", write_file("s.yaml", scenario), "--pod", "large");

    (void)state;
    assert_int_equal(story->status, 0);
    assert_contains(story->out, "It asked for 1 nvidia.com/mig-4g.40gb, 2 CPU.");
    assert_contains(story->out, "2 s  waited 8 s for capacity");
    assert_contains(story->out, "10 s  waited 20 s for geometry");
    assert_contains(story->out, "1 node (h-0): enough slices are free, but at no legal start");
    assert_contains(story->out, "5 nodes (t-0, t-1, t-2, ...): it has no such devices");
    assert_contains(story->out, "h-0 GPU 0  [1g=]  .    .    .    .    .    .    .\n");
    assert_contains(story->out, "30 s  started: h-0, devices 0/4g.40gb@0");
    assert_contains(story->out, "Pending for 28 s: geometry 20 s, capacity 8 s.");
}

static void the_story_and_the_run_give_the_same_causes(void **state)
{
    g_autoptr(Outcome) told =
        MIGSIM("explain", write_file("s.yaml", scenario), "--pod", "large", "--json");
    g_autoptr(Outcome) run = MIGSIM("run", "s.yaml", "--json");
    g_autoptr(Outcome) table = MIGSIM("run", "s.yaml");
    g_autoptr(Json) story = json_parse(told->out);
    g_autoptr(Json) result = json_parse(run->out);

    (void)state;
    assert_near(json_number(story, "stories 0 pending_by_cause geometry"), 20, 0);
    assert_near(json_number(result, "runs 0 pending_by_cause geometry"), 20, 0);
    assert_near(
        json_number(result, "runs 0 by_resource nvidia.com/mig-4g.40gb pending_by_cause capacity"),
        8, 0);
    assert_int_equal(json_length(result, "runs 0 pending_by_cause"), 2);
    assert_contains(table->out, "71.4%");
}

static void a_story_tells_the_devices_seen_and_each_use_of_a_name(void **state)
{
    g_autoptr(Outcome) short_of = MIGSIM("explain", SCENARIOS "replica-duplicates.yaml", "--pod",
                                         "notebook", "--policy", "kube-default");
    g_autoptr(Outcome) rerun =
        MIGSIM("explain", SCENARIOS "validation-rerun.yaml", "--pod", "cuda-vector-add");

    (void)state;
    assert_contains(short_of->out, "It saw 7 distinct devices of the 10 that it asked for");
    assert_contains(rerun->out, "rejected: AlreadyExists");
    assert_contains(rerun->out, "1220 s  finished");
}

static void an_unknown_pod_is_bad_usage(void **state)
{
    g_autoptr(Outcome) story = MIGSIM("explain", write_file("s.yaml", scenario), "--pod", "lrage");
    g_autoptr(Outcome) run =
        MIGSIM("run", "s.yaml", "--set", "events=[{at: 1, do: delete-pod, pods: lrage}]");

    (void)state;
    assert_int_equal(story->status, 2);
    assert_contains(story->err, "Did you mean \"large\"?");
    assert_int_equal(run->status, 2);
    assert_contains(run->err, "Did you mean \"large\"?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_story_has_each_stretch_the_nodes_answers_and_the_slices),
        cmocka_unit_test(the_story_and_the_run_give_the_same_causes),
        cmocka_unit_test(a_story_tells_the_devices_seen_and_each_use_of_a_name),
        cmocka_unit_test(an_unknown_pod_is_bad_usage),
    };

    return RUN_WITH_FILES(tests);
}
