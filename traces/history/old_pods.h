/* The pods that were running when a recording began. Their places are a given of the replay, as in
 * a state: a policy that placed them afresh would start from a cluster that never was. */
#ifndef TRACES_HISTORY_OLD_PODS_H
#define TRACES_HISTORY_OLD_PODS_H

#include "traces/history/trace.h"

/* Of a pod that got a node: had it done so before `start_ms`, and did it still hold it then? */
bool was_running_at(struct recorded_times times, int64_t start_ms);

/* The same pod once it is on `node`, which no constraint can undo. If it is recreated, the policy
 * places it. */
struct shape shape_on_node(const struct loader *loader, uint32_t shape, const char *node);

/* Put an old pod on its node, if that is there from the start and has room beside the old pods that
 * were put there before. Returns whether it did, and then `*shape` is the pod's new one. With
 * `uses_dra` its devices are left to its claims. */
bool old_pod_put_on_node(struct trace *trace, uint32_t node, bool uses_dra, uint32_t *shape);

/* Count one more pod among those of the node, if it has room for it at the start. */
bool old_pods_take_room(struct loader *loader, const struct shape *shape, uint32_t node);

#endif
