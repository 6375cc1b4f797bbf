/* Stops a replay once the waits are sure to pass a limit, whatever the rest of the run brings.
 *
 * A wait counts only when its pod has ended, since until then a rejection can take it out of the
 * figures. The pods that are still to end are taken not to wait at all, and all of them to count.
 */
#ifndef SIM_RUN_WAIT_LIMITS_H
#define SIM_RUN_WAIT_LIMITS_H

#include "sim/figures/outcomes.h"
#include "sim/results/metric.h"

#define SIM_STOPPED 1 /* The code of the SIM_ERROR that ends such a replay. */

struct wait_limit {
    struct figure figure; /* Of `pending_seconds`. */
    bool is_for_each;     /* Resource, team or size. */
    double most_s;
    unsigned percent; /* That of a percentile, 100 for the longest wait, and otherwise 0. */
    bool is_mean;     /* If it is none of those either, it is the total. */
    const char *text; /* For the error's message. */
};

/* False if the figure is not one of `pending_seconds`. */
bool wait_limit_make(struct figure figure, bool is_for_each, double most_s, const char *text,
                     struct wait_limit *out);

/* Add its observer after that of the outcomes. `limits` are of struct wait_limit. */
void wait_limits_watch(struct engine *engine, const struct outcomes *outcomes,
                       const GArray *limits);

#endif
