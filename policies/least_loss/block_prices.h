/* What each block of slices is worth now: the more of its kind are free, the less. */
#ifndef POLICIES_LEAST_LOSS_BLOCK_PRICES_H
#define POLICIES_LEAST_LOSS_BLOCK_PRICES_H

#include "policies/least_loss/forecast.h"

/* `forecast` must outlive it. */
struct block_prices *block_prices_create(const struct mig_cluster *cluster,
                                         const struct forecast *forecast);
void block_prices_destroy(struct block_prices *prices); /* Accepts NULL. */

void block_prices_forget(struct block_prices *prices); /* The forecast has changed. */
void block_prices_catch_up(struct block_prices *prices);

/* In the order of the forecast's blocks. */
const float *block_prices_of(const struct block_prices *prices, uint32_t type);

#endif
