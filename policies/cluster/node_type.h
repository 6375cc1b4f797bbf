/* What a kind of node offers: for each profile, its resource name and replicas. */
#ifndef POLICIES_CLUSTER_NODE_TYPE_H
#define POLICIES_CLUSTER_NODE_TYPE_H

#include "migpolicy/parts.h"
#include "policies/geometry/geometry.h"

/* What the parts of one GPU use up. The first few are in billionths. */
enum {
    PART_MEMORY,
    PART_CORES = MIG_MAX_CAPACITIES,
    PART_SLOTS,
    PART_AMOUNTS
};

/* How a node's GPUs are shared, from its labels. */
struct sharing {
    const char *scheme; /* Empty if there is none. */
    uint32_t memory_mib;
    uint32_t limits[PART_AMOUNTS];
};

struct sharing sharing_of(const struct mig_node_spec *node);

struct node_type {
    const struct mig_geometry *geometry;
    struct mig_plugin_config plugin;
    const struct mig_slices *slices;
    bool claims_only;
    int64_t slice_units;
    uint32_t offered;     /* Mask of profiles. */
    uint32_t time_sliced; /* Likewise. */
    uint16_t replicas[PROFILE_SLOTS];
    int64_t replica_units[PROFILE_SLOTS]; /* Rounded down; the last replica takes the rest. */
    char resources[PROFILE_SLOTS][MIG_RESOURCE_NAME_SIZE];
    struct sharing sharing;
};

/* False if the node's replica counts are out of range. */
bool node_type_init(struct node_type *type, const struct mig_geometry *geometry,
                    const struct mig_node_spec *node);
bool node_type_is(const struct node_type *type, const struct mig_model *model,
                  const struct mig_node_spec *node, const struct sharing *sharing);

/* Mask of the profiles offered under this name. */
uint32_t node_type_profiles(const struct node_type *type, const char *resource);

#endif
