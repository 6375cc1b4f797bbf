#include "policies/cluster/node_filters.h"

#include "policies/geometry/geometry.h"
#include "policies/support/bits.h"

struct node_filters *node_filters_create(struct pool *pool, const struct mig_cluster *cluster,
                                         const struct change_log *changed_nodes)
{
    struct node_filters *filters = POOL_NEW(pool, struct node_filters, 1);
    size_t words = bitset_words(mig_node_count(cluster));

    if (filters)
        *filters =
            (struct node_filters){.cluster = cluster,
                                  .changed_nodes = changed_nodes,
                                  .seen = NEVER_CAUGHT_UP,
                                  .node_words = words,
                                  .offering = POOL_NEW(pool, uint64_t, PROFILE_SLOTS * words),
                                  .offered = POOL_NEW(pool, uint32_t, mig_node_count(cluster)),
                                  .busy = POOL_NEW(pool, uint64_t, words),
                                  .headroom = POOL_NEW(pool, struct headroom, words)};
    return filters;
}

static inline void refresh_node(void *data, uint32_t node)
{
    const struct node_filters *filters = data;
    const struct mig_node_status *status = mig_node_status(filters->cluster, node);

    FOR_EACH_BIT(profile, filters->offered[node] ^ status->available)
        bitset_flip(&filters->offering[profile * filters->node_words], node);
    filters->offered[node] = status->available;
    bitset_set(filters->busy, node, status->held_units != 0);
    headroom_raise(filters->headroom, node, status);
}

void node_filters_catch_up(struct node_filters *filters)
{
    change_log_catch_up(filters->changed_nodes, &filters->seen, refresh_node, filters);
}
