/* Kubernetes files in, and the decisions of the kube policies out. */
#include <string.h>

#include "sim/tests/playing.h"

#define DUMPS SOURCE_DIR "/sim/tests/data/"
#define DUMPED_CLUSTER(format)                                                                     \
    "cluster: [{file: '" DUMPS "resourceslices.yaml.gz'}, {file: '" DUMPS "nodes." format          \
    ".gz'}, {file: '" DUMPS "deviceclasses.yaml.gz'}]\n"
#define DUMPED_PODS(format, more)                                                                  \
    "workload: [{file: '" DUMPS "pods." format ".gz'" more "}, {file: '" DUMPS                     \
    "resourceclaims.yaml.gz'}]\n"
#define ONE_GPU                                                                                    \
    "containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1, cpu: 1, memory: 1Gi}}}]"
#define PACKING(resources)                                                                         \
    "scheduler_config: {profiles: [{pluginConfig: [{name: NodeResourcesFit, args: "                \
    "{scoringStrategy: {type: MostAllocated, resources: [{name: cpu}, {name: memory}" resources    \
    "]}}}]}]}\n"

static void dumped_nodes_offer_what_is_allocatable(void **state)
{
    static const struct {
        const char *node;
        const char *resource;
        int count;
    } offers[] = {{"h100-mixed-1", "1g.10gb", 8}, {"h100-mixed-1", "3g.40gb", 4},
                  {"h100-mixed-1", "gpu", 0},     {"h100-mixed-2", "1g.10gb", 7},
                  {"h100-mixed-2", "gpu", 2},     {"h100-single-1", "gpu", 28},
                  {"h100-whole-2", "gpu", 7},     {"l4-shared-1", "gpu", 8},
                  {"h100-dra-1", "gpu", 0}};

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(offers); i++) {
        g_autofree char *scenario = g_strdup_printf(
            DUMPED_CLUSTER(
                "yaml") "workload: [{pods: [{replicas: 30, node: %s, requests: {%s: 1}}]}]",
            offers[i].node, offers[i].resource);
        g_autoptr(Played) played = play(scenario, "first-fit");

        assert_int_equal(played->run->pods.started, offers[i].count);
        assert_int_equal(played->scenario->loader->gpu_count, 8 + 4 + 4 + 4 + 4 + 8 + 8 + 2);
    }
}

static void a_dump_replays_alike_from_yaml_and_json(void **state)
{
    g_autoptr(Played) yaml =
        play(DUMPED_CLUSTER("yaml") DUMPED_PODS("yaml", ", as: history"), "kube-default");
    g_autoptr(Played) json =
        play(DUMPED_CLUSTER("json") DUMPED_PODS("json", ", as: history"), "kube-default");

    (void)state;
    assert_string_equal(yaml->log->str, json->log->str);
    assert_int_equal(json->run->pods.submitted, 27);
    assert_logged(json, "preprocess", "arrival end", "1 9");
    assert_logged(json, "waited-for-gpus", "arrival start node",
                  "9 17 h100-whole-1"); /* As recorded. */
    assert_logged(json, "abstract-mig-claim-858bc97679-2w74w", "node", "h100-dra-1");
    assert_true(json->run->pods.by_cause_s[CAUSE_GATED] > 0);
}

static void a_dump_as_the_starting_state_gives_the_real_messages(void **state)
{
    g_autoptr(Played) played =
        play(DUMPED_CLUSTER("json") DUMPED_PODS("json", ", as: state"), "kube-default");

    (void)state;
    assert_int_equal(played->run->pods.submitted, 18);
    assert_logged(played, "pretrain", "start node", "0 h100-whole-2");
    assert_logged(played, "abstract-mig-claim-858bc97679-2w74w", "devices", "0/1g.10gb@0");
    assert_logged(played, "abstract-mig-claim-858bc97679-lkh5n", "devices", "0/1g.10gb@2");
    assert_logged(played, "pending-too-big", "reason",
                  "\"0/10 nodes are available: 1 node(s) had untolerated taint(s), 1 node(s) were "
                  "unschedulable, 3 node(s) didn't match Pod's node affinity/selector, "
                  "5 Insufficient nvidia.com/gpu. no new claims to deallocate, preemption: 0/10 "
                  "nodes are available: 1 No preemption victims found for incoming pod, "
                  "9 Preemption is not helpful for scheduling.\"");
}

