#include "policies/builtin/least_loss/cut_loss.h"

#include <float.h>
#include <string.h>

#include "policies/builtin/least_loss/cut_terms.h"
#include "policies/index/gpu_index.h"

/* A running pod's remaining life, relative to a new pod's, is taken to be STAY_NEW + STAY_OLD *
 * sqrt(age / mean life). */
#define STAY_NEW 4.4
#define STAY_OLD 6.8
#define USUAL_STAY 14.0F
#define AGE_STEPS_PER_LIFE 16
#define AGE_STEPS 1024
#define SHORTLIST 16
#define PER_STATE 8
#define HALVING_COUNT 1.5 /* With so many more free, the square of a block's price has halved. */
#define MOST_COUNTED 255

/* For one type of node. The more of a block are free, the lower its price. */
struct type_losses {
    uint32_t free[MOST_BLOCKS];
    float usual_prices[TERMS]; /* If all pods are of the usual age. */
    float gpu_prices[TERMS];   /* The obstructed ones are those of the last GPU looked at. */
    const struct cuts **cuts;  /* [state][profile], like the next; NULL until it is needed. */
    float *by_state;           /* 0 if it is not worked out yet. */
};

/* The blocks of one GPU that count as free, and for which type. A new layout can change that. */
struct counted {
    uint64_t blocks;
    uint32_t type;
};

struct cut_losses {
    const struct mig_cluster *cluster;
    const struct forecast *forecast;
    struct gpu_index *index;
    struct pool *pool;
    struct counted *counted; /* By GPU. */
    uint64_t seen;
    float discounts[MOST_COUNTED + 1];
    uint32_t (*placed_at)[MIG_MAX_SLICES]; /* By GPU and start slice. */
    uint32_t clock;
    uint32_t running; /* By Little's law, also the mean life on this clock. */
    float stays[AGE_STEPS];
    struct type_losses types[];
};

static void set_usual_price(float prices[TERMS], size_t block, float price)
{
    prices[block] = price;
    prices[OBSTRUCTED + block] = price * (1 / (1 + USUAL_STAY));
}

static void set_price(struct cut_losses *losses, uint32_t type, size_t block)
{
    struct type_losses *own = &losses->types[type];

    own->gpu_prices[block] =
        losses->forecast->types[type].blocks[block].weight *
        losses->discounts[own->free[block] < MOST_COUNTED ? own->free[block] : MOST_COUNTED];
    set_usual_price(own->usual_prices, block, own->gpu_prices[block]);
}

static void count_blocks(struct cut_losses *losses, struct counted *counted, uint64_t blocks)
{
    FOR_EACH_BIT(block, blocks ^ counted->blocks) {
        losses->types[counted->type].free[block] += blocks >> block & 1 ? 1 : UINT32_MAX;
        set_price(losses, counted->type, block);
    }
    counted->blocks = blocks;
}

/* An untouched GPU counts only as a whole, since it is cut only when no other will do. */
static void count_gpu(void *data, uint32_t number)
{
    struct cut_losses *losses = data;
    const struct mig_cluster *cluster = losses->cluster;
    const struct mig_gpu_status *gpu = &cluster->gpus[number].status;
    uint32_t type = cluster->nodes[cluster->node_of_gpu[number]].status.type;
    const struct type_forecast *forecast = &losses->forecast->types[type];
    uint64_t blocks =
        !gpu->dynamic || !gpu->available ? 0
        : !gpu->held_units
            ? forecast->whole_blocks
            : blocks_overlapping(forecast, UINT16_MAX) &
                  ~blocks_overlapping(forecast,
                                      cluster->types[type].geometry->states[gpu->state].used);
    struct counted *counted = &losses->counted[number];

    if (counted->type != type)
        count_blocks(losses, counted, 0);
    counted->type = type;
    count_blocks(losses, counted, blocks);
}

static void update_prices(struct cut_losses *losses)
{
    change_log_catch_up(&losses->cluster->changed_gpus, &losses->seen, count_gpu, losses);
}

static size_t table_size(const struct mig_cluster *cluster, uint32_t type)
{
    return (size_t)cluster->types[type].geometry->state_count * PROFILE_SLOTS;
}

struct cut_losses *cut_losses_create(struct mig_context *context, const struct forecast *forecast)
{
    const struct mig_cluster *cluster = context->cluster;
    struct pool *pool = &context->pool;
    struct cut_losses *losses =
        pool_calloc(pool, 1, sizeof *losses + cluster->type_count * sizeof *losses->types);

