/* A stored result, and what has moved since. */
#ifndef BENCH_GATE_BASELINE_H
#define BENCH_GATE_BASELINE_H

#include "bench/gate/tolerances.h"
#include "bench/point.h"

/* The result of `migsim run`, whose seeds follow each other. */
struct point *baseline_read(const char *path, GError **error);

enum movement_kind {
    MOVED_WORSE, /* The only kind that fails the gate. */
    MOVED_BETTER,
    MOVED_WITHIN_TOLERANCE,
    /* The cluster or the workload is another, and the figure follows it; or it is a wait that
     * looks shorter while pods are still pending. */
    MOVED_UNJUDGED,
};

struct movement {
    const char *policy;
    struct figure figure;
    double before; /* Means over the seeds. */
    double now;
    struct tolerance tolerance;
    enum movement_kind kind;
};

/* Append to `movements` each guarded figure of each policy that differs. It is an error if the
 * baseline, which is at `path`, lacks a policy or has other seeds. */
bool baseline_compare(const struct point *baseline, const char *path, const struct point *now,
                      const GArray *tolerances, GArray *movements, GPtrArray *warnings,
                      GError **error);

/* Are pods still pending under the `policy`th of now, at an end that is before the baseline's? */
bool baseline_waits_longer(const struct point *baseline, const struct point *now, guint policy);

#endif
