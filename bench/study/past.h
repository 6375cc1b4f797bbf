/* The replay by which the model is judged against a history. A what-if is meant to differ from the
 * record, so the scenario is then replayed once more, without what is known to be new in it. */
#ifndef BENCH_STUDY_PAST_H
#define BENCH_STUDY_PAST_H

#include "bench/study/run_set.h"

/* The policy whose waits are compared with the recorded ones, if the scenario has it. */
#define POLICY_OF_HISTORIES "kube-default"

struct past {
    const struct scenario *scenario;
    const struct run_set *set; /* NULL if no wait was recorded, or it cannot be replayed. */
    const char *change;        /* What a what-if has and `scenario` lacks; or NULL. */
};

/* `spec` has the scenario, seeds and workers, and `options` are those that it was loaded with.
 * `own` is its replay, or NULL if there is none yet. `arena` owns all that is new. */
struct past past_replay(struct run_spec spec, const struct scenario_options *options,
                        const struct run_set *own, struct arena *arena);

/* What a table calls the figures of the scenario as it is given: "today", if they are. */
const char *past_name_of_scenario(const struct past *past);

#endif