    if (!losses)
        return NULL;
    losses->cluster = cluster;
    losses->forecast = forecast;
    losses->index = gpu_index_create(context);
    losses->pool = pool;
    losses->counted = POOL_NEW(pool, struct counted, cluster->gpu_count);
    losses->seen = NEVER_CAUGHT_UP;
    losses->placed_at = pool_calloc(pool, cluster->gpu_count, sizeof *losses->placed_at);
    for (size_t count = 0; count <= MOST_COUNTED; count++)
        losses->discounts[count] = (float)(1 / square_root(1 + (double)count / HALVING_COUNT));
    for (size_t step = 0; step < AGE_STEPS; step++)
        losses->stays[step] =
            (float)(STAY_NEW + STAY_OLD * square_root(((double)step + 0.5) / AGE_STEPS_PER_LIFE));
    for (uint32_t type = 0; type < cluster->type_count; type++) {
        losses->types[type].cuts = POOL_NEW(pool, const struct cuts *, table_size(cluster, type));
        losses->types[type].by_state = POOL_NEW(pool, float, table_size(cluster, type));
    }
    return losses;
}

void cut_losses_forget(struct cut_losses *losses)
{
    for (uint32_t type = 0; type < losses->cluster->type_count; type++) {
        for (size_t block = 0; block < MOST_BLOCKS; block++)
            set_price(losses, type, block);
        memset(losses->types[type].by_state, 0, table_size(losses->cluster, type) * sizeof(float));
    }
}

void cut_losses_observe(struct cut_losses *losses, enum mig_event event,
                        const struct mig_decision *decision)
{
    uint32_t first_gpu = losses->cluster->nodes[decision->node].status.first_gpu;

    losses->clock += event == MIG_POD_PLACED;
    losses->running += event == MIG_POD_PLACED ? 1 : losses->running ? UINT32_MAX : 0;
    for (uint32_t i = 0; event == MIG_POD_PLACED && i < decision->device_count; i++)
        losses->placed_at[first_gpu + decision->devices[i].gpu][decision->devices[i].start] =
            losses->clock;
}

static inline const struct cuts *cuts_of(const struct cut_losses *losses, uint32_t type,
                                         unsigned state, unsigned profile)
{
    const struct cuts **cuts = &losses->types[type].cuts[(size_t)state * PROFILE_SLOTS + profile];

    if (!*cuts)
        *cuts = cuts_create(losses->pool, &losses->forecast->types[type],
                            losses->cluster->types[type].geometry, state, profile);
    return *cuts;
}

static inline float least_loss(const struct cuts *cuts, const float prices[TERMS])
{
    float least = FLT_MAX;

    for (const struct cut *cut = cuts->each; cut < cuts->each + cuts->count; cut++) {
        float loss = loss_of_cut(cut, prices);

        least = loss < least ? loss : least;
    }
    return least;
}

float cut_loss_by_state(struct cut_losses *losses, uint32_t type, unsigned state, unsigned profile)
{
    float *loss = &losses->types[type].by_state[(size_t)state * PROFILE_SLOTS + profile];
    float prices[TERMS];

    if (*loss > 0)
        return *loss;
    for (size_t block = 0; block < MOST_BLOCKS; block++)
        set_usual_price(prices, block, losses->forecast->types[type].blocks[block].weight);
    return *loss = least_loss(cuts_of(losses, type, state, profile), prices);
}

/* However many untouched GPUs there are, one in use goes first. */
static float untouched_penalty(unsigned state)
{
    return state == MIG_EMPTY_STATE ? 1 : 0;
}

typedef float float_lanes __attribute__((vector_size(LANES * sizeof(float))));
typedef uint32_t mask_lanes __attribute__((vector_size(LANES * sizeof(uint32_t))));

/* `stay` for the blocks that overlap the slices, and 0 for the others. */
static inline float_lanes stay_on(const struct obstructed_blocks *blocks, uint32_t slices,
                                  float stay)
{
    mask_lanes own;

    memcpy(&own, blocks->slices, sizeof own);
    return (float_lanes)((mask_lanes)((own & slices) != 0) &
                         (mask_lanes)(float_lanes){stay, stay, stay, stay});
}

/* An obstructed block is worth the less, the longer its obstacles will outstay a new pod. The pod's
 * own earlier picks count as the oldest. */
