/* The scenario's `growth`: more of the same work, or less, at the same times of day. */
#ifndef TRACES_WORKLOAD_GROWTH_H
#define TRACES_WORKLOAD_GROWTH_H

#include "traces/synthetic/generator.h"

#define LEAST_GROWTH 0.01
#define MOST_GROWTH 1000

/* Repeat or drop pods evenly, so that each kind of request comes `factor` times as often. */
bool growth_apply(struct loader *loader, double factor, GArray **pods, struct location at,
                  GError **error);

bool growth_apply_to_generator(struct loader *loader, double factor, struct generator *generator,
                               GError **error);

/* The shape for the `copy`th repetition of a pod, which must not join the original's gang or claim
 * the place that the original was found in. `mark` tells one kind of copy from another. */
uint32_t shape_of_copy(struct loader *loader, uint32_t shape, char mark, unsigned copy);

/* What was decided for an earlier pod of the shape's gang or workload; or else `own`, which then
 * holds for the later ones. The table is by name. */
void *decision_of_group(GHashTable *decisions, const struct shape *shape, void *own);

#endif
