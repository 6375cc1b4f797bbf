/* The inside of a geometry, for the library's hot paths. */
#ifndef POLICIES_GEOMETRY_GEOMETRY_H
#define POLICIES_GEOMETRY_GEOMETRY_H

#include "migpolicy/geometry.h"

#define PROFILE_SLOTS (MIG_WHOLE_GPU + 1)
#define NO_PLACEMENT UINT16_MAX

struct geometry_state {
    uint32_t cuttable; /* Mask of the profiles that have a free start. */
    uint16_t used;
    uint16_t stranded;
    uint16_t options;
    uint8_t compute;
    uint8_t free_memory; /* Slices, like the next. */
    uint8_t free_compute;
    uint8_t stranded_count;
    uint8_t roomiest_start[PROFILE_SLOTS]; /* The lowest of those that keep most options. */
    uint16_t starts[PROFILE_SLOTS];
    uint8_t room[PROFILE_SLOTS];
    uint8_t room_by_size[PROFILE_SLOTS]; /* The same if an instance could start anywhere. */
};

struct mig_geometry {
    const struct mig_model *model;
    unsigned slices; /* 1 for a GPU without MIG. */
    unsigned state_count;
    unsigned placement_count;
    struct geometry_state *states;
    uint16_t *added;   /* [state][placement] */
    uint16_t *removed; /* Likewise. */
    uint16_t placement_of[PROFILE_SLOTS][MIG_MAX_SLICES];
    uint8_t width[PROFILE_SLOTS];   /* Memory slices. */
    uint8_t compute[PROFILE_SLOTS]; /* At least 1. */
};

#endif