static inline const float *prices_on_gpu(struct cut_losses *losses, uint32_t type, uint32_t number,
                                         const struct cuts *cuts, uint32_t own_picks)
{
    const struct gpu *gpu = &losses->cluster->gpus[number];
    const struct mig_geometry *geometry = losses->cluster->types[type].geometry;
    float steps_per_tick = AGE_STEPS_PER_LIFE / ((float)losses->running + 1);
    float *prices = losses->types[type].gpu_prices;

    for (size_t i = 0; i < cuts->obstructed_count; i++) {
        const struct obstructed_blocks *own = &cuts->obstructed[i];
        float_lanes stays = stay_on(own, own_picks, losses->stays[AGE_STEPS - 1]);
        float_lanes shares = {prices[own->blocks[0]], prices[own->blocks[1]],
                              prices[own->blocks[2]], prices[own->blocks[3]]};

        FOR_EACH_BIT(start, gpu->devices) {
            float step = (float)(losses->clock - losses->placed_at[number][start]) * steps_per_tick;

            stays += stay_on(own, slices_of(geometry, gpu->profile_at[start], start),
                             losses->stays[(int)(step < AGE_STEPS - 1 ? step : AGE_STEPS - 1)]);
        }
        shares /= 1 + stays;
        for (size_t lane = 0; lane < LANES; lane++)
            prices[OBSTRUCTED + own->blocks[lane]] = shares[lane];
    }
    return prices;
}

float cut_loss_of_move(struct cut_losses *losses, uint32_t gpu, struct mig_move move)
{
    const struct mig_cluster *cluster = losses->cluster;
    uint32_t type = cluster->nodes[cluster->node_of_gpu[gpu]].status.type;
    const struct geometry_state *states = cluster->types[type].geometry->states;
    const struct cuts *cuts = cuts_of(losses, type, move.before, move.profile);
    uint32_t own_picks =
        states[move.before].used & ~(uint32_t)states[cluster->gpus[gpu].status.state].used;

    update_prices(losses);
    for (const struct cut *cut = cuts->each; cut < cuts->each + cuts->count; cut++)
        if (cut->start == move.start)
            return untouched_penalty(move.before) +
                   loss_of_cut(cut, prices_on_gpu(losses, type, gpu, cuts, own_picks));
    return FLT_MAX;
}

static int64_t cost_at_usual_age(const void *data, const struct gpu_group_key *gpu,
                                 struct need need)
{
    const struct cut_losses *losses = data;

    if (gpu->spare & need.profiles)
        return 0;

    const struct cuts *cuts =
        cuts_of(losses, gpu->type, gpu->state, lowest_bit(gpu->available & need.profiles));

    return (int64_t)(1e6F * (untouched_penalty(gpu->state) +
                             least_loss(cuts, losses->types[gpu->type].usual_prices)));
}

static float least_on_gpu(struct cut_losses *losses, const struct mig_request *request,
                          uint32_t type, uint32_t number)
{
    const struct gpu *gpu = &losses->cluster->gpus[number];
    uint32_t profiles = request_need(request, type, 0).profiles;

    if (gpu->spare & profiles)
        return 0;

    const struct cuts *cuts =
        cuts_of(losses, type, gpu->status.state, lowest_bit(gpu->status.available & profiles));

    return untouched_penalty(gpu->status.state) +
           least_loss(cuts, prices_on_gpu(losses, type, number, cuts, 0));
}

uint32_t cut_losses_best_node(struct cut_losses *losses, struct mig_context *context,
                              const struct mig_pod *pod)
{
    const struct mig_cluster *cluster = losses->cluster;
    uint32_t gpus[SHORTLIST];

    update_prices(losses);
    if (pod->request->few.count == 1) {
        gpu_index_catch_up(losses->index); /* Or later ties would fall otherwise. */
        return mig_next_fit(context, pod, 0);
    }

    size_t count = gpu_index_shortlist(losses->index, context, pod, cost_at_usual_age, losses,
                                       PER_STATE, gpus, SHORTLIST);
    uint32_t best = MIG_NO_NODE;
    float least = FLT_MAX;

    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&cluster->gpus[gpus[i]]);
        __builtin_prefetch(cluster->gpus[gpus[i]].profile_at);
        __builtin_prefetch(losses->placed_at[gpus[i]]);
    }
    for (size_t i = 0; i < count && least > 0; i++) {
        uint32_t node = cluster->node_of_gpu[gpus[i]];
        float loss = least_on_gpu(losses, pod->request, cluster->nodes[node].status.type, gpus[i]);

        best = loss < least ? node : best;
        least = loss < least ? loss : least;
    }
    return best;
}
