#include "policies/cluster/node_filters.h"

struct node_filters *node_filters_create(struct mig_cluster *cluster)
{
    struct pool *pool = &cluster->pool;
    struct node_filters *filters = POOL_NEW(pool, struct node_filters, 1);

    if (filters)
        *filters =
            (struct node_filters){cluster,
                                  NEVER_CAUGHT_UP,
                                  POOL_NEW(pool, uint64_t, PROFILE_SLOTS * cluster->node_words),
                                  POOL_NEW(pool, uint32_t, cluster->node_count),
                                  POOL_NEW(pool, uint64_t, cluster->node_words),
                                  POOL_NEW(pool, struct headroom, cluster->node_words)};
    return filters;
}

static inline void refresh_node(void *data, uint32_t node)
{
    const struct node_filters *filters = data;
    const struct mig_node_status *status = &filters->cluster->nodes[node].status;
    size_t words = filters->cluster->node_words;

    FOR_EACH_BIT(profile, filters->offered[node] ^ status->available)
        bitset_flip(&filters->offering[profile * words], node);
    filters->offered[node] = status->available;
    bitset_set(filters->busy, node, status->held_units != 0);
    headroom_raise(filters->headroom, node, status);
}

void node_filters_catch_up(struct node_filters *filters)
{
    change_log_catch_up(&filters->cluster->changed_nodes, &filters->seen, refresh_node, filters);
}
