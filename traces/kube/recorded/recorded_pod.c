#include "traces/kube/recorded/recorded_pod.h"

#include <string.h>

#include "traces/gpus/plugin_config.h"
#include "traces/history/old_pods.h"
#include "traces/history/past_nodes.h"
#include "traces/kube/dra/cel.h"
#include "traces/kube/dra/device_sets.h"
#include "traces/kube/nodes/offer.h"
#include "traces/kube/objects/store.h"
#include "traces/loader/inventory.h"

#define IGNORE_NAME "overfull-nodes"

struct holdings {
    struct mig_cluster *empty; /* Of the nodes as they were read; NULL until it is needed. */
    struct mig_node_spec *nodes;
    GHashTable *requests; /* From a request's number to its devices alone, compiled. */
    GHashTable *held;     /* From a node's number and a resource to an int64_t. */
    GHashTable *checked;  /* The shapes that check_is_offered() has passed. */
};

DEFINE_LOADER_STATE(holdings, .requests = arena_own_table(arena, g_hash_table_new(NULL, NULL)),
                    .held = arena_own_table(arena,
                                            g_hash_table_new_full(g_int64_hash, g_int64_equal,
                                                                  g_free, NULL)),
                    .checked = arena_own_table(arena, g_hash_table_new(NULL, NULL)))

static int64_t *held_of(const struct loader *loader, uint32_t node, const char *resource)
{
    int64_t entry[] = {(int64_t)g_quark_from_string(resource) * MAX_NODES + node, 0};
    int64_t *found = g_hash_table_lookup(holdings_of(loader)->held, entry);

    if (!found)
        g_hash_table_add(holdings_of(loader)->held, found = g_memdup2(entry, sizeof entry));
    return &found[1];
}

/* NULL if it has no devices, or if the replay will have to say what is wrong with the input. */
static const struct mig_request *devices_of(struct loader *loader, const struct shape *shape)
{
    struct holdings *holdings = holdings_of(loader);
    const struct mig_request_spec *spec = shapes_request(loader->shapes, shape->request);
    const struct mig_request *request =
        g_hash_table_lookup(holdings->requests, GUINT_TO_POINTER(shape->request));

    if (request || !spec->want_count)
        return request;
    if (!holdings->nodes) {
        holdings->nodes = arena_copy(loader->arena, loader->nodes->data,
                                     loader->nodes->len * sizeof *holdings->nodes);
        if (mig_cluster_create(holdings->nodes, loader->nodes->len, &holdings->empty) != MIG_OK)
            holdings->empty = NULL;
        arena_own(loader->arena, holdings->empty, (GDestroyNotify)mig_cluster_destroy);
    }

    struct mig_request_spec *devices =
        ARENA_MAKE(loader->arena, struct mig_request_spec, .wants = spec->wants,
                   .want_count = spec->want_count);

    if (!holdings->empty || mig_request_create(holdings->empty, devices, &request) != MIG_OK)
        return NULL;
    g_hash_table_insert(holdings->requests, GUINT_TO_POINTER(shape->request), (gpointer)request);
    return request;
}

/* Has the scenario made the node up, or given it another layout? */
static bool is_changed(const struct loader *loader, uint32_t node)
{
    const struct node_group *group = (const void *)loader->groups->data;

    FOR_EACH_CHILD(entry, value_get(loader->scenario, "cluster")) {
        if (node >= group->first && node < group->first + group->count)
            return group->pattern || value_get(entry, "mig") || value_get(entry, "plugin_config");
        group++;
    }
    return false;
}

static bool refuse(struct trace *trace, struct recorded_pod pod, const char *resource,
                   GError **error)
{
    return loader_refuse_unless_ignored(
        trace->loader, (struct location){trace->intake->path, pod.line}, IGNORE_NAME,
        FORMATTED("the pod %s ran on the node %s, which now offers too little %s for that; "
                  "put what it offered then into its status.allocatable",
                  SHOWN(pod.name), SHOWN(pod.node), SHOWN(resource)),
        "the policy places such pods afresh, if it can", error);
}

static void warn_of_raise(struct trace *trace, uint32_t node, const char *resource)
{
    if (loader_first_mention(trace->loader, FORMATTED("more %s", resource)))
        input_warn(trace->loader->warnings, (struct location){trace->intake->path, 0},
                   "node %s, and any like it, offers less %s than its pods hold, so it is "
                   "taken to offer just what they hold%s",
                   SHOWN(inventory_node(trace->loader, node)->name), SHOWN(resource),
                   is_gpu_resource(resource) ? "; a GPU that is held is not stranded" : "");
}

