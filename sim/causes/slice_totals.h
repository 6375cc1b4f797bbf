/* The slice counts of each plain node that is in full service, and their sums by type. With these,
 * most changes to a node cost a request's supply next to nothing. */
#ifndef SIM_CAUSES_SLICE_TOTALS_H
#define SIM_CAUSES_SLICE_TOTALS_H

#include "policies/support/change_log.h"
#include "policies/support/slice_counts.h"
#include "sim/engine/state.h"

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
    const struct node_record *records;
    struct counted_slices *nodes;
    struct slice_sum *sums;
    /* The changed nodes, but for plain ones that had no device to give before or after. */
    struct change_log notable;
};

/* Both are in the engine's arena. */
struct change_log node_log_create(const struct engine *engine);
struct slice_totals *slice_totals_create(const struct engine *engine);

/* Call it for every node at first, and then for each that has changed. */
void slice_totals_refresh(void *slice_totals, uint32_t node);

#endif
