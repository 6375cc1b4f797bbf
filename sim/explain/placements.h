/* Where each pod last was, and why it is not running: what the pod log and a story show besides the
 * outcomes. It is kept only for a run that has one of those.
 *
 * Pods end in any order, and the log lists them by arrival. So each change goes into the journal of
 * its pod's block, the journals go to a spool, and they are read back one block at a time. */
#ifndef SIM_EXPLAIN_PLACEMENTS_H
#define SIM_EXPLAIN_PLACEMENTS_H

#include "sim/engine/seams.h"

#define NOT_ENDED INT64_C(-1)
#define NEVER_RAN SIZE_MAX
#define REASON_SIZE 4096
#define EVERY_POD UINT32_MAX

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

/* `subject` is the one pod that is of interest, or EVERY_POD. */
struct placements *placements_create(struct arena *arena, size_t pod_count, uint32_t subject);

/* Its state is the placements. */
extern const struct observer placements_observer;

/* Once the run is over. Ask in the order of the pods; the answers last until the next call. */
const struct placement *placements_find(struct placements *placements, uint32_t pod,
                                        GError **error);
struct logged_device *placements_devices(const struct placements *placements,
                                         const struct placement *placement);

struct logged_device logged_device_of(const struct mig_cluster *cluster,
                                      const struct mig_decision *held, uint32_t index);

/* Sort one pod's devices, and append them as in the log. Returns how many are distinct. */
uint32_t logged_devices_append(const struct mig_cluster *cluster, uint32_t node,
                               struct logged_device *devices, uint32_t count, GString *text);

#endif