static void devices_that_fit_no_layout_are_still_counted(void **state)
{
    (void)state;
    write_file(
        "n.yaml",
        "kind: Node\nmetadata: {name: over, labels: {nvidia.com/gpu.product: "
        "NVIDIA-H100-80GB-HBM3, nvidia.com/gpu.count: '2'}}\n"
        "status: {allocatable: {pods: 110, nvidia.com/gpu: 2, nvidia.com/mig-3g.40gb: 3}}\n---\n"
        "kind: Node\nmetadata: {name: novel}\nstatus: {allocatable: {pods: 110, "
        "nvidia.com/mig-1g.34gb: 9}}\n");

    g_autoptr(Played) played =
        play("ignore: [gpu-labels]\n"
             "cluster: [{file: n.yaml}]\nworkload: [{pods: [{replicas: 4, requests: {3g.40gb: 1}}, "
             "{replicas: 3, requests: {gpu: 1}}, {replicas: 10, requests: {1g.34gb: 1}}]}]",
             "best-fit");

    assert_int_equal(played->run->pods.started, 3 + 2 + 9);
    assert_contains(played->warnings, "the GPU figures rough");
}

static void controllers_make_their_pods(void **state)
{
    (void)state;
    write_file(
        "m.yaml",
        "kind: Job\nmetadata: {name: job}\nspec: {parallelism: 2, completions: 3, template: {spec: "
        "{priorityClassName: high, " ONE_GPU "}}}\n---\n"
        "kind: DaemonSet\nmetadata: {name: agent}\nspec: {template: {spec: {nodeSelector: {gpu: "
        "'yes'}, containers: [{name: c}]}}}\n---\n"
        "kind: List\nitems:\n- {kind: StatefulSet, metadata: {name: db}, spec: {replicas: 2, "
        "template: {spec: {novelty: 1, containers: [{name: c}]}}}}\n"
        "- {kind: Pod, metadata: {name: db-0}, spec: {novelty: 1, " ONE_GPU "}}\n"
        "- {kind: Pod, metadata: {name: db-1, namespace: other}, spec: {priority: 7, "
        "priorityClassName: absent, " ONE_GPU "}}\n"
        "- {kind: Pod, metadata: {name: lost}, spec: {priorityClassName: absent, " ONE_GPU "}}\n"
        "- {kind: PriorityClass, metadata: {name: high}, value: 1000}\n");

    g_autoptr(Played) played =
        play("cluster: [{name: cpu}, {name: gpu, count: 2, gpu: T4, labels: {gpu: "
             "'yes'}}]\nworkload: [{file: m.yaml, at: 5, duration: 10}]",
             "first-fit");

    assert_int_equal(played->run->pods.submitted, 3 + 2 + 2 + 3);
    assert_logged(played, "job-2", "arrival start", "15 15");
    assert_logged(played, "agent-gpu-1", "node", "gpu-1");
    assert_contains(played->log->str, "db-0,5,,,rejected,,,,\"AlreadyExists");
    assert_contains(played->log->str, "db-1,5,15,25,finished");
    assert_contains(logged(played, "lost", "reason"), "no PriorityClass with name absent");
    assert_int_equal(shapes_get(played->scenario->loader->shapes, 0)->priority, 1000);
    assert_ptr_equal(strstr(played->warnings, "novelty"), g_strrstr(played->warnings, "novelty"));
    assert_contains(played->warnings, "m.yaml:11: novelty is not modelled");
}

