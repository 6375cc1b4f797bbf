/* Pending time by cause, and what disrupted pods, with a column for each policy. */
#ifndef CLI_BREAKDOWN_TABLES_H
#define CLI_BREAKDOWN_TABLES_H

#include <glib.h>

/* `runs` is ordered as comparison_run() returns it. A table with nothing to show is left out. */
void breakdown_tables_print(const GArray *runs, guint policy_count);

#endif
