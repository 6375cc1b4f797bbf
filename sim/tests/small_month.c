#include "sim/tests/small_month.h"

#include "sim/tests/peer_pods.h"
#include "sim/tests/playing.h"

#define TEAMS 4
#define JOBS 60
#define SERVICES 4
#define TICK_S 5 /* Times are multiples of this, so that many fall together. */

#define A100 "A100-SXM4-80GB"
#define KUEUE "---\n{apiVersion: kueue.x-k8s.io/v1beta2, kind: "
#define EIGHTHS(resource, count)                                                                   \
    "{input: nvidia.com/" resource ", strategy: Replace, outputs: {example.com/eighths: " #count   \
    "}}, "

static const struct {
    const char *name;
    const char *keys;
    int gpus; /* Of all its nodes. */
} pools[SMALL_MONTH_FLAVORS] = {
    {"h100", "count: 3, " H100 ", gpus: 4", 12},
    {"a100", "count: 2, gpu: " A100 ", gpus: 2, mig: dynamic", 4},
    {"burst", "count: 1, " H100 ", gpus: 4", 16},
    {"l40s", "count: 2, gpu: L40S, gpus: 2", 4},
    {"t4",
     "gpu: T4, plugin_config: {sharing: {timeSlicing: {renameByDefault: true, resources: "
     "[{name: gpu, replicas: 4}]}}}",
     1},
};

/* The order in which a call's arguments are worked out is open, so each draw is a statement. */
static void add_any(GString *text, GRand *random, const char *const *choices)
{
    g_string_append(text, any_of(random, choices));
}

static void add_number(GString *text, GRand *random, const char *key, int step, int most_steps)
{
    g_string_append_printf(text, "%s: %d, ", key,
                           step * g_rand_int_range(random, 0, most_steps + 1));
}

static void add_cluster(GString *text, GRand *random)
{
    g_string_append(text, "cluster:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(pools); i++) {
        g_string_append_printf(
            text, "- {name: %s, %s, cpu: 16, memory: 64Gi, labels: {pool: %s, zone: z%zu}",
            pools[i].name, pools[i].keys, pools[i].name, i % 2);
        if (g_str_equal(pools[i].name, "burst")) {
            g_string_append(text, ", autoscale: {max: 4, ");
            add_any(text, random, KEYS("startup: 0, ", "startup: 45, ", "startup: 120, "));
            add_any(text, random, KEYS("", "", "scale_up_delay: 65, ", "min: 1, "));
            add_any(text, random, KEYS("", "utilization_threshold: 0.8, ", "unready_time: 30, "));
            add_any(text, random,
                    KEYS("unneeded_time: 0, delay_after_add: 0}",
                         "unneeded_time: 65, delay_after_add: 2m}"));
        }
        g_string_append(text, "}\n");
    }
}

static void add_team(GString *text, GRand *random, int team, int cohorts)
{
    g_string_append_printf(text,
                           KUEUE "LocalQueue, metadata: {name: default, namespace: t%d}, spec: "
                                 "{clusterQueue: t%d}}\n" KUEUE
                                 "ClusterQueue, metadata: {name: t%d}, spec: {cohortName: c%d, "
                                 "namespaceSelector: {}, ",
                           team, team, team, team % cohorts);
    add_any(text, random,
            KEYS("", "", "", "queueingStrategy: StrictFIFO, ",
                 "flavorFungibility: {whenCanBorrow: TryNextFlavor}, ",
                 "flavorFungibility: {whenCanPreempt: MayStopSearch}, "));
    add_any(text, random,
            KEYS("preemption: {", "preemption: {reclaimWithinCohort: Any, ",
                 "preemption: {reclaimWithinCohort: Any, ",
                 "preemption: {reclaimWithinCohort: LowerPriority, ",
                 "preemption: {reclaimWithinCohort: Any, borrowWithinCohort: {policy: "
                 "LowerPriority}, "));
    add_any(text, random,
            KEYS("}, ", "withinClusterQueue: LowerPriority}, ",
                 "withinClusterQueue: LowerPriority}, ",
                 "withinClusterQueue: LowerOrNewerEqualPriority}, "));
    g_string_append(text, "resourceGroups: [{coveredResources: [example.com/eighths, cpu], "
                          "flavors: [");
    for (size_t i = 0; i < G_N_ELEMENTS(pools); i++) {
        g_string_append_printf(text, "{name: %s, resources: [{name: example.com/eighths, ",
                               pools[i].name);
        add_any(text, random, KEYS("", "", "", "", "borrowingLimit: 32, ", "lendingLimit: 2, "));
        g_string_append_printf(text, "nominalQuota: %d}, {name: cpu, nominalQuota: %d}]}, ",
                               pools[i].gpus * g_rand_int_range(random, 2, 5), 3 * pools[i].gpus);
    }
    g_string_append(text, "]}]}}\n");
}

