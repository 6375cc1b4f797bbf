/* Which pods Kueue manages, and through which ClusterQueue each goes. */
#ifndef TRACES_KUBE_QUOTAS_ROUTING_H
#define TRACES_KUBE_QUOTAS_ROUTING_H

#include "traces/kube/quotas/draft.h"

/* A LocalQueue with this annotation takes all pods of that team in its namespace. */
#define TEAM_ANNOTATION "migsim/team"

/* Set `is_managed`, `queue`, `barred` and `priority`. Warnings and doubts are given only for a
 * shape that `is_used`, since many shapes are only steps on the way to a pod's own. */
void shape_route(struct quota_draft *draft, const struct shape *shape, bool is_used,
                 struct shape_quota *out);

#endif
