/* The supplies of a run, one for each request, and the demands that its lines make on them. The
 * queues ask them whether a gang could fit, and the causes why pods wait. */
#ifndef SIM_SUPPLY_SUPPLIES_H
#define SIM_SUPPLY_SUPPLIES_H

#include "sim/compiled/gangs.h"
#include "sim/supply/demand.h"

struct supplies {
    struct node_changes changes; /* Their owner notes each change to a node here. */
    struct compiled *compiled;
    struct arena *arena;
    struct slice_totals *slice_totals;
    GHashTable *of_requests;
    struct pod_size *least_sizes; /* By request. NULL until they are needed. */
    struct pod_demand **of_lines;
    size_t idle_count;
};

struct supplies *supplies_create(struct compiled *compiled, struct arena *arena);

/* Of the pod's request, whatever its peers, and of its node if it names one. */
struct request_supply *supplies_of_pod(struct supplies *supplies, const struct mig_pod *pod);

/* A supply that minds only these nodes. */
struct request_supply *supplies_on_nodes(struct supplies *supplies, const struct mig_pod *pod,
                                         struct few_nodes nodes);

/* A supply for which every node is elsewhere. Requests that differ only in their constraints share
 * it. */
struct request_supply *supplies_elsewhere(struct supplies *supplies, const struct mig_pod *pod);

/* Say that the supplies of these demands are in steady use, and when that is over. Only so many
 * idle ones stay built. */
void supplies_hold(struct supplies *supplies, const struct pod_demand *demands, uint32_t count);
void supplies_release(struct supplies *supplies, const struct pod_demand *demands, uint32_t count);

/* One for each part of the line's gang, or one for its lone pod. */
struct pod_demand *supplies_demands_of(struct supplies *supplies, uint32_t line);

/* All parts that ask the same supply as the first, at the least of their sizes. */
struct pod_demand demand_of_bulk(const struct pod_demand *parts, uint32_t count);

/* For parts that each fit by themselves. If it is false, they do not fit together. */
bool demand_bulk_fits(const struct pod_demand *parts, uint32_t count);

/* If it is false, the members of the gang cannot all be placed. */
bool supplies_may_hold(struct supplies *supplies, const struct gang *gang);

#endif
