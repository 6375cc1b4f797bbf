#include "policies/builtin/least_loss/stays.h"

#include <float.h>
#include <string.h>

/* A running pod's remaining life, relative to a new pod's, is taken to be STAY_NEW + STAY_OLD *
 * sqrt(age / mean life). */
#define STAY_NEW 4.4
#define STAY_OLD 6.8
#define AGE_STEPS_PER_LIFE 16
#define AGE_STEPS 1024
#define LANES 4
#define BLOCKS_AT_ONCE 16
#define MEMO_DEVICES 8
#define NO_GPU UINT32_MAX

typedef float float_lanes __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t int_lanes __attribute__((vector_size(LANES * sizeof(int32_t))));
typedef uint32_t count_lanes __attribute__((vector_size(LANES * sizeof(uint32_t))));
typedef uint64_t double_lanes __attribute__((vector_size(sizeof(int_lanes))));

/* It holds while the age of each device, in steps, is at least `from` and less than `until`. */
struct memo {
    count_lanes placed_at[MEMO_DEVICES / LANES];
    float_lanes from[MEMO_DEVICES / LANES];
    float_lanes until[MEMO_DEVICES / LANES];
    uint32_t gpu;
    float by_block[NO_BLOCK + 1];
};

struct stays {
    const struct mig_cluster *cluster;
    const struct forecast *forecast;
    size_t most_slices;
    uint32_t *placed_at; /* [GPU][start slice] */
    uint32_t clock;
    uint32_t running; /* By Little's law, also the mean life on this clock. */
    float steps_per_tick;
    float by_step[AGE_STEPS];
    uint8_t *memo_of; /* By GPU. Another GPU may have taken it since. The first is never used. */
    uint8_t oldest_memo;
    struct memo memos[UINT8_MAX + 1];
};

struct stays *stays_create(struct mig_context *context, const struct forecast *forecast)
{
    const struct mig_cluster *cluster = context->cluster;
    struct stays *stays = POOL_NEW(&context->pool, struct stays, 1);

    if (!stays)
        return NULL;
    stays->cluster = cluster;
    stays->forecast = forecast;
    for (uint32_t i = 0; i < cluster->geometry_count; i++)
        if (cluster->geometries[i]->slices > stays->most_slices)
            stays->most_slices = cluster->geometries[i]->slices;
    stays->placed_at = POOL_NEW(&context->pool, uint32_t, cluster->gpu_count * stays->most_slices);
    stays->memo_of = POOL_NEW(&context->pool, uint8_t, cluster->gpu_count);
    stays->steps_per_tick = AGE_STEPS_PER_LIFE;
    for (size_t step = 0; step < AGE_STEPS; step++)
        stays->by_step[step] =
            (float)(STAY_NEW + STAY_OLD * square_root(((double)step + 0.5) / AGE_STEPS_PER_LIFE));
    for (size_t i = 0; i <= UINT8_MAX; i++)
        stays->memos[i].gpu = NO_GPU;
    return stays;
}

void stays_forget(struct stays *stays, uint32_t gpu)
{
    stays->memo_of[gpu] = 0;
}

void stays_observe(struct stays *stays, enum mig_event event, const struct mig_decision *decision)
{
    uint32_t first_gpu = stays->cluster->nodes[decision->node].status.first_gpu;

    stays->clock += event == MIG_POD_PLACED;
    stays->running += event == MIG_POD_PLACED ? 1 : stays->running ? UINT32_MAX : 0;
    stays->steps_per_tick = AGE_STEPS_PER_LIFE / ((float)stays->running + 1);
    for (uint32_t i = 0; i < decision->device_count; i++) {
        uint32_t gpu = first_gpu + decision->devices[i].gpu;
        uint32_t *placed_at = &stays->placed_at[gpu * stays->most_slices];

        __builtin_prefetch(placed_at); /* The next decision will look at this GPU. */
        if (event == MIG_POD_PLACED)
            placed_at[decision->devices[i].start] = stays->clock;
        stays_forget(stays, gpu);
    }
}

struct obstacle {
    uint32_t slices;
    float stay;
};

