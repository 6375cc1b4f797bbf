#include "policies/builtin/least_loss/cut_loss.h"

#include <float.h>
#include <string.h>

#include "policies/index/gpu_index.h"

/* A running pod's remaining life, relative to a new pod's, is taken to be STAY_NEW + STAY_OLD *
 * sqrt(age / mean life). */
#define STAY_NEW 4.4
#define STAY_OLD 6.8
#define USUAL_STAY 14.0F
#define STRANDED_GPU 0.18F /* Less than its size, since the cut that strands it may not last. */
#define AGE_STEPS_PER_LIFE 16
#define AGE_STEPS 1024
#define SHORTLIST 16
#define PER_STATE 8
#define HALVING_COUNT 1.5 /* With so many more free, the square of a block's price has halved. */
#define MOST_COUNTED 255

/* For one type of node. The more of a block are free, the lower its price. */
struct block_prices {
    uint32_t free[MOST_BLOCKS];
    float prices[MOST_BLOCKS];
};

struct cut_losses {
    const struct mig_cluster *cluster;
    const struct forecast *forecast;
    struct gpu_index *index;
    struct block_prices *prices; /* By type. */
    uint64_t *counted;           /* By GPU: the mask of its blocks that `prices` counts as free. */
    uint64_t seen;
    float discounts[MOST_COUNTED + 1];
    uint32_t (*placed_at)[MIG_MAX_SLICES]; /* By GPU and start slice. */
    uint32_t clock;
    uint32_t running; /* By Little's law, also the mean life on this clock. */
    float stays[AGE_STEPS];
    float *by_state[]; /* Per type: [state][profile], or 0 if not worked out yet. */
};

static void set_price(struct cut_losses *losses, uint32_t type, size_t block)
{
    struct block_prices *own = &losses->prices[type];

    own->prices[block] =
        losses->forecast->types[type].blocks[block].weight *
        losses->discounts[own->free[block] < MOST_COUNTED ? own->free[block] : MOST_COUNTED];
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

    FOR_EACH_BIT(block, blocks ^ losses->counted[number]) {
        losses->prices[type].free[block] += blocks >> block & 1 ? 1 : UINT32_MAX;
        set_price(losses, type, block);
    }
    losses->counted[number] = blocks;
}

static void update_prices(struct cut_losses *losses)
{
    change_log_catch_up(&losses->cluster->changed_gpus, &losses->seen, count_gpu, losses);
}

static size_t table_size(const struct mig_cluster *cluster, uint32_t type)
{
    return (size_t)cluster->types[type].geometry->state_count * PROFILE_SLOTS * sizeof(float);
}

struct cut_losses *cut_losses_create(struct mig_context *context, const struct forecast *forecast)
{
    const struct mig_cluster *cluster = context->cluster;
    struct pool *pool = &context->pool;
    struct cut_losses *losses =
        pool_calloc(pool, 1, sizeof *losses + cluster->type_count * sizeof(float *));

    if (!losses)
        return NULL;
    losses->cluster = cluster;
    losses->forecast = forecast;
    losses->index = gpu_index_create(context, GROUP_BY_STATE);
    losses->prices = POOL_NEW(pool, struct block_prices, cluster->type_count);
    losses->counted = POOL_NEW(pool, uint64_t, cluster->gpu_count);
    losses->seen = NEVER_CAUGHT_UP;
    losses->placed_at = pool_calloc(pool, cluster->gpu_count, sizeof *losses->placed_at);
    for (size_t count = 0; count <= MOST_COUNTED; count++)
        losses->discounts[count] = (float)(1 / square_root(1 + (double)count / HALVING_COUNT));
    for (size_t step = 0; step < AGE_STEPS; step++)
        losses->stays[step] =
            (float)(STAY_NEW + STAY_OLD * square_root(((double)step + 0.5) / AGE_STEPS_PER_LIFE));
    for (uint32_t type = 0; type < cluster->type_count; type++)
        losses->by_state[type] = pool_calloc(pool, 1, table_size(cluster, type));
    return losses;
}

