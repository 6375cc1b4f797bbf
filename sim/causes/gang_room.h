/* Do the parts of a gang have room together, whatever their peers? The nodes' offers mostly tell.
 * Where they do not, or the policy minds trials, a search does. */
#ifndef SIM_CAUSES_GANG_ROOM_H
#define SIM_CAUSES_GANG_ROOM_H

#include "sim/supply/supplies.h"

/* Otherwise a count of the offers is only an upper bound. */
static inline bool is_counted_exactly(const struct pod_demand *part)
{
    return mig_request_spec(part->supply->pod.request)->want_count < 2;
}

/* If so, a gang with later parts of at most these sizes has room just when its first part has. */
bool gang_hinges_on_first_part(const struct gang *gang, const struct pod_demand *parts);

/* If it is false, neither these parts nor larger ones have. It makes no search. */
bool gang_may_have_room(const struct compiled *compiled, const struct gang *gang,
                        struct pod_demand *parts);

bool gang_has_room(struct compiled *compiled, const struct gang *gang, struct pod_demand *parts);

#endif
