/* The demand to come, as far as a mix of pods tells it, turned into what each type of node stands
 * to lose. Losses are in GPUs. docs/policies.md explains the terms and how the constants were set.
 */
#ifndef POLICIES_LEAST_LOSS_FORECAST_H
#define POLICIES_LEAST_LOSS_FORECAST_H

#include "policies/context.h"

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
    float instance_demand; /* The part of all demand that is for MIG instances. */
    float
        waste[SHARE_STEPS + 1]; /* Of a GPU with so much room for shares, what will stay unused. */
    double gpus_per_cpu[QUANTILES]; /* What the pods make of a millicore, and of a byte. */
    double gpus_per_memory[QUANTILES];
    double together[MOST_COUNTED_GPUS +
                    1]; /* Of so many untouched GPUs, those that larger pods will want. */
    double price;       /* For using this model, which other pods cannot do without. */
};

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
