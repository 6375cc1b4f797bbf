/* Compiles a pod's peer rules, and finds out which rules mean which pods. */
#include <string.h>

#include "policies/cluster/peer_counts.h"

#define ANY_ADDRESS "0.0.0.0"
#define EVERY_POD 0 /* In place of a label's hash. */

/* The kinds that have one label, and the rules that mean no pod without it. */
struct label_users {
    struct list kinds;
    struct list rules;
};

static bool selector_matches(const struct mig_label_selector *selector,
                             const struct mig_label *labels, size_t count)
{
    return selector &&
           (!selector->expression_count ||
            mig_term_matches(
                &(struct mig_term){selector->expressions, selector->expression_count, 0},
                &(struct mig_node_spec){.labels = labels, .label_count = count}));
}

static bool term_matches(const struct mig_affinity_term *term, const char *own_space,
                         const struct mig_peer_spec *pod)
{
    bool in_space = term->namespace_count || term->namespace_selector
                        ? selector_matches(term->namespace_selector, pod->namespace_labels,
                                           pod->namespace_label_count)
                        : strcmp(own_space, pod->space) == 0;

    for (size_t i = 0; i < term->namespace_count; i++)
        in_space |= strcmp(term->namespaces[i], pod->space) == 0;
    return in_space && selector_matches(term->pods, pod->labels, pod->label_count);
}

static void match_if_meant(struct mig_cluster *cluster, struct peer_rule *rule,
                           struct peer_kind *kind)
{
    for (size_t i = 0; i < rule->term_count; i++)
        if (!term_matches(&rule->terms[i], rule->space, kind->spec))
            return;
    if (!rule->scope || !kind->spec->terminating)
        peer_counts_match(cluster, rule, kind);
}

static struct label_users *users_of(struct mig_cluster *cluster, uint64_t label)
{
    struct label_users *users = lookup_find(&cluster->peers->by_label, label);

    if (!users && (users = POOL_NEW(&cluster->pool, struct label_users, 1)))
        lookup_add(&cluster->peers->by_label, &cluster->pool, label, users);
    return users;
}

static uint64_t hash_label(const char *key, const char *value)
{
    return hash_text(hash_text(0, key), value);
}

static void file_rule(struct mig_cluster *cluster, struct peer_rule *rule, uint64_t label)
{
    struct label_users *users = users_of(cluster, label);

    if (!users || (users->rules.count && users->rules.items[users->rules.count - 1] == rule))
        return;
    list_add(&users->rules, &cluster->pool, rule);
    for (uint32_t i = 0; i < users->kinds.count; i++)
        match_if_meant(cluster, rule, users->kinds.items[i]);
}

static void file_kind(struct mig_cluster *cluster, struct peer_kind *kind, uint64_t label)
{
    struct label_users *users = users_of(cluster, label);

    if (!users || (users->kinds.count && users->kinds.items[users->kinds.count - 1] == kind))
        return;
    list_add(&users->kinds, &cluster->pool, kind);
    for (uint32_t i = 0; i < users->rules.count; i++)
        match_if_meant(cluster, users->rules.items[i], kind);
}

/* Of the selector's In expressions, the one whose labels are least used so far; NULL if none. */
static const struct mig_expression *rarest_expression(const struct peer_counts *peers,
                                                      const struct mig_label_selector *selector)
{
    const struct mig_expression *rarest = NULL;
    size_t fewest = SIZE_MAX;

    for (size_t i = 0; i < selector->expression_count; i++) {
        const struct mig_expression *each = &selector->expressions[i];
        size_t uses = 0;

        for (size_t at = 0; at < each->value_count; at++) {
            const struct label_users *users =
                lookup_find(&peers->by_label, hash_label(each->key, each->values[at]));

            uses += users ? (size_t)users->kinds.count + users->rules.count : 0;
        }
        if (each->test == MIG_IN && uses < fewest) {
            rarest = each;
            fewest = uses;
        }
    }
    return rarest;
}

static void find_pods_of_rule(struct mig_cluster *cluster, struct peer_rule *rule)
{
    if (!rule->term_count || !rule->terms->pods)
        return;

    const struct mig_expression *rarest = rarest_expression(cluster->peers, rule->terms->pods);

    if (!rarest)
        file_rule(cluster, rule, EVERY_POD);
    for (size_t i = 0; rarest && i < rarest->value_count; i++)
        file_rule(cluster, rule, hash_label(rarest->key, rarest->values[i]));
}

