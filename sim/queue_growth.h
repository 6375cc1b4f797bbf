/* Was the queue still growing at the last arrival? Then waits measure the trace's length as much as
 * the cluster. docs/results.md states the rule. */
#ifndef SIM_QUEUE_GROWTH_H
#define SIM_QUEUE_GROWTH_H

#include "sim/history.h"
#include "sim/result.h"

/* `empty` is a testbed of the same pods that nothing has run on. */
struct queue_growth queue_growth_judge(const struct history *history, const struct testbed *empty);

#endif
