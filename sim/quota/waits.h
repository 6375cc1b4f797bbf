/* What the quotas of a run have to say, in words. */
#ifndef SIM_QUOTA_WAITS_H
#define SIM_QUOTA_WAITS_H

#include "sim/engine/seams.h"

/* Why a stage of quota holds the pod now. False, with nothing appended, if none does. */
bool quota_describe_wait(const struct engine *engine, const struct pod_record *pod, GString *text);

/* For STEP_TAKES_QUOTA: its ClusterQueue and its flavors. */
void quota_describe_admission(const struct engine *engine, const struct pod_record *pod,
                              GString *text);

/* After the run: set the result's `quota_example` and `preemption_loops`. */
void quota_conclude(const struct engine *engine, struct run_result *result);

#endif
