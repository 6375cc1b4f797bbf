#include "bench/measure/conformance/cases.h"

#include <string.h>

#include "bench/measure/conformance/peer_rules.h"

#define OWNERS 3

/* The scheduler takes pods by namespace and then by name, so each namespace gets one stretch. */
static const char *const spaces[] = {"default", "team-a", "team-b"};
#define SPACES ((int)G_N_ELEMENTS(spaces))

static void put_node(const struct writer *out, int index)
{
    g_string_append_printf(
        out->text, "---\napiVersion: v1\nkind: Node\nmetadata: {name: n%04d, labels: {", index);
    if (!out->size.has_peers || chance(out, 95))
        g_string_append_printf(out->text, "kubernetes.io/hostname: n%04d, ", index);
    if (chance(out, 90))
        put_number(out, "topology.kubernetes.io/zone: z", 1, 3, ", ");
    put_number(out, "generation: '", 1, 9, "', ");
    put_any(out, KEYS("pool: a}}\nspec: {", "pool: b}}\nspec: {", "pool: c}}\nspec: {"));
    put(out, chance(out, 4) ? "unschedulable: true, taints: [" : "taints: [");
    put_any(out, KEYS("", "", "", "{key: gpu, value: present, effect: NoSchedule}, ",
                      "{key: drain, effect: NoExecute}, "));
    put_any(out,
            KEYS("", "", "", "{key: spot, effect: PreferNoSchedule}",
                 "{key: spot, effect: PreferNoSchedule}, {key: old, effect: PreferNoSchedule}"));
    put_number(out, "]}\nstatus: {allocatable: {cpu: ", 8000, 128000, "m, ");
    put_number(out, "memory: ", 32000, 900000, "Mi, ");
    put_any(out, KEYS("pods: 110, ", "pods: 110, ", "pods: 6, "));
    put_any(out, KEYS("", "nvidia.com/gpu: 4", "nvidia.com/gpu: 8",
                      "nvidia.com/gpu: 8, example.com/nic: 2",
                      "nvidia.com/gpu: 2, nvidia.com/mig-1g.10gb: 7, nvidia.com/mig-3g.40gb: 2"));
    put(out, "}}\n");
}

static void put_container(const struct writer *out, const char *name, const char *more)
{
    g_string_append_printf(out->text, "{name: %s, image: app, %s", name, more);
    if (out->size.has_peers && strcmp(name, "second") != 0) /* It might repeat a port. */
        put_ports(out);
    put(out, "resources: {requests: {");
    if (chance(out, 80))
        put_number(out, "cpu: ", 0, 9000, "m, ");
    if (chance(out, 80))
        put_number(out, "memory: ", 0, 60000, "Mi");
    put(out, "}, limits: {");
    put_any(out, KEYS("", "", "", "", "cpu: 9", "nvidia.com/gpu: 1", "nvidia.com/gpu: 1",
                      "nvidia.com/gpu: 2", "nvidia.com/mig-1g.10gb: 1",
                      "nvidia.com/mig-3g.40gb: 1, example.com/nic: 0",
                      "nvidia.com/gpu: 1, example.com/nic: 1"));
    put(out, "}}}, ");
}

static void put_term(const struct writer *out)
{
    put(out, "{matchExpressions: [");
    put_any(out, KEYS("{key: pool, operator: In, values: [a, b]}",
                      "{key: pool, operator: NotIn, values: [a]}",
                      "{key: generation, operator: Gt, values: ['3']}",
                      "{key: generation, operator: Lt, values: ['7']}, {key: "
                      "topology.kubernetes.io/zone, operator: Exists}",
                      "{key: topology.kubernetes.io/zone, operator: DoesNotExist}"));
    put(out, "]}");
}

static void put_affinity(const struct writer *out)
{
    put(out, "nodeAffinity: {");
    if (chance(out, 50)) {
        put(out, "requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [");
        put_term(out);
        put(out, ", ");
        put_term(out);
        put(out, "]}, ");
    }
    put(out, "preferredDuringSchedulingIgnoredDuringExecution: [");
    while (chance(out, 55)) {
        put_number(out, "{weight: ", 1, 100, ", preference: ");
        put_term(out);
        put(out, "}, ");
    }
    put(out, "]}, ");
}

