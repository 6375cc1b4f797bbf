/* Which blocks each cut of a profile takes, in each state of a GPU. That depends on the geometry
 * alone, so it is listed once, and a loss is then a short sum of prices. */
#ifndef POLICIES_BUILTIN_LEAST_LOSS_CUT_TERMS_H
#define POLICIES_BUILTIN_LEAST_LOSS_CUT_TERMS_H

#include "policies/builtin/least_loss/forecast.h"

#define LANES 4 /* So many blocks are worked on at once. */

/* A term is the number of a block, plus OBSTRUCTED if other pods obstruct it already. */
#define OBSTRUCTED MOST_BLOCKS
#define TERMS (2 * MOST_BLOCKS)

struct cut {
    float stranding; /* The loss from the slices that it strands. */
    uint8_t start;
    uint8_t term_count;
    const uint8_t *terms; /* Free blocks first. The last bit of the sum can decide a placement. */
};

/* Obstructed blocks that some cut takes. Lanes that are left over repeat the first. */
struct obstructed_blocks {
    uint32_t slices[LANES];
    uint8_t blocks[LANES];
};

struct cuts {
    uint32_t count;
    uint32_t obstructed_count;
    struct obstructed_blocks *obstructed;
    struct cut each[];
};

/* It has no cuts if the pool fails. */
const struct cuts *cuts_create(struct pool *pool, const struct type_forecast *forecast,
                               const struct mig_geometry *geometry, unsigned state,
                               unsigned profile);

static inline uint32_t slices_of(const struct mig_geometry *geometry, unsigned profile,
                                 uint64_t start)
{
    return (BIT(geometry->width[profile]) - 1) << start;
}

static inline float loss_of_cut(const struct cut *cut, const float prices[TERMS])
{
    float loss = cut->stranding;

    for (size_t i = 0; i < cut->term_count; i++)
        loss += prices[cut->terms[i]];
    return loss;
}

#endif
