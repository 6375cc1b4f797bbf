/* The jobs of all the sacct exports of one workload. Consecutive exports repeat those that cross
 * their boundary, and the components of a heterogeneous job are rows of their own. */
#ifndef TRACES_SLURM_RECORDS_H
#define TRACES_SLURM_RECORDS_H

#include "traces/history/trace.h"

struct slurm_identity {
    const char *cluster;
    const char *id;
    int64_t submitted_ms;
    int64_t offset_ms; /* The entry's `at`. */
};

/* Add a job's pods to the trace. If an earlier export had the job, only the times of its pods are
 * updated. So no trace may be sorted or cut until all have been read. */
bool slurm_records_add(struct trace *trace, struct slurm_identity identity, struct recorded_job job,
                       const struct shape_draft *totals, GError **error);

/* Skip a job that has not started, though another export may show that it did. It was demand only
 * if it was eligible. `asks_for_gpus` is evidence that Slurm accounts for them. */
void slurm_records_skip(struct trace *trace, struct slurm_identity identity, bool was_eligible,
                        bool asks_for_gpus);

/* Once the workload is read: refuse it if it has Slurm's jobs, and the cluster has GPUs, but
 * nothing asks for one. */
bool slurm_records_finish(struct loader *loader, GError **error);

#endif
