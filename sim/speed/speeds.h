/* Sets the rate of each running pod from its devices, and from the pods that share them. */
#ifndef SIM_SPEED_SPEEDS_H
#define SIM_SPEED_SPEEDS_H

#include "sim/engine/seams.h"
#include "traces/speed/law.h"

enum sharing {
    NOT_SHARED,
    TAKING_TURNS,
    SIDE_BY_SIDE,
};

/* How the pods of a shape use one kind of device. */
struct device_use {
    enum sharing sharing;
    double demand;
    double alone; /* Their speed with nobody else on it. */
};

struct speeds {
    struct engine *engine;
    struct speed_of_node *nodes;
    struct shared_device **devices; /* By GPU and start slice; NULL until one is shared. */
    GPtrArray *stale_gangs;         /* Those whose rate is worked out at the end of this instant. */
    bool *is_stale;                 /* By gang. */
    double most_busy;               /* Of any shape. */
    bool has_demands;               /* Some shape states one. */
    struct outlook *outlook;        /* See outlook.h. NULL until it is needed. */
};

struct device_use speeds_use_of(const struct speeds *speeds, const struct compiled_shape *shape,
                                uint32_t node, unsigned want, unsigned profile);

#endif
