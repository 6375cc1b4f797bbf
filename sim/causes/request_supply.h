/* The cluster as one request sees it, summed over the nodes and brought up to date node by node. */
#ifndef SIM_CAUSES_REQUEST_SUPPLY_H
#define SIM_CAUSES_REQUEST_SUPPLY_H

#include "sim/causes/slice_totals.h"

/* Pods of the request with one CPU and memory, of which `together` have to fit at once. */
struct demand {
    int64_t cpu_milli;
    int64_t memory_bytes;
    int64_t together;
    bool on_own_nodes;
    int64_t fit_now;                /* How many fit, counting at most `together` on a node. */
    int64_t fit_but_for[OBSTACLES]; /* How many more would. */
    int64_t fit_elsewhere;
    guint position; /* In the supply's list. */
};

struct request_supply *request_supply_create(struct compiled *compiled, const struct mig_pod *pod,
                                             const struct slice_totals *slice_totals);
void request_supply_destroy(struct request_supply *supply); /* Accepts NULL. */

/* The slice totals must have caught up with the same log. */
void request_supply_catch_up(struct request_supply *supply, const struct change_log *changes);

/* A demand's counts are kept up to date from when it is added until it is removed. */
void request_supply_add(struct request_supply *supply, struct demand *demand);
void request_supply_remove(struct request_supply *supply, struct demand *demand);

/* The cause for every lone pod, if its CPU and memory make no difference; else NO_CAUSE. */
enum cause request_supply_common_cause(struct request_supply *supply);

/* CAUSE_QUEUE stands for "it fits". */
enum cause request_supply_cause(struct request_supply *supply, const struct demand *demand);

/* Of the GPUs in service whose model would do. */
int64_t request_supply_free_units(const struct request_supply *supply);

#endif
