/* The place and time at which a waiting pod or gang will fit, if running pods end when they are
 * due. */
#ifndef SIM_QUEUE_RESERVATION_H
#define SIM_QUEUE_RESERVATION_H

#include "sim/engine/attempt.h"
#include "sim/queue/waiting.h"

struct reservation {
    uint32_t pod;
    int64_t at_ms;
    GArray *places; /* Of struct member_place. The owner makes the array. */
};

/* False if no number of finishes would make room. `out` is then of no use. */
bool reservation_make(struct engine *engine, const struct waiting *waiting,
                      const struct pod_record *pod, struct reservation *out);

/* Try the pod on the nodes that are not reserved, where it is no peer in the way either. A gang
 * with a peer of the reserved pod is not tried. */
enum attempt reservation_try_elsewhere(struct engine *engine, const struct reservation *reservation,
                                       struct pod_record *pod);

/* Place a waiting pod on a reserved node, if the reservation holds however long the pod runs. */
bool reservation_share(struct engine *engine, const struct reservation *reservation,
                       struct pod_record *pod);

#endif
