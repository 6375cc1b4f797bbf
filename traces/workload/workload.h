/* The scenario's `workload`: its entries, read once, and merged into one list for each seed. */
#ifndef TRACES_WORKLOAD_WORKLOAD_H
#define TRACES_WORKLOAD_WORKLOAD_H

#include "traces/loader/loader.h"

/* From the keys `workload`, `growth` and `resample`. The cluster must have been read. The loader
 * must outlive the workload. */
struct workload *workload_read(struct loader *loader, const struct value *scenario, GError **error);
void workload_destroy(struct workload *workload); /* Accepts NULL. */

/* A new reference to the pods by arrival, ties in the order written. Do not change them.
 * Safe to call from several threads. */
GArray *workload_pods(const struct workload *workload, uint64_t seed, GError **error);

bool workload_is_synthetic(const struct workload *workload); /* In any part. */
bool workload_varies(const struct workload *workload);       /* With the seed. */

typedef struct workload Workload;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_destroy)

#endif
