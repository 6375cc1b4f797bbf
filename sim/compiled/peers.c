#include "sim/compiled/peers.h"

#include "sim/compiled/gangs.h"

static enum mig_peer_filters filters_of(const struct shape *shape)
{
    if (shape->admitted)
        return MIG_FILTER_NONE;
    /* A DaemonSet's pod is tied to its node by node affinity, and so meets the scheduler. */
    return shape->node && shape->life.controller != CONTROLLER_DAEMON_SET ? MIG_FILTER_PORTS
                                                                          : MIG_FILTER_ALL;
}

static guint hash_shape(gconstpointer key)
{
    const struct compiled_shape *shape = key;

    return g_direct_hash(shape->source->peers) * 31 +
           mig_request_id(mig_request_base(shape->pod.request));
}

static gboolean share_request(gconstpointer a, gconstpointer b)
{
    const struct compiled_shape *first = a;
    const struct compiled_shape *second = b;

    return first->source->peers == second->source->peers &&
           mig_request_base(first->pod.request) == mig_request_base(second->pod.request) &&
           filters_of(first->source) == filters_of(second->source);
}

enum mig_status peers_compile(struct compiled *compiled)
{
    g_autoptr(GHashTable) known = g_hash_table_new(hash_shape, share_request);
    struct compiled_shape *end = compiled->shapes + compiled->shape_count;

    for (struct compiled_shape *shape = compiled->shapes; shape < end; shape++) {
        if (!shape->pod.request || !shape->source->peers)
            continue;

        const struct compiled_shape *first = g_hash_table_lookup(known, shape);

        if (first) {
            shape->pod.request = first->pod.request;
            continue;
        }

        enum mig_status status =
            mig_request_with_peers(compiled->cluster, shape->pod.request, shape->source->peers,
                                   filters_of(shape->source), &shape->pod.request);

        if (status != MIG_OK)
            return status;
        compiled->request_count++;
        g_hash_table_add(known, shape);
    }
    for (struct compiled_shape *shape = compiled->shapes; shape < end; shape++) {
        shape->minds_peers = shape->pod.request && mig_request_minds_peers(shape->pod.request);
        compiled->minds_peers |= shape->minds_peers;
    }
    return MIG_OK;
}

static uint32_t part_count(const struct compiled_shape *shape)
{
    return shape->gang ? shape->gang->part_count : 1;
}

static const struct mig_request *request_of_part(const struct compiled *compiled,
                                                 const struct compiled_shape *shape, uint32_t part)
{
    return (shape->gang ? &compiled->shapes[shape->gang->parts[part].shape] : shape)->pod.request;
}

bool peers_affect(const struct compiled *compiled, const struct compiled_shape *shape,
                  const struct mig_request *other, bool only_helps)
{
    for (uint32_t i = 0; shape->minds_peers && i < part_count(shape); i++) {
        const struct mig_request *request = request_of_part(compiled, shape, i);

        if (mig_peer_matters(request, other) && (!only_helps || mig_request_seeks_peers(request)))
            return true;
    }
    return false;
}

void peers_list_counts_read(const struct compiled *compiled, const struct compiled_shape *shape,
                            mig_peer_count_f *visit, void *data)
{
    for (uint32_t i = 0; i < part_count(shape); i++)
        mig_peer_counts_read(request_of_part(compiled, shape, i), visit, data);
}

GPtrArray *peers_that_can_run(const struct compiled *compiled)
{
    GPtrArray *requests = g_ptr_array_new();
    g_autofree bool *is_listed = g_new0(bool, compiled->request_count + 1);

    for (uint32_t i = 0; compiled->minds_peers && i < compiled->shape_count; i++) {
        const struct compiled_shape *shape = &compiled->shapes[i];

        if (!shape->can_run || !shape->source->peers ||
            is_listed[mig_request_id(shape->pod.request)])
            continue;
        is_listed[mig_request_id(shape->pod.request)] = true;
        g_ptr_array_add(requests, (gpointer)shape->pod.request);
    }
    return requests;
}

static bool has_affinity_keys(const struct mig_peer_spec *spec, const struct mig_node_spec *node)
{
    for (const struct mig_affinity_term *term = spec->terms; term < spec->terms + spec->term_count;
         term++)
        if (!term->anti && !term->weight && !mig_node_label(node, term->topology_key))
            return false;
    return true;
}

static bool lacks_only_a_peer(const struct mig_cluster *cluster, const struct mig_pod *pod)
{
    for (uint32_t node = 0; node < mig_node_count(cluster); node++)
        if (mig_cluster_check(cluster, pod, node) == MIG_UNFIT_POD_AFFINITY &&
            has_affinity_keys(mig_request_peers(pod->request), mig_node_spec(cluster, node)))
            return true;
    return false;
}

static bool needs_outsider(const struct compiled *compiled, const struct compiled_shape *shape,
                           const struct mig_request *request)
{
    for (uint32_t i = 0; i < part_count(shape); i++)
        if (mig_peer_attracts(request, request_of_part(compiled, shape, i)))
            return false;
    return mig_request_needs_peer(request);
}

static gboolean is_sought_by(gconstpointer other, gconstpointer request)
{
    return mig_peer_attracts(request, other);
}

bool peers_could_admit(struct compiled *compiled, const struct compiled_shape *shape,
                       const GPtrArray *others)
{
    bool needs_any = false;

    for (uint32_t i = 0; shape->minds_peers && i < part_count(shape); i++) {
        const struct mig_request *request = request_of_part(compiled, shape, i);

        if (!needs_outsider(compiled, shape, request))
            continue;
        if (!g_ptr_array_find_with_equal_func((GPtrArray *)others, request, is_sought_by, NULL))
            return false;
        needs_any = true;
    }
    return needs_any && (shape->gang ? gang_fits_without_peers(compiled, shape->gang)
                                     : lacks_only_a_peer(compiled->cluster, &shape->pod));
}
