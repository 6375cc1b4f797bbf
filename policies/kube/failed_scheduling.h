/* Why no node takes a pod, in the words of Kubernetes 1.34. */
#ifndef POLICIES_KUBE_FAILED_SCHEDULING_H
#define POLICIES_KUBE_FAILED_SCHEDULING_H

#include "migpolicy/preemption.h"

/* The text of the FailedScheduling event. */
void failed_scheduling_text(struct mig_context *context, const struct mig_pod *pod, char *text,
                            size_t size);

/* The same, with what evicting would achieve. False if there is no text. */
bool failed_scheduling_with_tenants(const struct mig_tenancy *tenancy, const struct mig_pod *pod,
                                    char *text, size_t size);

#endif
