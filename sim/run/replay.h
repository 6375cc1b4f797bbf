/* One run: one policy and one seed on a fresh cluster. Runs share nothing that changes. */
#ifndef SIM_RUN_REPLAY_H
#define SIM_RUN_REPLAY_H

#include "sim/explain/pod_log.h"
#include "sim/results/result.h"
#include "sim/scenario/scenario.h"

struct replay {
    const struct scenario *scenario;
    const GArray *pods;
    const struct policy_choice *policy;
    uint64_t seed;
    bool is_part;           /* Of the workload, so an event may name a pod that is not there. */
    GString *pod_log;       /* Gets the run's rows; NULL if they are not wanted. */
    pod_log_drain_f *drain; /* Takes them from there as they come. May be NULL. */
    void *drain_data;
    struct story *story;               /* Of one of the pods that arrive; may be NULL. */
    const GArray *wait_limits;         /* See wait_limits.h. May be NULL. */
    const struct snapshots *snapshots; /* May be NULL. */
    gint *progress;                    /* Kept at the thousandths done, atomically; may be NULL. */
};

/* Clear `out` with run_result_clear(). */
bool replay_run(const struct replay *replay, struct run_result *out, GError **error);

#endif
