/* Whole runs with pod affinity, topology spread and host ports, from files to the pod log. */
#include <string.h>

#include "bench/tests/recordings.h"
#include "sim/results/json_writer.h"

static void write_object(const char *file, const struct value *object)
{
    yajl_gen json = json_begin();

    json_value(json, NULL, object);

    g_autofree char *text = json_finish(json);

    write_file(file, text);
}

/* The pods arrive a second apart, and one that finds no place gives up, as in the recording. A run
 * would part from it at the first choice that `policy` need not make alike, so such a pod names the
 * node that it really got. */
static unsigned check_run(const struct value *recorded, const char *policy)
{
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GString) scenario =
        g_string_new("cluster: [{file: nodes.json}]\nworkload:\n- {file: namespaces.json}\n");
    bool scores_alike =
        strcmp(policy, "kube-default") == 0 && value_text_is(recorded, "config", "default");
    unsigned second = 0;
    unsigned judged = 0;

    write_objects("nodes.json", value_get(recorded, "nodes"), NULL);
    write_objects("namespaces.json", value_get(recorded, "namespaces"), NULL);
    FOR_EACH_CHILD(step, value_get(recorded, "steps")) {
        const struct value *node = value_get(step, "node");
        const struct value *pod = value_get(step, "pod");
        bool is_free = !node || value_count(value_get(step, scores_alike ? "tied" : "scores")) <= 1;

        write_object(FORMATTED("%u.json", second),
                     is_free ? pod : value_with(arena, pod, "spec nodeName", node));
        g_string_append_printf(scenario, "- {file: %u.json, at: %u, pending_timeout: 0.5}\n",
                               second, second);
        judged += is_free;
        second++;
    }

    g_autoptr(Played) played = play(scenario->str, policy);

    FOR_EACH_CHILD(step, value_get(recorded, "steps")) {
        const char *name = value_path(step, "pod metadata name")->text;

        if (strcmp(value_text(step, "node", "-"), logged(played, name, "node")) != 0)
            fail_msg("%s: %s went to \"%s\"", value_text(recorded, "id", ""), name,
                     logged(played, name, "node"));
    }
    return judged;
}

static unsigned check_kube_default(const struct value *recorded)
{
    return check_run(recorded, "kube-default");
}

static unsigned check_best_fit(const struct value *recorded)
{
    return check_run(recorded, "best-fit");
}

/* 185 recorded pods had one feasible node, and 337 had none. */
static void every_policy_filters_as_recorded(void **state)
{
    (void)state;
    assert_int_equal(for_each_recording(RECORDINGS "peer_choice.jsonl.gz", check_best_fit),
                     185 + 337);
}

static void kube_default_also_chooses_as_recorded(void **state)
{
    (void)state;
    assert_true(for_each_recording(RECORDINGS "peer_choice.jsonl.gz", check_kube_default) >
                185 + 337);
}

#define RACKS                                                                                      \
    "cluster: [{name: a, count: 2, gpu: T4, gpus: 2, labels: {rack: a}}, {name: b, count: 2, "     \
    "gpu: T4, gpus: 2, labels: {rack: b}}]\nworkload: [{file: m.yaml}]\n"
#define ONE_GPU "containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]"

