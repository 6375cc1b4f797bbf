/* Slurm's lists of trackable resources, such as "cpu=8,mem=64G,node=2,gres/gpu:a100=4". */
#ifndef TRACES_PODS_SLURM_TRES_H
#define TRACES_PODS_SLURM_TRES_H

#include "traces/pods/shape_draft.h"

/* Draft the part of the job that falls on its node number `index`. Totals are spread evenly, and
 * the first nodes take what is left over. `*nodes` is the list's node count, if it has one. */
bool slurm_tres_read(struct loader *loader, struct field tres, int64_t index, int64_t *nodes,
                     struct shape_draft *draft, GError **error);

#endif
