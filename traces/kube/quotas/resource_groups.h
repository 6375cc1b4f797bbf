/* The resource groups of a ClusterQueue or a Cohort, and the ResourceFlavors that they name. */
#ifndef TRACES_KUBE_QUOTAS_RESOURCE_GROUPS_H
#define TRACES_KUBE_QUOTAS_RESOURCE_GROUPS_H

#include "traces/kube/quotas/draft.h"

/* `list` may be NULL. A missing flavor makes a ClusterQueue inactive, as it does in Kueue. */
bool resource_groups_read(struct quota_draft *draft, const struct value *list, bool has_parent,
                          struct quota_node *node, GError **error);

#endif