static void write_quotas(GRand *random)
{
    g_autoptr(GString) text = g_string_new(
        "{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration, integrations: "
        "{frameworks: [pod, deployment]}, resources: {excludeResourcePrefixes: [memory], "
        "transformations: [" EIGHTHS("gpu", 8) EIGHTHS("gpu.shared", 2) EIGHTHS("mig-1g.10gb", 1)
            EIGHTHS("mig-2g.20gb", 2) EIGHTHS("mig-3g.40gb", 4) "]}, ");
    int cohorts = g_rand_int_range(random, 1, 3);

    add_any(text, random,
            KEYS("", "",
                 "fairSharing: {preemptionStrategies: [LessThanOrEqualToFinalShare, "
                 "LessThanInitialShare]}, "));
    add_any(
        text, random,
        KEYS("}\n", "waitForPodsReady: {timeout: 4m, recoveryTimeout: 2m}}\n",
             "waitForPodsReady: {timeout: 100s, requeuingStrategy: {backoffBaseSeconds: 10}}}\n",
             "}\n", "waitForPodsReady: {timeout: 3m, blockAdmission: true}}\n"));
    for (size_t i = 0; i < G_N_ELEMENTS(pools); i++)
        g_string_append_printf(
            text, KUEUE "ResourceFlavor, metadata: {name: %s}, spec: {nodeLabels: {pool: %s}}}\n",
            pools[i].name, pools[i].name);
    for (int team = 0; team < TEAMS; team++)
        add_team(text, random, team, cohorts);
    write_file("quotas.yaml", text->str);
}

static void add_events(GString *text, GRand *random)
{
    g_string_append(text, "events:\n");
    for (int left = g_rand_int_range(random, 2, 6); left > 0; left--) {
        g_string_append(text, "- {");
        add_number(text, random, "at", TICK_S, 200);
        add_any(text, random,
                KEYS("nodes: all, mtbf: 1h, ", "nodes: all, mtbf: 1h, ", "nodes: h100-0, ",
                     "nodes: burst, ", "nodes: a100-1, ", "nodes: h100, every: 50, "));
        add_any(text, random,
                KEYS("do: fail-node, for: 100}\n", "do: fail-node, for: 5m}\n",
                     "do: fail-gpu, for: 200}\n", "do: fail-gpu, evict: true, for: 150}\n",
                     "do: drain, for: 60}\n", "do: cordon, for: 200}\n",
                     "do: stop-plugin, for: 90}\n", "do: hang-plugin, for: 120}\n"));
    }
}

#define ON(models) "gpu_spec: [" models "], requests: {"
#define LARGE "H100-SXM5-80GB, " A100

static void add_request(GString *text, GRand *random, bool is_gang)
{
    add_any(text, random,
            is_gang
                ? KEYS(ON(LARGE) "gpu: 1, ", ON(LARGE) "gpu: 2, ", ON("H100-SXM5-80GB") "gpu: 4, ")
                : KEYS(ON(LARGE) "gpu: 1, ", ON(LARGE) "gpu: 1, ", ON(LARGE) "gpu: 2, ",
                       ON("H100-SXM5-80GB") "gpu: 4, ", "requests: {gpu: 1, ",
                       ON(A100) "1g.10gb: 1, ", ON(A100) "2g.20gb: 1, ", ON(A100) "3g.40gb: 1, ",
                       ON("L40S") "gpu: 0.25, ", ON("L40S") "gpu: 0.5, ",
                       "busy: 0.5, " ON("T4") "nvidia.com/gpu.shared: 1, "));
    add_any(text, random, KEYS("cpu: 1, ", "cpu: 2, ", "cpu: 2, ", "cpu: 6, "));
    add_any(text, random, KEYS("memory: 8Gi}}\n", "memory: 8Gi}}\n", "memory: 28Gi}}\n"));
}

