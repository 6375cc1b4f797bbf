/* The results of `migsim run`, for a person. */
#ifndef CLI_COMPARISON_TABLE_H
#define CLI_COMPARISON_TABLE_H

#include "sim/result.h"
#include "sim/scenario.h"

/* `runs` is ordered as comparison_run() returns it. */
void comparison_table_print(const struct scenario *scenario, const GArray *runs);

#endif
