/* One row of sacct's output, however the file lays it out. */
#ifndef TRACES_PODS_SLURM_ROW_H
#define TRACES_PODS_SLURM_ROW_H

#include "traces/input/field.h"

#define SACCT_ADVICE "sacct -P --format=JobID,Account,Submit,Eligible,Start,End,AllocTRES"

/* Dates, then what begins with a digit, then lists of TRES: slurm_layout.c tells them apart so. */
enum slurm_column {
    SLURM_SUBMIT,
    SLURM_ELIGIBLE,
    SLURM_START,
    SLURM_END,
    SLURM_ELAPSED,
    SLURM_ELAPSED_RAW,
    SLURM_SUSPENDED,
    SLURM_JOB_ID,
    SLURM_JOB_ID_RAW,
    SLURM_NNODES,
    SLURM_ALLOC_NODES,
    SLURM_ALLOC_CPUS,
    SLURM_NCPUS,
    SLURM_NTASKS,
    SLURM_ALLOC_TRES,
    SLURM_REQ_TRES,
    SLURM_ALLOC_GRES,
    SLURM_REQ_GRES,
    SLURM_STATE,
    SLURM_NODE_LIST,
    SLURM_ACCOUNT,
    SLURM_CLUSTER,
    SLURM_COLUMNS
};

extern const char *const slurm_column_names[SLURM_COLUMNS + 1]; /* In lower case. */

struct slurm_row {
    const char *cells[SLURM_COLUMNS]; /* Trimmed; NULL if the file has no such column. */
    struct location at;
};

/* Its text is empty if the file has no such column. */
struct field slurm_cell(const struct slurm_row *row, enum slurm_column column);

/* The cell of `column`, or that of `other` if the first is empty. */
struct field slurm_cell_or(const struct slurm_row *row, enum slurm_column column,
                           enum slurm_column other);

/* Without -P, sacct cuts a value that is too long for its column, and ends it in "+". */
bool slurm_cell_is_cut(struct field cell);
bool slurm_cell_check_whole(struct field cell, GError **error);

#endif
