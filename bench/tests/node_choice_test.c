/* kube-scheduler against its recordings: every total, tie and message, and the API server's
 * refusals. */
#include <string.h>

#include "bench/tests/recordings.h"

static void write_scenario(const char *config, bool has_namespaces)
{
    bool most = strcmp(config, "most-allocated") == 0;
    g_autofree char *packing =
        g_strdup_printf("scheduler_config: {profiles: [{pluginConfig: [{name: NodeResourcesFit, "
                        "args: {scoringStrategy: {type: %s,"
                        " resources: [{name: cpu, weight: 1}, {name: memory, weight: 1}, {name: "
                        "nvidia.com/gpu, weight: 5}]}}}]}]}",
                        most ? "MostAllocated"
                             : "RequestedToCapacityRatio, requestedToCapacityRatio: {shape: "
                               "[{utilization: 0, score: 0}, {utilization: 100, score: 10}]}");
    g_autofree char *scenario =
        g_strconcat("cluster: [{file: nodes.json}]\nworkload:\n- file: pods.json\n",
                    has_namespaces ? "- file: namespaces.json\n" : "",
                    strcmp(config, "default") == 0 ? "" : packing, NULL);

    write_file("s.yaml", scenario);
}

static unsigned check_case(const struct value *recorded)
{
    g_autoptr(GError) error = NULL;
    guint index = 0;

    write_objects("nodes.json", value_get(recorded, "nodes"), NULL);
    write_objects("pods.json", value_get(recorded, "steps"), "pod");
    write_objects("namespaces.json", value_get(recorded, "namespaces"), NULL);
    write_scenario(value_text(recorded, "config", ""), value_get(recorded, "namespaces") != NULL);

    g_autoptr(KubeReplay) replay = kube_replay_create("s.yaml", &error);

    if (error)
        fail_msg("%s: %s", value_text(recorded, "id", ""), error->message);
    FOR_EACH_CHILD(step, value_get(recorded, "steps")) {
        const struct value *scores = value_get(step, "scores");
        struct kube_verdict verdict = kube_replay_step(
            replay, index++, value_text(step, "node", NULL), value_text(step, "message", NULL));

        if (!verdict.agrees)
            fail_msg("%s, pod %u: %s", value_text(recorded, "id", ""), index - 1, verdict.message);
        assert_int_equal(verdict.best_count,
                         value_first(value_get(step, "tied")) ? value_get(step, "tied")->count : 0);
        if (!value_first(scores))
            continue;
        assert_int_equal(verdict.ranked.count, scores->count);
        for (size_t i = 0; i < verdict.ranked.count; i++)
            assert_int_equal(
                verdict.ranked.totals[i],
                number_of(value_get(
                    scores,
                    mig_node_spec(replay->compiled->cluster, verdict.ranked.nodes[i])->name)));
    }
    return index;
}

static void every_recorded_choice_of_node_matches(void **state)
{
    (void)state;
    assert_int_equal(for_each_recording(RECORDINGS "node_choice.jsonl.gz", check_case), 2431);
}

static void every_recorded_sample_of_nodes_matches(void **state)
{
    (void)state;
    assert_int_equal(for_each_recording(RECORDINGS "node_sampling.jsonl.gz", check_case), 120);
}

static void every_recorded_choice_among_peers_matches(void **state)
{
    (void)state;
    assert_int_equal(for_each_recording(RECORDINGS "peer_choice.jsonl.gz", check_case), 1567);
}

static unsigned check_response(const struct value *recorded)
{
    int64_t status = number_of(value_get(recorded, "http_status"));

    write_objects(
        "pods.json",
        &(struct value){.first = &(struct value){.kind = VALUE_MAP, .first = recorded->first}},
        "request");

    g_autoptr(Played) played =
        play(status == 409 ? "cluster: [{gpu: T4}]\nworkload: [{file: pods.json, duration: 1}, "
                             "{file: pods.json, at: 9}]"
                           : "cluster: [{gpu: T4}]\nworkload: [{file: pods.json}]",
             "kube-default");
    const struct shapes *shapes = played->scenario->loader->shapes;
    const char *rejection = shapes_get(shapes, shapes_count(shapes) - 1)->rejection;

    assert_int_equal(played->run->pods.rejected, status != 201);
    if (rejection) /* Ours is the API server's first complaint, after one word for its kind. */
        assert_contains(value_text(recorded, "kubectl_output", ""), strchr(rejection, ' ') + 1);
    return 1;
}

static void what_the_api_server_refused_is_rejected_in_its_words(void **state)
{
    (void)state;
    assert_int_equal(for_each_recording(RECORDINGS "api_responses.jsonl.gz", check_response), 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_recorded_choice_of_node_matches),
        cmocka_unit_test(every_recorded_sample_of_nodes_matches),
        cmocka_unit_test(every_recorded_choice_among_peers_matches),
        cmocka_unit_test(what_the_api_server_refused_is_rejected_in_its_words),
    };

    return RUN_WITH_FILES(tests);
}
