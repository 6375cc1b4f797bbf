/* Details of a want: a part of a GPU given as memory and cores, a DRA claim whose size depends on
 * the node, and how the devices are divided among containers. */
#ifndef MIGPOLICY_PARTS_H
#define MIGPOLICY_PARTS_H

#include "migpolicy/cluster.h"

/* Labels that say how a node's GPUs are shared. Each may be left out. */
#define MIG_LABEL_SCHEME "migsim/gpu-sharing"    /* Who hands out the parts, such as "hami". */
#define MIG_LABEL_MEMORY "migsim/gpu-memory"     /* MiB of each GPU that can be asked for. */
#define MIG_LABEL_CORES "migsim/gpu-cores"       /* Of each GPU; 100 unless given. */
#define MIG_LABEL_SPLIT "migsim/gpu-split-count" /* The most parts on one GPU. */

#define MIG_ALL_CORES 100U
#define MIG_FULL_CAPACITY 1000000000U /* Capacities are in billionths. */
#define MIG_MAX_CAPACITIES 4

/* What a claim takes on the nodes of one of its matches. */
struct mig_claim_use {
    uint32_t count; /* Of devices; 0 for the want's own count. */
    /* Of each device, which must be a whole GPU. The first is what the part weighs. With all zeros
     * the devices are taken whole. */
    uint32_t consumes[MIG_MAX_CAPACITIES];
};

/* The want's own `count` and `share` are the least that it takes on any node. A field left zero
 * does not apply. */
struct mig_want_details {
    const char *scheme; /* Only nodes with this MIG_LABEL_SCHEME give the part, */
    bool any_scheme;    /* unless this is set. */
    uint32_t memory_mib;
    uint32_t memory_percent;  /* Without `memory_mib`: so much of the GPU's, in whole MiB. */
    uint32_t memory_step_mib; /* The GPU's memory is first rounded down to a multiple of this. */
    /* Asking for all 100 takes a GPU that holds nothing. A GPU with none left takes no part. */
    uint32_t cores;
    const struct mig_claim_use *uses; /* One for each of the want's matches. */
    const uint32_t *containers;       /* How many of the devices each gets, in order. */
    size_t container_count;
};

/* `amount` as a part of `capacity`, rounded down but not to 0. Needs 0 <= amount <= capacity. */
uint32_t mig_capacity_part(int64_t amount, int64_t capacity);

/* MiB of each GPU: MIG_LABEL_MEMORY, else nvidia.com/gpu.memory, else the model's, else 0. */
uint32_t mig_node_gpu_memory(const struct mig_node_spec *node);

/* What a want takes on a type of node: so many devices, and if not 0, this share of each. */
uint32_t mig_want_count(const struct mig_request *request, uint32_t type, unsigned want);
uint32_t mig_want_share(const struct mig_request *request, uint32_t type, unsigned want);

/* Could the GPU give the want one device now? Unlike `share_room`, this checks every capacity. */
bool mig_gpu_serves(const struct mig_cluster *cluster, const struct mig_request *request,
                    uint32_t node, unsigned gpu, unsigned want);

/* Does some container see fewer devices than it asked for, having got one device twice? */
bool mig_short_of_devices(const struct mig_request *request, const struct mig_decision *decision);

#endif
