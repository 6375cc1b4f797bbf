/* What the benchmark programs share. */
#ifndef BENCH_MEASURE_PROGRAM_H
#define BENCH_MEASURE_PROGRAM_H

#include <glib.h>
#include <stdbool.h>

#include "bench/study/workers.h"

/* Print the error, if there is one, and exit with 2. */
void stop_on(const GError *error);

/* Print a line on a target, and return `met`. */
bool print_target(bool met, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* As workers_for(), on all processors. Exits on an error. */
void run_in_parallel(size_t count, work_f *work, void *data);

#endif
