/* The place and time at which a waiting pod or gang will fit, if running pods end when they are
 * due. */
#ifndef SIM_QUEUE_RESERVATION_H
#define SIM_QUEUE_RESERVATION_H

#include "sim/engine/attempt.h"
#include "sim/queue/waiting.h"
#include "sim/supply/demand.h"

struct reservation {
    uint32_t pod;
    int64_t at_ms;
    GArray *places; /* Of struct member_place. */
    bool minds_peers;
    bool takes_any_gpus; /* Each member wants any free GPUs, or none. */
    struct fit_forecast *forecast;
    uint64_t changes;  /* Rises with each new reservation, and each change on a reserved node. */
    bool *is_reserved; /* By node, like the next. */
    struct spare_room **spare_rooms;
    struct pod_record stand_in; /* For trials that no real pod takes part in. */
};

/* In the engine's arena. */
struct reservation *reservation_create(struct engine *engine, const struct waiting *waiting);

/* While this stays the same, so do the answers of reservation_may_share(). */
static inline uint64_t reservation_version(const struct engine *engine,
                                           const struct reservation *reservation)
{
    return reservation->changes + engine->unplanned_changes;
}

/* False if no number of finishes would make room. `out` is then of no use. */
bool reservation_make(struct engine *engine, const struct pod_record *pod, struct reservation *out);

/* Try the pod on the nodes that are not reserved, where it is no peer in the way either. A gang
 * with a peer of the reserved pod is not tried. */
enum attempt reservation_try_elsewhere(struct engine *engine, const struct reservation *reservation,
                                       struct pod_record *pod);

/* The nodes that reservation_share() tries, and then MIG_NO_NODE. Begin with `at` as 0. */
uint32_t reservation_next_node(const struct reservation *reservation, guint *at);

/* If so, the next two can stand in for such a pod's attempts there. `foresight` is the policy's. */
bool reservation_can_foresee(const struct engine *engine, const struct reservation *reservation,
                             const struct mig_pod *pod, enum mig_foresight foresight);

/* If it is false, a pod with the line's request and of at least this size would fail on the node,
 * and leave the same trace as any other. */
bool reservation_may_share(struct engine *engine, struct reservation *reservation, uint32_t line,
                           struct pod_size size, uint32_t node);

/* By how much each of those pods, if it fits the node now, would move the random stream. */
uint64_t reservation_failure_distance(struct engine *engine, struct reservation *reservation,
                                      uint32_t line, uint32_t node);

/* Place a waiting pod on a reserved node, if the reservation holds however long the pod runs. */
bool reservation_share(struct engine *engine, struct reservation *reservation,
                       struct pod_record *pod);

#endif
