/* What Kueue and ResourceQuotas look at in a pod, and in the object that makes it. */
#ifndef TRACES_KUBE_QUOTAS_MARKS_H
#define TRACES_KUBE_QUOTAS_MARKS_H

#include "traces/kube/quotas/kept.h"

#define QUEUE_LABEL KUEUE_KEY("queue-name")
#define CLASS_LABEL KUEUE_KEY("priority-class")

/* Which of an object's pods make one workload. */
enum grouping {
    GROUP_EACH_POD,
    GROUP_EACH_REPLICA,
    GROUP_ALL,
};

/* A kind that Kueue can manage. */
struct integration {
    const char *kind;
    const char *name; /* As in the Configuration. */
    enum grouping grouping;
    bool is_suspended; /* It has no pods while it waits. Those of other kinds are gated. */
};

const struct integration *integration_of(const char *kind); /* Or NULL. */

/* The text of an object's label or annotation, or NULL. */
const char *kueue_label(const struct value *object, const char *key);
const char *kueue_annotation(const struct value *object, const char *key);
const char *kueue_pod_group(const struct value *pod);

/* Count so many pods like this one toward the pod group that is called `workload` in shapes. */
void kueue_pod_group_count(struct loader *loader, const char *workload, const struct value *pod,
                           int64_t count);

/* Why Kueue does not admit such a group yet, or NULL. */
const char *kueue_pod_group_lack(const struct loader *loader, const char *workload);

/* All but `integration`. */
struct quota_marks marks_read(const struct value *pod);
const struct quota_marks *marks_intern(struct loader *loader, struct quota_marks marks);

/* Doubt the labels and annotations by which an object asks for what is not modelled. */
void marks_doubt(struct loader *loader, const struct value *object);

#endif
