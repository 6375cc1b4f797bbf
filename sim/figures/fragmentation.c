#include "sim/figures/fragmentation.h"

#include "migpolicy/parts.h"

#define REMEMBERED_BITS 12

/* Pods that ask for the same devices, as one type of node sees them. */
struct kind {
    const struct mig_request *request;
    uint32_t profiles; /* Of any of its wants but a share. */
    uint32_t share;    /* 0 if it wants none, or this type gives none. */
    uint32_t pods;
    bool uses_more; /* Its share comes with cores, or with a claim's other capacities. */
};

struct type_kinds {
    GArray *shares; /* Those that want only a share, rising. `pods` includes all larger ones. */
    GArray *others;
    GArray *several; /* Those that want more than one device, claim one, or use more. */
    /* If each of those asks for whole GPUs and nothing else: by a number of free GPUs, the pods
     * that want more. It ends with the first 0. Otherwise NULL. */
    GArray *wanting_more;
};

struct remembered {
    uint32_t type_plus_one;
    uint32_t available;
    uint32_t share_room;
    uint32_t pods_refused;
};

struct fragmentation {
    const struct mig_cluster *cluster;
    uint64_t pods;
    struct type_kinds *types;
    struct remembered remembered[1 << REMEMBERED_BITS];
};

static bool same_devices(const struct mig_request *a, const struct mig_request *b, uint32_t type)
{
    const struct mig_request_spec *first = mig_request_spec(a);
    const struct mig_request_spec *second = mig_request_spec(b);
    bool same = first->want_count == second->want_count;

    for (unsigned i = 0; same && i < first->want_count; i++)
        same =
            mig_want_profiles(a, type, i) == mig_want_profiles(b, type, i) &&
            first->wants[i].count == second->wants[i].count &&
            (first->wants[i].share == second->wants[i].share || !mig_want_profiles(a, type, i)) &&
            first->wants[i].same_gpu == second->wants[i].same_gpu &&
            first->wants[i].matches == second->wants[i].matches &&
            first->wants[i].details == second->wants[i].details;
    return same;
}

static bool uses_more(const struct mig_request *request)
{
    const struct mig_request_spec *spec = mig_request_spec(request);

    for (size_t i = 0; i < spec->want_count; i++) {
        const struct mig_want_details *details = spec->wants[i].details;

        if (spec->wants[i].share && details && (details->cores || details->uses))
            return true;
    }
    return false;
}

static bool wants_only_a_share(const struct mig_request *request, uint32_t type)
{
    return mig_request_device_count(request) == 1 && mig_want_share(request, type, 0) &&
           mig_want_profiles(request, type, 0);
}

static int smaller_share_first(const void *a, const void *b)
{
    return (int)((const struct kind *)a)->share - (int)((const struct kind *)b)->share;
}

/* Traces can have as many different shares as pods, so these are searched and not walked. */
static void accumulate_shares(GArray *shares)
{
    g_array_sort(shares, smaller_share_first);
    for (guint i = shares->len; i-- > 1;)
        g_array_index(shares, struct kind, i - 1).pods +=
            g_array_index(shares, struct kind, i).pods;
}

static uint32_t pods_with_larger_share(const GArray *shares, uint32_t room)
{
    guint low = 0;

    for (guint high = shares->len; low < high;) {
        guint middle = (low + high) / 2;

        if (g_array_index(shares, struct kind, middle).share > room)
            high = middle;
        else
            low = middle + 1;
    }
    return low < shares->len ? g_array_index(shares, struct kind, low).pods : 0;
}

static void add_kind(GArray *kinds, uint32_t type, const struct mig_request *request, uint32_t pods)
{
    const struct mig_request_spec *spec = mig_request_spec(request);
    struct kind kind = {.request = request, .pods = pods, .uses_more = uses_more(request)};

    for (guint i = 0; i < kinds->len; i++) {
        if (same_devices(g_array_index(kinds, struct kind, i).request, request, type)) {
            g_array_index(kinds, struct kind, i).pods += pods;
            return;
        }
    }
    for (unsigned i = 0; i < spec->want_count; i++) {
        uint32_t share = mig_want_share(request, type, i);

        if (!share)
            kind.profiles |= mig_want_profiles(request, type, i);
        else if (mig_want_profiles(request, type, i) && (!kind.share || share < kind.share))
            kind.share = share;
    }
    g_array_append_val(kinds, kind);
}

static GArray *count_wanting_more(const GArray *kinds, struct arena *arena)
{
    GArray *pods = g_array_set_size(arena_array(arena, sizeof(uint32_t)), 1);

    for (guint i = 0; i < kinds->len; i++) {
        const struct kind *kind = &g_array_index(kinds, struct kind, i);
        const struct mig_request_spec *spec = mig_request_spec(kind->request);

        if (kind->profiles != 1U << MIG_WHOLE_GPU || spec->want_count != 1 ||
            spec->wants->match_count || spec->wants->same_gpu || spec->wants->details)
            return NULL;
        g_array_set_size(pods, MAX(pods->len, spec->wants->count + 1));
        for (uint32_t free = 0; free < spec->wants->count; free++)
            g_array_index(pods, uint32_t, free) += kind->pods;
    }
    return pods;
}

struct fragmentation *fragmentation_create(const struct compiled *compiled)
{
    struct fragmentation *fragmentation = ARENA_NEW(compiled->arena, struct fragmentation, 1);
    g_autofree struct kind *requests = g_new0(struct kind, compiled->request_count + 1);

