/* What makes the waits of a run look better than they are. */
#ifndef BENCH_CAVEATS_H
#define BENCH_CAVEATS_H

#include "bench/point.h"

/* The first that applies to a policy's replays, as in "the queue is still growing"; or NULL. */
const char *caveat_on_waits(const struct point *point, guint policy);

#endif
