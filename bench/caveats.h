/* What makes the waits of a run look better than they are. */
#ifndef BENCH_CAVEATS_H
#define BENCH_CAVEATS_H

#include "bench/point.h"

struct caveat {
    const char *path;     /* Of a figure that is 0 if all is well. */
    const char *text;     /* For a count of pods, what follows "some pods" or "3 pods". */
    bool may_be_expected; /* A plan accepts it if an `expect` line speaks of the figure. */
};

extern const struct caveat caveats[]; /* The last has no path. */

/* The first that applies to a policy's replays, as in "the queue is still growing"; or NULL. */
const char *caveat_on_waits(const struct point *point, guint policy);

#endif
