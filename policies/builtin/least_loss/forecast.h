/* What a mix of pods says about future demand, as the value of what each type of node has free.
 * Values and losses are in GPUs. docs/policies.md explains the terms and how the constants were
 * set. */
#ifndef POLICIES_BUILTIN_LEAST_LOSS_FORECAST_H
#define POLICIES_BUILTIN_LEAST_LOSS_FORECAST_H

#include "policies/context/context.h"

#define SHARE_STEPS 1000
#define QUANTILES 8
#define MOST_COUNTED_GPUS 16
#define MOST_BLOCKS 64
#define NO_BLOCK MOST_BLOCKS /* It is worth nothing, and fills up lists. */

/* A block is a run of slices that one instance could take. Its weight is the demand for it. */
struct type_forecast {
    uint32_t block_slices[MOST_BLOCKS];
    float block_weights[MOST_BLOCKS]; /* They add up to 1. */
    size_t block_count;
    uint64_t whole_blocks;                  /* Masks of blocks, like the next. */
    uint64_t overlapping[2][UINT8_MAX + 1]; /* By the low and the high byte of some slices. */
    float instance_demand;                  /* The part of all demand that is for MIG instances. */
    /* By the room for shares that a GPU has: how much of it is expected to stay unused. */
    float waste[SHARE_STEPS + 1];
    double gpus_per_cpu[QUANTILES]; /* GPUs that pods use per millicore, and per byte. */
    double gpus_per_memory[QUANTILES];
    /* By the number of untouched GPUs on a node: their value to multi-GPU pods. */
    double multi_gpu_value[MOST_COUNTED_GPUS + 1];
    double price; /* Of using this model, if some pods can use no other. */
};

static inline uint32_t slices_of(const struct mig_geometry *geometry, unsigned profile,
                                 uint64_t start)
{
    return (BIT(geometry->width[profile]) - 1) << start;
}

/* The mask of the blocks that overlap these slices. */
static inline uint64_t blocks_overlapping(const struct type_forecast *forecast, uint32_t slices)
{
    return forecast->overlapping[0][slices & UINT8_MAX] | forecast->overlapping[1][slices >> 8];
}

struct forecast {
    bool only_gpus_matter; /* CPU, memory and the rest of a node cannot change which cut is best. */
    struct type_forecast types[];
};

struct forecast *forecast_create(struct mig_context *context);

/* False for no memory. */
bool forecast_update(struct forecast *forecast, const struct mig_cluster *cluster,
                     const struct mig_demand *mix, size_t count);

/* Where nodes can be given back, room on a GPU is paid for until a share fills it. So after an
 * update, count a GPU as the more wasteful the nearer it is to half full. */
void forecast_favour_full_gpus(struct forecast *forecast, const struct mig_cluster *cluster);

double square_root(double x); /* The library links no libm. */

#endif
