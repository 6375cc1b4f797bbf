#include "sim/status/residents.h"

#include "migpolicy/parts.h"

static bool is_part(const struct mig_cluster *cluster, const struct resident *resident,
                    struct mig_device device)
{
    return mig_want_share(resident->pod->request,
                          mig_node_status(cluster, resident->held.node)->type, device.want) != 0;
}

bool resident_shares_gpu(const struct mig_cluster *cluster, const struct resident *resident,
                         struct mig_device device)
{
    return device.profile == MIG_WHOLE_GPU &&
           (is_part(cluster, resident, device) ||
            mig_node_replicas(cluster, resident->held.node, MIG_WHOLE_GPU) > 1);
}

/* Devices of a fixed layout are counted, and one is as good as another. */
static enum holding holding_by_count(const struct mig_cluster *cluster,
                                     const struct resident *resident)
{
    const struct mig_decision *held = &resident->held;

    for (const struct mig_device *device = held->devices;
         device && device < held->devices + held->device_count; device++)
        if (is_part(cluster, resident, *device) ||
            (device->profile != MIG_WHOLE_GPU &&
             mig_gpu_status(cluster, held->node, device->gpu)->dynamic))
            return HOLDING_GUESSED;
    return held->device_count ? HOLDING_COUNTED : HOLDING_KNOWN;
}

static bool commit(struct status *status, struct resident *resident,
                   const struct mig_decision *decision)
{
    const struct mig_node_status *node = mig_node_status(status->cluster, decision->node);
    int64_t units_before = node->held_units;

    if (require_memory(mig_cluster_commit(status->cluster, resident->pod, decision)) != MIG_OK)
        return false;
    resident->held = *decision;
    if (decision->device_count)
        resident->held.devices = arena_copy(status->arena, decision->devices,
                                            decision->device_count * sizeof *decision->devices);
    resident->held_units = node->held_units - units_before;
    return true;
}

static bool commit_anywhere(struct status *status, struct resident *resident)
{
    struct mig_decision decision = {.node = resident->pod->node};

    return (!mig_request_device_count(resident->pod->request) ||
            require_memory(mig_scheduler_decide(compiled_plain_scheduler(status->compiled),
                                                resident->pod, &decision)) == MIG_OK) &&
           commit(status, resident, &decision);
}

/* The pod with only as many of each device as its node has left, or with none. */
static const struct mig_pod *reduced(struct status *status, const struct mig_pod *pod,
                                     bool takes_rest)
{
    struct mig_request_spec spec = *mig_request_spec(pod->request);
    struct mig_want *wants = ARENA_NEW(status->arena, struct mig_want, spec.want_count + 1);
    struct mig_pod *less = arena_copy(status->arena, pod, sizeof *pod);
    size_t count = 0;

    for (size_t i = 0; takes_rest && i < spec.want_count; i++) {
        int64_t left = mig_node_stock(status->cluster, pod->node, spec.wants[i].resource).left;

        if (left && !spec.wants[i].share)
            wants[count++] = (struct mig_want){.resource = spec.wants[i].resource,
                                               .count = (uint32_t)MIN(left, spec.wants[i].count)};
    }
    spec.wants = wants;
    spec.want_count = count;
    spec.counter_count = takes_rest ? spec.counter_count : 0;
    require_memory(mig_request_create(status->cluster, &spec, &less->request));
    return less;
}

static bool commit_overfull(struct status *status, struct resident *resident, GError **error)
{
    const struct mig_pod *whole = resident->pod;
    struct loader *loader = status->scenario->loader;
    const char *node = mig_node_spec(status->cluster, whole->node)->name;

    status->nodes[whole->node].is_overfull = true;
    if (loader_first_mention(loader, "an overfull node"))
        input_warn(loader->warnings, (struct location){0},
                   "node %s offers fewer devices than its pods hold, as after a GPU has failed; "
                   "there and on any like it, only the devices on offer count as held",
                   SHOWN(node));
    for (int takes_rest = 1; takes_rest >= 0; takes_rest--) {
        resident->pod = reduced(status, whole, takes_rest);
        if (commit_anywhere(status, resident))
            return true;
    }
    return INPUT_FAIL(error, (struct location){0},
                      "the pod %s runs on the node %s, but cannot be put there",
                      SHOWN(resident->name), SHOWN(node));
}

static int by_position_then_size(const void *a, const void *b)
{
    const struct resident *first = *(const struct resident *const *)a;
    const struct resident *second = *(const struct resident *const *)b;

    if (!first->shape->source->held != !second->shape->source->held)
        return first->shape->source->held ? -1 : 1;
    return THREE_WAY(second->shape->units, first->shape->units);
}

/* Those whose devices are known go first, so that no guess takes them, and then the largest. */
static bool settle_node(struct status *status, struct status_node *node, GPtrArray *order,
                        GError **error)
{
    g_ptr_array_set_size(order, 0);
    for (uint32_t i = 0; i < node->resident_count; i++)
        g_ptr_array_add(order, &node->residents[i]);
    g_ptr_array_sort(order, by_position_then_size);
    for (guint i = 0; i < order->len; i++) {
        struct resident *resident = order->pdata[i];
        const struct mig_decision *recorded = resident->shape->source->held;

        if (recorded && commit(status, resident, recorded))
            continue;
        if (!commit_anywhere(status, resident) && !commit_overfull(status, resident, error))
            return false;
        resident->holding = holding_by_count(status->cluster, resident);
        node->holding = MAX(node->holding, resident->holding);
    }
    return true;
}

static struct status_node *home_of(const struct status *status, const struct pod *pod)
{
    const struct compiled_shape *shape = &status->compiled->shapes[pod->shape];

    return shape->source->admitted && shape->pod.node != MIG_NO_NODE
               ? &status->nodes[shape->pod.node]
               : NULL;
}

bool residents_settle(struct status *status, const GArray *pods, GError **error)
{
    uint32_t count = mig_node_count(status->cluster);
    g_autoptr(GPtrArray) order = g_ptr_array_new();

    status->nodes = ARENA_NEW(status->arena, struct status_node, count + 1);
    for (guint i = 0; i < pods->len; i++)
        if (home_of(status, pod_at(pods, i)))
            home_of(status, pod_at(pods, i))->resident_count++;
    for (struct status_node *node = status->nodes; node < status->nodes + count; node++) {
        node->residents = ARENA_NEW(status->arena, struct resident, node->resident_count);
        node->resident_count = 0;
    }
    for (guint i = 0; i < pods->len; i++) {
        const struct pod *pod = pod_at(pods, i);
        const struct compiled_shape *shape = &status->compiled->shapes[pod->shape];
        struct status_node *node = home_of(status, pod);

        if (node)
            node->residents[node->resident_count++] = (struct resident){
                pod->name, shape, &shape->pod, .is_terminating = pod_is_terminating(pod)};
    }
    for (uint32_t node = 0; node < count; node++)
        if (!settle_node(status, &status->nodes[node], order, error))
            return false;
    return true;
}
