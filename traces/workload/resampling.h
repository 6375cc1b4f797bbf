/* Draws a workload like a recorded one from its own days, with replacement: a block bootstrap. */
#ifndef TRACES_WORKLOAD_RESAMPLING_H
#define TRACES_WORKLOAD_RESAMPLING_H

#include "traces/loader/loader.h"

/* `setting` is the scenario's `resample`. The pods that will be drawn are taken out of the lists
 * that are traces. The result lasts as the loader does. */
struct resampling *resampling_create(struct loader *loader, const struct value *setting,
                                     const struct pod_list *lists, size_t list_count,
                                     GError **error);

/* Append one seed's pods. */
void resampling_draw(const struct resampling *resampling, uint64_t seed, GArray *pods);

/* Where a shape is marked in `used`, mark those of its drawings too. */
void resampling_mark_used(const struct resampling *resampling, bool *used);

#endif
