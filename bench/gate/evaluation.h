/* Whether runs meet the `expect` lines, for `check` and `plan`.
 *
 * Pods that are not served fail a run, unless a line mentions them. Their waits are missing from
 * the pending times or cut short, so such a run would otherwise look better than it is. */
#ifndef BENCH_GATE_EVALUATION_H
#define BENCH_GATE_EVALUATION_H

#include "bench/gate/expectation.h"

/* Add a text to `misses` for each kind of unserved pod in the runs of `policy`. */
void find_unserved(const GArray *expectations, const struct run_set *set, guint policy,
                   GPtrArray *misses);

/* Refuse a scenario if work in its histories was skipped, unless it ignores that. */
bool refuse_skipped_work(const struct scenario *scenario, GError **error);

/* A line is met only if it holds for every seed, and however long pending pods go on waiting. */
struct evaluation {
    bool met;
    bool wants_fewer_nodes; /* The line is missed, and more nodes would make it worse. */
    double value;           /* Of the seed, and the key, that does worst. */
    struct phrase found;
};

/* The other `expectations` may allow for pods that are not served. */
struct evaluation expectation_evaluate(const GArray *expectations, const struct expectation *line,
                                       const struct run_set *set, guint policy);

/* Says so if a line on waits is met, but would be missed without the pods that ask for no GPU.
 * Otherwise, or if some line bounds the waits of GPU_PODS, it is empty. */
struct phrase find_hidden_miss(const GArray *expectations, const struct run_set *set);

#endif
