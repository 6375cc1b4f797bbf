/* For `migsim status`: the Jobs that should have pods and have none, in namespaces with a
 * ResourceQuota. They get their pods, so that it can be told whether the quota refuses them. */
#ifndef TRACES_KUBE_RECORDED_REFUSED_JOBS_H
#define TRACES_KUBE_RECORDED_REFUSED_JOBS_H

#include "traces/loader/loader.h"

/* After podless_jobs_add(). */
bool refused_jobs_add(struct loader *loader, GError **error);

#endif
