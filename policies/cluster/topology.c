#include "policies/cluster/topology.h"

#include <string.h>

static bool number_domains(const struct mig_cluster *cluster, const char *key, uint32_t *domains)
{
    struct pool scratch = {0};
    struct number_map first_nodes = {0}; /* Plus one. */
    bool ready = number_map_reserve(&first_nodes, &scratch, cluster->node_count);

    for (uint32_t node = 0; ready && node < cluster->node_count; node++) {
        const char *value = key ? mig_node_label(&cluster->specs[node], key) : NULL;
        uint64_t hash = hash_text(key ? 0 : node, value);

        if (!number_map_get(&first_nodes, hash))
            number_map_add(&first_nodes, hash, node + 1);
        domains[node] =
            key && !value ? NO_DOMAIN : (uint32_t)number_map_get(&first_nodes, hash) - 1;
    }
    pool_free(&scratch);
    return ready;
}

const struct topology *topology_of(struct topologies *all, struct mig_cluster *cluster,
                                   const char *key)
{
    struct pool *pool = &cluster->pool;
    struct topology *topology = lookup_find(&all->by_key, hash_text(0, key));

    if (topology || !(topology = POOL_NEW(pool, struct topology, 1)))
        return topology;
    topology->domain_of_node = POOL_NEW(pool, uint32_t, cluster->node_count);
    pool->failed = pool->failed || !number_domains(cluster, key, topology->domain_of_node);
    if (pool->failed)
        return NULL;
    lookup_add(&all->by_key, pool, hash_text(0, key), topology);
    return topology;
}

static bool is_selected(const struct mig_request_spec *request, const struct mig_peer_spec *spec,
                        const struct mig_spread_constraint *own, const struct mig_node_spec *node)
{
    for (size_t i = 0; i < spec->constraint_count; i++)
        if (spec->constraints[i].schedule_anyway == own->schedule_anyway &&
            !mig_node_label(node, spec->constraints[i].topology_key))
            return false;
    return (!own->honors_taints || request_tolerates_node(request, node)) &&
           (own->ignores_node_affinity ||
            (request_selects(request, node) && request_accepts_model(request, node->model)));
}

static uint64_t hash_scope(const struct mig_request *base, const struct mig_peer_spec *spec,
                           const struct mig_spread_constraint *own)
{
    uint64_t hash = hash_text(base->id, own->topology_key);

    for (size_t i = 0; i < spec->constraint_count; i++)
        if (spec->constraints[i].schedule_anyway == own->schedule_anyway)
            hash = hash_text(hash, spec->constraints[i].topology_key);
    return hash_number(hash, 2U * own->honors_taints + own->ignores_node_affinity);
}

struct spread_scope *spread_scope_of(struct topologies *all, struct mig_cluster *cluster,
                                     const struct mig_request *base,
                                     const struct mig_peer_spec *spec, size_t constraint)
{
    /* Kubernetes taints a node that is cordoned or down. */
    static const struct mig_taint down = {"node.kubernetes.io/unreachable", NULL,
                                          MIG_EFFECT_NO_SCHEDULE};
    const struct mig_spread_constraint *own = &spec->constraints[constraint];
    struct pool *pool = &cluster->pool;
    uint64_t hash = hash_scope(base, spec, own);
    struct spread_scope *scope = lookup_find(&all->scopes, hash);

    if (scope || !(scope = POOL_NEW(pool, struct spread_scope, 1)))
        return scope;
    *scope = (struct spread_scope){
        .topology = topology_of(all, cluster, own->topology_key),
        .selected = POOL_NEW(pool, uint64_t, cluster->node_words),
        .eligible = POOL_NEW(pool, uint64_t, cluster->node_words),
        .domains = POOL_NEW(pool, uint64_t, cluster->node_words),
        .keeps = {[MIG_IN_SERVICE] = true,
                  [MIG_CORDONED] = !own->honors_taints || base->nodes->tolerates_cordon,
                  [MIG_DOWN] = !own->honors_taints || mig_tolerates(&base->spec, &down)}};
    if (pool->failed)
        return NULL;
    for (uint32_t node = 0; node < cluster->node_count; node++) {
        if (is_selected(&base->spec, spec, own, &cluster->specs[node]))
            bitset_flip(scope->selected, node);
        spread_scope_refresh_node(scope, cluster, node);
    }
    lookup_add(&all->scopes, pool, hash, scope);
    return scope;
}

int spread_scope_refresh_node(struct spread_scope *scope, const struct mig_cluster *cluster,
                              uint32_t node)
{
    bool eligible = bitset_has(scope->selected, node) && scope->keeps[cluster->nodes[node].service];

    if (eligible == bitset_has(scope->eligible, node))
        return 0;
    bitset_flip(scope->eligible, node);
    scope->is_stale = true;
    return eligible ? 1 : -1;
}

uint32_t spread_scope_count_domains(struct spread_scope *scope, const struct mig_cluster *cluster)
{
    if (!scope->is_stale)
        return scope->domain_count;
    scope->is_stale = false;
    scope->domain_count = 0;
    memset(scope->domains, 0, cluster->node_words * sizeof *scope->domains);
    for (uint32_t node = 0; node < cluster->node_count; node++) {
        uint32_t domain = scope->topology->domain_of_node[node];

        if (bitset_has(scope->eligible, node) && !bitset_has(scope->domains, domain)) {
            bitset_flip(scope->domains, domain);
            scope->domain_count++;
        }
    }
    return scope->domain_count;
}
