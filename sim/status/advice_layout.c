#include "sim/status/advice_layout.h"

#include <string.h>

#include "migpolicy/supply.h"
#include "policies/support/bits.h"
#include "sim/status/advice.h"
#include "traces/model/node.h"

#define PROFILE_SLOTS (MIG_WHOLE_GPU + 1)
#define MOST_GPUS 16 /* Of a node that is considered. */

/* New layouts for some GPUs of a node. */
struct proposal {
    uint32_t node;
    uint32_t changed;   /* A mask of GPUs. */
    uint32_t any_idle;  /* Those of them that stand for whichever GPUs are idle. */
    uint32_t lost;      /* Devices in use for which the node then has no like. */
    uint32_t disturbed; /* Pods that may be on those GPUs. */
    struct mig_gpu_spec gpus[MOST_GPUS];
    struct mig_instance instances[MOST_GPUS][MIG_MAX_SLICES];
};

/* By profile. */
struct counts {
    int lacking[PROFILE_SLOTS];
    int free[PROFILE_SLOTS];
    uint32_t wanted;
};

static bool is_mixed(const struct mig_node_spec *node)
{
    return !node->plugin || node->plugin->strategy == MIG_STRATEGY_MIXED;
}

/* Under another strategy, a change would rename what the node's pods hold, unless MIG is off. */
static bool may_be_laid_out(const struct status *status, uint32_t node)
{
    const struct mig_node_spec *spec = mig_node_spec(status->cluster, node);

    return spec->model && spec->model->profile_count && spec->gpu_count <= MOST_GPUS &&
           !spec->claims_only && !node_is_in_doubt(status, node) &&
           (is_mixed(spec) || node_gpus_in_mode(spec, MIG_MODE_OFF) == spec->gpu_count);
}

static int profile_of(const struct mig_model *model, const struct mig_want *want)
{
    if (want->share || want->match_count)
        return -1;
    if (g_str_equal(want->resource, MIG_GPU_RESOURCE))
        return MIG_WHOLE_GPU;
    return g_str_has_prefix(want->resource, MIG_PROFILE_RESOURCE_PREFIX)
               ? mig_model_find_profile(model, want->resource + strlen(MIG_PROFILE_RESOURCE_PREFIX))
               : -1;
}

/* False if no layout of the node offers what the request names. */
static bool count_devices(const struct status *status, const struct mig_request_spec *request,
                          uint32_t node, struct counts *counts)
{
    const struct mig_node_spec *spec = mig_node_spec(status->cluster, node);
    struct mig_device_status devices[MIG_MAX_SLICES];

    *counts = (struct counts){0};
    for (size_t i = 0; i < request->want_count; i++) {
        int profile = profile_of(spec->model, &request->wants[i]);

        if (profile < 0)
            return false;
        counts->wanted |= BIT((unsigned)profile);
        counts->lacking[profile] += (int)request->wants[i].count;
    }
    for (unsigned gpu = 0; gpu < spec->gpu_count; gpu++)
        for (size_t i = mig_gpu_devices(status->cluster, node, gpu, devices); i-- > 0;)
            counts->free[devices[i].instance.profile] += !devices[i].used_replicas;
    FOR_EACH_BIT(profile, counts->wanted)
        counts->lacking[profile] = MAX(counts->lacking[profile] - counts->free[profile], 0);
    return true;
}

static bool lacks_any(const struct counts *counts)
{
    FOR_EACH_BIT(profile, counts->wanted)
        if (counts->lacking[profile])
            return true;
    return false;
}

static uint32_t profiles_on(struct mig_gpu_spec gpu)
{
    uint32_t profiles = gpu.mode == MIG_MODE_OFF ? BIT(MIG_WHOLE_GPU) : 0;

    for (size_t i = 0; i < gpu.instance_count; i++)
        profiles |= BIT(gpu.instances[i].profile);
    return profiles;
}

/* The GPUs that the pod may be on: any with a device of its kind, unless the dump says which. */
static uint32_t possible_gpus(const struct mig_node_spec *node, const struct resident *pod)
{
    uint32_t gpus = 0;

    for (uint32_t i = 0; i < pod->held.device_count; i++) {
        struct mig_device device = pod->held.devices[i];

        gpus |= BIT(device.gpu);
        for (unsigned gpu = 0; pod->holding != HOLDING_KNOWN && gpu < node->gpu_count; gpu++)
            if (profiles_on(node_gpu(node, gpu)) & BIT(device.profile))
                gpus |= BIT(gpu);
    }
    return gpus;
}

