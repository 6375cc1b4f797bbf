/* The pod log: a CSV row for each pod of a run. */
#ifndef SIM_EXPLAIN_POD_LOG_H
#define SIM_EXPLAIN_POD_LOG_H

#include "sim/figures/outcomes.h"

#define POD_LOG_HEADER                                                                             \
    "policy,seed,name,arrival,start,end,state,node,devices,distinct_devices,reason,namespace,"     \
    "team\n"

/* `empty` is as for reason_for_pod(), and may be NULL if every pod started. */
void pod_log_append(GString *log, const struct outcomes *outcomes, const struct compiled *empty,
                    const struct run_result *run);

#endif
