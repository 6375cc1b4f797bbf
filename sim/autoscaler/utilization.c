#include "sim/autoscaler/utilization.h"

#include <math.h>
#include <string.h>

#include "traces/model/node.h"

#define ROUNDING 1e-12 /* So that 0.29 of 100 is 29. */

uint32_t gpus_asked(const struct mig_pod *pod)
{
    const struct mig_request_spec *spec = mig_request_spec(pod->request);
    uint32_t count = 0;

    for (size_t i = 0; i < spec->want_count; i++)
        count += strcmp(spec->wants[i].resource, MIG_GPU_RESOURCE) == 0 ? spec->wants[i].count : 0;
    return count;
}

static int64_t part_of(int64_t whole, double share)
{
    return whole == MIG_NO_LIMIT ? MIG_NO_LIMIT
                                 : (int64_t)floor((double)whole * share * (1 + ROUNDING));
}

struct load underuse_limit(const struct mig_cluster *cluster, uint32_t node, double threshold)
{
    const struct mig_node_spec *spec = mig_node_spec(cluster, node);
    int64_t offered =
        spec->gpu_count ? mig_node_stock(cluster, node, MIG_GPU_RESOURCE).allocatable : 0;
    bool states_size = spec->cpu_milli != MIG_NO_LIMIT || spec->memory_bytes != MIG_NO_LIMIT;
    bool is_dynamic = node_gpus_in_mode(spec, MIG_MODE_DYNAMIC) > 0;
    struct load limit = {MIG_NO_LIMIT, MIG_NO_LIMIT, MIG_NO_LIMIT, MIG_NO_LIMIT, MIG_NO_LIMIT};

    if (offered && !is_dynamic && node_gpus_in_mode(spec, MIG_MODE_FIXED)) {
        limit.gpus = part_of(offered, threshold);
    } else if (offered || is_dynamic || !states_size) {
        limit.units = part_of(spec->gpu_count * MIG_GPU_UNITS, threshold);
    } else {
        limit.cpu_milli = part_of(spec->cpu_milli, threshold);
        limit.memory_bytes = part_of(spec->memory_bytes, threshold);
    }
    return limit;
}
