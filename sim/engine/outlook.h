/* The cluster as one request sees it, summed over the nodes and brought up to date node by node. */
#ifndef SIM_ENGINE_OUTLOOK_H
#define SIM_ENGINE_OUTLOOK_H

#include "policies/change_log.h"
#include "sim/engine/sketches.h"
#include "sim/testbed.h"

/* Pods of the request with one CPU and memory, of which `together` have to fit at once. */
struct asker {
    int64_t cpu_milli;
    int64_t memory_bytes;
    int64_t together;
    bool on_own_nodes;
    int64_t fit_now;                /* How many fit, counting at most `together` on a node. */
    int64_t fit_but_for[OBSTACLES]; /* How many more would. */
    int64_t fit_elsewhere;
    guint position; /* In the outlook's list. */
};

struct outlook *outlook_create(struct testbed *testbed, const struct mig_pod *pod,
                               const struct sketches *sketches);
void outlook_destroy(struct outlook *outlook); /* Accepts NULL. */

/* The sketches must have caught up with the same log. */
void outlook_catch_up(struct outlook *outlook, const struct change_log *changes);

/* An asker's counts are kept up to date while it is in the list. */
void outlook_add(struct outlook *outlook, struct asker *asker);
void outlook_remove(struct outlook *outlook, struct asker *asker);

/* The cause for every lone pod, if its CPU and memory make no difference; else NO_CAUSE. */
enum cause outlook_common_cause(struct outlook *outlook);

/* CAUSE_QUEUE stands for "it fits". */
enum cause outlook_cause(struct outlook *outlook, const struct asker *asker);

/* Of the GPUs in service whose model would do. */
int64_t outlook_free_units(const struct outlook *outlook);

#endif