/* Is each of its nvidia.com/gpu a whole GPU? Without a device plugin only the labels can tell. */
static bool has_plain_gpus(struct arena *arena, const struct mig_node_spec *node)
{
    const char *replicas = mig_node_label(node, MIG_GPU_RESOURCE ".replicas");
    struct offer offer;

    if (!node->gpus || !node->plugin || node->plugin->shared_count ||
        (replicas && strcmp(replicas, "1") != 0) ||
        product_label_read(mig_node_label(node, PRODUCT_LABEL)).is_shared)
        return false;
    for (unsigned i = 0; i < node->gpu_count; i++)
        if (node->gpus[i].instance_count)
            return false;
    return node_offer_read(node, value_create(arena, VALUE_MAP, "", (struct location){0}), NULL,
                           &offer, NULL) &&
           offer.gpu.replicas <= 1 && (!offer.profile || g_str_equal(offer.profile, "disabled"));
}

/* Put GPUs that offer nothing back into service, until `count` are. */
static bool restore_gpus(struct trace *trace, uint32_t index, int64_t count)
{
    struct arena *arena = trace->loader->arena;
    struct mig_node_spec *node = inventory_node(trace->loader, index);

    if (count > node->gpu_count || !has_plain_gpus(arena, node))
        return false;

    struct mig_gpu_spec *gpus = arena_copy(arena, node->gpus, node->gpu_count * sizeof *gpus);

    for (unsigned i = 0; i < node->gpu_count; i++)
        count -= !gpu_offers_nothing(gpus[i]);
    for (unsigned i = 0; i < node->gpu_count && count > 0; i++) {
        count -= gpu_offers_nothing(gpus[i]);
        gpus[i].mode = MIG_MODE_OFF;
    }
    node->gpus = gpus;
    node->claims_only = false;
    warn_of_raise(trace, index, MIG_GPU_RESOURCE);
    return true;
}

/* What a DRA driver serves is in no allocatable, and is judged with the claims. */
static bool is_of_dra(const struct loader *loader, const char *resource)
{
    return kube_class_of_resource(loader, resource) || strstr(resource, CLASS_RESOURCE_PREFIX);
}

static bool has_only_dra(const struct mig_node_spec *node)
{
    return node->claims_only && node->slices;
}

/* In millionths of a device. A share that depends on the GPU's memory counts as none. */
static int64_t least_held(const struct mig_want *want, const struct mig_node_spec *node)
{
    const struct mig_want_details *details = want->details;

    if (want->share && (mig_node_label(node, MIG_LABEL_SCHEME) || (details && details->memory_mib)))
        return 0;
    return (int64_t)want->count * (want->share ? want->share : MIG_FULL_SHARE);
}

/* The devices that the node lacks, or NULL. */
static const char *hold_devices(struct trace *trace, const struct shape *shape, uint32_t node)
{
    struct loader *loader = trace->loader;
    const struct mig_node_spec *own = inventory_node(loader, node);
    const struct mig_request_spec *spec = shapes_request(loader->shapes, shape->request);
    const struct mig_request *request = has_only_dra(own) ? NULL : devices_of(loader, shape);
    const struct mig_cluster *empty = holdings_of(loader)->empty;
    bool restored = false;

    if (!request || is_of_dra(loader, spec->wants->resource))
        return NULL;
    for (const struct mig_want *want = spec->wants; want < spec->wants + spec->want_count; want++) {
        int64_t count =
            (*held_of(loader, node, want->resource) + least_held(want, own) + MIG_FULL_SHARE - 1) /
            MIG_FULL_SHARE;

        if (count <= mig_node_stock(empty, node, want->resource).allocatable)
            continue;
        restored =
            strcmp(want->resource, MIG_GPU_RESOURCE) == 0 && restore_gpus(trace, node, count);
        if (!restored)
            return want->resource;
    }
    if (!restored && !mig_devices_fit(empty, request, node))
        return spec->wants->resource;
    for (const struct mig_want *want = spec->wants; want < spec->wants + spec->want_count; want++)
        *held_of(loader, node, want->resource) += least_held(want, own);
    return NULL;
}

/* What the node must offer of the resource, now that `amount` more is held. */
static int64_t hold(struct trace *trace, uint32_t node, const char *resource, int64_t amount,
                    int64_t offered)
{
    int64_t *held = held_of(trace->loader, node, resource);

    *held = MIN(*held + amount, MIG_NO_LIMIT / 2);
    if (*held > offered)
        warn_of_raise(trace, node, resource);
    return MAX(*held, offered);
}

