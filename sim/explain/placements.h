/* Where each pod last was, and why it is not running: what the pod log and a story show besides the
 * outcomes. It is kept only for a run that has one of those. */
#ifndef SIM_EXPLAIN_PLACEMENTS_H
#define SIM_EXPLAIN_PLACEMENTS_H

#include "sim/engine/seams.h"

#define NOT_ENDED INT64_C(-1)
#define NEVER_RAN SIZE_MAX
#define REASON_SIZE 4096

struct placement {
    uint32_t node; /* MIG_NO_NODE unless it is bound, or ended so. */
    uint32_t device_count;
    size_t first_device; /* NEVER_RAN unless it has started there. */
    int64_t end_ms;      /* Or NOT_ENDED. */
    const char *reason;  /* If it is the pod's own, and not that of all its shape. */
};

struct logged_device {
    struct mig_device device;
    uint8_t created_as; /* The profile of the instance that served it, or MIG_WHOLE_GPU. */
};

struct placements {
    struct placement *of_pod;
    GArray *devices; /* Of struct logged_device. */
    /* From a pod's number to what the policy said at its last attempt, as Kubernetes keeps it. */
    GHashTable *messages;
    uint64_t messages_wakeups;  /* They hold until the engine's `wakeups` move on from this. */
    GHashTable *final_messages; /* The same from a shape, for those left in the queue. */
};

struct placements *placements_create(struct arena *arena, size_t pod_count);

/* Its state is the placements. */
extern const struct observer placements_observer;

/* A reason that is the pod's own, or NULL. */
const char *placements_reason(const struct placements *placements, uint32_t pod);

/* The log's `devices` of one pod. Returns how many of them are distinct. */
uint32_t placements_append_devices(const struct placements *placements,
                                   const struct mig_cluster *cluster, uint32_t pod, GString *text);

#endif
