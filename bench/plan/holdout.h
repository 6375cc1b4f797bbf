/* A plan that is fitted to the pods sees only the early ones, and is checked on the rest. */
#ifndef BENCH_PLAN_HOLDOUT_H
#define BENCH_PLAN_HOLDOUT_H

#include "bench/plan/spec.h"

/* The first arrival that is held out, if this share of the pods is not; 0 if none can be. It is the
 * earliest of the seeds', so that each has pods to hold out. */
int64_t holdout_start_ms(const struct plan_spec *spec, const GArray *first_pods, double share);

enum portion {
    TRAINING,
    HELD_OUT, /* These pods meet the cluster as the training pods left it. */
    WHOLE,
    PORTIONS
};

/* Replay the spec's scenario with these settings. It counts as a trial. */
struct run_set *holdout_replay(const struct plan_spec *spec, const struct value *settings,
                               enum portion portion, int64_t split_ms, guint policy,
                               GError **error);

/* How many lines do the runs of one policy miss? With `is_part`, of those that hold for parts. */
unsigned count_missed_lines(const GArray *lines, const struct run_set *set, bool is_part);

/* Can runs of a part of the pods miss this line? */
bool applies_to_part(const struct expectation *line, const struct run_set *set);

#endif
