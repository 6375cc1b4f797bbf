#include "policies/cluster/peer_counts.h"

static void add(struct peer_counts *peers, struct peer_rule *rule, enum tally tally,
                uint32_t domain, int64_t amount)
{
    if (domain == NO_DOMAIN || !amount)
        return;

    int64_t count = number_map_add(&peers->counts, tally_key(rule->number, tally, domain), amount);

    rule->occupied[tally] += (uint32_t)(count != 0) - (count != amount);
    rule->knows_least = false;
}

static void add_matching(struct peer_counts *peers, struct peer_rule *rule, uint32_t node,
                         int64_t amount)
{
    if (rule->scope)
        add(peers, rule, TALLY_BY_NODE, node, amount);
    if (!rule->scope || bitset_has(rule->scope->eligible, node))
        add(peers, rule, TALLY_MATCHING, rule->topology->domain_of_node[node], amount);
}

int64_t peer_least_count(const struct mig_cluster *cluster, struct peer_rule *rule,
                         int32_t min_domains)
{
    uint32_t domains = spread_scope_count_domains(rule->scope, cluster);

    if (!domains || domains < (uint32_t)min_domains || rule->occupied[TALLY_MATCHING] < domains)
        return 0;
    if (rule->knows_least)
        return rule->least;
    rule->knows_least = true;
    rule->least = INT64_MAX;
    for (size_t word = 0; word < cluster->node_words; word++) {
        FOR_EACH_BIT(bit, rule->scope->domains[word]) {
            int64_t count = peer_count(cluster, rule, TALLY_MATCHING, (uint32_t)(word * 64 + bit));

            rule->least = count < rule->least ? count : rule->least;
        }
    }
    return rule->least;
}

bool peer_counts_reserve(struct mig_cluster *cluster, const struct peer_kind *kind)
{
    return number_map_reserve(&cluster->peers->counts, &cluster->pool,
                              1 + 2 * (size_t)kind->matched.count + kind->spec->term_count);
}

void peer_counts_move(struct mig_cluster *cluster, struct peer_kind *kind, uint32_t node,
                      int64_t change)
{
    struct peer_counts *peers = cluster->peers;

    kind->placed += (uint32_t)change;
    number_map_add(&peers->counts, tally_key(kind->number, TALLY_BY_NODE, node), change);
    for (uint32_t i = 0; i < kind->matched.count; i++)
        add_matching(peers, kind->matched.items[i], node, change);
    for (size_t i = 0; i < kind->spec->term_count; i++) {
        const struct mig_affinity_term *term = &kind->spec->terms[i];
        struct peer_rule *rule = kind->terms[i];
        uint32_t domain = rule->topology->domain_of_node[node];

        if (term->weight)
            add(peers, rule, TALLY_PREFERRING, domain,
                change * (term->anti ? -term->weight : term->weight));
        else
            add(peers, rule, term->anti ? TALLY_REPELLING : TALLY_ATTRACTING, domain, change);
    }
}

static int64_t pods_on(const struct mig_cluster *cluster, const struct peer_kind *kind,
                       uint32_t node)
{
    return number_map_get(&cluster->peers->counts, tally_key(kind->number, TALLY_BY_NODE, node));
}

bool peer_counts_hold(const struct mig_cluster *cluster, const struct peer_kind *kind,
                      uint32_t node)
{
    return pods_on(cluster, kind, node) > 0;
}

void peer_counts_match(struct mig_cluster *cluster, struct peer_rule *rule, struct peer_kind *kind)
{
    if (!number_map_reserve(&cluster->peers->counts, &cluster->pool, 2 * (size_t)kind->placed))
        return;
    list_add(&kind->matched, &cluster->pool, rule);
    for (uint32_t node = 0; kind->placed && node < cluster->node_count; node++)
        add_matching(cluster->peers, rule, node, pods_on(cluster, kind, node));
}

/* A domain has no more counts than its nodes have, and the table is kept half empty. So this finds
 * room without reserving any. */
void peer_counts_refresh_node(struct mig_cluster *cluster, uint32_t node)
{
    struct peer_counts *peers = cluster->peers;
    const struct list *scopes = &peers->topologies.scopes.objects;

    for (uint32_t i = 0; i < scopes->count; i++) {
        struct spread_scope *scope = scopes->items[i];
        int change = spread_scope_refresh_node(scope, cluster, node);

        for (uint32_t at = 0; change && at < scope->rules.count; at++) {
            struct peer_rule *rule = scope->rules.items[at];

            rule->knows_least = false;
            add(peers, rule, TALLY_MATCHING, scope->topology->domain_of_node[node],
                change *
                    number_map_get(&peers->counts, tally_key(rule->number, TALLY_BY_NODE, node)));
        }
    }
}
