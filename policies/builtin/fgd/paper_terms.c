#include "policies/builtin/fgd/paper_terms.h"

#include "migpolicy/supply.h"

#define UNITS_PER_THOUSANDTH ((double)MIG_GPU_UNITS / FGD_GPU)

struct fgd_pod fgd_pod_of(const struct mig_cluster *cluster, const struct mig_pod *pod)
{
    uint32_t gpus = pod->request->device_count;

    return (struct fgd_pod){
        pod->cpu_milli, gpus,
        gpus ? (double)mig_request_units(cluster, pod->request) / UNITS_PER_THOUSANDTH / gpus : 0};
}

struct fgd_pod fgd_pod_on(const struct mig_cluster *cluster, const struct mig_pod *pod,
                          uint32_t node)
{
    const struct mig_request *request = pod->request;
    uint32_t type = cluster->nodes[node].status.type;
    int64_t units = 0;

    if (!request->detailed)
        return fgd_pod_of(cluster, pod);
    for (unsigned want = 0; want < request->spec.want_count; want++)
        units += mig_want_count(request, type, want) *
                 need_least_units(&cluster->types[type], request_need(request, type, want));

    uint32_t gpus = request_device_count_on(request, type);

    return (struct fgd_pod){pod->cpu_milli, gpus, (double)units / UNITS_PER_THOUSANDTH / gpus};
}

void fgd_node_of(const struct mig_cluster *cluster, uint32_t node, struct fgd_node *out)
{
    const struct gpu *gpus = gpus_of_node(cluster, node);

    out->cpu_milli = cluster->nodes[node].status.cpu_free_milli;
    out->gpu_count = cluster->nodes[node].status.gpu_count;
    out->total = 0;
    for (uint32_t i = 0; i < out->gpu_count; i++) {
        out->free[i] =
            gpus[i].status.withheld
                ? 0
                : (double)(MIG_GPU_UNITS - gpus[i].status.held_units) / UNITS_PER_THOUSANDTH;
        out->total += out->free[i];
    }
}

double fgd_free_cpu(const struct fgd_node *node)
{
    return node->cpu_milli > MIG_NO_LIMIT / 2 ? FGD_LARGEST_CPU : (double)node->cpu_milli;
}

static size_t pick_tightest(struct mig_context *context, const struct mig_decision *so_far,
                            const struct mig_option *options, size_t count, unsigned *nth_replica)
{
    size_t best = 0;

    (void)context, (void)so_far, (void)nth_replica;
    for (size_t i = 1; i < count; i++)
        best = options[i].gpu_held_units > options[best].gpu_held_units ? i : best;
    return best;
}

bool fgd_allocate_tightest(struct mig_context *context, const struct mig_pod *pod,
                           struct mig_decision *decision)
{
    return mig_allocate_by_picks(context, pod, decision, pick_tightest);
}
