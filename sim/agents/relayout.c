#include "sim/agents/relayout.h"

#include "migpolicy/health.h"

bool has_mig_on(const struct mig_node_spec *node, unsigned gpu)
{
    return node->gpus && node->gpus[gpu].mode != MIG_MODE_OFF;
}

static int64_t instance_count(const struct mig_node_spec *node, unsigned gpu)
{
    return has_mig_on(node, gpu) ? (int64_t)node->gpus[gpu].instance_count : 0;
}

void relayout_plan(const struct mig_node_spec *from, const struct mig_node_spec *to,
                   const int64_t delays_ms[DELAYS], struct relayout *out)
{
    bool switches_mode = false;
    int64_t slowest_ms = 0;

    out->changes = false;
    for (unsigned gpu = 0; gpu < from->gpu_count; gpu++)
        switches_mode |= has_mig_on(from, gpu) != has_mig_on(to, gpu);
    for (unsigned gpu = 0; gpu < from->gpu_count; gpu++) {
        /* A change of mode anywhere destroys every instance, and Ampere resets all its GPUs. */
        out->clears[gpu] =
            !mig_same_layout(from, to, gpu) ||
            (switches_mode && (has_mig_on(from, gpu) || mig_model_needs_reset(from->model)));
        out->changes |= out->clears[gpu];
        if (out->clears[gpu])
            slowest_ms =
                MAX(slowest_ms, instance_count(from, gpu) * delays_ms[DELAY_DESTROY_INSTANCE] +
                                    instance_count(to, gpu) * delays_ms[DELAY_CREATE_INSTANCE]);
    }
    out->duration_ms =
        delays_ms[DELAY_MIG_MANAGER] + (switches_mode ? delays_ms[DELAY_MIG_MODE] : 0) + slowest_ms;
}
