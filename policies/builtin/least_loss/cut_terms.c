#include "policies/builtin/least_loss/cut_terms.h"

#define STRANDED_GPU 0.18F /* Less than its size, since the cut that strands it may not last. */

static float stranding_of(const struct mig_geometry *geometry, unsigned state,
                          struct mig_instance cut)
{
    int stranded = geometry->states[mig_state_add(geometry, state, cut)].stranded_count -
                   geometry->states[state].stranded_count;

    return STRANDED_GPU * (float)stranded / (float)geometry->slices;
}

static void list_obstructed(struct cuts *cuts, const struct type_forecast *forecast,
                            uint64_t blocks)
{
    for (; blocks; cuts->obstructed_count++) {
        struct obstructed_blocks *own = &cuts->obstructed[cuts->obstructed_count];

        for (size_t lane = 0; lane < LANES; lane++, blocks &= blocks - 1) {
            own->blocks[lane] = blocks ? (uint8_t)lowest_bit(blocks) : own->blocks[0];
            own->slices[lane] = forecast->blocks[own->blocks[lane]].slices;
        }
    }
}

const struct cuts *cuts_create(struct pool *pool, const struct type_forecast *forecast,
                               const struct mig_geometry *geometry, unsigned state,
                               unsigned profile)
{
    static const struct cuts none;
    uint32_t starts = geometry->states[state].starts[profile];
    uint64_t obstructed = blocks_overlapping(forecast, geometry->states[state].used);
    uint64_t taken_by_any = 0;
    size_t count = count_bits(starts);
    size_t groups = count_bits(obstructed) / LANES + 1;
    struct cuts *cuts = pool_calloc(pool, 1,
                                    sizeof *cuts + groups * sizeof *cuts->obstructed +
                                        count * (sizeof *cuts->each + forecast->block_count));

    if (!cuts)
        return &none;
    cuts->obstructed = (void *)&cuts->each[count];

    uint8_t *term = (uint8_t *)&cuts->obstructed[groups];

    FOR_EACH_BIT(start, starts) {
        uint64_t taken = blocks_overlapping(forecast, slices_of(geometry, profile, start));
        struct mig_instance cut = {(uint8_t)profile, (uint8_t)start};

        cuts->each[cuts->count++] = (struct cut){stranding_of(geometry, state, cut), cut.start,
                                                 (uint8_t)count_bits(taken), term};
        FOR_EACH_BIT(block, taken & ~obstructed)
            *term++ = (uint8_t)block;
        FOR_EACH_BIT(block, taken & obstructed)
            *term++ = (uint8_t)(OBSTRUCTED + block);
        taken_by_any |= taken;
    }
    list_obstructed(cuts, forecast, taken_by_any & obstructed);
    return cuts;
}
