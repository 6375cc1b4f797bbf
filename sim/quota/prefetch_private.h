/* Many teams make many shapes, and most have left the processor's cache when their next pod comes.
 * So what a pod will read is loaded while the pods before it arrive or leave. */
#ifndef SIM_QUOTA_PREFETCH_PRIVATE_H
#define SIM_QUOTA_PREFETCH_PRIVATE_H

#include "sim/quota/workload_private.h"

void prefetch_watch(struct stage *stage);

#endif
