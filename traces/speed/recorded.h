/* What a history tells of its pods' speed. Their durations already include the devices that they
 * had, and the sharing of those, so a replay on the same cluster must not slow them again. */
#ifndef TRACES_SPEED_RECORDED_H
#define TRACES_SPEED_RECORDED_H

#include "traces/loader/loader.h"

/* What was measured on a pod's devices. */
struct gpu_activity {
    double engine;          /* These two are shares of the time, or NAN. */
    double multiprocessors; /* It is averaged over all that the device has. */
    double memory_mib;      /* The most in use, or 0. */
    const char *model;      /* These two may be NULL. */
    const char *profile;
    bool is_shared; /* It is known to include other pods' work. */
};

struct recorded_place {
    uint32_t node;                       /* Or MIG_NO_NODE. */
    bool is_in_cluster;                  /* The history is of the scenario's own nodes. */
    const struct gpu_activity *activity; /* Or NULL. */
};

/* Call it before the scenario changes the layout or the sharing of the nodes that it has read. */
void recorded_nodes_keep(struct loader *loader);

/* These three leave alone what the loader's entry states. */
void recorded_speed_set(struct loader *loader, struct shape *shape,
                        const struct mig_request_spec *request, struct recorded_place place);
void recorded_node_set(const struct loader *loader, struct shape *shape, uint32_t node);
/* Its duration was measured on that model; or, with "", on the one that it lands on. */
void recorded_model_set(const struct loader *loader, struct shape *shape, const char *model);

/* The last defaults of a pod of any history: it had the GPUs, and the model, that it asks for. */
void recorded_speed_finish(const struct loader *loader, struct shape *shape);

#endif