static void add_job(GString *text, GRand *random, int job, int at_s)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    bool is_gang = g_rand_int_range(random, 0, 5) == 0;

    g_string_printf(keys, "at: %d, namespace: ", at_s);
    add_any(keys, random,
            KEYS("t0, ", "t0, ", "t0, ", "t1, ", "t1, ", "t2, ", "t3, ", OUTSIDE_KUEUE ", "));
    add_number(keys, random, "priority", 1, 2);
    add_any(keys, random,
            KEYS("recreated_by: job, ", "recreated_by: job, ", "recreated_by: deployment, ",
                 "recreated_by: job, pending_timeout: 5m, ", ""));
    if (is_gang)
        g_string_append_printf(keys, "gang: g%d, ", job);
    for (int part = is_gang && job % 4 == 0; part >= 0; part--) {
        g_string_append_printf(text, "  - {name: job%d-%d, replicas: %d, %s", job, part,
                               is_gang && !part ? g_rand_int_range(random, 2, 4) : 1, keys->str);
        add_number(text, random, "duration", TICK_S, 120);
        add_request(text, random, is_gang);
    }
}

static void add_service(GString *text, GRand *random, int service)
{
    bool by_zone = g_rand_boolean(random);
    g_autofree char *name = g_strdup_printf("%s%d", by_zone ? ONE_PER_ZONE : ONE_PER_NODE, service);
    const char *app = by_zone ? ONE_PER_ZONE : name;
    g_autofree char *file = g_strconcat(name, ".yaml", NULL);
    g_autoptr(GString) manifest = g_string_new(NULL);

    g_string_printf(manifest,
                    "{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: %s}, "
                    "spec: {selector: {matchLabels: {app: %s}}, ",
                    name, service ? OUTSIDE_KUEUE : "t1", app);
    add_number(manifest, random, "replicas", 1, 5);
    g_string_append_printf(
        manifest,
        "template: {metadata: {labels: {app: %s}}, spec: {affinity: {podAntiAffinity: "
        "{requiredDuringSchedulingIgnoredDuringExecution: [{namespaceSelector: {}, labelSelector: "
        "{matchLabels: {app: %s}}, topologyKey: %s}]}}, ",
        app, app, by_zone ? "zone" : HOST);
    add_number(manifest, random, "priority", 1, 3);
    add_any(manifest, random,
            KEYS("", "", "nodeSelector: {pool: burst}, ", "nodeSelector: {pool: l40s}, "));
    g_string_append(manifest, "containers: [{name: c, resources: {limits: {cpu: 2, ");
    add_any(manifest, random,
            KEYS("nvidia.com/gpu: 1", "nvidia.com/gpu: 1", "nvidia.com/gpu: 2",
                 "nvidia.com/mig-3g.40gb: 1"));
    write_file(file, g_string_append(manifest, "}}}]}}}}\n")->str);
    g_string_append(text, "- {");
    add_number(text, random, "at", TICK_S, 160);
    add_number(text, random, "duration", TICK_S, 160);
    g_string_append_printf(text, "file: %s}\n", file);
}

char *small_month(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GString *text = g_string_new("until: 30m\nquotas: {file: quotas.yaml}\n");

    add_any(text, random,
            KEYS("", "", "", "", "", "", "queue: kube-scheduler\n", "queue: fifo\n",
                 "queue: backfill\n"));
    add_any(text, random,
            KEYS("", "delays: {node_loss: 20, node_startup: 25, pod_startup: 15, "
                     "create_instance: 5}\n"));
    add_any(text, random, KEYS("", "", "", "defragment: {after: 20}\n"));
    add_cluster(text, random);
    write_quotas(random);
    add_events(text, random);
    g_string_append(text, "workload:\n- pods:\n");
    for (int job = 0, at_s = 0; job < JOBS; job++) {
        at_s += TICK_S * g_rand_int_range(random, 0, 6);
        add_job(text, random, job, at_s);
    }
    for (int service = 0; service < SERVICES; service++)
        add_service(text, random, service);
    return g_string_free(text, false);
}
