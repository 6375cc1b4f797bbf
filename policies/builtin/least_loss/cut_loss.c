#include "policies/builtin/least_loss/cut_loss.h"

#include <string.h>

#include "policies/builtin/least_loss/stays.h"

#define USUAL_STAY 14.0F
#define HALVING_COUNT 1.5 /* With so many more free, the square of a block's price has halved. */
#define MOST_COUNTED 255

/* For one type of node. The more of a block are free, the lower its price. */
struct type_losses {
    uint32_t free[MOST_BLOCKS];
    price_pair prices[TERMS];
    const struct cuts **cuts; /* [state][profile], like the next; NULL until it is needed. */
    float *by_state;          /* 0 if it is not worked out yet. */
};

/* The blocks of one GPU that count as free, and for which type. A new layout can change that. */
struct counted {
    uint64_t blocks;
    uint32_t type;
};

struct cut_losses {
    const struct mig_cluster *cluster;
    const struct forecast *forecast;
    struct pool *pool;
    struct counted *counted; /* By GPU. */
    uint64_t seen;
    float discounts[MOST_COUNTED + 1];
    struct stays *stays;
    struct type_losses types[];
};

static void set_terms(price_pair prices[TERMS], size_t block, float price)
{
    prices[block] = (price_pair){price, price};
    prices[OBSTRUCTED + block] = prices[block] * (price_pair){1 / (1 + USUAL_STAY)};
}

static void set_price(struct cut_losses *losses, uint32_t type, size_t block)
{
    struct type_losses *own = &losses->types[type];

    set_terms(
        own->prices, block,
        losses->forecast->types[type].block_weights[block] *
            losses->discounts[own->free[block] < MOST_COUNTED ? own->free[block] : MOST_COUNTED]);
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
    stays_forget(losses->stays, number);
    count_blocks(losses, counted, blocks);
}

void cut_losses_catch_up(struct cut_losses *losses)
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
    losses->pool = pool;
    losses->counted = POOL_NEW(pool, struct counted, cluster->gpu_count);
    losses->seen = NEVER_CAUGHT_UP;
    losses->stays = stays_create(context, forecast);
    for (size_t count = 0; count <= MOST_COUNTED; count++)
        losses->discounts[count] = (float)(1 / square_root(1 + (double)count / HALVING_COUNT));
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

    stays_observe(losses->stays, event, decision);
    if (decision->device_count)
        __builtin_prefetch(&losses->counted[first_gpu + decision->devices->gpu]);
}

const price_pair *cut_losses_prices(const struct cut_losses *losses, uint32_t type)
{
    return losses->types[type].prices;
}

const struct cuts *cut_losses_cuts(const struct cut_losses *losses, uint32_t type, unsigned state,
                                   unsigned profile)
{
    const struct cuts **cuts = &losses->types[type].cuts[(size_t)state * PROFILE_SLOTS + profile];

    if (!*cuts)
        *cuts = cuts_create(losses->pool, &losses->forecast->types[type],
                            losses->cluster->types[type].geometry, state, profile);
    return *cuts;
}

float cut_loss_by_state(struct cut_losses *losses, uint32_t type, unsigned state, unsigned profile)
{
    float *loss = &losses->types[type].by_state[(size_t)state * PROFILE_SLOTS + profile];
    price_pair prices[TERMS];

    if (*loss > 0)
        return *loss;
    prices[NO_BLOCK] = (price_pair){0};
    for (size_t block = 0; block < MOST_BLOCKS; block++)
        set_terms(prices, block, losses->forecast->types[type].block_weights[block]);
    return *loss = least_loss_of_cuts(cut_losses_cuts(losses, type, state, profile),
                                      prices)[AT_USUAL_AGE];
}

/* An obstructed block is worth the less, the longer its obstacles will outstay a new pod. */
static inline float add_obstructed(float loss, const struct cut *cut,
                                   const price_pair prices[TERMS], const float *stays)
{
    const uint8_t *row = cut->obstructed;

    do {
        for (size_t i = 0; i < ROW; i++)
            loss += prices[row[i]][0] / stays[row[i]];
    } while ((row += ROW) < cut->obstructed + cut->obstructed_count);
    return loss;
}

float cut_loss_of_move(struct cut_losses *losses, uint32_t gpu, struct mig_move move)
{
    const struct mig_cluster *cluster = losses->cluster;
    uint32_t type = cluster->nodes[cluster->node_of_gpu[gpu]].status.type;
    const struct geometry_state *states = cluster->types[type].geometry->states;
    const struct cuts *cuts = cut_losses_cuts(losses, type, move.before, move.profile);
    const price_pair *prices = losses->types[type].prices;
    uint32_t own_picks =
        states[move.before].used & ~(uint32_t)states[cluster->gpus[gpu].status.state].used;

    cut_losses_catch_up(losses);
    for (const struct cut *cut = cuts->each; cut < cuts->each + cuts->count; cut++)
        if (cut->start == move.start)
            return cuts->penalty + add_obstructed(loss_of_cut(cuts, cut, prices)[AT_LEAST], cut,
                                                  prices,
                                                  stays_by_block(losses->stays, gpu, own_picks));
    return FLT_MAX;
}

/* The bits of floats that are not negative are in the order of their values. So one comparison,
 * which needs no branch, finds the least loss and then the lowest GPU. */
struct gpu_loss cut_loss_least_on(struct cut_losses *losses, uint32_t type, const struct cuts *cuts,
                                  const uint32_t *gpus, size_t count)
{
    const price_pair *prices = losses->types[type].prices;
    int64_t least = INT64_MAX;
    union {
        float loss;
        int32_t bits;
    } each;

    for (const struct cut *cut = cuts->each; cut < cuts->each + cuts->count; cut++) {
        float of_free_blocks = loss_of_cut(cuts, cut, prices)[AT_LEAST];

        for (const uint32_t *gpu = gpus; gpu < gpus + count; gpu++) {
            each.loss = cuts->penalty + add_obstructed(of_free_blocks, cut, prices,
                                                       stays_by_block(losses->stays, *gpu, 0));

            int64_t key = (int64_t)(each.bits < 0 ? 0 : each.bits) << 32 | *gpu;

            least = key < least ? key : least;
        }
    }
    each.bits = (int32_t)(least >> 32);
    return (struct gpu_loss){(uint32_t)least, each.loss};
}
