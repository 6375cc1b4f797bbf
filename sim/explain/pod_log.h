/* The pod log: a CSV row for each pod of a run. */
#ifndef SIM_EXPLAIN_POD_LOG_H
#define SIM_EXPLAIN_POD_LOG_H

#include "sim/figures/outcomes.h"

#define POD_LOG_HEADER                                                                             \
    "policy,seed,name,arrival,start,end,state,node,devices,distinct_devices,reason,namespace,"     \
    "team\n"

#define POD_LOG_PIECE 60000 /* In bytes: about how much is written at a time. */

/* Takes the rows that are in `log`, and empties it. */
typedef void pod_log_drain_f(void *data, GString *log);

/* With a `drain`, `log` stays short and is left empty. `empty` is as for reason_for_pod(), and may
 * be NULL if every pod started. */
bool pod_log_append(GString *log, pod_log_drain_f *drain, void *data,
                    const struct outcomes *outcomes, const struct compiled *empty,
                    const struct run_result *run, GError **error);

#endif