static void check_rejected(const char *manifest, const char *reason)
{
    write_file("m.yaml", manifest);

    g_autoptr(Played) played =
        play("cluster: [{gpu: T4}]\nworkload: [{file: m.yaml}]", "kube-default");

    assert_int_equal(played->run->pods.rejected, 1);
    assert_contains(played->log->str, reason);
}

#define POD "kind: Pod\nmetadata: {name: p}\n"

static void a_slip_in_a_manifest_does_not_run_as_another_pod(void **state)
{
    static const char scenario[] = "cluster: [{gpu: T4}]\nworkload: [{file: m.yaml}]";

    (void)state;
    check_rejected(POD
                   "spec: {" ONE_GPU
                   ", affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                   "{nodeSelectorTerms: []}}}}",
                   "at least one node selector term");
    check_rejected(POD "spec: {" ONE_GPU ", tolerations: [{value: x}]}",
                   "an empty key needs Exists");
    check_rejected(POD "spec: {containers: [{name: c}], resources: {limits: {nvidia.com/gpu: 1}}}",
                   "ask for devices in a container");
    check_rejected("kind: Pod\nmetadata: {name: Bad_Name}\nspec: {" ONE_GPU "}", "metadata.name");
    check_rejected("kind: Deployment\nmetadata: {name: d}\nspec: {selector: {matchLabels: {a: b}}, "
                   "template: {spec: {" ONE_GPU "}}}",
                   "does not match");
    write_file("m.yaml",
               POD "spec:\n  containers:\n  - resources:\n    limits: {nvidia.com/gpu: 1}\n");
    assert_refused(scenario, "m.yaml:6: \"limits\" does not belong directly in a container");
    write_file("m.yaml", POD "spec: {" ONE_GPU ", nodeselector: {a: b}}");
    assert_refused(scenario, "Did you mean \"nodeSelector\"?");
    assert_refused("cluster: [{}]\nworkload: []\nscheduler_config: {profiles: [{pluginConfig: "
                   "[{name: NodeResourceFit}]}]}",
                   "Did you mean \"NodeResourcesFit\"?");
}