static void hold_counter(struct trace *trace, uint32_t index, struct mig_counter wanted)
{
    struct arena *arena = trace->loader->arena;
    struct mig_node_spec *node = inventory_node(trace->loader, index);
    const struct mig_counter *old = node_find_counter(node, wanted.resource);

    wanted.amount = hold(trace, index, wanted.resource, wanted.amount, old ? old->amount : 0);
    if (!old) {
        node_add_counter(arena, node, wanted);
    } else if (old->amount != wanted.amount) {
        struct mig_counter *counters =
            arena_copy(arena, node->counters, node->counter_count * sizeof *old);

        counters[old - node->counters] = wanted;
        node->counters = counters;
    }
}

bool recorded_pod_hold(struct trace *trace, struct recorded_pod pod, bool *stays, GError **error)
{
    struct loader *loader = trace->loader;
    uint32_t node = inventory_find(loader, pod.node);
    const struct shape *shape = shapes_get(loader->shapes, pod.shape);
    const struct mig_request_spec *request = shapes_request(loader->shapes, shape->request);
    struct mig_node_spec *spec = inventory_node(loader, node);
    const char *lacking =
        value_get(loader->entry, "as_mig") ? NULL : hold_devices(trace, shape, node);

    if (loader->is_snapshot) /* The pod stays, and holds what there is. */
        lacking = NULL;
    *stays = !lacking;
    if (lacking && !is_changed(loader, node))
        return refuse(trace, pod, lacking, error);
    if (lacking) {
        if (loader_first_mention(loader, IGNORE_NAME))
            input_warn(loader->warnings, (struct location){trace->intake->path, 0},
                       "as the scenario has it, node %s has too little %s for its pod %s, so the "
                       "policy places that pod, and any like it, afresh",
                       SHOWN(spec->name), SHOWN(lacking), SHOWN(pod.name));
        return true;
    }
    spec->cpu_milli = hold(trace, node, "cpu", shape->cpu_milli, spec->cpu_milli);
    spec->memory_bytes = hold(trace, node, "memory", shape->memory_bytes, spec->memory_bytes);
    spec->pod_limit = hold(trace, node, "room for pods", 1, spec->pod_limit);
    for (size_t i = 0; i < request->counter_count; i++)
        if (!is_of_dra(loader, request->counters[i].resource))
            hold_counter(trace, node, request->counters[i]);
    return true;
}

/* What the node lacks for the pod alone, or NULL. */
static const char *shortage(struct loader *loader, const struct shape *shape, uint32_t index)
{
    const struct mig_request_spec *spec = shapes_request(loader->shapes, shape->request);
    const struct mig_node_spec *node = inventory_node(loader, index);
    const struct mig_request *devices = has_only_dra(node) ? NULL : devices_of(loader, shape);

    if (devices && !is_of_dra(loader, spec->wants->resource) &&
        !mig_devices_fit(holdings_of(loader)->empty, devices, index))
        return spec->wants->resource;
    for (size_t i = 0; i < spec->counter_count; i++) {
        const struct mig_counter *offered = node_find_counter(node, spec->counters[i].resource);

        if ((offered ? offered->amount : 0) < spec->counters[i].amount &&
            !is_of_dra(loader, spec->counters[i].resource))
            return spec->counters[i].resource;
    }
    if (shape->cpu_milli > node->cpu_milli)
        return "cpu";
    return shape->memory_bytes > node->memory_bytes ? "memory" : NULL;
}

static bool fits_some_node(struct loader *loader, const struct shape *shape)
{
    const struct mig_request_spec *request = shapes_request(loader->shapes, shape->request);

    for (guint i = 0; i < loader->nodes->len; i++)
        if (mig_check_constraints(request, inventory_node(loader, i)) == MIG_FITS &&
            !shortage(loader, shape, i))
            return true;
    return false;
}

/* Refuse a pod that ran on its node, if no node now offers what it held. */
static bool check_is_offered(struct trace *trace, struct recorded_pod pod, GError **error)
{
    struct loader *loader = trace->loader;
    uint32_t node = inventory_find(loader, pod.node);
    const struct shape *shape = shapes_get(loader->shapes, pod.shape);
    const char *lacking = shortage(loader, shape, node);

    if (!lacking || value_get(loader->entry, "as_mig") || is_changed(loader, node) ||
        !g_hash_table_add(holdings_of(loader)->checked, GUINT_TO_POINTER(pod.shape)))
        return true;
    if (shape->node || !fits_some_node(loader, shape))
        return refuse(trace, pod, lacking, error);
    if (loader_first_mention(loader, "a node that offered more"))
        input_warn(loader->warnings, (struct location){trace->intake->path, pod.line},
                   "node %s now offers too little %s for the pod %s that ran on it, so such pods "
                   "have only the other nodes; put what it offered into its status.allocatable",
                   SHOWN(pod.node), SHOWN(lacking), SHOWN(pod.name));
    return true;
}

