#include "policies/cluster/peer_counts.h"

static void add(struct peer_rule *rule, enum tally tally, uint32_t domain, int64_t amount)
{
    if (domain == NO_DOMAIN || !amount)
        return;

    int64_t count = number_map_add(&rule->counts, tally_key(tally, domain), amount);

    rule->occupied[tally] += (uint32_t)(count != 0) - (count != amount);
    rule->knows_least = false;
}

static void add_matching(struct peer_rule *rule, uint32_t node, int64_t amount)
{
    if (rule->scope)
        add(rule, TALLY_BY_NODE, node, amount);
    if (!rule->scope || bitset_has(rule->scope->eligible, node))
        add(rule, TALLY_MATCHING, rule->topology->domain_of_node[node], amount);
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
            int64_t count = peer_count(rule, TALLY_MATCHING, (uint32_t)(word * 64 + bit));

            rule->least = count < rule->least ? count : rule->least;
        }
    }
    return rule->least;
}

static bool reserve(struct mig_cluster *cluster, struct peer_rule *rule, size_t pods)
{
    return number_map_reserve(&rule->counts, &cluster->pool, TALLIES * pods + 1);
}

bool peer_counts_reserve(struct mig_cluster *cluster, struct peer_kind *kind)
{
    bool ready = number_map_reserve(&kind->on_node, &cluster->pool, 1);

    for (uint32_t i = 0; i < kind->matched.count; i++)
        ready &= reserve(cluster, kind->matched.items[i], 1);
    for (size_t i = 0; i < kind->spec->term_count; i++)
        ready &= reserve(cluster, kind->terms[i], 1);
    return ready;
}

void peer_counts_move(struct peer_kind *kind, uint32_t node, int64_t change)
{
    number_map_add(&kind->on_node, node, change);
    for (uint32_t i = 0; i < kind->matched.count; i++)
        add_matching(kind->matched.items[i], node, change);
    for (size_t i = 0; i < kind->spec->term_count; i++) {
        const struct mig_affinity_term *term = &kind->spec->terms[i];
        struct peer_rule *rule = kind->terms[i];
        uint32_t domain = rule->topology->domain_of_node[node];

        if (term->weight)
            add(rule, TALLY_PREFERRING, domain,
                change * (term->anti ? -term->weight : term->weight));
        else
            add(rule, term->anti ? TALLY_REPELLING : TALLY_ATTRACTING, domain, change);
    }
}

void peer_counts_match(struct mig_cluster *cluster, struct peer_rule *rule, struct peer_kind *kind)
{
    if (kind->on_node.count && !reserve(cluster, rule, kind->on_node.count))
        return;
    list_add(&kind->matched, &cluster->pool, rule);
    for (uint32_t node = 0; kind->on_node.count && node < cluster->node_count; node++)
        add_matching(rule, node, number_map_get(&kind->on_node, node));
}

/* A rule has no more counts by domain than by node, and those fill less than half of its table. So
 * this finds room without reserving any. */
void peer_counts_refresh_node(struct mig_cluster *cluster, uint32_t node)
{
    const struct list *scopes = &cluster->peers->topologies.scopes.objects;

    for (uint32_t i = 0; i < scopes->count; i++) {
        struct spread_scope *scope = scopes->items[i];
        int change = spread_scope_refresh_node(scope, cluster, node);

        for (uint32_t at = 0; change && at < scope->rules.count; at++) {
            struct peer_rule *rule = scope->rules.items[at];

            rule->knows_least = false;
            add(rule, TALLY_MATCHING, scope->topology->domain_of_node[node],
                change * number_map_get(&rule->counts, tally_key(TALLY_BY_NODE, node)));
        }
    }
}
