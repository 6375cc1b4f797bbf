/* A Node says how many instances it has, but not on which GPU. This finds them a layout. */
#ifndef TRACES_KUBE_NODES_INSTANCE_LAYOUT_H
#define TRACES_KUBE_NODES_INSTANCE_LAYOUT_H

#include "traces/loader/loader.h"

struct instance_count {
    const char *profile;
    unsigned count;
};

/* Append `gpu_count` fixed layouts to `gpus`: the same on each if that works, else packed. False,
 * with nothing appended, if the model cannot hold the instances. */
bool instance_layout_fit(struct arena *arena, const struct mig_model *model,
                         const struct instance_count *instances, size_t kinds, int64_t gpu_count,
                         GArray *gpus);

/* How many GPUs the instances fill, leaving room for none of their profiles; 0 if they do not. */
unsigned instance_layout_filled_gpus(struct arena *arena, const struct mig_model *model,
                                     const struct instance_count *instances, size_t kinds);

/* Append as many GPUs as the instances need, of a made-up model without placement rules, which is
 * returned. Its profiles have the sizes of `like`'s, or those usual for their compute slices. */
const struct mig_model *instance_layout_count(struct loader *loader, const struct mig_model *like,
                                              const struct instance_count *instances, size_t kinds,
                                              GArray *gpus);

#endif
