/* Which blocks each cut of a profile takes, in each state of a GPU. That depends on the geometry
 * alone, so it is listed once, and a loss is then a short sum of prices. */
#ifndef POLICIES_BUILTIN_LEAST_LOSS_CUT_TERMS_H
#define POLICIES_BUILTIN_LEAST_LOSS_CUT_TERMS_H

#include <float.h>

#include "policies/builtin/least_loss/forecast.h"

#define ROW 4 /* Lists are whole rows, so that most sums take as many turns of a loop. */

/* A term is the number of a block, plus OBSTRUCTED if other pods obstruct it already. */
#define OBSTRUCTED (NO_BLOCK + 1)
#define TERMS (OBSTRUCTED + MOST_BLOCKS)

/* A price or a loss, for two cases at once. */
typedef float price_pair __attribute__((vector_size(2 * sizeof(float))));
typedef int32_t mask_pair __attribute__((vector_size(sizeof(price_pair))));

enum {
    AT_USUAL_AGE,
    AT_LEAST, /* However old the pods are. Only the free blocks count. */
};

struct cut {
    float stranding; /* The loss from the slices that it strands. */
    uint8_t start;
    uint8_t obstructed_count;
    uint8_t
        terms[MOST_BLOCKS]; /* Free blocks first. The last bit of the sum can decide a placement. */
    uint8_t obstructed[MOST_BLOCKS]; /* The numbers of those blocks. */
};

struct cuts {
    uint16_t count;
    uint16_t term_count; /* The most of any cut of the profile. */
    float penalty;       /* However many untouched GPUs there are, one in use goes first. */
    struct cut each[];
};

/* It has no cuts if the pool fails. */
const struct cuts *cuts_create(struct pool *pool, const struct type_forecast *forecast,
                               const struct mig_geometry *geometry, unsigned state,
                               unsigned profile);

static inline price_pair loss_of_cut(const struct cuts *cuts, const struct cut *cut,
                                     const price_pair prices[TERMS])
{
    price_pair loss = {cut->stranding, cut->stranding};
    const uint8_t *row = cut->terms;

    do {
        for (size_t i = 0; i < ROW; i++)
            loss += prices[row[i]];
    } while ((row += ROW) < cut->terms + cuts->term_count);
    return loss;
}

static inline price_pair least_loss_of_cuts(const struct cuts *cuts, const price_pair prices[TERMS])
{
    price_pair least = {FLT_MAX, FLT_MAX};

    for (size_t i = 0; i < cuts->count; i++) {
        price_pair loss = loss_of_cut(cuts, &cuts->each[i], prices);
        mask_pair is_less = loss < least;

        least = (price_pair)(((mask_pair)loss & is_less) | ((mask_pair)least & ~is_less));
    }
    return least;
}

#endif
