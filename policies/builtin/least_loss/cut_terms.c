#include "policies/builtin/least_loss/cut_terms.h"

#include <string.h>

#define STRANDED_GPU 0.18F /* Less than its size, since the cut that strands it may not last. */

static float stranding_of(const struct mig_geometry *geometry, unsigned state,
                          struct mig_instance cut)
{
    int stranded = geometry->states[mig_state_add(geometry, state, cut)].stranded_count -
                   geometry->states[state].stranded_count;

    return STRANDED_GPU * (float)stranded / (float)geometry->slices;
}

static void list_terms(struct cut *cut, uint64_t free_blocks, uint64_t obstructed)
{
    uint8_t *term = memset(cut->terms, NO_BLOCK, sizeof cut->terms);

    memset(cut->obstructed, NO_BLOCK, sizeof cut->obstructed);
    FOR_EACH_BIT(block, free_blocks)
        *term++ = (uint8_t)block;
    FOR_EACH_BIT(block, obstructed) {
        *term++ = (uint8_t)(OBSTRUCTED + block);
        cut->obstructed[cut->obstructed_count++] = (uint8_t)block;
    }
}

const struct cuts *cuts_create(struct pool *pool, const struct type_forecast *forecast,
                               const struct mig_geometry *geometry, unsigned state,
                               unsigned profile)
{
    static const struct cuts none;
    uint32_t starts = geometry->states[state].starts[profile];
    uint64_t obstructed = blocks_overlapping(forecast, geometry->states[state].used);
    struct cuts *cuts =
        pool_calloc(pool, 1, sizeof *cuts + count_bits(starts) * sizeof *cuts->each);

    if (!cuts)
        return &none;
    cuts->penalty = state == MIG_EMPTY_STATE ? 1 : 0;
    FOR_EACH_BIT(start, geometry->states[MIG_EMPTY_STATE].starts[profile]) {
        uint64_t taken = blocks_overlapping(forecast, slices_of(geometry, profile, start));

        if (count_bits(taken) > cuts->term_count)
            cuts->term_count = (uint16_t)count_bits(taken);
        if (!(starts & BIT(start)))
            continue;

        struct cut *cut = &cuts->each[cuts->count++];

        cut->start = (uint8_t)start;
        cut->stranding =
            stranding_of(geometry, state, (struct mig_instance){(uint8_t)profile, cut->start});
        list_terms(cut, taken & ~obstructed, taken & obstructed);
    }
    return cuts;
}
