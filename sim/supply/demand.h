/* Pods of one request and size, of which some number have to fit at once. A demand counts the
 * offers that are large enough for it, and brings that count up to date when it is asked. */
#ifndef SIM_SUPPLY_DEMAND_H
#define SIM_SUPPLY_DEMAND_H

#include "sim/supply/request_supply.h"

/* Its creator sets the first four members, and zeroes the rest. */
struct pod_demand {
    struct request_supply *supply;
    struct pod_size size;
    uint32_t together;
    bool on_own_nodes;

    uint64_t seen;                                   /* Of the supply's `offer_changes`. */
    int64_t fit_now;                                 /* Counting at most `together` on a node. */
    int64_t fit_but_for[OBSTACLES - FIRST_OBSTACLE]; /* How many more would. */
    int64_t fit_elsewhere;
};

static inline struct pod_demand demand_resized(const struct pod_demand *demand,
                                               struct pod_size size)
{
    return (struct pod_demand){demand->supply, size, demand->together, demand->on_own_nodes,
                               .seen = 0};
}

/* Returns false if the size is the same, and then it keeps its counts. */
static inline bool demand_resize(struct pod_demand *demand, struct pod_size size)
{
    if (demand->size.cpu_milli == size.cpu_milli && demand->size.memory_bytes == size.memory_bytes)
        return false;
    *demand = demand_resized(demand, size);
    return true;
}

/* If it is false, the pods cannot all be placed. */
bool demand_fits(struct pod_demand *demand);

/* CAUSE_QUEUE stands for "it fits". */
enum cause demand_cause(struct pod_demand *demand);

/* The cause for all sizes from that of `least` up to that of `most`, if it is the same; else
 * NO_CAUSE. The two differ only in size. */
enum cause demand_common_cause(struct pod_demand *least, struct pod_demand *most);

#endif
