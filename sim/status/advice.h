/* Advice that changes no node's hardware: to wait, to tolerate, to uncordon or to select less. Each
 * function adds to the remedy only what it has tried and found to work. */
#ifndef SIM_STATUS_ADVICE_H
#define SIM_STATUS_ADVICE_H

#include "sim/status/remedy.h"

#define MOST_PODS_NAMED 3U /* In a sentence. The JSON has them all. */

/* True if waiting is enough. */
bool advise_waiting(struct status *status, struct remedy *remedy);
void advise_of_constraints(struct status *status, struct remedy *remedy);

/* The format gives the advice's text. */
void advice_add(struct status *status, struct remedy *remedy, struct advice advice,
                const char *format, ...) G_GNUC_PRINTF(4, 5);

/* "a/b, a/c, a/d and 2 more", for a list of struct named_pod. It lasts as the status does. */
const char *advice_pod_names(const struct status *status, const GArray *pods);

/* Within a trial, put the pod on this node. */
bool advice_place(struct status *status, const struct mig_pod *pod, uint32_t node);

/* The pod, asking for what `spec` says. Its lists must last as the status does. */
struct mig_pod advice_variant(struct status *status, const struct mig_pod *pod,
                              const struct mig_request_spec *spec);

#endif
