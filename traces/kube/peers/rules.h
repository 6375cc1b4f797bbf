/* A pod's affinity to other pods, its topology spread constraints and its host ports, as it states
 * them. specs.h completes them once all files have been read. */
#ifndef TRACES_KUBE_PEERS_RULES_H
#define TRACES_KUBE_PEERS_RULES_H

#include "traces/loader/loader.h"

#define REQUIRED_TERMS "requiredDuringSchedulingIgnoredDuringExecution"

/* Set `*rules` to a spec with no namespace and no labels, or to NULL if the pod has no rules. If
 * the API server would refuse them, the pod has none, and `*rejection` says why unless it is set
 * already. `rejection` is NULL for a pod that the API server has stored. */
bool peer_rules_read(struct loader *loader, const struct value *pod, struct arena *scratch,
                     const struct mig_peer_spec **rules, const char **rejection, GError **error);

/* A key of matchLabelKeys or mismatchLabelKeys is In or NotIn with no value yet. */
static inline bool takes_own_value(const struct mig_expression *expression)
{
    return expression->test <= MIG_NOT_IN && !expression->value_count;
}

#endif