static void a_plugin_config_without_sharing_keeps_that_of_the_labels(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{file: '" DUMPS "nodes.json.gz', plugin_config: {flags: {plugin: "
             "{sharedDevicesAllocationPolicy: packed}}}}]\n"
             "workload: [{pods: [{name: p, replicas: 2, node: l4-shared-1, requests: {gpu: 4}}]}]",
             "kube-default");

    (void)state;
    assert_logged(played, "p-1", "start distinct_devices", "0 1");
}

static unsigned pods_on(const struct played *played, const char *node)
{
    g_auto(GStrv) pieces = g_strsplit(played->log->str, node, -1);

    return g_strv_length(pieces) - 1;
}

/* As recorded: 8/0/0/0 as a Job, and 2/2/2/2 as a Deployment. */
static void a_deployment_is_spread_even_under_bin_packing(void **state)
{
    static const char scenario[] =
        "cluster:\n- &z {name: a, count: 2, gpu: T4, gpus: 8, cpu: 64, memory: 512Gi, labels: "
        "{topology.kubernetes.io/zone: a}}\n"
        "- {<<: *z, name: b, labels: {topology.kubernetes.io/zone: b}}\nworkload: [{file: "
        "m.yaml}]\n" PACKING(", {name: nvidia.com/gpu, weight: 5}");

    (void)state;
    write_file("m.yaml",
               "kind: Job\nmetadata: {name: p}\nspec: {parallelism: 8, template: {spec: {" ONE_GPU
               "}}}");

    g_autoptr(Played) job = play(scenario, "kube-scheduler");

    write_file(
        "m.yaml",
        "kind: Deployment\nmetadata: {name: p}\nspec: {replicas: 8, template: {spec: {" ONE_GPU
        "}}}");

    g_autoptr(Played) deployment = play(scenario, "kube-scheduler");

    assert_int_equal(pods_on(job, logged(job, "p-0", "node")), 8);
    for (const char *const *node = KEYS("a-0", "a-1", "b-0", "b-1"); *node; node++)
        assert_int_equal(pods_on(deployment, *node), 2);
}

#define TWO_LOADED_NODES                                                                           \
    "cluster: [{name: n, count: 2, gpu: T4, gpus: 8, cpu: 100, memory: 100Gi}]\nworkload: "        \
    "[{pods: [{node: n-0, requests: {gpu: 6, cpu: 10, memory: 10Gi}},"                             \
    " {node: n-1, requests: {gpu: 1, cpu: 60, memory: 60Gi}}, {name: p, requests: {gpu: 1, cpu: "  \
    "1, memory: 1Gi}}, {requests: {1g.10gb: 1}}]}]\n"

static void bin_packing_follows_only_the_resources_that_it_lists(void **state)
{
    g_autoptr(Played) blind = play(TWO_LOADED_NODES PACKING(""), "kube-scheduler");
    g_autoptr(Played) weighed =
        play(TWO_LOADED_NODES PACKING(", {name: nvidia.com/gpu, weight: 10}"), "kube-scheduler");

    (void)state;
    assert_logged(blind, "p", "node", "n-1");
    assert_logged(weighed, "p", "node", "n-0");
    assert_contains(
        weighed->warnings,
        "pods ask for nvidia.com/mig-1g.10gb, which scoringStrategy.resources does not list");
    assert_lacks(weighed->warnings, "pods ask for nvidia.com/gpu,");
}

static void the_plugin_spreads_or_packs_replicas_and_follows_links(void **state)
{
    static const char sliced[] =
        "cluster: [{gpu: T4, gpus: 2, plugin_config: {sharing: {timeSlicing: {resources: [{name: "
        "gpu, replicas: 2}]}}}}]\nworkload: [{pods: [{name: p, requests: {gpu: 2}}]}]";

    (void)state;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        g_autoptr(Played) distributed = play_seed(sliced, "nvidia-distributed", seed);
        g_autoptr(Played) packed = play_seed(sliced, "nvidia-packed", seed);
        g_autoptr(Played) linked =
            play_seed("cluster: [{gpu: T4, gpus: 4, topology: {nvlink: [[0, 0, 0, 4], [0, 0, 2, "
                      "0], [0, 2, 0, 0], [4, 0, 0, 0]]}}]\n"
                      "workload: [{pods: [{name: p, requests: {gpu: 2}}]}]",
                      "kube-default", seed);

        assert_logged(distributed, "p", "distinct_devices", "2");
        assert_logged(packed, "p", "distinct_devices", "1");
        assert_logged(linked, "p", "devices", "0 3");
    }
}

static void the_reported_replica_counts_come_out_exactly(void **state)
{
    g_autofree char *scenario = read_file(SOURCE_DIR "/scenarios/replica-duplicates.yaml");

    (void)state;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        g_autoptr(Played) real = play_seed(scenario, "kube-default", seed);
        g_autoptr(Played) aware = play_seed(scenario, "replica-aware", seed);

        assert_logged(real, "notebook", "distinct_devices", "7");
        assert_logged(real, "training", "distinct_devices", "2");
        assert_logged(aware, "notebook", "distinct_devices", "10");
        assert_logged(aware, "training", "distinct_devices", "4");
    }
}

#define SCATTER                                                                                    \
    "cluster: [{gpu: H100-PCIe-80GB, gpus: 4, mig: dynamic}]\nworkload: [{file: '" SOURCE_DIR      \
    "/scenarios/manifests/small-mig-service.yaml'}]\n"

