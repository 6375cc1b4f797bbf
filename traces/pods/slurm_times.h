/* When a job of sacct's output was submitted, could start, started and ended. */
#ifndef TRACES_PODS_SLURM_TIMES_H
#define TRACES_PODS_SLURM_TIMES_H

#include "traces/pods/slurm_row.h"
#include "traces/pods/trace.h"

/* What the rows of one file share. */
struct slurm_clock {
    struct trace *trace;
    size_t local_line; /* The last with a date without a zone, or 0. */
    size_t zoned_line;
    bool warned_of_change;
};

struct slurm_times {
    int64_t submitted_ms;
    /* Created when it became eligible. Never scheduled if it never ran. */
    struct recorded_times run;
    bool was_eligible; /* False only if the row shows that it was always held back. */
};

bool slurm_times_read(struct slurm_clock *clock, const struct slurm_row *row,
                      struct slurm_times *out, GError **error);

#endif
