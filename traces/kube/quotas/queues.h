/* ClusterQueues and Cohorts, as Kueue's API server and webhooks check them. */
#ifndef TRACES_KUBE_QUOTAS_QUEUES_H
#define TRACES_KUBE_QUOTAS_QUEUES_H

#include "traces/kube/quotas/draft.h"

/* The ClusterQueues become the first nodes. LocalQueues and classes are only checked. */
bool kueue_queues_read(struct quota_draft *draft, GError **error);

#endif
