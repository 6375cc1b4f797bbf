/* Arrivals that are bare numbers, and yet stand for dates and not for seconds. */
#ifndef TRACES_PODS_DISGUISED_DATES_H
#define TRACES_PODS_DISGUISED_DATES_H

#include "traces/pods/trace.h"

/* Would the arrivals of these pods, written as bare seconds, be taken for dates? */
bool arrivals_look_like_dates(const GArray *pods);

/* For a trace of bare numbers. Unix times make it dated, and other dates are refused, unless the
 * entry's `dates` says what the numbers are. */
bool disguised_dates_settle(struct trace *trace, struct location at, GError **error);

#endif