/* The eight GPUs would hold all three groups, but there are only two racks. */
static void an_exclusive_group_has_a_domain_to_itself(void **state)
{
    static const struct {
        const char *manifest;
        const char *pods[6];
    } cases[] = {
        {"{kind: JobSet, metadata: {name: s, annotations: "
         "{alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}, spec: {replicatedJobs: [{name: w, "
         "replicas: 3, template: {spec: {parallelism: 2, template: {spec: {" ONE_GPU "}}}}}]}}",
         {"s-w-0-0", "s-w-0-1", "s-w-1-0", "s-w-1-1", "s-w-2-0", "s-w-2-1"}},
        {"{kind: LeaderWorkerSet, metadata: {name: l, annotations: "
         "{leaderworkerset.sigs.k8s.io/exclusive-topology: rack}}, spec: {replicas: 3, "
         "leaderWorkerTemplate: {size: 2, workerTemplate: {spec: {" ONE_GPU "}}}}}",
         {"l-leader-0", "l-worker-0", "l-leader-1", "l-worker-1", "l-leader-2", "l-worker-2"}}};

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_file("m.yaml", cases[i].manifest);

        g_autoptr(Played) played = play(RACKS, "first-fit");
        g_autoptr(GString) racks = g_string_new(NULL);

        for (size_t j = 0; j < G_N_ELEMENTS(cases[i].pods); j++)
            g_string_append_printf(racks, "%.1s,", logged(played, cases[i].pods[j], "node"));
        assert_string_equal(racks->str, "a,a,b,b,-,-,");
    }
}

#define CONFIG(profile) RACKS "scheduler_config: {profiles: [{" profile "}]}\n"

/* Node affinity gives rack b 2 * 100 points, and the placed pod gives rack a 100 for each unit
 * of the plug-in's weight. */
static void a_config_weighs_pod_affinity(void **state)
{
#define WEIGHT(weight)                                                                             \
    "plugins: {score: {enabled: [{name: InterPodAffinity, weight: " #weight "}]}}"
    static const struct {
        const char *scenario;
        char rack;
    } cases[] = {
        {CONFIG(WEIGHT(3)), 'a'},
        {CONFIG(WEIGHT(1)), 'b'},
        {CONFIG(WEIGHT(
             3) ", pluginConfig: [{name: InterPodAffinity, args: {hardPodAffinityWeight: 0}}]"),
         'b'},
        {CONFIG(WEIGHT(3) ", pluginConfig: [{name: InterPodAffinity, args: "
                          "{ignorePreferredTermsOfExistingPods: true}}]"),
         'b'},
    };

    (void)state;
    write_file(
        "m.yaml",
        "{kind: Pod, metadata: {name: host}, spec: {nodeName: a-0, " ONE_GPU
        ", affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
        "[{labelSelector: {}, topologyKey: rack}]}}}}\n---\n"
        "{kind: Pod, metadata: {name: guest}, spec: {" ONE_GPU
        ", affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, "
        "preference: {matchExpressions: [{key: rack, operator: In, values: [b]}]}}]}}}}");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Played) played = play(cases[i].scenario, "kube-scheduler");

        assert_int_equal(*logged(played, "guest", "node"), cases[i].rack);
    }
}

static void a_filter_may_be_turned_off_only_if_no_pod_meets_it(void **state)
{
#define USED "policies: [kube-scheduler]\n"
    (void)state;
    write_file("m.yaml", "{kind: Deployment, metadata: {name: d}, spec: {template: {spec: "
                         "{containers: [{ports: [{containerPort: 1, hostPort: 1}]}]}}}}");
    played_destroy(play(CONFIG("plugins: {multiPoint: {disabled: [{name: InterPodAffinity}, {name: "
                               "PodTopologySpread}]}}") USED,
                        "kube-scheduler"));
    assert_refused(CONFIG("plugins: {filter: {disabled: [{name: NodePorts}]}}") USED,
                   "disabling NodePorts");
    assert_refused(CONFIG("pluginConfig: [{name: PodTopologySpread, args: {defaultingType: List, "
                          "defaultConstraints: [{maxSkew: 1}]}}]") USED,
                   "defaultConstraints is not modelled");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_policy_filters_as_recorded),
        cmocka_unit_test(kube_default_also_chooses_as_recorded),
        cmocka_unit_test(an_exclusive_group_has_a_domain_to_itself),
        cmocka_unit_test(a_config_weighs_pod_affinity),
        cmocka_unit_test(a_filter_may_be_turned_off_only_if_no_pod_meets_it),
    };

    return RUN_WITH_FILES(tests);
}