/* `named` may be NULL. */
static uint32_t pods_on(const struct status *status, uint32_t node, uint32_t gpus, GArray *named)
{
    const struct status_node *own = &status->nodes[node];
    uint32_t count = 0;

    for (uint32_t i = 0; gpus && i < own->resident_count; i++) {
        if (!(possible_gpus(mig_node_spec(status->cluster, node), &own->residents[i]) & gpus))
            continue;
        count++;
        if (named)
            g_array_append_vals(named, &(struct named_pod){.pod = &own->residents[i]}, 1);
    }
    return count;
}

static bool add_instance(const struct mig_geometry *geometry, struct mig_instance *instances,
                         size_t *count, unsigned profile)
{
    struct mig_instance tried[MIG_MAX_SLICES];

    if (*count == MIG_MAX_SLICES)
        return false;
    memcpy(tried, instances, *count * sizeof *tried);
    tried[*count] = (struct mig_instance){(uint8_t)profile, 0};
    if (!mig_arrange(geometry, tried, *count + 1))
        return false;
    memcpy(instances, tried, ++*count * sizeof *tried);
    return true;
}

/* The GPU keeps what it has of the wanted profiles, gains what is lacking, and then keeps as much
 * as it can of the rest, those in use first. False if it gains nothing. */
static bool lay_out(const struct status *status, struct proposal *proposal, unsigned gpu,
                    struct counts *counts)
{
    const struct mig_geometry *geometry = mig_node_geometry(status->cluster, proposal->node);
    struct mig_instance *instances = proposal->instances[gpu];
    struct mig_device_status old[MIG_MAX_SLICES];
    size_t old_count = mig_gpu_devices(status->cluster, proposal->node, gpu, old);
    size_t count = 0;

    for (size_t i = 0; i < old_count; i++)
        if (counts->wanted & BIT(old[i].instance.profile) &&
            (old[i].instance.profile == MIG_WHOLE_GPU ||
             !add_instance(geometry, instances, &count, old[i].instance.profile)))
            return false;

    size_t kept = count;
    bool turns_off = !kept && counts->lacking[MIG_WHOLE_GPU];

    counts->lacking[MIG_WHOLE_GPU] -= turns_off;
    FOR_EACH_BIT(profile, turns_off ? 0 : counts->wanted & ~BIT(MIG_WHOLE_GPU))
        while (counts->lacking[profile] &&
               add_instance(geometry, instances, &count, (unsigned)profile))
            counts->lacking[profile]--;
    if (!turns_off && count == kept)
        return false;
    for (size_t i = 0; i < 2 * old_count; i++) {
        const struct mig_device_status *device = &old[i % old_count];
        unsigned profile = device->instance.profile;

        if (!device->used_replicas == (i >= old_count) && !(counts->wanted & BIT(profile)) &&
            (turns_off || profile == MIG_WHOLE_GPU ||
             !add_instance(geometry, instances, &count, profile)))
            proposal->lost += counts->free[profile]-- <= 0;
    }
    proposal->gpus[gpu] =
        (struct mig_gpu_spec){turns_off ? MIG_MODE_OFF : MIG_MODE_FIXED, NULL, count};
    return true;
}

/* Whole GPUs are all alike, so if one is free then some GPU is idle, whichever it is. */
static bool stands_for_an_idle_one(const struct status *status, uint32_t node, unsigned gpu)
{
    const struct mig_node_spec *spec = mig_node_spec(status->cluster, node);

    return node_gpu(spec, gpu).mode == MIG_MODE_OFF &&
           !mig_gpu_status(status->cluster, node, gpu)->held_units &&
           mig_node_replicas(status->cluster, node, MIG_WHOLE_GPU) == 1;
}

