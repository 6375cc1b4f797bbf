/* The place and time at which a waiting pod or gang will fit, if running pods end when they are
 * due. */
#ifndef SIM_QUEUE_RESERVATION_H
#define SIM_QUEUE_RESERVATION_H

#include "sim/engine/attempt.h"
#include "sim/queue/waiting.h"

struct reservation {
    uint32_t pod;
    int64_t at_ms;
    GArray *places;    /* Of struct member_place. */
    uint64_t changes;  /* Rises with each new reservation, and each change on a reserved node. */
    bool *is_reserved; /* By node, like the next. */
    struct spare_room **spare_rooms;
    struct pod_record stand_in; /* For trials that no real pod takes part in. */
};

struct reservation *reservation_create(struct engine *engine); /* In the engine's arena. */

/* While this stays the same, so do the answers of reservation_may_share(). */
static inline uint64_t reservation_version(const struct engine *engine,
                                           const struct reservation *reservation)
{
    return reservation->changes + engine->unplanned_changes;
}

/* False if no number of finishes would make room. `out` is then of no use. */
bool reservation_make(struct engine *engine, const struct waiting *waiting,
                      const struct pod_record *pod, struct reservation *out);

/* Try the pod on the nodes that are not reserved, where it is no peer in the way either. A gang
 * with a peer of the reserved pod is not tried. */
enum attempt reservation_try_elsewhere(struct engine *engine, const struct reservation *reservation,
                                       struct pod_record *pod);

/* If this is false, reservation_share() would leave no trace of trying the reserved node for a pod
 * with the line's request and no less CPU and memory than `least`. */
bool reservation_may_share(struct engine *engine, struct reservation *reservation, uint32_t line,
                           const struct mig_pod *least, uint32_t node);

/* Place a waiting pod on a reserved node, if the reservation holds however long the pod runs. */
bool reservation_share(struct engine *engine, struct reservation *reservation,
                       struct pod_record *pod);

#endif
