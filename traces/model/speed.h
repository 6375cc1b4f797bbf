/* What decides how fast a pod runs on a device. traces/speed/law.h has the law. */
#ifndef TRACES_MODEL_SPEED_H
#define TRACES_MODEL_SPEED_H

#include "migpolicy/geometry.h"

#define DEMAND_ON_INSTANCE 0.75 /* Of a pod that asks for a GPU and gets an instance. */

/* A user's measurement of a pod alone on a device, where 1 is the speed of its `duration`. */
struct measured_speed {
    const struct mig_model *model;
    unsigned profile; /* Or MIG_WHOLE_GPU. */
    double speed;
};

struct speed_table {
    const struct measured_speed *rows;
    size_t row_count;
};

/* All zeros is a pod that states nothing. */
struct speed_traits {
    double demand; /* 0 for what it asks for. */
    double idle;   /* 1 - busy. */
    /* The speed of the model on which its duration was measured; 0 if that is unknown, or is
     * wherever it lands. It is settled when the scenario is loaded. */
    double reference_speed;
    const struct speed_table *table; /* Equal ones are one pointer. May be NULL. */

    /* These matter only while the scenario is loaded. */
    const char *measured_on; /* The model's name, or NULL. */
    bool states_busy;
    int64_t gpu_memory_bytes; /* What it needs of each device; 0 if that is unknown. */
};

#endif