static void add_up(float *by_block, const struct type_forecast *forecast,
                   const struct obstacle *obstacles, size_t count)
{
    for (size_t first = 0; first < forecast->block_count; first += BLOCKS_AT_ONCE) {
        count_lanes blocks[BLOCKS_AT_ONCE / LANES];
        float_lanes sums[BLOCKS_AT_ONCE / LANES] = {0};

        memcpy(blocks, &forecast->block_slices[first], sizeof blocks);
        for (const struct obstacle *each = obstacles; each < obstacles + count; each++) {
            float_lanes stay = {each->stay, each->stay, each->stay, each->stay};

            for (size_t i = 0; i < BLOCKS_AT_ONCE / LANES; i++)
                sums[i] += (float_lanes)(~((blocks[i] & each->slices) == 0) & (int_lanes)stay);
        }
        for (size_t i = 0; i < BLOCKS_AT_ONCE / LANES; i++)
            sums[i] += 1;
        memcpy(&by_block[first], sums, sizeof sums);
    }
    by_block[NO_BLOCK] = 1;
}

__attribute__((noinline)) static void work_out(const struct stays *stays, struct memo *memo,
                                               uint32_t number, uint32_t own_picks)
{
    const struct mig_cluster *cluster = stays->cluster;
    const struct gpu *gpu = &cluster->gpus[number];
    const uint32_t *placed_at = &stays->placed_at[number * stays->most_slices];
    uint32_t type = cluster->nodes[cluster->node_of_gpu[number]].status.type;
    struct obstacle obstacles[MIG_MAX_SLICES + 1];
    size_t count = own_picks != 0;

    for (size_t i = 0; i < MEMO_DEVICES / LANES; i++) {
        memo->from[i] = (float_lanes){0} - FLT_MAX;
        memo->until[i] = -memo->from[i];
    }
    obstacles[0] = (struct obstacle){own_picks, stays->by_step[AGE_STEPS - 1]};
    FOR_EACH_BIT(start, gpu->devices) {
        int64_t step = (int64_t)((float)(stays->clock - placed_at[start]) * stays->steps_per_tick);
        size_t row = count % MEMO_DEVICES / LANES;

        memo->placed_at[row][count % LANES] = placed_at[start];
        memo->from[row][count % LANES] = (float)step;
        memo->until[row][count % LANES] = (float)(step + 1);
        obstacles[count++] = (struct obstacle){
            slices_of(cluster->types[type].geometry, gpu->profile_at[start], start),
            stays->by_step[step < AGE_STEPS ? step : AGE_STEPS - 1]};
    }
    add_up(memo->by_block, &stays->forecast->types[type], obstacles, count);
    memo->gpu = own_picks || count > MEMO_DEVICES ? NO_GPU : number;
}

/* Signed numbers are quicker to convert. An age that is too large for them fails the test. */
static inline bool still_holds(const struct stays *stays, const struct memo *memo)
{
    int_lanes holds = ~(int_lanes){0};

    for (size_t i = 0; i < MEMO_DEVICES / LANES; i++) {
        int_lanes ticks = (int_lanes)(stays->clock - memo->placed_at[i]);
        float_lanes ages = __builtin_convertvector(ticks, float_lanes) * stays->steps_per_tick;

        holds &= (ages >= memo->from[i]) & (ages < memo->until[i]);
    }
    return (((double_lanes)holds)[0] & ((double_lanes)holds)[1]) == UINT64_MAX;
}

const float *stays_by_block(struct stays *stays, uint32_t gpu, uint32_t own_picks)
{
    struct memo *memo = &stays->memos[stays->memo_of[gpu]];

    if (memo->gpu == gpu && !own_picks && still_holds(stays, memo))
        return memo->by_block;
    if (memo->gpu != gpu) {
        stays->oldest_memo = stays->oldest_memo % UINT8_MAX + 1;
        memo = &stays->memos[stays->memo_of[gpu] = stays->oldest_memo];
    }
    work_out(stays, memo, gpu, own_picks);
    return memo->by_block;
}