/* Change the GPUs that disturb the fewest pods, until nothing is lacking. */
static bool propose(const struct status *status, struct counts *counts, struct proposal *proposal)
{
    uint32_t node = proposal->node;
    const struct mig_node_spec *spec = mig_node_spec(status->cluster, node);
    int64_t costs[MOST_GPUS];
    uint32_t left = 0;

    for (unsigned gpu = 0; gpu < spec->gpu_count; gpu++) {
        struct mig_gpu_spec layout = node_gpu(spec, gpu);

        if (layout.mode == MIG_MODE_DYNAMIC || gpu_offers_nothing(layout))
            continue;
        left |= BIT(gpu);
        costs[gpu] = stands_for_an_idle_one(status, node, gpu)
                         ? 0
                         : (int64_t)pods_on(status, node, BIT(gpu), NULL) * 2 * MIG_GPU_UNITS +
                               mig_gpu_status(status->cluster, node, gpu)->held_units;
    }
    while (left && lacks_any(counts)) {
        unsigned best = lowest_bit(left);

        FOR_EACH_BIT(gpu, left)
            best = costs[gpu] < costs[best] ? (unsigned)gpu : best;
        left &= ~BIT(best);
        if (!lay_out(status, proposal, best, counts))
            continue;
        proposal->changed |= BIT(best);
        if (stands_for_an_idle_one(status, node, best) && pods_on(status, node, BIT(best), NULL))
            proposal->any_idle |= BIT(best);
    }
    /* A GPU with MIG off that is named might itself be the idle one. */
    FOR_EACH_BIT(gpu, proposal->changed & ~proposal->any_idle)
        if (node_gpu(spec, (unsigned)gpu).mode == MIG_MODE_OFF)
            proposal->any_idle = 0;
    proposal->disturbed = pods_on(status, node, proposal->changed & ~proposal->any_idle, NULL);
    return proposal->changed && !lacks_any(counts);
}

static int compare_proposals(const struct proposal *a, const struct proposal *b)
{
    return a->lost != b->lost ? THREE_WAY(a->lost, b->lost)
           : a->disturbed != b->disturbed
               ? THREE_WAY(a->disturbed, b->disturbed)
               : THREE_WAY(count_bits(a->changed), count_bits(b->changed));
}

/* DRA claims are left out. */
static bool take_devices(struct mig_cluster *cluster, struct mig_scheduler *scheduler,
                         const struct mig_pod *pod)
{
    const struct mig_request_spec *own = mig_request_spec(pod->request);
    struct mig_request_spec spec = {.wants = own->wants, .want_count = own->want_count};
    struct mig_pod devices = {0};
    struct mig_decision decision;

    return !spec.want_count || spec.wants->match_count ||
           (require_memory(mig_request_create(cluster, &spec, &devices.request)) == MIG_OK &&
            mig_scheduler_decide(scheduler, &devices, &decision) == MIG_OK &&
            mig_cluster_commit(cluster, &devices, &decision) == MIG_OK);
}

/* Build the node with its new layouts, and give devices to the pod and then to the node's own.
 * Returns how many of those find none, or -1 if the pod does not. */
static int try_out(const struct status *status, const struct mig_pod *pod, uint32_t node,
                   const struct mig_gpu_spec *gpus)
{
    g_autoptr(Arena) arena = arena_create();
    const struct status_node *own = &status->nodes[node];
    struct mig_node_spec *spec =
        arena_copy(arena, mig_node_spec(status->cluster, node), sizeof *spec);
    struct mig_cluster *cluster = NULL;
    struct mig_scheduler *scheduler = NULL;
    int without = 0;

    if (!is_mixed(spec)) {
        struct mig_plugin_config *plugin = arena_copy(arena, spec->plugin, sizeof *plugin);

        plugin->strategy = MIG_STRATEGY_MIXED;
        spec->plugin = plugin;
    }
    spec->gpus = gpus;
    spec->slices = NULL;
    spec->taint_count = 0;
    spec->cordoned = false;
    if (require_memory(mig_cluster_create(spec, 1, &cluster)) != MIG_OK)
        return -1;
    arena_own(arena, cluster, (GDestroyNotify)mig_cluster_destroy);
    require_memory(mig_scheduler_create(
        cluster, &(struct mig_scheduler_spec){.placement = mig_builtin_find("first-fit")},
        &scheduler));
    arena_own(arena, scheduler, (GDestroyNotify)mig_scheduler_destroy);
    if (!take_devices(cluster, scheduler, pod))
        return -1;
    for (uint32_t i = 0; i < own->resident_count; i++)
        without += !take_devices(cluster, scheduler, own->residents[i].pod);
    return without;
}

