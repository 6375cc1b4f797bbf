/* What a comparison of policies comes to, in a few sentences. */
#ifndef BENCH_REPORT_FINDING_H
#define BENCH_REPORT_FINDING_H

#include "bench/point.h"

/* Free it with g_free(). */
char *finding_of(const struct point *point);

#endif
