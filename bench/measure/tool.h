/* What the benchmark programs share. */
#ifndef BENCH_MEASURE_TOOL_H
#define BENCH_MEASURE_TOOL_H

#include <glib.h>
#include <stdbool.h>

/* Print the error, if there is one, and exit with 2. */
void stop_on(const GError *error);

/* Print a line on a target, and return `met`. */
bool report(const char *what, bool met);

/* Call `work` on each of `count` items of `size` bytes, on all processors. */
void for_each_in_parallel(void *items, size_t count, size_t size, GFunc work);

#endif
