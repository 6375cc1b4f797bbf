/* Draws a workload like a recorded one from its own days, with replacement: a block bootstrap. */
#ifndef TRACES_PODS_RESAMPLING_H
#define TRACES_PODS_RESAMPLING_H

#include "traces/pods/pod.h"

/* `setting` is the scenario's `resample`; `recorded` is a list of pod arrays. The pods that will be
 * drawn are taken out of those. `begins_running` is as in struct trace, for any of them. */
struct resampling *resampling_create(struct loader *loader, const struct value *setting,
                                     const GPtrArray *recorded, bool begins_running,
                                     GError **error);
void resampling_destroy(struct resampling *resampling); /* Accepts NULL. */

/* Append one seed's pods. */
void resampling_draw(const struct resampling *resampling, uint64_t seed, GArray *pods);

#endif
