/* Looks for the lowest bill where list prices do not tell it. Beside an autoscaled group, each
 * reserved node adds its price and saves some of that group's, so the bill falls and then rises. */
#ifndef BENCH_PLAN_BILL_SEARCH_H
#define BENCH_PLAN_BILL_SEARCH_H

#include "bench/plan/answer.h"

/* Improve an answer whose counts are enough, and the cheapest such by list price. */
void search_bill(struct answer *answer, unsigned cheap_trials);

#endif
