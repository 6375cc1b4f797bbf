/* Turns shares of a GPU into MIG instances. */
#ifndef TRACES_WORKLOAD_AS_MIG_H
#define TRACES_WORKLOAD_AS_MIG_H

#include "traces/loader/loader.h"

/* The model whose profiles `as_mig` stands for, or NULL in `*out` if it is false or absent. */
bool as_mig_read(struct loader *loader, const struct value *value, const struct mig_model **out,
                 GError **error);

/* The profile with the fewest memory slices that hold the share; among those the nearest in
 * compute, then the smaller. NULL if none is large enough. */
const struct mig_profile *as_mig_profile(const struct mig_model *model, uint32_t share);

/* The shape with its share, if it has one, replaced. */
uint32_t as_mig_shape(struct loader *loader, const struct mig_model *model, uint32_t shape);

#endif
