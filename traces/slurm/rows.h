/* The rows of sacct's output. It prints cells between bars, with nothing quoted, or columns of a
 * fixed width above a line of dashes. Neither is CSV. */
#ifndef TRACES_SLURM_ROWS_H
#define TRACES_SLURM_ROWS_H

#include "traces/input/field.h"
#include "traces/input/stream.h"

#define SACCT_ADVICE "sacct -P --format=JobID,Account,Submit,Eligible,Start,End,AllocTRES"

/* The order matters to could_be() in rows.c: dates, then what begins with a digit, then lists of
 * TRES. */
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

/* Is this sacct's own output? The stream must be at its start, here and for slurm_layout_read(). */
bool slurm_layout_matches(const struct stream *stream);

/* Call `read_row` for each row that is not empty, until it fails. */
typedef bool slurm_row_f(const struct slurm_row *row, void *data, GError **error);
bool slurm_layout_read(struct stream *stream, slurm_row_f *read_row, void *data, GError **error);

#endif
