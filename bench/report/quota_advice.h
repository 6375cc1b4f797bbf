/* Whether more quota would help. A pod that is not admitted waits with the cause `quota` even if no
 * GPU is free for it, so that cause alone would send the reader to the wrong remedy. */
#ifndef BENCH_REPORT_QUOTA_ADVICE_H
#define BENCH_REPORT_QUOTA_ADVICE_H

#include "bench/study/run_set.h"

/* It replays the reference policy's first seed without quotas. NULL unless much of the wait is for
 * quota. Free it with g_free(). */
char *quota_advice(const struct scenario *scenario, const struct run_set *set,
                   struct workers *workers);

#endif
