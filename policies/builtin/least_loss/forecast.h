/* The demand to come, as far as a mix of pods tells it, turned into what each type of node stands
 * to lose. Losses are in GPUs. docs/policies.md explains the terms and how the constants were set.
 */
#ifndef POLICIES_BUILTIN_LEAST_LOSS_FORECAST_H
#define POLICIES_BUILTIN_LEAST_LOSS_FORECAST_H

#include "policies/context/context.h"

#define SHARE_STEPS 1000
#define QUANTILES 8
#define MOST_COUNTED_GPUS 16
#define MOST_BLOCKS 64

/* Slices that some profile could take together, and how much is asked of them. */
struct block {
    uint32_t slices;
    float weight;
};

struct type_forecast {
    struct block blocks[MOST_BLOCKS]; /* The weights add up to 1. */
    size_t block_count;
    uint64_t whole_blocks;              /* Masks of blocks, like the next. */
    uint64_t meeting[2][UINT8_MAX + 1]; /* By the low and the high byte of some slices. */
    float instance_demand;              /* The part of all demand that is for MIG instances. */
    /* Of a GPU with so much room for shares, what will stay unused. */
    float waste[SHARE_STEPS + 1];
    double gpus_per_cpu[QUANTILES]; /* What the pods make of a millicore, and of a byte. */
    double gpus_per_memory[QUANTILES];
    /* Of so many untouched GPUs, those that larger pods will want. */
    double together[MOST_COUNTED_GPUS + 1];
    double price; /* For using this model, which other pods cannot do without. */
};

/* The mask of the blocks that overlap these slices. */
static inline uint64_t blocks_met(const struct type_forecast *forecast, uint32_t slices)
{
    return forecast->meeting[0][slices & UINT8_MAX] | forecast->meeting[1][slices >> 8];
}

struct forecast {
    bool only_gpus_matter; /* No node term can tell two cuts apart. */
    struct type_forecast types[];
};

struct forecast *forecast_create(const struct mig_cluster *cluster); /* Free it with free(). */

/* False for no memory. */
bool forecast_update(struct forecast *forecast, const struct mig_cluster *cluster,
                     const struct mig_demand *mix, size_t count);

double square_root(double x); /* The library links no libm. */

#endif