static void put_metadata(const struct writer *out, const char *name, int space, const char *labels)
{
    int owner = g_rand_int_range(out->random, 0, 3 * OWNERS);

    g_string_append_printf(
        out->text,
        "---\napiVersion: v1\nkind: Pod\nmetadata:\n  name: %s\n  namespace: %s\n  labels: {%s",
        name, spaces[space], labels);
    if (out->size.has_peers)
        put_peer_labels(out);
    if (owner < OWNERS)
        g_string_append_printf(out->text,
                               "app: r%d}\n  ownerReferences: [{apiVersion: apps/v1, "
                               "kind: ReplicaSet, name: r%d, uid: r%d, controller: true}]\n",
                               owner, owner, owner);
    else
        put(out, "}\n");
}

/* A pod that is on its node beforehand. migsim reads it as the API server has stored it. */
static void put_resident(const struct writer *out, int index)
{
    int space = g_rand_int_range(out->random, 0, SPACES);

    put_metadata(out, FORMATTED("resident%d", index), space,
                 chance(out, 30) ? "resident: leaving, " : "resident: staying, ");
    g_string_append_printf(
        out->text, "spec:\n  nodeName: n%04d\n  containers: [{name: main, image: app, ", 2 * index);
    put_ports(out);
    put(out, "}]\n  affinity: {");
    put_pod_affinity(out);
    put(out, "}\n");
}

static void put_pod(const struct writer *out, int index)
{
    put_metadata(out, FORMATTED("p%05d", index),
                 out->size.has_peers ? index * SPACES / out->size.pods : 0, "");
    put(out, "spec:\n  containers: [");
    put_container(out, "main", "");
    if (chance(out, 25))
        put_container(out, "second", "");
    put(out, "]\n  initContainers: [");
    if (chance(out, 15))
        put_container(out, "sidecar", "restartPolicy: Always, ");
    if (chance(out, 15))
        put_container(out, "init", "");
    put(out, "]\n  tolerations: [");
    put_any(out, KEYS("]\n", "{key: gpu, operator: Exists}]\n",
                      "{key: gpu, value: present}, {key: spot, operator: Exists}]\n",
                      "{operator: Exists}]\n"));
    if (chance(out, 15))
        put_any(out, KEYS("  nodeSelector: {pool: a}\n", "  nodeSelector: {pool: c}\n"));
    put(out, "  affinity: {");
    if (chance(out, 30))
        put_affinity(out);
    if (out->size.has_peers)
        put_pod_affinity(out);
    put(out, "}\n");
    if (!out->size.has_peers)
        return;
    put_spread_constraints(out);
    if (chance(out, 15))
        put(out, "  hostNetwork: true\n");
}

static void put_owner(const struct writer *out, int index)
{
    g_string_append_printf(
        out->text,
        "---\napiVersion: apps/v1\nkind: ReplicaSet\nmetadata: {name: "
        "r%d, namespace: %s}\nspec: {replicas: 0, selector: {matchLabels: {app: r%d}}, "
        "template: {metadata: {labels: {app: r%d}}, spec: {containers: [{name: "
        "main, image: app}]}}}\n",
        index % OWNERS, spaces[index / OWNERS], index % OWNERS, index % OWNERS);
}

static void put_namespace(const struct writer *out, int index)
{
    g_string_append_printf(
        out->text,
        "---\napiVersion: v1\nkind: Namespace\nmetadata: {name: %s, labels: {stage: %s}}\n",
        spaces[index], index == 1 ? "live" : "test");
}

/* One worker, because with more the real sample of nodes depends on a race. The back-off is long
 * so that no pod is tried twice: a later pod may be the peer that it lacked. */
