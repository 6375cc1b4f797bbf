/* What quotas need to know of recorded pods. It is noted as they are read, and goes into their
 * shapes only once it is known that the files have quotas or Kueue's objects. */
#ifndef TRACES_KUBE_RECORDED_QUEUED_PODS_H
#define TRACES_KUBE_RECORDED_QUEUED_PODS_H

#include "traces/kube/recorded/queued_jobs.h"

struct queued_pod {
    struct quota_marks marks;
    const struct kueue_labels *labels; /* NULL if it has none of Kueue's. */
    const GPtrArray *owners;           /* Its owner_keys(), or NULL. */
    struct trace *trace;
    struct recorded_times times;
    guint index; /* In the trace's pods. */
    guint wait;  /* Where its wait is in the trace's intake, plus one; or 0. */
};

/* With only its first three members set. */
struct queued_pod queued_pod_read(struct loader *loader, const struct value *pod,
                                  const GPtrArray *owners);
void queued_pods_note(struct loader *loader, const struct queued_pod *pod);

/* After queued_jobs_link(). In a history, a job's first pods now arrive when it was created. */
void queued_pods_apply(struct loader *loader);

#endif