/* The real scheduler used 1, 2, 3 and 4 GPUs in 1, 10, 19 and 10 of 40 runs. */
static void replicas_scatter_as_they_did_under_the_real_scheduler(void **state)
{
    enum {
        SEEDS = 400
    };
    const double recorded[] = {1, 10, 19, 10};
    double counts[4] = {0};
    double chi_squared = 0;

    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(Played) played = play_seed(SCATTER, "kube-default", seed);

        counts[3 - played->run->gpu.free_whole_at_end]++;
    }
    for (size_t i = 0; i < 4; i++)
        chi_squared += (recorded[i] - 40 * counts[i] / SEEDS) *
                       (recorded[i] - 40 * counts[i] / SEEDS) / (40 * counts[i] / SEEDS);
    assert_true(chi_squared < 11.3); /* The 99th percentile for 3 degrees of freedom. */

    g_autoptr(Played) sorted = play(SCATTER "versions: {kubernetes: '1.36'}", "kube-default");

    assert_int_equal(sorted->run->gpu.free_whole_at_end, 3);
}

#define CLAIM(name, profile, count)                                                                \
    "---\nkind: ResourceClaim\nmetadata: {name: " name                                             \
    "}\nspec: {devices: {constraints: [{matchAttribute: gpu.nvidia.com/parentUUID}], requests: "   \
    "[{name: r, exactly: "                                                                         \
    "{deviceClassName: mig.nvidia.com, count: " count                                              \
    ", selectors: [{cel: {expression: \"device.attributes['gpu.nvidia.com'].profile == '" profile  \
    "'\"}}]}}]}}\n"                                                                                \
    "---\nkind: Pod\nmetadata: {name: " name                                                       \
    "}\nspec: {containers: [{name: c}], resourceClaims: [{name: c, resourceClaimName: " name       \
    "}]}\n"
#define FOUR_GPUS "cluster: [{" H100 ", gpus: 4, mig: dynamic}]\nworkload: [{file: m.yaml}]\n"

static void the_counter_leak_refuses_a_claim_until_another_gpu_is_listed_first(void **state)
{
    unsigned delayed = 0;

    (void)state;
    write_file("m.yaml", CLAIM("small", "1g.10gb", "1") CLAIM("pair", "3g.40gb", "2")
                             CLAIM("three", "3g.40gb", "3"));

    g_autoptr(Played) sorted = play(FOUR_GPUS "versions: {kubernetes: '1.36'}", "kube-default");
    g_autoptr(Played) packed = play(FOUR_GPUS, "best-fit");

    assert_contains(logged(sorted, "pair", "state reason"),
                    "pending \"0/1 nodes are available: 1 cannot allocate all claims");
    assert_logged(packed, "pair", "devices", "1/3g.40gb@0 1/3g.40gb@4");
    assert_logged(packed, "three", "state", "never-fit");
    for (uint64_t seed = 1; seed <= 30; seed++) {
        g_autoptr(Played) rotating = play_seed(FOUR_GPUS, "kube-default", seed);

        assert_logged(rotating, "pair", "state", "running");
        assert_int_equal((int)rotating->run->pods.max_s % 300, 0);
        delayed += rotating->run->pods.max_s > 0;
    }
    assert_in_range(delayed, 5,
                    22); /* Both pods see the same GPU first with a chance of 28 in 64. */
}