void cut_losses_forget(struct cut_losses *losses)
{
    for (uint32_t type = 0; type < losses->cluster->type_count; type++) {
        for (size_t block = 0; block < MOST_BLOCKS; block++)
            set_price(losses, type, block);
        memset(losses->by_state[type], 0, table_size(losses->cluster, type));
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

static uint32_t slices_of(const struct mig_geometry *geometry, unsigned profile, uint64_t start)
{
    return (BIT(geometry->width[profile]) - 1) << start;
}

/* One GPU's state, and for each block how much longer than a new pod its obstacles will stay. */
struct gpu_view {
    const struct type_forecast *forecast;
    const struct mig_geometry *geometry;
    unsigned state;
    const float *prices;
    const float *stays; /* NULL if all are of the usual age. */
};

static struct gpu_view view_of(const struct cut_losses *losses, uint32_t type, unsigned state)
{
    return (struct gpu_view){&losses->forecast->types[type], losses->cluster->types[type].geometry,
                             state, losses->prices[type].prices, NULL};
}

static float least_over_starts(const struct gpu_view *view, unsigned profile, uint32_t starts)
{
    const struct mig_geometry *geometry = view->geometry;
    const struct geometry_state *state = &geometry->states[view->state];
    const uint16_t *added = &geometry->added[(size_t)view->state * geometry->placement_count];
    uint64_t obstructed = blocks_overlapping(view->forecast, state->used);
    float least = FLT_MAX;

    FOR_EACH_BIT(start, starts) {
        uint64_t overlapped =
            blocks_overlapping(view->forecast, slices_of(geometry, profile, start));
        int stranded =
            geometry->states[added[geometry->placement_of[profile][start]]].stranded_count -
            state->stranded_count;
        float loss = stranded ? STRANDED_GPU * (float)stranded / (float)geometry->slices : 0;

        FOR_EACH_BIT(block, overlapped & ~obstructed)
            loss += view->prices[block];
        FOR_EACH_BIT(block, overlapped & obstructed)
            loss += view->stays ? view->prices[block] / (1 + view->stays[block])
                                : view->prices[block] * (1 / (1 + USUAL_STAY));
        least = loss < least ? loss : least;
    }
    return least;
}

static float least_in_view(const struct gpu_view *view, unsigned profile)
{
    return least_over_starts(view, profile, view->geometry->states[view->state].starts[profile]);
}

float cut_loss_by_state(struct cut_losses *losses, uint32_t type, unsigned state, unsigned profile)
{
    float *loss = &losses->by_state[type][(size_t)state * PROFILE_SLOTS + profile];

    if (*loss > 0)
        return *loss;

    struct gpu_view view = view_of(losses, type, state);
    float weights[MOST_BLOCKS];

    for (size_t block = 0; block < MOST_BLOCKS; block++)
        weights[block] = view.forecast->blocks[block].weight;
    view.prices = weights;
    return *loss = least_in_view(&view, profile);
}

/* However many untouched GPUs there are, one in use goes first. */
static float untouched_penalty(unsigned state)
{
    return state == MIG_EMPTY_STATE ? 1 : 0;
}

static float loss_on_gpu(const struct cut_losses *losses, uint32_t number, unsigned state,
                         unsigned profile, uint32_t starts)
{
    const struct mig_cluster *cluster = losses->cluster;
    const struct gpu *gpu = &cluster->gpus[number];
    struct gpu_view view =
        view_of(losses, cluster->nodes[cluster->node_of_gpu[number]].status.type, state);
    uint32_t own_picks = view.geometry->states[state].used &
                         ~(uint32_t)view.geometry->states[gpu->status.state].used;
    float steps_per_tick = AGE_STEPS_PER_LIFE / ((float)losses->running + 1);
    float stays[MOST_BLOCKS];

    memset(stays, 0, view.forecast->block_count * sizeof *stays);
    FOR_EACH_BIT(block, blocks_overlapping(view.forecast, own_picks))
        stays[block] = losses->stays[AGE_STEPS - 1];
    FOR_EACH_BIT(start, gpu->devices) {
        float step = (float)(losses->clock - losses->placed_at[number][start]) * steps_per_tick;
        float stay = losses->stays[step < AGE_STEPS ? (size_t)step : AGE_STEPS - 1];

        FOR_EACH_BIT(block,
                     blocks_overlapping(view.forecast,
                                        slices_of(view.geometry, gpu->profile_at[start], start)))
            stays[block] += stay;
    }
    view.stays = stays;
    return untouched_penalty(state) + least_over_starts(&view, profile, starts);
}

float cut_loss_of_move(struct cut_losses *losses, uint32_t gpu, struct mig_move move)
{
    update_prices(losses);
    return loss_on_gpu(losses, gpu, move.before, move.profile, BIT(move.start));
}

static int64_t cost_at_usual_age(const void *data, const struct gpu_group_key *gpu,
                                 struct need need)
{
    struct gpu_view view = view_of(data, gpu->type, gpu->state);

    return gpu->spare & need.profiles
               ? 0
               : (int64_t)(1e6F *
                           (untouched_penalty(gpu->state) +
                            least_in_view(&view, lowest_bit(gpu->available & need.profiles))));
}

uint32_t cut_losses_best_node(struct cut_losses *losses, struct mig_context *context,
                              const struct mig_pod *pod)
{
    const struct mig_cluster *cluster = losses->cluster;
    uint32_t gpus[SHORTLIST];

    update_prices(losses);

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
        const struct gpu *gpu = &cluster->gpus[gpus[i]];
        uint32_t profiles =
            request_need(pod->request, cluster->nodes[node].status.type, 0).profiles;
        unsigned profile = lowest_bit(gpu->status.available & profiles);
        float loss = gpu->spare & profiles
                         ? 0
                         : loss_on_gpu(losses, gpus[i], gpu->status.state, profile,
                                       type_of_node(cluster, node)
                                           ->geometry->states[gpu->status.state]
                                           .starts[profile]);

        best = loss < least ? node : best;
        least = loss < least ? loss : least;
    }
    return best;
}