/* A GPU or instance that the shape's claims were allocated, and that the node no longer lists. */
static const struct value *unlisted_device(struct loader *loader, const struct shape *shape,
                                           const struct mig_node_spec *node)
{
    g_auto(GStrv) keys = g_strsplit_set(shape->claims, "\t\n", -1);
    struct mig_device device;

    for (char **key = keys; *key; key++)
        FOR_EACH_CHILD(result, value_get(kube_find_key(loader, *key), "results"))
            if (value_text_is(result, "driver", NVIDIA_DRIVER) &&
                !value_text_is(result, "adminAccess", "true") &&
                !device_set_locate(loader, node, value_text(result, "device", ""), &device))
                return result;
    return NULL;
}

bool recorded_pods_check_claims(struct loader *loader, const GArray *pods, GError **error)
{
    for (guint i = 0; i < pods->len; i++) {
        const struct shape *shape = shapes_get(loader->shapes, pod_at(pods, i)->shape);
        uint32_t index =
            shape->admitted && shape->claims ? inventory_find(loader, shape->node) : MIG_NO_NODE;
        const struct mig_node_spec *node =
            index == MIG_NO_NODE ? NULL : inventory_node(loader, index);
        const struct value *result =
            node && node->slices ? unlisted_device(loader, shape, node) : NULL;

        if (result && !is_changed(loader, index))
            return loader_refuse_unless_ignored(
                loader, result->at, IGNORE_NAME,
                FORMATTED("the pod %s ran on the node %s with the device %s, which its "
                          "ResourceSlices do not list now; put the device back into them",
                          SHOWN(pod_at(pods, i)->name), SHOWN(node->name),
                          SHOWN(value_text(result, "device", ""))),
                "such a pod takes another device of its node, or waits for one", error);
    }
    return true;
}

/* How long it would have run is not known, so it holds nothing unless the entry has a duration. */
static void cancel(const struct trace *trace, struct recorded_pod *pod)
{
    struct shape shape = *shapes_get(trace->loader->shapes, pod->shape);
    struct recorded_times *times = &pod->times;

    if (times->ended_ms > trace->from_ms)
        times->created_ms = MAX(times->created_ms, trace->from_ms);
    shape.life.has_timeout = shape.life.was_cancelled = true;
    shape.life.timeout_ms = CLAMP(times->ended_ms - times->created_ms, 0, TIME_LIMIT_MS);
    pod->shape = shapes_add(trace->loader->shapes, &shape);
    times->ended_ms = times->created_ms +
                      (times->created_ms < trace->from_ms ? 0 : MAX(trace->default_duration_ms, 0));
}

static bool uses_dra(const struct loader *loader, const struct shape *shape,
                     const struct mig_node_spec *node)
{
    const struct mig_request_spec *request = shapes_request(loader->shapes, shape->request);
    bool uses = shape->claims || (request->want_count && has_only_dra(node));

    for (size_t i = 0; i < request->want_count; i++)
        uses |= is_of_dra(loader, request->wants[i].resource);
    for (size_t i = 0; i < request->counter_count; i++)
        uses |= is_of_dra(loader, request->counters[i].resource);
    return uses;
}

/* Claims are read later, so a pod that has some is known to fit only if it is on its node still. */
static bool put_on_node(struct trace *trace, struct recorded_pod pod, uint32_t node,
                        uint32_t *shape)
{
    const struct loader *loader = trace->loader;
    const struct mig_node_spec *spec = inventory_node(loader, node);
    bool has_dra = uses_dra(loader, shapes_get(loader->shapes, pod.shape), spec);

    return (!has_dra ||
            (spec->slices && pod.times.ended_ms == NOT_RECORDED && !is_changed(loader, node))) &&
           old_pod_put_on_node(trace, node, has_dra, shape);
}

/* A pod that its node, as the file has it, would refuse. */
struct misfit {
    const struct trace *trace;
    guint index;
    uint32_t node;
    bool is_there; /* It has not ended. */
};

DEFINE_LOADER_OBJECT(GArray, misfits, arena_array(arena, sizeof(struct misfit)))

