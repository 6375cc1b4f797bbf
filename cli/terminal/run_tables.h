/* The results of `migsim run`, as tables for the terminal. */
#ifndef CLI_TERMINAL_RUN_TABLES_H
#define CLI_TERMINAL_RUN_TABLES_H

#include <glib.h>

#include "bench/study/past.h"

/* If `is_brief`, only the main columns of the first table, and the conclusion. `on_quota` is from
 * quota_advice(). */
void run_tables_print(const struct scenario *scenario, const struct run_set *set,
                      const struct past *past, const char *on_quota, bool is_brief);

#endif