static uint64_t hash_selector(uint64_t hash, const struct mig_label_selector *selector)
{
    hash = hash_number(hash, selector ? selector->expression_count + 1 : 0);
    for (size_t i = 0; selector && i < selector->expression_count; i++) {
        const struct mig_expression *each = &selector->expressions[i];

        hash = hash_number(hash_number(hash_text(hash, each->key), each->test), each->value_count);
        for (size_t at = 0; at < each->value_count; at++)
            hash = hash_text(hash, each->values[at]);
    }
    return hash;
}

static uint64_t hash_rule(const struct peer_rule *rule)
{
    uint64_t hash = hash_number((uintptr_t)rule->topology, (uintptr_t)rule->scope);

    for (size_t i = 0; i < rule->term_count; i++) {
        const struct mig_affinity_term *term = &rule->terms[i];

        hash = hash_selector(hash_selector(hash, term->pods), term->namespace_selector);
        hash =
            hash_text(hash, term->namespace_count || term->namespace_selector ? NULL : rule->space);
        for (size_t at = 0; at < term->namespace_count; at++)
            hash = hash_text(hash, term->namespaces[at]);
    }
    return hash;
}

/* The one rule with this hash. NULL if memory has run out. */
static struct peer_rule *intern_rule(struct mig_cluster *cluster, uint64_t hash,
                                     struct peer_rule wanted)
{
    struct peer_counts *peers = cluster->peers;
    struct peer_rule *rule = lookup_find(&peers->rules, hash);

    if (rule || cluster->pool.failed || !(rule = POOL_NEW(&cluster->pool, struct peer_rule, 1)))
        return rule;
    *rule = wanted;
    if (rule->scope)
        list_add(&rule->scope->rules, &cluster->pool, rule);
    find_pods_of_rule(cluster, rule);
    if (!cluster->pool.failed)
        lookup_add(&peers->rules, &cluster->pool, hash, rule);
    return rule;
}

static struct peer_rule *rule_of_terms(struct mig_cluster *cluster,
                                       const struct mig_affinity_term *terms, size_t count,
                                       const char *space, const char *key)
{
    struct peer_rule rule = {terms, count, space,
                             .topology = topology_of(&cluster->peers->topologies, cluster, key)};

    return intern_rule(cluster, hash_rule(&rule), rule);
}

/* The pods that use a port on one address, or with NULL on any. */
static struct peer_rule *rule_of_port(struct mig_cluster *cluster, const struct mig_host_port *port,
                                      const char *address)
{
    return intern_rule(
        cluster, hash_text(hash_text(port->port, port->protocol ? port->protocol : "TCP"), address),
        (struct peer_rule){.topology = topology_of(&cluster->peers->topologies, cluster, NULL)});
}

static void add_port(struct mig_cluster *cluster, struct peer_kind *kind,
                     const struct mig_host_port *port)
{
    struct pool *pool = &cluster->pool;
    const char *address = port->ip && *port->ip ? port->ip : ANY_ADDRESS;
    struct peer_rule *on_any = rule_of_port(cluster, port, NULL);
    struct peer_rule *on_own = rule_of_port(cluster, port, address);
    struct peer_rule *on_all = rule_of_port(cluster, port, ANY_ADDRESS);

    list_add(&kind->matched, pool, on_any);
    list_add(&kind->matched, pool, on_own);
    list_add(&kind->clashing_ports, pool, on_own == on_all ? on_any : on_own);
    if (on_own != on_all)
        list_add(&kind->clashing_ports, pool, on_all);
}

static struct peer_kind *kind_of(struct mig_cluster *cluster, const struct mig_peer_spec *spec)
{
    struct pool *pool = &cluster->pool;
    struct peer_kind *kind = lookup_find(&cluster->peers->kinds, (uintptr_t)spec);

