/* The conclusion of a comparison of policies, in a few sentences. */
#ifndef BENCH_REPORT_CONCLUSION_H
#define BENCH_REPORT_CONCLUSION_H

#include "bench/study/run_set.h"

/* Free it with g_free(). */
char *conclusion_of(const struct run_set *set);

#endif
