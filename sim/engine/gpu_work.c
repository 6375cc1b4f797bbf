#include "sim/engine/gpu_work.h"

#include "policies/support/bits.h"

struct gpu_state {
    int64_t free_at_ms;
    uint32_t instances; /* A mask of the start slices of those that have been made. */
};

struct gpu_work {
    const struct mig_cluster *cluster;
    const int64_t *delays_ms;
    struct gpu_state *gpus;
};

struct gpu_work *gpu_work_create(const struct engine *engine)
{
    const int64_t *delays_ms = engine->scenario->delays_ms;

    if (!delays_ms[DELAY_CREATE_INSTANCE] && !delays_ms[DELAY_DESTROY_INSTANCE] &&
        !delays_ms[DELAY_MIG_MODE])
        return NULL;
    return ARENA_MAKE(engine->arena, struct gpu_work, engine->cluster, delays_ms,
                      ARENA_NEW(engine->arena, struct gpu_state, mig_gpu_count(engine->cluster)));
}

/* NULL unless the GPU is dynamic. */
static struct gpu_state *state_of(struct gpu_work *work, uint32_t node, struct mig_device device)
{
    if (!mig_gpu_status(work->cluster, node, device.gpu)->dynamic)
        return NULL;
    return &work->gpus[mig_node_status(work->cluster, node)->first_gpu + device.gpu];
}

/* Hopper is in MIG mode only while it has an instance. Ampere stays in it. */
static void flip_instance(const struct gpu_work *work, uint32_t node, struct gpu_state *gpu,
                          unsigned start, int64_t now_ms)
{
    bool creates = !(gpu->instances & BIT(start));
    bool switches = !(gpu->instances & ~BIT(start)) &&
                    !mig_model_needs_reset(mig_node_spec(work->cluster, node)->model);

    gpu->instances ^= BIT(start);
    if (now_ms != AT_ONCE)
        gpu->free_at_ms =
            MAX(gpu->free_at_ms, now_ms) +
            work->delays_ms[creates ? DELAY_CREATE_INSTANCE : DELAY_DESTROY_INSTANCE] +
            (switches ? work->delays_ms[DELAY_MIG_MODE] : 0);
}

int64_t gpu_work_prepare(struct gpu_work *work, const struct mig_decision *held, int64_t now_ms)
{
    int64_t ready_ms = 0;

    for (uint32_t i = 0; i < held->device_count; i++) {
        struct mig_device device = held->devices[i];
        struct gpu_state *gpu = state_of(work, held->node, device);

        if (!gpu)
            continue;
        if (mig_device_profile(work->cluster, held->node, device) != MIG_WHOLE_GPU &&
            !(gpu->instances & BIT(device.start)))
            flip_instance(work, held->node, gpu, device.start, now_ms);
        ready_ms = MAX(ready_ms, gpu->free_at_ms);
    }
    return ready_ms;
}

void gpu_work_clean_up(struct gpu_work *work, const struct mig_decision *held, int64_t now_ms)
{
    for (uint32_t i = 0; i < held->device_count; i++) {
        struct mig_device device = held->devices[i];
        struct gpu_state *gpu = state_of(work, held->node, device);
        uint32_t used =
            mig_used_slices(mig_node_geometry(work->cluster, held->node),
                            mig_gpu_status(work->cluster, held->node, device.gpu)->state);

        if (gpu && gpu->instances & ~used & BIT(device.start))
            flip_instance(work, held->node, gpu, device.start, now_ms);
    }
}
