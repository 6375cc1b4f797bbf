/* What a plain node has free, for every profile at once. A node is plain if it has few GPUs, and
 * none is time-sliced, shared or withheld. One sum of these counts serves all requests, whereas the
 * amounts of migpolicy/supply.h need a sum for each. */
#ifndef POLICIES_SUPPORT_SLICE_COUNTS_H
#define POLICIES_SUPPORT_SLICE_COUNTS_H

#include "migpolicy/supply.h"

#define COUNT_SLOTS 16 /* One for each profile, and the last for the whole GPU. */
#define NO_SLOT COUNT_SLOTS

enum {
    UNCUT_MEMORY, /* Slices, like the rest. */
    UNCUT_COMPUTE,
    FREE_IN_LAYOUTS,
    FREE_IN_ALL,
    SLICE_KINDS
};

struct slice_counts {
    /* Devices that it could give if an instance could start anywhere. */
    uint8_t by_size[COUNT_SLOTS];
    uint8_t spare[COUNT_SLOTS]; /* Those of them that exist. */
    uint8_t slices[SLICE_KINDS];
};

/* False, with `out` all zeros, unless the node is plain. */
bool slice_counts_of_node(const struct mig_cluster *cluster, uint32_t node,
                          struct slice_counts *out);

/* Which of the counts of one type of node matter to a request, and how to scale them. */
struct slice_key {
    unsigned slot; /* NO_SLOT if the type has nothing for it. */
    int64_t width;
    int64_t per_memory_slice; /* Amounts, as in struct mig_want_supply. */
    int64_t per_compute_slice;
    int64_t slice_units;
};

/* False unless the request wants devices of one profile, on any GPU of any node. */
bool slice_key(const struct mig_cluster *cluster, const struct mig_request *request, uint32_t type,
               struct slice_key *out);

#endif