static void put_config(const struct writer *out, int index)
{
    (void)index;
    put(out, "apiVersion: kubescheduler.config.k8s.io/v1\nkind: "
             "KubeSchedulerConfiguration\nparallelism: 1\nleaderElection: {leaderElect: false}\n"
             "clientConnection: {kubeconfig: kubeconfig, qps: 5000, burst: 5000}\n"
             "podInitialBackoffSeconds: 3600\npodMaxBackoffSeconds: 3600\n");
    if (chance(out, 30))
        return;
    put(out, "profiles:\n- schedulerName: default-scheduler\n");
    put_any(
        out,
        out->size.has_peers
            ? KEYS("", "  plugins: {score: {disabled: [{name: InterPodAffinity}]}}\n",
                   "  plugins: {score: {disabled: [{name: PodTopologySpread}]}}\n",
                   "  plugins: {multiPoint: {enabled: [{name: InterPodAffinity, weight: 1}, "
                   "{name: PodTopologySpread, weight: 5}]}}\n")
            : KEYS("", "",
                   "  plugins: {score: {disabled: [{name: NodeResourcesBalancedAllocation}]}}\n",
                   "  plugins: {score: {enabled: [{name: NodeResourcesFit, weight: 7}]}}\n",
                   "  plugins: {multiPoint: {enabled: [{name: TaintToleration, weight: 1}], "
                   "disabled: [{name: PodTopologySpread}]}}\n"));
    put(out, "  pluginConfig:\n");
    if (out->size.has_peers) {
        put_any(out, KEYS("", "  - {name: InterPodAffinity, args: {hardPodAffinityWeight: 40}}\n",
                          "  - {name: InterPodAffinity, args: {hardPodAffinityWeight: 0}}\n",
                          "  - {name: InterPodAffinity, args: {ignorePreferredTermsOfExistingPods: "
                          "true}}\n"));
        put_any(out, KEYS("", "", "  - {name: PodTopologySpread, args: {defaultingType: List}}\n"));
    }
    put(out, "  - name: NodeResourcesFit\n    args:\n      scoringStrategy:\n");
    put_number(out, "        resources: [{name: memory, weight: 1}, {name: cpu, weight: ", 1, 3,
               "}, ");
    put_number(out,
               "{name: nvidia.com/mig-1g.10gb, weight: 2}, {name: example.com/nic}, {name: "
               "nvidia.com/gpu, weight: ",
               1, 9, "}]\n");
    if (chance(out, 60)) {
        put_any(out, KEYS("        type: MostAllocated\n", "        type: MostAllocated\n",
                          "        type: LeastAllocated\n"));
        return;
    }
    put_number(out,
               "        type: RequestedToCapacityRatio\n        requestedToCapacityRatio: {shape: "
               "[{utilization: ",
               0, 20, ", score: 0}, ");
    put_number(out, "{utilization: ", 30, 70, ", score: 10}, ");
    put_number(out, "{utilization: 90, score: ", 0, 10, "}]}\n");
}

static bool write_file(const struct writer *out, const char *name,
                       void (*put_item)(const struct writer *, int), int count, GError **error)
{
    g_string_truncate(out->text, 0);
    for (int i = 0; i < count; i++)
        put_item(out, i);
    return g_file_set_contents(name, out->text->str, -1, error);
}

bool cases_write(guint32 seed, struct case_size size, GError **error)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) text = g_string_new(NULL);
    const struct writer *out = &(struct writer){random, text, size};

    /* The nodes have no labels for their GPUs, and need none: only the choice of node is compared.
     */
    return write_file(out, "nodes.yaml", put_node, size.nodes, error) &&
           write_file(out, "namespaces.yaml", put_namespace, SPACES, error) &&
           write_file(out, "owners.yaml", put_owner, SPACES * OWNERS, error) &&
           write_file(out, "residents.yaml", put_resident, size.has_peers ? size.nodes / 2 : 0,
                      error) &&
           write_file(out, "pods.yaml", put_pod, size.pods, error) &&
           write_file(out, "scheduler.yaml", put_config, 1, error) &&
           g_file_set_contents("scenario.yaml",
                               "cluster: [{file: nodes.yaml}]\nworkload: [{file: residents.json}, "
                               "{file: pods.yaml}, {file: namespaces.yaml}]\nscheduler_config: "
                               "scheduler.yaml\npolicies: [kube-scheduler]\nignore: [gpu-labels]\n",
                               -1, error);
}
