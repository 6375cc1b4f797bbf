/* The pods that may be moved, by node. Only nodes that have changed are listed again. */
#ifndef POLICIES_MOVES_MOVABLE_H
#define POLICIES_MOVES_MOVABLE_H

#include "migpolicy/moves.h"
#include "migpolicy/peers.h"
#include "policies/cluster/cluster.h"

#define NO_BUDGET UINT32_MAX
#define SEVERAL_GPUS (-1)
#define NO_GPU INT32_MAX

/* What a search looks at. The first leaves out CPU, memory, pod slots, counted resources, peers and
 * budgets. Many more nodes are then alike, so it is quick to prove that no plan exists. */
enum view {
    DEVICES_ONLY,
    IN_FULL,
    VIEWS
};

/* A running pod that may be moved, or the waiting pod. */
struct movable {
    const struct mig_pod *pod; /* What it asks for in a new place. */
    uint64_t kind[VIEWS];      /* Pods of one kind fit in the same places. */
    int64_t least_units;       /* Of its devices, on any node. */
    bool needs_own_node;
    bool takes_cores;         /* Of a shared GPU. */
    struct mig_tenant tenant; /* From here on, only a running pod has them. */
    uint64_t holding[VIEWS]; /* Pods of a node with the same holding can stand in for each other. */
    uint64_t on_gpu[VIEWS];  /* The same, but for which GPU it is on. */
    int64_t units;           /* Of the devices that it holds. */
    int32_t gpu;
    uint32_t budget;
    bool has_whole_gpus; /* And no claim can name them, so it matters little which they are. */
    bool is_lifted;
};

struct node_pods {
    struct movable *pods; /* By `gpu`, and then the largest first. */
    uint32_t count;
    uint32_t with_devices;
    int64_t free_units; /* That pods could use, if they were arranged well. */
    int64_t most_units; /* These four are the greatest among the pods. */
    int64_t most_cpu_milli;
    int64_t most_memory_bytes;
    int64_t most_shrinkage; /* A pod may weigh less on another model. */
    uint64_t version;       /* Rises whenever the node is listed. */
    struct mig_device *devices;
    size_t pod_capacity;
    size_t device_capacity;
};

struct movables {
    struct mig_tenancy tenancy;
    mig_replacement_f *replacement;
    const struct mig_budgets *budgets;
    struct node_pods *nodes;
    struct request_key *keys; /* By request. */
    size_t key_count;
    int64_t free_units;
    uint64_t seen;
    uint64_t version; /* Rises with that of any node. */
    struct pool *pool;
};

/* Here and below, a lack of memory shows in the pool. */
void movables_catch_up(struct movables *movables);

/* Fill in the part of `out` that the waiting pod has too. */
void movables_describe(struct movables *movables, const struct mig_pod *pod, struct movable *out);

/* What a pod holds or needs of a device; NULL if it takes the device whole. */
static inline const struct part *part_of(const struct mig_request *request, uint32_t type,
                                         size_t want)
{
    const struct part *part = &request_parts(request, type)[want];

    return part->share ? part : NULL;
}

static inline uint64_t hash_add(uint64_t hash, uint64_t value)
{
    return mix_bits(hash + GOLDEN_GAMMA + mix_bits(value));
}

#endif
