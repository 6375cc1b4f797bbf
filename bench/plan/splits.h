/* The ways to divide a scenario's GPU quota among its ClusterQueues. A split says by how many steps
 * each quota differs from today's. */
#ifndef BENCH_PLAN_SPLITS_H
#define BENCH_PLAN_SPLITS_H

#include "bench/plan/spec.h"

#define MOST_NODE_KINDS 6

/* The quota of one flavor and resource. It moves between queues, but never becomes another. */
struct pool {
    uint32_t flavor;
    uint32_t resource;
    int64_t step;  /* In units of the resource. */
    double weight; /* GPUs in one unit. */
    guint first;   /* Its slots are those from `first` up to `end`. */
    guint end;
};

/* A ClusterQueue's nominal quota in a pool. */
struct slot {
    const struct pool *pool;
    uint32_t queue;
    uint32_t group;
    uint32_t place; /* Among the group's quotas. */
    int64_t today;  /* In units. */
    int64_t least;  /* In steps from that. */
    bool is_asked;  /* Some pod of the queue asks for the resource. */
};

struct splits {
    const struct scenario *scenario;
    struct pool *pools;
    guint pool_count;
    struct slot *slots;
    guint slot_count;
    GHashTable *queues_of_team;           /* From an interned name to an array of uint32_t. */
    uint32_t node_kinds[MOST_NODE_KINDS]; /* A node of each kind that the cluster could get. */
    guint kind_count;
};

/* A split, on a cluster with so many more nodes of each kind. */
struct split {
    int64_t nodes[MOST_NODE_KINDS];
    int64_t steps[]; /* By slot. */
};

/* The spec's arena owns them. */
struct splits *splits_create(const struct plan_spec *spec, const GArray *pods, GError **error);

int64_t common_divisor(int64_t a, int64_t b); /* The greatest. */

size_t split_size(const struct splits *splits);

/* Of today's if `split` is NULL. Free it with g_free(). */
struct split *split_copy(const struct splits *splits, const struct split *split);

static inline double pool_gpus(const struct pool *pool, int64_t steps)
{
    return (double)steps * (double)pool->step * pool->weight;
}

int64_t split_nominal(const struct splits *splits, const struct split *split, guint slot);
double split_gpus(const struct splits *splits, const struct split *split, guint slot);
double split_gain(const struct splits *splits, const struct split *split); /* GPUs, of all gains. */

/* The scenario under a split. It shares the rest with the original, and `arena` owns it. */
struct scenario *split_scenario(const struct splits *splits, const struct split *split,
                                struct arena *arena);

typedef struct split Split;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Split, g_free)

#endif
