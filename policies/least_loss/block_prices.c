#include "policies/least_loss/block_prices.h"

#define PLENTY 1.5 /* With so many more free, the square of a block's price has halved. */
#define MOST_COUNTED 255

struct market {
    uint32_t free[MOST_BLOCKS];
    float prices[MOST_BLOCKS];
};

struct block_prices {
    const struct mig_cluster *cluster;
    const struct forecast *forecast;
    uint64_t seen;
    uint64_t *counted; /* By GPU: a mask of blocks. */
    float discounts[MOST_COUNTED + 1];
    struct market markets[]; /* By type. */
};

struct block_prices *block_prices_create(const struct mig_cluster *cluster,
                                         const struct forecast *forecast)
{
    struct block_prices *prices =
        calloc(1, sizeof *prices + cluster->type_count * sizeof(struct market));
    uint64_t *counted = calloc((size_t)cluster->gpu_count + 1, sizeof *counted);

    if (!prices || !counted) {
        free(prices);
        free(counted);
        return NULL;
    }
    prices->cluster = cluster;
    prices->forecast = forecast;
    prices->seen = NEVER_CAUGHT_UP;
    prices->counted = counted;
    for (size_t count = 0; count <= MOST_COUNTED; count++)
        prices->discounts[count] = (float)(1 / square_root(1 + (double)count / PLENTY));
    return prices;
}

void block_prices_destroy(struct block_prices *prices)
{
    if (prices)
        free(prices->counted);
    free(prices);
}

static void set_price(struct block_prices *prices, uint32_t type, size_t block)
{
    struct market *market = &prices->markets[type];

    market->prices[block] =
        prices->forecast->types[type].blocks[block].weight *
        prices->discounts[market->free[block] < MOST_COUNTED ? market->free[block] : MOST_COUNTED];
}

void block_prices_forget(struct block_prices *prices)
{
    for (uint32_t type = 0; type < prices->cluster->type_count; type++)
        for (size_t block = 0; block < MOST_BLOCKS; block++)
            set_price(prices, type, block);
}

/* An untouched GPU counts only as a whole, since its parts are the last resort. */
static void count_gpu(void *data, uint32_t number)
{
    struct block_prices *prices = data;
    const struct mig_cluster *cluster = prices->cluster;
    const struct mig_gpu_status *gpu = &cluster->gpus[number].status;
    uint32_t type = cluster->nodes[cluster->node_of_gpu[number]].status.type;
    const struct type_forecast *forecast = &prices->forecast->types[type];
    uint64_t blocks =
        !gpu->dynamic || !gpu->available ? 0
        : !gpu->held_units
            ? forecast->whole_blocks
            : blocks_met(forecast, UINT16_MAX) &
                  ~blocks_met(forecast, cluster->types[type].geometry->states[gpu->state].used);

    FOR_EACH_BIT(block, blocks ^ prices->counted[number]) {
        prices->markets[type].free[block] += blocks >> block & 1 ? 1 : UINT32_MAX;
        set_price(prices, type, block);
    }
    prices->counted[number] = blocks;
}

void block_prices_catch_up(struct block_prices *prices)
{
    change_log_catch_up(&prices->cluster->changed_gpus, &prices->seen, count_gpu, prices);
}

const float *block_prices_of(const struct block_prices *prices, uint32_t type)
{
    return prices->markets[type].prices;
}
