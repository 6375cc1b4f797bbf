/* Gives each instant of each wait a cause. Pods that ask for the same wait for the same reason, so
 * the work is per family of lines and changed node, and none is done while nobody waits. */
#ifndef SIM_CAUSES_CAUSES_H
#define SIM_CAUSES_CAUSES_H

#include "sim/engine/seams.h"

/* The times go to the pods' categories. Those of the first `warmed_up` pods do not count, nor of
 * those marked in `uncounted`, which may be NULL. */
struct causes *causes_create(const struct engine *engine, uint32_t warmed_up,
                             const bool *uncounted);

/* Its state is the causes. */
extern const struct observer causes_observer;

/* Why the pod waits from now on. For an `on_clock` that comes after this observer's. */
enum cause causes_of_pod(const struct causes *causes, const struct pod_record *pod);

#endif
