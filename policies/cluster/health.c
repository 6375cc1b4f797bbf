#include "migpolicy/health.h"

#include "policies/cluster/node_set.h"
#include "policies/cluster/peer_counts.h"

void mig_cluster_set_service(struct mig_cluster *cluster, uint32_t node, enum mig_service service)
{
    if (cluster->nodes[node].service == service)
        return;
    cluster->membership += service == MIG_ABSENT || cluster->nodes[node].service == MIG_ABSENT;
    cluster->nodes[node].service = (uint8_t)service;
    node_sets_refresh_node(cluster, node);
    if (cluster->peers)
        peer_counts_refresh_node(cluster, node);
    cluster_refresh_node(cluster, node);
}

enum mig_service mig_node_service(const struct mig_cluster *cluster, uint32_t node)
{
    return cluster->nodes[node].service;
}

void mig_cluster_withhold_gpu(struct mig_cluster *cluster, uint32_t node, unsigned gpu,
                              bool withheld)
{
    struct gpu *own = &gpus_of_node(cluster, node)[gpu];

    if (own->status.withheld == withheld)
        return;
    gpu_withhold(own, type_of_node(cluster, node), withheld);
    cluster->nodes[node].withheld_gpus =
        (uint16_t)(cluster->nodes[node].withheld_gpus + (withheld ? 1 : -1));
    cluster_refresh_gpu(cluster, node, gpu);
    cluster_refresh_node(cluster, node);
}

static struct mig_gpu_spec layout_of(const struct mig_node_spec *node, unsigned gpu)
{
    return node->gpus ? node->gpus[gpu] : (struct mig_gpu_spec){.mode = MIG_MODE_OFF};
}

bool mig_same_layout(const struct mig_node_spec *a, const struct mig_node_spec *b, unsigned gpu)
{
    struct mig_gpu_spec first = layout_of(a, gpu);
    struct mig_gpu_spec second = layout_of(b, gpu);
    int surplus[UINT8_MAX + 1] = {0};

    if (first.mode != MIG_MODE_FIXED || second.mode != MIG_MODE_FIXED)
        return first.mode == second.mode;
    for (size_t i = 0; i < first.instance_count; i++)
        surplus[first.instances[i].profile]++;
    for (size_t i = 0; i < second.instance_count; i++)
        if (surplus[second.instances[i].profile]-- == 0)
            return false;
    return first.instance_count == second.instance_count;
}

static struct mig_node_spec in_own_abi(const struct mig_cluster *cluster,
                                       const struct mig_node_spec *given)
{
    struct mig_node_spec spec;

    abi_convert(ABI_NODE_SPEC, &spec, MIG_POLICY_ABI, given, cluster->abi, 1);
    return spec;
}

enum mig_status mig_cluster_expect_layout(struct mig_cluster *cluster,
                                          const struct mig_node_spec *layout)
{
    struct mig_node_spec spec = in_own_abi(cluster, layout);
    uint32_t type = 0;
    bool known_model = false;

    for (uint32_t i = 0; i < cluster->geometry_count; i++)
        known_model |= cluster->geometries[i]->model == spec.model;
    if (cluster->newest_request || !known_model)
        return MIG_BAD_NODE;
    return cluster_find_type(cluster, &spec, true, &type);
}

static enum mig_status check_layout(struct mig_cluster *cluster, uint32_t node,
                                    const struct mig_node_spec *layout, uint32_t *type)
{
    const struct mig_node_spec *spec = &cluster->specs[node];
    struct gpu trial;

    if (layout->model != spec->model || layout->gpu_count != spec->gpu_count ||
        layout->plugin != spec->plugin || cluster_find_type(cluster, layout, false, type) != MIG_OK)
        return MIG_BAD_NODE;
    for (unsigned gpu = 0; gpu < spec->gpu_count; gpu++) {
        if (!gpu_init(&trial, &cluster->types[*type], layout->gpus ? &layout->gpus[gpu] : NULL))
            return MIG_BAD_NODE;
        if (!mig_same_layout(spec, layout, gpu) && mig_gpu_status(cluster, node, gpu)->held_units)
            return MIG_DEVICE_UNAVAILABLE;
    }
    return MIG_OK;
}

static bool own_specs(struct mig_cluster *cluster)
{
    if (!cluster->own_specs)
        cluster->own_specs = abi_copy(&cluster->pool, ABI_NODE_SPEC, MIG_POLICY_ABI, cluster->specs,
                                      MIG_POLICY_ABI, cluster->node_count);
    cluster->specs = cluster->own_specs ? cluster->own_specs : cluster->specs;
    return cluster->own_specs != NULL;
}

enum mig_status mig_cluster_set_layout(struct mig_cluster *cluster, uint32_t node,
                                       const struct mig_node_spec *layout)
{
    struct mig_node_spec spec = in_own_abi(cluster, layout);
    struct node *own = &cluster->nodes[node];
    uint32_t type = 0;
    enum mig_status status = check_layout(cluster, node, &spec, &type);

    if (status != MIG_OK || !own_specs(cluster))
        return status != MIG_OK ? status : MIG_NO_MEMORY;
    own->status.type = type;
    for (unsigned i = 0; i < spec.gpu_count; i++) {
        struct gpu *gpu = &gpus_of_node(cluster, node)[i];
        bool withheld = gpu->status.withheld;

        if (!mig_same_layout(&cluster->specs[node], &spec, i))
            gpu_init(gpu, &cluster->types[type], spec.gpus ? &spec.gpus[i] : NULL);
        gpu_withhold(gpu, &cluster->types[type], withheld);
        cluster_refresh_gpu(cluster, node, i);
    }
    cluster->own_specs[node].gpus = spec.gpus;
    cluster->own_specs[node].slices = spec.slices;
    cluster_refresh_node(cluster, node);
    return MIG_OK;
}
