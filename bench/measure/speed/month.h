/* A synthetic month with all features at once. docs/performance.md describes its make-up. */
#ifndef BENCH_MEASURE_SPEED_MONTH_H
#define BENCH_MEASURE_SPEED_MONTH_H

#include <glib.h>
#include <stdbool.h>

/* Write DIRECTORY/month.yaml and the files that it names, with exactly so many pods. The load is
 * the same for any number of nodes, which is a multiple of 100. A million pods on 1,000 nodes
 * arrive within about 30 days. */
bool write_month(const char *directory, unsigned pods, unsigned nodes, GError **error);

#endif
