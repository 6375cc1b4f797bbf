/* What a Slurm job held: its trackable resources, such as "cpu=8,mem=64G,node=2,gres/gpu:a100=4",
 * and the generic resources of releases up to 20.02, such as "gpu:v100:4". */
#ifndef TRACES_SLURM_TRES_H
#define TRACES_SLURM_TRES_H

#include "traces/requests/shape_draft.h"
#include "traces/slurm/gpu_types.h"
#include "traces/slurm/rows.h"

/* Put the job's totals over all its `*nodes` into the draft. A share of a GPU is not a total, but
 * what the job holds on each node. */
bool slurm_tres_read(struct loader *loader, struct slurm_gpu_types *types,
                     const struct slurm_row *row, struct shape_draft *totals, int64_t *nodes,
                     GError **error);

#endif
