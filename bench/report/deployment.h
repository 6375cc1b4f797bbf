/* How much of a policy a cluster can have. `migsim serve` always chooses the node, but the devices
 * on it only under DRA. */
#ifndef BENCH_REPORT_DEPLOYMENT_H
#define BENCH_REPORT_DEPLOYMENT_H

#include "bench/study/run_set.h"

#define NOT_RUN G_MAXUINT

/* A policy in full, and with the stock choice of devices: their positions, or NOT_RUN. */
struct pairing {
    guint full;
    guint node_only;
};

struct pairing pairing_of(const struct scenario *scenario, guint policy);

/* Which of the two the scenario's cluster can have, followed by `gains` if any. NULL for
 * a policy of the stock scheduler. Free it with g_free(), like the next. */
char *deployment_note(const struct scenario *scenario, guint policy, const char *gains);

/* The same for the policy to choose, or else for one that was run in both ways. May be NULL. */
char *deployment_of_run(const struct scenario *scenario, const struct run_set *set);

#endif
