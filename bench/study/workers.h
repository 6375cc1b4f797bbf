/* The program's one thread pool: a budget of threads for parallel loops. Loops may nest, and an
 * inner loop takes up the threads that the outer one has no more work for. */
#ifndef BENCH_STUDY_WORKERS_H
#define BENCH_STUDY_WORKERS_H

#include <glib.h>
#include <stdbool.h>

struct workers {
    gint idle; /* Start at the number of threads, less the caller's. */
};

typedef bool work_f(void *data, size_t item, GError **error);

/* Call `work` for the items 0 to `count` - 1, which start in that order. After a failure no more
 * start, and the error is that of the lowest item that failed. */
bool workers_for(struct workers *workers, size_t count, work_f *work, void *data, GError **error);

#endif
