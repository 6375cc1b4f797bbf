/* The stage of admission at which the API server holds a namespace to its ResourceQuotas. */
#ifndef SIM_QUOTA_RESOURCE_QUOTA_H
#define SIM_QUOTA_RESOURCE_QUOTA_H

#include "sim/engine/seams.h"
#include "traces/model/quota.h"

#define EXCEEDED_QUOTA                                                                             \
    "the API server refused it, since it exceeded a ResourceQuota and no controller tries again"

/* Say that a limit is short, and by how much. */
void namespace_describe_excess(const struct namespace_limit *limit, int64_t used, int64_t asked,
                               GString *text);

/* The same, if the pod waits at this stage. */
bool resource_quota_describe_wait(const struct engine *engine, const struct pod_record *pod,
                                  GString *text);

#endif
