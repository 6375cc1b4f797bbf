/* The results of `migsim run`, for a person. */
#ifndef CLI_COMPARISON_TABLE_H
#define CLI_COMPARISON_TABLE_H

#include "bench/point.h"

void comparison_table_print(const struct scenario *scenario, const struct point *point);

#endif
