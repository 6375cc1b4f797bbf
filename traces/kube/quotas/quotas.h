/* The scenario's `quotas`, and the objects in other files that set quotas. */
#ifndef TRACES_KUBE_QUOTAS_QUOTAS_H
#define TRACES_KUBE_QUOTAS_QUOTAS_H

#include "traces/loader/loader.h"

/* Read the files that `quotas` names. Call it before the workload is read. */
bool quotas_read_files(struct loader *loader, GError **error);

/* Once the pods have their final shapes: is there anything for quotas_finish() to do? */
bool quotas_are_needed(const struct loader *loader);

/* Set the loader's `quotas`, once every shape has been made. `used` says of each shape whether
 * some pod has it. */
bool quotas_finish(struct loader *loader, const bool *used, GError **error);

#endif
