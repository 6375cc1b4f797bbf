/* The slice counts of each plain node that is in full service, and their sums by type. With these,
 * most changes to a node cost a request's supply next to nothing. */
#ifndef SIM_SUPPLY_SLICE_TOTALS_H
#define SIM_SUPPLY_SLICE_TOTALS_H

#include "policies/support/slice_counts.h"
#include "sim/compiled/compiled.h"
#include "sim/supply/node_changes.h"

struct counted_slices {
    struct slice_counts counts;
    bool is_plain;
    uint32_t type;
};

struct slice_sum {
    int32_t spare[COUNT_SLOTS];
    int32_t slices[SLICE_KINDS];
};

struct slice_totals {
    const struct mig_cluster *cluster;
    struct node_changes *changes;
    uint64_t seen;
    struct counted_slices *nodes;
    struct slice_sum *sums;
    /* The changed nodes, but for plain ones that had no device to give before or after. */
    struct change_log notable;
};

struct change_log node_log_create(struct arena *arena, uint32_t node_count);
struct slice_totals *slice_totals_create(struct arena *arena, const struct mig_cluster *cluster,
                                         struct node_changes *changes);

void slice_totals_catch_up(struct slice_totals *totals);

#endif
