/* Questions put to a finished geometry. */
#include "policies/geometry_tables.h"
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
