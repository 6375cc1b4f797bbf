/* A budget of threads for loops that may nest. An inner loop takes up the threads that the outer
 * one has no more work for. */
#ifndef BENCH_WORKERS_H
#define BENCH_WORKERS_H

#include <glib.h>
#include <stdbool.h>

struct workers {
    gint idle; /* Start at the number of threads, less the caller's. */
};

typedef bool work_f(void *data, size_t item, GError **error);

/* Items begin in order. After a failure no more do, and the lowest failed item's error is given. */
bool workers_for(struct workers *workers, size_t count, work_f *work, void *data, GError **error);

#endif
