/* The two layouts in which sacct prints: cells between bars, with nothing quoted, and columns of a
 * fixed width above a line of dashes. Neither is CSV. */
#ifndef TRACES_PODS_SLURM_LAYOUT_H
#define TRACES_PODS_SLURM_LAYOUT_H

#include "traces/input/stream.h"
#include "traces/pods/slurm_row.h"

/* The stream must be at its start for both. */
bool slurm_layout_matches(const struct stream *stream);

/* Call `read_row` for each row that is not empty, until it fails. */
typedef bool slurm_row_f(const struct slurm_row *row, void *data, GError **error);
bool slurm_layout_read(struct stream *stream, slurm_row_f *read_row, void *data, GError **error);

#endif
