/* The rule of `check` and `plan`: pods that are not served fail a run, unless a line speaks of
 * them. They are in no pending time, or only with a wait that was cut short. */
#ifndef BENCH_GATE_UNSERVED_H
#define BENCH_GATE_UNSERVED_H

#include "bench/gate/expectation.h"

/* Add a text to `misses` for each kind of such pods in the runs of the point's `policy`th. */
void find_unserved(const GArray *expectations, const struct point *point, guint policy,
                   GPtrArray *misses);

/* Those among `pods` that no line allows for, as in "2 pods can never fit"; or an empty phrase. */
struct phrase unserved_among(const GArray *expectations, const struct run_result *run,
                             const struct pod_figures *pods);

/* Refuse a scenario if work in its histories was skipped, unless it ignores that. */
bool refuse_skipped_work(const struct scenario *scenario, GError **error);

#endif