static void append_layout(GString *text, const struct mig_model *model, struct new_layout layout)
{
    unsigned counts[PROFILE_SLOTS] = {0};
    const char *gpu = layout.gpu < 0 ? "an idle GPU" : NULL;
    struct phrase name = gpu ? phrase_printf("%s", gpu) : phrase_printf("GPU %d", layout.gpu);
    const char *joint = "";

    if (layout.spec.mode == MIG_MODE_OFF) {
        g_string_append_printf(text, "MIG off on %s", name.text);
        return;
    }
    g_string_append_printf(text, "%s as ", name.text);
    for (size_t i = 0; i < layout.spec.instance_count; i++)
        counts[layout.spec.instances[i].profile]++;
    for (size_t profile = model->profile_count; profile-- > 0;) {
        if (counts[profile]) {
            g_string_append_printf(text, "%s%u x %s", joint, counts[profile],
                                   model->profiles[profile].name);
            joint = " + ";
        }
    }
}

static void add_if_it_works(struct status *status, struct remedy *remedy,
                            const struct proposal *proposal)
{
    const struct mig_node_spec *spec = mig_node_spec(status->cluster, proposal->node);
    struct advice advice = {.kind = ADVICE_LAYOUT,
                            .node = proposal->node,
                            .pods = arena_array(status->arena, sizeof(struct named_pod)),
                            .gpus = arena_array(status->arena, sizeof(struct new_layout))};
    struct mig_gpu_spec gpus[MOST_GPUS];
    g_autoptr(GString) text = g_string_new(NULL);

    for (unsigned gpu = 0; gpu < spec->gpu_count; gpu++)
        gpus[gpu] = node_gpu(spec, gpu);
    FOR_EACH_BIT(gpu, proposal->changed) {
        gpus[gpu] = proposal->gpus[gpu];
        gpus[gpu].instances =
            arena_copy(status->arena, proposal->instances[gpu], sizeof proposal->instances[gpu]);

        struct new_layout layout = {proposal->any_idle & BIT(gpu) ? -1 : (int)gpu, gpus[gpu]};

        append_layout(g_string_append(text, text->len ? ", and " : ""), spec->model, layout);
        g_array_append_val(advice.gpus, layout);
    }

    int without = try_out(status, &remedy_pod(remedy, 0)->shape->pod, proposal->node, gpus);

    if (without < 0)
        return;
    advice.count = (uint32_t)without;
    pods_on(status, proposal->node, proposal->changed & ~proposal->any_idle, advice.pods);
    g_string_append(text, is_mixed(spec) ? ". " : ", under the mixed MIG strategy. ");
    if (advice.pods->len)
        g_string_append_printf(text, "That %s %s",
                               status->nodes[proposal->node].holding == HOLDING_KNOWN ? "stops"
                                                                                      : "may stop",
                               advice_pod_names(status, advice.pods));
    else
        g_string_append(text, "No pod is on what changes");
    if (without)
        g_string_append_printf(text, ", and leaves %s without room there",
                               COUNTED((guint)without, "pod"));
    advice_add(status, remedy, advice, "It would fit on %s with %s.", SHOWN(spec->name), text->str);
}

void advise_of_layout(struct status *status, struct remedy *remedy)
{
    const struct mig_pod *pod = &remedy_pod(remedy, 0)->shape->pod;
    const struct mig_request_spec *request = mig_request_spec(pod->request);
    struct mig_request_spec rest = *request;
    struct mig_pod without_devices = {0};
    struct proposal best = {.node = MIG_NO_NODE};

    rest.want_count = 0;
    for (uint32_t node = 0;
         request->want_count && !remedy->is_for_gang && node < mig_node_count(status->cluster);
         node++) {
        struct counts counts;

        if (!mig_request_allows(pod->request, node) || !may_be_laid_out(status, node) ||
            !count_devices(status, request, node, &counts) ||
            (counts.wanted == BIT(MIG_WHOLE_GPU) &&
             !node_gpus_in_mode(mig_node_spec(status->cluster, node), MIG_MODE_FIXED)))
            continue;
        if (!without_devices.request)
            without_devices = advice_variant(status, pod, &rest);

        struct proposal proposal = {.node = node};

        if (mig_cluster_check(status->cluster, &without_devices, node) == MIG_FITS &&
            propose(status, &counts, &proposal) &&
            (best.node == MIG_NO_NODE || compare_proposals(&proposal, &best) < 0))
            best = proposal;
        if (count_bits(best.changed) == 1 && !best.lost && !best.disturbed)
            break;
    }
    if (best.node != MIG_NO_NODE)
        add_if_it_works(status, remedy, &best);
}
