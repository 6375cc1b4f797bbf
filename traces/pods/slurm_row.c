#include "traces/pods/slurm_row.h"

const char *const slurm_column_names[SLURM_COLUMNS + 1] = {
    "submit",    "eligible", "start",     "end",     "elapsed",    "elapsedraw",
    "suspended", "jobid",    "jobidraw",  "nnodes",  "allocnodes", "alloccpus",
    "ncpus",     "ntasks",   "alloctres", "reqtres", "allocgres",  "reqgres",
    "state",     "nodelist", "account",   "cluster", NULL};

struct field slurm_cell(const struct slurm_row *row, enum slurm_column column)
{
    return (struct field){slurm_column_names[column], row->cells[column] ? row->cells[column] : "",
                          row->at};
}

struct field slurm_cell_or(const struct slurm_row *row, enum slurm_column column,
                           enum slurm_column other)
{
    return slurm_cell(row, *slurm_cell(row, column).text || !row->cells[other] ? column : other);
}

bool slurm_cell_is_cut(struct field cell)
{
    return g_str_has_suffix(cell.text, "+");
}

bool slurm_cell_check_whole(struct field cell, GError **error)
{
    return !slurm_cell_is_cut(cell) ||
           INPUT_FAIL(error, cell.at,
                      "%s is \"%s\", which sacct has cut short; run it with -P, or widen the "
                      "column with %s%%200",
                      cell.name, SHOWN(cell.text), cell.name);
}