    fragmentation->cluster = compiled->cluster;
    for (uint32_t i = 0; i < compiled->shape_count; i++) {
        const struct compiled_shape *shape = &compiled->shapes[i];

        if (!shape->pod_count || shape->source->rejection ||
            !mig_request_device_count(shape->pod.request))
            continue;

        const struct mig_request *request = mig_request_base(shape->pod.request);

        requests[mig_request_id(request)].request = request;
        requests[mig_request_id(request)].pods += shape->pod_count;
        fragmentation->pods += shape->pod_count;
    }
    fragmentation->types =
        ARENA_NEW(compiled->arena, struct type_kinds, mig_type_count(compiled->cluster));
    for (uint32_t type = 0; type < mig_type_count(compiled->cluster); type++) {
        struct type_kinds *kinds = &fragmentation->types[type];

        kinds->shares = arena_array(compiled->arena, sizeof(struct kind));
        kinds->others = arena_array(compiled->arena, sizeof(struct kind));
        kinds->several = arena_array(compiled->arena, sizeof(struct kind));
        for (const struct kind *each = requests; each < requests + compiled->request_count;
             each++) {
            if (!each->pods)
                continue;

            const struct mig_want *first = mig_request_spec(each->request)->wants;

            if (wants_only_a_share(each->request, type))
                g_array_append_vals(kinds->shares,
                                    &(struct kind){.share = mig_want_share(each->request, type, 0),
                                                   .pods = each->pods},
                                    1);
            else
                add_kind(kinds->others, type, each->request, each->pods);
            if (mig_request_device_count(each->request) > 1 || first->match_count ||
                uses_more(each->request))
                add_kind(kinds->several, type, each->request, each->pods);
        }
        accumulate_shares(kinds->shares);
        kinds->wanting_more = count_wanting_more(kinds->several, compiled->arena);
    }
    return fragmentation;
}

uint64_t fragmentation_pods(const struct fragmentation *fragmentation)
{
    return fragmentation->pods;
}

static bool supplies_one(const struct kind *kind, uint32_t available, uint32_t share_room)
{
    return (available & kind->profiles) || (kind->share && share_room >= kind->share);
}

uint32_t fragmentation_pods_refused(struct fragmentation *fragmentation, uint32_t type,
                                    const struct mig_gpu_status *gpu)
{
    uint32_t hash = (gpu->available + gpu->share_room * 131U + type * 8191U) * 0x9E3779B1U;
    struct remembered *known = &fragmentation->remembered[hash >> (32 - REMEMBERED_BITS)];
    const GArray *kinds = fragmentation->types[type].others;

    if (known->type_plus_one == type + 1 && known->available == gpu->available &&
        known->share_room == gpu->share_room)
        return known->pods_refused;
    *known = (struct remembered){
        type + 1, gpu->available, gpu->share_room,
        pods_with_larger_share(fragmentation->types[type].shares, gpu->share_room)};
    for (guint i = 0; i < kinds->len; i++)
        if (!supplies_one(&g_array_index(kinds, struct kind, i), gpu->available, gpu->share_room))
            known->pods_refused += g_array_index(kinds, struct kind, i).pods;
    return known->pods_refused;
}

static bool serves_some_want(const struct mig_cluster *cluster, const struct mig_request *request,
                             uint32_t node, unsigned gpu)
{
    for (unsigned want = 0; want < mig_request_spec(request)->want_count; want++)
        if (mig_gpu_serves(cluster, request, node, gpu, want))
            return true;
    return false;
}

/* Without replicas, such a pod fits just if the node has so many GPUs free. */
static wide_t of_whole_gpus(const struct mig_cluster *cluster, const GArray *wanting_more,
                            uint32_t node)
{
    uint32_t free = 0;
    int64_t units = 0;

    for (unsigned index = 0; index < mig_node_status(cluster, node)->gpu_count; index++) {
        const struct mig_gpu_status *gpu = mig_gpu_status(cluster, node, index);
        uint32_t is_free = gpu->available >> MIG_WHOLE_GPU & 1;

        free += is_free;
        units += is_free * usable_units(gpu);
    }
    return (wide_t)units * g_array_index(wanting_more, uint32_t, MIN(free, wanting_more->len - 1));
}

wide_t fragmentation_of_partial_fits(const struct fragmentation *fragmentation, uint32_t node)
{
    const struct mig_cluster *cluster = fragmentation->cluster;
    const struct mig_node_status *status = mig_node_status(cluster, node);
    const GArray *kinds = fragmentation->types[status->type].several;
    const GArray *wanting_more = fragmentation->types[status->type].wanting_more;
    wide_t total = 0;

    if (wanting_more && mig_node_replicas(cluster, node, MIG_WHOLE_GPU) == 1)
        return of_whole_gpus(cluster, wanting_more, node);
    for (guint i = 0; i < kinds->len; i++) {
        const struct kind *kind = &g_array_index(kinds, struct kind, i);
        int64_t units = 0;

        if (!supplies_one(kind, status->available, status->share_room))
            continue;

        bool fits = mig_devices_fit(cluster, kind->request, node);

        if (fits && !kind->uses_more)
            continue;
        for (unsigned index = 0; index < status->gpu_count; index++) {
            const struct mig_gpu_status *gpu = mig_gpu_status(cluster, node, index);

            if (supplies_one(kind, gpu->available, gpu->share_room) &&
                !(fits && serves_some_want(cluster, kind->request, node, index)))
                units += usable_units(gpu);
        }
        total += (wide_t)units * kind->pods;
    }
    return total;
}

bool fragmentation_has_partial_fits(const struct fragmentation *fragmentation)
{
    return mig_type_count(fragmentation->cluster) && fragmentation->types->several->len;
}