    if (kind || !(kind = POOL_NEW(pool, struct peer_kind, 1)))
        return kind;
    *kind = (struct peer_kind){spec, .terms = POOL_NEW(pool, struct peer_rule *, spec->term_count)};
    for (size_t i = 0; !pool->failed && i < spec->term_count; i++) {
        const struct mig_affinity_term *term = &spec->terms[i];

        kind->terms[i] = rule_of_terms(cluster, term, 1, spec->space, term->topology_key);
        if (kind->terms[i])
            kind->terms[i]->repels |= term->anti && !term->weight;
    }
    for (size_t i = 0; i < spec->port_count; i++)
        add_port(cluster, kind, &spec->ports[i]);
    file_kind(cluster, kind, EVERY_POD);
    for (size_t i = 0; i < spec->label_count; i++)
        file_kind(cluster, kind, hash_label(spec->labels[i].key, spec->labels[i].value));
    if (!pool->failed)
        lookup_add(&cluster->peers->kinds, pool, (uintptr_t)spec, kind);
    return kind;
}

static void compile_affinity(struct mig_cluster *cluster, struct request_peers *own)
{
    const struct mig_peer_spec *spec = own->kind->spec;
    struct mig_affinity_term *required =
        POOL_NEW(&cluster->pool, struct mig_affinity_term, spec->term_count);
    size_t count = 0;

    for (size_t i = 0; required && i < spec->term_count; i++)
        if (!spec->terms[i].anti && !spec->terms[i].weight)
            required[count++] = spec->terms[i];
    for (size_t i = 0; i < count; i++)
        list_add(&own->affinity, &cluster->pool,
                 rule_of_terms(cluster, required, count, spec->space, required[i].topology_key));
    own->is_own_peer = own->affinity.count && list_has(&own->kind->matched, *own->affinity.items);
}

static void compile_spread(struct mig_cluster *cluster, const struct mig_request *base,
                           struct request_peers *own)
{
    const struct mig_peer_spec *spec = own->kind->spec;
    struct mig_affinity_term *terms =
        POOL_NEW(&cluster->pool, struct mig_affinity_term, spec->constraint_count);

    own->spread = POOL_NEW(&cluster->pool, struct spread_rule, spec->constraint_count);
    for (size_t i = 0; !cluster->pool.failed && i < spec->constraint_count; i++) {
        const struct mig_label_selector *pods = terms[i].pods = spec->constraints[i].pods;
        struct spread_scope *scope =
            spread_scope_of(&cluster->peers->topologies, cluster, base, spec, i);
        /* kube-scheduler counts no pod for an empty selector. */
        struct peer_rule rule = {&terms[i], pods && pods->expression_count, spec->space,
                                 scope ? scope->topology : NULL, .scope = scope};

        own->spread[i] = (struct spread_rule){intern_rule(cluster, hash_rule(&rule), rule),
                                              term_matches(&terms[i], spec->space, spec)};
    }
}

static bool spec_is_valid(const struct mig_peer_spec *spec)
{
    for (size_t i = 0; i < spec->term_count; i++)
        if (!spec->terms[i].topology_key || spec->terms[i].weight < 0)
            return false;
    for (size_t i = 0; i < spec->constraint_count; i++)
        if (!spec->constraints[i].topology_key || spec->constraints[i].max_skew < 1 ||
            spec->constraints[i].min_domains < 0)
            return false;
    return spec->space != NULL;
}

enum mig_status mig_request_with_peers(struct mig_cluster *cluster, const struct mig_request *base,
                                       const struct mig_peer_spec *spec,
                                       enum mig_peer_filters filters,
                                       const struct mig_request **out)
{
    struct pool *pool = &cluster->pool;

    if (!spec || !spec_is_valid(spec))
        return MIG_BAD_REQUEST;
    pool->failed = false;
    if (!cluster->peers)
        cluster->peers = POOL_NEW(pool, struct peer_counts, 1);

    struct mig_request *request = POOL_NEW(pool, struct mig_request, 1);
    struct request_peers *own = POOL_NEW(pool, struct request_peers, 1);

    if (pool->failed)
        return MIG_NO_MEMORY;
    *own = (struct request_peers){.kind = kind_of(cluster, spec), .filters = filters};
    if (own->kind && !pool->failed && filters == MIG_FILTER_ALL) {
        compile_affinity(cluster, own);
        compile_spread(cluster, base->base, own);
    }
    if (pool->failed)
        return MIG_NO_MEMORY;
    *request = *base;
    request->id = cluster->request_count++;
    request->peers = own;
    request->has_extras = true;
    *out = request;
    return MIG_OK;
}
