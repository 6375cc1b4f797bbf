/* A cluster's status as one page that needs no other file. */
#ifndef BENCH_REPORT_STATUS_PAGE_H
#define BENCH_REPORT_STATUS_PAGE_H

#include "sim/status/status.h"

/* Free it with g_free(). */
char *status_page(const struct status *status);

#endif
