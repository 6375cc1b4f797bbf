/* The PodGroups of scheduler-plugins, Volcano and KAI, as gangs. */
#ifndef TRACES_KUBE_PODS_POD_GROUPS_H
#define TRACES_KUBE_PODS_POD_GROUPS_H

#include "traces/loader/loader.h"

#define POD_GROUP_LABELS "scheduling.x-k8s.io/pod-group", "pod-group.scheduling.sigs.k8s.io"
#define POD_GROUP_ANNOTATIONS                                                                      \
    "scheduling.k8s.io/group-name", "scheduling.volcano.sh/group-name", "pod-group-name"
#define MIN_MEMBER_ANNOTATION "scheduling.volcano.sh/group-min-member"

/* Put a pod or template into the gang of the PodGroup that it names, if it names one. The shape's
 * namespace and `admitted` must be set. */
void pod_group_join(struct loader *loader, const struct value *pod, struct shape *shape);

/* Once all files have been read: count the members in each list of pods, and then give each gang
 * its minimum. */
void pod_groups_count(struct loader *loader, GArray *pods, const struct value *entry);
bool pod_groups_resolve(struct loader *loader, GError **error);

#endif
