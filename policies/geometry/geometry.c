/* Lookups in the table of states, and start slices for a layout that names only profiles. */
#include "policies/geometry/geometry.h"

#include <stdlib.h>

#include "policies/support/bits.h"

const struct mig_model *mig_geometry_model(const struct mig_geometry *geometry)
{
    return geometry->model;
}

unsigned mig_profile_count(const struct mig_geometry *geometry)
{
    return (unsigned)geometry->model->profile_count;
}

unsigned mig_state_count(const struct mig_geometry *geometry)
{
    return geometry->state_count;
}

static unsigned follow(const struct mig_geometry *geometry, const uint16_t *table, unsigned state,
                       struct mig_instance instance)
{
    if (state >= geometry->state_count || instance.profile >= PROFILE_SLOTS ||
        instance.start >= MIG_MAX_SLICES)
        return MIG_NO_STATE;

    unsigned placement = geometry->placement_of[instance.profile][instance.start];

    if (placement == NO_PLACEMENT)
        return MIG_NO_STATE;
    return table[(size_t)state * geometry->placement_count + placement];
}

unsigned mig_state_add(const struct mig_geometry *geometry, unsigned state,
                       struct mig_instance instance)
{
    return follow(geometry, geometry->added, state, instance);
}

unsigned mig_state_remove(const struct mig_geometry *geometry, unsigned state,
                          struct mig_instance instance)
{
    return follow(geometry, geometry->removed, state, instance);
}

uint32_t mig_used_slices(const struct mig_geometry *geometry, unsigned state)
{
    return geometry->states[state].used;
}

uint32_t mig_stranded_slices(const struct mig_geometry *geometry, unsigned state)
{
    return geometry->states[state].stranded;
}

uint32_t mig_free_starts(const struct mig_geometry *geometry, unsigned state, unsigned profile)
{
    return geometry->states[state].starts[profile];
}

unsigned mig_used_compute(const struct mig_geometry *geometry, unsigned state)
{
    return geometry->states[state].compute;
}

unsigned mig_free_positions(const struct mig_geometry *geometry, unsigned state, unsigned profile)
{
    return count_bits(geometry->states[state].starts[profile]);
}

unsigned mig_open_options(const struct mig_geometry *geometry, unsigned state)
{
    return geometry->states[state].options;
}

unsigned mig_room_for(const struct mig_geometry *geometry, unsigned state, unsigned profile)
{
    return geometry->states[state].room[profile];
}

/* mig-parted creates the most compute first, and +me before plain. It leaves the rest open. */
static bool created_before(const struct mig_model *model, unsigned a, unsigned b)
{
    const struct mig_profile *first = &model->profiles[a];
    const struct mig_profile *second = &model->profiles[b];

    if (first->compute_slices != second->compute_slices)
        return first->compute_slices > second->compute_slices;
    if (first->media_extension != second->media_extension)
        return first->media_extension;
    if (first->memory_slices != second->memory_slices)
        return first->memory_slices > second->memory_slices;
    return a < b;
}

/* "Keep the most options, then the lowest" matches every known transcript of the driver. */
static unsigned preferred_start(const struct mig_geometry *geometry, unsigned state,
                                uint8_t profile, uint32_t starts)
{
    unsigned best = lowest_bit(starts);
    unsigned most = 0;

    FOR_EACH_BIT(start, starts) {
        struct mig_instance instance = {profile, (uint8_t)start};
        unsigned options = mig_open_options(geometry, mig_state_add(geometry, state, instance));

        if (options > most) {
            most = options;
            best = instance.start;
        }
    }
    return best;
}

/* `dead_ends` remembers the states that led nowhere at each depth, as a bit per instance count. */
static bool place_rest(const struct mig_geometry *geometry, unsigned state,
                       struct mig_instance *instances, size_t count, uint32_t *dead_ends)
{
    if (!count)
        return true;
    if (dead_ends[state] & BIT(count))
        return false;
    for (uint32_t starts = mig_free_starts(geometry, state, instances->profile); starts;
         starts &= ~BIT(instances->start)) {
        instances->start = (uint8_t)preferred_start(geometry, state, instances->profile, starts);
        if (place_rest(geometry, mig_state_add(geometry, state, *instances), instances + 1,
                       count - 1, dead_ends))
            return true;
    }
    dead_ends[state] |= BIT(count);
    return false;
}

bool mig_arrange(const struct mig_geometry *geometry, struct mig_instance *instances, size_t count)
{
    if (count > geometry->slices)
        return false;
    for (size_t i = 0; i < count; i++) {
        struct mig_instance instance = instances[i];
        size_t at = i;

        if (instance.profile >= mig_profile_count(geometry))
            return false;
        for (; at && created_before(geometry->model, instance.profile, instances[at - 1].profile);
             at--)
            instances[at] = instances[at - 1];
        instances[at] = instance;
    }

    uint32_t *dead_ends = calloc(geometry->state_count, sizeof *dead_ends);
    bool placed = dead_ends && place_rest(geometry, MIG_EMPTY_STATE, instances, count, dead_ends);

    free(dead_ends);
    return placed;
}
