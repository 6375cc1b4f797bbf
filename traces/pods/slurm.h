/* The output of Slurm's sacct, as sacct prints it. One that was saved as CSV is `slurm_format`. */
#ifndef TRACES_PODS_SLURM_H
#define TRACES_PODS_SLURM_H

#include "traces/pods/trace.h"

/* The keys of a workload entry that only such a file heeds. */
#define SLURM_KEYS "gpu_types", "shards_per_gpu", "mps_per_gpu"

/* The stream must be at its start for both. */
bool slurm_is_raw_output(const struct stream *stream);
bool slurm_read_raw(struct stream *stream, struct trace *trace, GError **error);

#endif
