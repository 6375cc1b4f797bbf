#include "bench/measure/speed/cluster_dump.h"

#include <errno.h>
#include <stdio.h>

#include "bench/measure/speed/inputs.h"
#include "traces/input/document.h"

#define NODES 5000U
#define PODS 150000U
#define PENDING 600U
#define DAEMON_SETS 4U
#define TEAMS 200U
#define OWNERS 6000U

/* The nodes take these in turn. Pods hold all but a few of each node's devices. */
static const struct pool {
    const char *name;
    const char *labels;
    const char *resource;
    unsigned devices;
    unsigned held_by_a_pod;
} pools[] = {
    {"whole", "nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3, nvidia.com/gpu.count: 8",
     "nvidia.com/gpu", 8, 1},
    {"pairs", "nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB, nvidia.com/gpu.count: 8",
     "nvidia.com/gpu", 8, 2},
    {"mig",
     "nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3, nvidia.com/gpu.count: 4, "
     "nvidia.com/mig.strategy: mixed",
     "nvidia.com/mig-1g.10gb", 28, 2},
    {"shared",
     "nvidia.com/gpu.product: NVIDIA-L4-SHARED, nvidia.com/gpu.count: 2, nvidia.com/gpu.replicas: "
     "8",
     "nvidia.com/gpu", 16, 1},
    {"plain", "", "example.com/none", 0, 1},
};

struct dump {
    FILE *file;
    struct arena *scratch;
    const struct value *sample;
    bool has_items;
};

G_GNUC_PRINTF(2, 3)
static const struct value *parsed(const struct dump *dump, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return document_from_text(text, "", (struct location){0}, dump->scratch, NULL);
}

static void write_item(struct dump *dump, const struct value *item)
{
    g_autofree char *text = as_kubectl_prints(item);

    (void)fprintf(dump->file, "%s%s", dump->has_items ? "," : "", text);
    dump->has_items = true;
    arena_empty(dump->scratch);
}

static const struct pool *pool_of(unsigned number)
{
    return &pools[number % G_N_ELEMENTS(pools)];
}

static void write_node(struct dump *dump, unsigned node)
{
    const struct pool *pool = pool_of(node);
    struct phrase offer =
        phrase_printf("{cpu: 128, memory: 1Ti, pods: 110, %s: %u}", pool->resource, pool->devices);

    write_item(
        dump,
        parsed(
            dump,
            "{apiVersion: v1, kind: Node, metadata: {name: node-%u, labels: "
            "{kubernetes.io/hostname: node-%u, "
            "topology.kubernetes.io/zone: zone-%u, pool: %s, %s}}, spec: {unschedulable: %s, "
            "taints: [%s]}, "
            "status: {allocatable: %s, capacity: %s, conditions: [{type: Ready, status: 'True'}]}}",
            node, node, node % 3, pool->name, pool->labels, node % 97 ? "false" : "true",
            node % 41 ? "" : "{key: dedicated, value: ops, effect: NoSchedule}", offer.text,
            offer.text));
}

/* The sample with these changes. One Deployment in ten spreads its pods over the zones. */
static const struct value *pod_like(const struct dump *dump, unsigned number, unsigned owner,
                                    const char *requests)
{
    struct arena *arena = dump->scratch;
    struct value *containers = value_create(arena, VALUE_LIST, "containers", (struct location){0});
    const struct value *changes = parsed(
        dump,
        "{metadata: {name: app-%u-%u, uid: u%u, namespace: team-%u, labels: {app: app-%u}, "
        "ownerReferences: [{apiVersion: apps/v1, controller: true, kind: %s, name: "
        "app-%u-5785f57c76}]}, "
        "spec: {%s}, status: {startTime: '2026-03-%02uT%02u:%02u:%02uZ'}}",
        owner, number, number, owner % TEAMS, owner,
        owner < DAEMON_SETS ? "DaemonSet" : "ReplicaSet", owner,
        owner % 10 == 9
            ? FORMATTED(
                  "topologySpreadConstraints: [{maxSkew: 3, topologyKey: "
                  "topology.kubernetes.io/zone, "
                  "whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: app-%u}}}]",
                  owner)
            : "",
        2 + number % 23, number % 24, number % 59, number % 53);

    value_share(arena, containers,
                value_with(arena, value_path(dump->sample, "spec containers")->first, "resources",
                           parsed(dump, "{requests: {%s}, limits: {%s}}", requests, requests)));
    return value_with(arena, value_overlay(arena, dump->sample, changes), "spec containers",
                      containers);
}

static void write_running(struct dump *dump, unsigned number)
{
    unsigned node = number % NODES;
    unsigned place = number / NODES;
    const struct pool *pool = pool_of(node);
    bool has_devices =
        place >= DAEMON_SETS &&
        (place - DAEMON_SETS + 1 + node % 7 / 5) * pool->held_by_a_pod <= pool->devices;
    /* An owner's pods ask for the same, so those with devices have owners of their own pool. */
    unsigned owner = place < DAEMON_SETS
                         ? place
                         : 10 + (has_devices ? OWNERS + number % 995 : number * 7 % OWNERS);
    struct phrase requests = phrase_printf(
        "cpu: %um, memory: %uGi%s", 250 * (1 + owner % 13), 1 + owner % 31,
        has_devices ? FORMATTED(", %s: %u", pool->resource, pool->held_by_a_pod) : "");

    write_item(dump, value_overlay(dump->scratch, pod_like(dump, number, owner, requests.text),
                                   parsed(dump, "{spec: {nodeName: node-%u}}", node)));
}

/* No two ask for the same. */
static void write_pending(struct dump *dump, unsigned number)
{
    const struct pool *pool = pool_of(number % 4);
    struct phrase requests = phrase_printf("cpu: %u, memory: %uGi, %s: %u", 1 + number % 120,
                                           8 + number % PENDING, pool->resource, 1 + number % 7);
    const struct value *pod = value_overlay(
        dump->scratch, pod_like(dump, number, 2 * OWNERS + number % PENDING, requests.text),
        parsed(dump,
               "{spec: {nodeName: '', nodeSelector: {pool: %s, topology.kubernetes.io/zone: "
               "zone-%u}}}",
               pool->name, number % 3));

    write_item(dump, value_with(dump->scratch, pod, "status",
                                parsed(dump, "{phase: Pending, conditions: [{type: PodScheduled, "
                                             "status: 'False', reason: Unschedulable}]}")));
}

bool write_cluster_dump(GError **error)
{
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(Arena) scratch = arena_create();
    struct dump dump = {fopen(CLUSTER_DUMP, "w"), scratch, sample_pod(arena), false};

    if (dump.file) {
        (void)fputs("{\"apiVersion\": \"v1\", \"items\": [", dump.file);
        for (unsigned node = 0; node < NODES; node++)
            write_node(&dump, node);
        for (unsigned pod = 0; pod < PODS; pod++)
            (pod < PODS - PENDING ? write_running : write_pending)(&dump, pod);
        (void)fputs("], \"kind\": \"List\"}\n", dump.file);
    }
    return (dump.file && !ferror(dump.file) + (fclose(dump.file) == 0) == 2) ||
           INPUT_FAIL(error, ((struct location){CLUSTER_DUMP, 0}), "%s", g_strerror(errno));
}
