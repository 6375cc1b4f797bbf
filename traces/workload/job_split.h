/* Turns a job that is larger than any node into a gang of whole-node pods. */
#ifndef TRACES_WORKLOAD_JOB_SPLIT_H
#define TRACES_WORKLOAD_JOB_SPLIT_H

#include "traces/loader/loader.h"

/* May replace `*pods`. The job NAME becomes NAME-0, NAME-1 and so on, and the last takes what is
 * left over. CPU and memory are divided like the devices, and a job without devices by its cores. A
 * job that is too large for the whole cluster stays as it is. */
bool job_split(struct loader *loader, GArray **pods, struct location at, GError **error);

#endif
