/* A stored result, and what has moved since. */
#ifndef BENCH_GATE_BASELINE_H
#define BENCH_GATE_BASELINE_H

#include "bench/gate/tolerances.h"
#include "bench/study/run_set.h"

/* Read what `migsim run --json` printed. */
struct run_set *baseline_read(const char *path, GError **error);

enum movement_kind {
    MOVED_WORSE, /* The only kind that fails the gate. */
    MOVED_BETTER,
    MOVED_WITHIN_TOLERANCE,
    /* The figure depends on a cluster or workload that has changed, or it is a wait that looks
     * shorter while pods are still pending. */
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
bool baseline_compare(const struct run_set *baseline, const char *path, const struct run_set *now,
                      const GArray *tolerances, GArray *movements, GPtrArray *warnings,
                      GError **error);

/* True if pods are still pending under `policy`, and the run ended earlier than the baseline's. */
bool baseline_waits_longer(const struct run_set *baseline, const struct run_set *now, guint policy);

#endif
