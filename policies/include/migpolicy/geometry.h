/* The legal layouts of one GPU model, as a table of states and the moves between them. A state
 * holds all that limits further instances: which slices are taken, and how many engines and
 * instances. */
#ifndef MIGPOLICY_GEOMETRY_H
#define MIGPOLICY_GEOMETRY_H

#include "migpolicy/model.h"
#include "migpolicy/status.h"

#define MIG_EMPTY_STATE 0U
#define MIG_NO_STATE 0xFFFFU

struct mig_geometry;

struct mig_instance {
    uint8_t profile;
    uint8_t start;
};

/* The creation of one instance, called a cut, with the states before and after it. */
struct mig_move {
    uint16_t before;
    uint16_t after;
    uint8_t profile;
    uint8_t start;
};

/* `model` must outlive the geometry. */
enum mig_status mig_geometry_create(const struct mig_model *model, struct mig_geometry **out);
void mig_geometry_destroy(struct mig_geometry *geometry); /* Accepts NULL. */

const struct mig_model *mig_geometry_model(const struct mig_geometry *geometry);
unsigned mig_profile_count(const struct mig_geometry *geometry);
unsigned mig_state_count(const struct mig_geometry *geometry);

/* Both give MIG_NO_STATE for a move that the hardware would refuse. */
unsigned mig_state_add(const struct mig_geometry *geometry, unsigned state,
                       struct mig_instance instance);
unsigned mig_state_remove(const struct mig_geometry *geometry, unsigned state,
                          struct mig_instance instance);

/* Bit masks over memory slices. A stranded slice is free, but no legal instance covers it. */
uint32_t mig_used_slices(const struct mig_geometry *geometry, unsigned state);
uint32_t mig_stranded_slices(const struct mig_geometry *geometry, unsigned state);
uint32_t mig_free_starts(const struct mig_geometry *geometry, unsigned state, unsigned profile);

unsigned mig_used_compute(const struct mig_geometry *geometry, unsigned state);
unsigned mig_free_positions(const struct mig_geometry *geometry, unsigned state, unsigned profile);

/* Free positions, summed over all profiles. */
unsigned mig_open_options(const struct mig_geometry *geometry, unsigned state);

/* How many more instances of the profile fit together. */
unsigned mig_room_for(const struct mig_geometry *geometry, unsigned state, unsigned profile);

/* Give each of `instances` a start on an empty GPU, whatever their order; false if there is no
 * way. They come back in mig-parted's order of creation, each where the driver would put it. */
bool mig_arrange(const struct mig_geometry *geometry, struct mig_instance *instances, size_t count);

#endif