static void mig_parted_entries_apply_in_order_to_the_gpus_that_they_reach(void **state)
{
    (void)state;
    write_file(
        "c.yaml",
        "kind: ConfigMap\ndata:\n  config.yaml: |\n    version: v1\n    mig-configs:\n      mine:\n"
        "      - {devices: all, mig-enabled: true, mig-devices: {3g.40gb: 2}}\n"
        "      - {devices: [1], device-filter: ['0x233010de'], mig-enabled: false}\n"
        "      - {devices: all, device-filter: 0x20B010DE, mig-enabled: true, mig-devices: "
        "{1g.5gb: 7}}\n"
        "      bad:\n      - {devices: all, mig-enabled: true, mig-devices: {7g.79gb: 1}}\n");

    g_autoptr(Played) played =
        play("cluster: [{" H100 ", gpus: 3, mig: {file: c.yaml, config: mine}}]\nworkload: [{pods: "
             "[{name: p, requests: {gpu: 1, 3g.40gb: 4}}]}]",
             "random");

    assert_logged(played, "p", "devices", "0/3g.40gb@0 0/3g.40gb@4 1 2/3g.40gb@0 2/3g.40gb@4");
    assert_refused("cluster: [{" H100 ", mig: {file: c.yaml, config: mien}}]\nworkload: []",
                   "Did you mean \"mine\"?");
    assert_refused("cluster: [{" H100 ", mig: {file: c.yaml, config: bad}}]\nworkload: []",
                   "c.yaml:11: H100-SXM5-80GB has no MIG profile");
}

static unsigned load_each(const char *folder, const char *before, const char *after)
{
    g_autofree char *path = g_strconcat(SHARED_DIR "/reference/nvidia/configs/", folder, NULL);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    unsigned count = 0;

    for (const char *name = g_dir_read_name(directory); name;
         name = g_dir_read_name(directory), count++) {
        const char *config = strstr(name, "dgx")    ? "all-balanced-dgx-station-80"
                             : strstr(name, "dra-") ? "all-disabled"
                                                    : "all-balanced";
        g_autofree char *scenario =
            g_strconcat(before, "'", path, "/", name, "'", *folder == 'm' ? ", config: " : "",
                        *folder == 'm' ? config : "", after, NULL);
        g_autoptr(Played) played = play(scenario, "kube-default");

        assert_int_equal(played->run->pods.started, played->run->pods.submitted);
    }
    return count;
}

static void every_config_of_nvidias_loads(void **state)
{
    (void)state;
    require_shared_file(SHARED_DIR "/reference/nvidia/configs");
    assert_int_equal(
        load_each("device-plugin", "workload: []\ncluster: [{" H100 ", plugin_config: ", "}]"), 7);
    assert_int_equal(
        load_each("mig-parted",
                  "workload: []\ncluster: [{gpu: A100-SXM4-40GB, gpus: 8, mig: {file: ", "}}]"),
        8);
    assert_int_equal(load_each("dra",
                               "cluster: [{gpu: A100-SXM4-40GB, gpus: 8, mig: dynamic}, {name: "
                               "nvl, gpu: H100-NVL-94GB, mig: dynamic}]\nworkload: [{file: ",
                               "}]"),
                     11);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dumped_nodes_offer_what_is_allocatable),
        cmocka_unit_test(a_dump_replays_alike_from_yaml_and_json),
        cmocka_unit_test(a_dump_as_the_starting_state_gives_the_real_messages),
        cmocka_unit_test(devices_that_fit_no_layout_are_still_counted),
        cmocka_unit_test(controllers_make_their_pods),
        cmocka_unit_test(a_slip_in_a_manifest_does_not_run_as_another_pod),
        cmocka_unit_test(a_plugin_config_without_sharing_keeps_that_of_the_labels),
        cmocka_unit_test(a_deployment_is_spread_even_under_bin_packing),
        cmocka_unit_test(bin_packing_follows_only_the_resources_that_it_lists),
        cmocka_unit_test(the_plugin_spreads_or_packs_replicas_and_follows_links),
        cmocka_unit_test(the_reported_replica_counts_come_out_exactly),
        cmocka_unit_test(replicas_scatter_as_they_did_under_the_real_scheduler),
        cmocka_unit_test(the_counter_leak_refuses_a_claim_until_another_gpu_is_listed_first),
        cmocka_unit_test(mig_parted_entries_apply_in_order_to_the_gpus_that_they_reach),
        cmocka_unit_test(every_config_of_nvidias_loads),
    };

    return RUN_WITH_FILES(tests);
}
