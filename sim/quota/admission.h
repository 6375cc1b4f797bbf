/* The stage of admission at which pods wait for Kueue. */
#ifndef SIM_QUOTA_ADMISSION_H
#define SIM_QUOTA_ADMISSION_H

#include "sim/engine/seams.h"
#include "sim/kueue/kueue.h"

/* NULL if the run has no ClusterQueue. */
const struct kueue *quota_kueue(const struct engine *engine);

/* One resource that a pod holds of its ClusterQueue. */
struct quota_holding {
    uint32_t queue;
    uint32_t flavor;
    uint32_t resource;
    int64_t amount;
};

/* For STEP_TAKES_QUOTA and STEP_FREES_QUOTA. The list lasts until the next call. */
size_t quota_holdings(const struct engine *engine, const struct pod_record *pod,
                      const struct quota_holding **holdings);

/* For STEP_DISRUPTED and STEP_FREES_QUOTA: the ClusterQueue for whose workload this pod's is being
 * evicted, or NO_QUOTA_NODE. */
uint32_t quota_preemptor(const struct engine *engine, const struct pod_record *pod);

#endif