static bool is_refused_by(const struct loader *loader, const struct shape *shape, uint32_t node)
{
    return mig_check_constraints(shapes_request(loader->shapes, shape->request),
                                 inventory_node(loader, node)) != MIG_FITS;
}

void recorded_pods_keep_misfits(struct loader *loader)
{
    const GArray *misfits = misfits_of(loader);
    g_autoptr(GHashTable) movable = g_hash_table_new(NULL, NULL); /* Shapes. */

    for (guint i = 0; i < misfits->len; i++) {
        struct misfit misfit = g_array_index(misfits, struct misfit, i);
        struct pod *pod = pod_at(misfit.trace->pods, misfit.index);
        const struct shape *shape = shapes_get(loader->shapes, pod->shape);
        gpointer key = GUINT_TO_POINTER(pod->shape);

        if (!is_refused_by(loader, shape, misfit.node))
            continue;
        if (!misfit.is_there &&
            (g_hash_table_contains(movable, key) || fits_some_node(loader, shape))) {
            g_hash_table_add(movable, key);
            continue;
        }

        struct shape bound =
            shape_on_node(loader, pod->shape, inventory_node(loader, misfit.node)->name);

        pod->shape = shapes_add(loader->shapes, &bound);
    }
}

static void note_used_node(struct intake *intake, uint32_t node)
{
    intake->used_other_nodes |= node == MIG_NO_NODE;
    if (node == MIG_NO_NODE)
        return;
    g_array_set_size(intake->used_nodes, MAX(intake->used_nodes->len, node + 1));
    g_array_index(intake->used_nodes, bool, node) = true;
}

bool recorded_pod_add(struct trace *trace, struct recorded_pod pod, GError **error)
{
    struct loader *loader = trace->loader;
    const struct shape *shape = shapes_get(loader->shapes, pod.shape);
    bool is_daemon = shape->life.controller == CONTROLLER_DAEMON_SET;
    uint32_t node = pod.node ? inventory_find(loader, pod.node) : MIG_NO_NODE;

    if (is_daemon && pod.node && node == MIG_NO_NODE && loader->nodes->len) {
        intake_skip(trace->intake, "a DaemonSet's pod on a node that the cluster lacks");
        return true;
    }
    if (pod.node && (shape->claims || shapes_request(loader->shapes, shape->request)->want_count))
        note_used_node(trace->intake, node);
    if (pod.node && node == MIG_NO_NODE && shape->volumes) {
        /* On another cluster than its own, its volumes are taken to move with it. */
        struct shape moved = *shape;

        moved.volumes = NULL;
        pod.shape = shapes_add(loader->shapes, &moved);
    }

    bool stays =
        pod.node && (is_daemon || (node != MIG_NO_NODE && is_refused_by(loader, shape, node)));
    bool is_there = stays && node != MIG_NO_NODE && pod.times.ended_ms == NOT_RECORDED;

    if (is_there && !recorded_pod_hold(trace, pod, &stays, error))
        return false;

    uint32_t placed = pod.shape;
    bool is_given = pod.is_old && node != MIG_NO_NODE && put_on_node(trace, pod, node, &placed);

    if (node != MIG_NO_NODE && !is_daemon)
        past_nodes_note_pod(trace, node, shapes_get(loader->shapes, pod.shape), pod.times,
                            is_given);
    if (is_given)
        return trace_add_recorded(trace, pod.name, placed, pod.times, error);
    if (stays && !is_daemon) {
        g_array_append_vals(misfits_of(loader),
                            &(struct misfit){trace, trace->pods->len, node, is_there}, 1);
    } else if (stays) {
        struct shape bound = shape_on_node(loader, pod.shape, pod.node);

        pod.shape = shapes_add(loader->shapes, &bound);
    } else if (!pod.node && pod.was_deleted && pod.times.scheduled_ms == NOT_RECORDED &&
               pod.times.created_ms != NOT_RECORDED) {
        cancel(trace, &pod);
    } else if (!pod.node && pod.times.scheduled_ms == NOT_RECORDED &&
               pod.times.ended_ms == NOT_RECORDED) {
        pod.shape = shape_never_started(loader, pod.shape);
    }
    if (node != MIG_NO_NODE && !is_there && !pod.may_not_have_run &&
        (pod.times.ended_ms == NOT_RECORDED || pod.times.ended_ms > trace->from_ms) &&
        !check_is_offered(trace, pod, error))
        return false;
    return trace_add_recorded(trace, pod.name, pod.shape, pod.times, error);
}
