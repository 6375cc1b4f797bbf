#include "policies/cluster/node_set.h"

#include "policies/cluster/label_index.h"

static uint64_t hash_term(uint64_t hash, const struct mig_term *term)
{
    hash = hash_number(hash, term->expression_count);
    for (size_t i = 0; i < term->expression_count; i++) {
        const struct mig_expression *expression = &term->expressions[i];

        hash = hash_number(hash_text(hash, expression->key), expression->test);
        hash = hash_number(hash, expression->value_count);
        for (size_t at = 0; at < expression->value_count; at++)
            hash = hash_text(hash, expression->values[at]);
    }
    return hash;
}

/* Of all that mig_check_constraints() reads. */
static uint64_t hash_constraints(const struct mig_request_spec *spec)
{
    uint64_t hash = hash_number(spec->selector_count, spec->affinity_count);

    for (size_t i = 0; i < spec->selector_count; i++)
        hash = hash_text(hash_text(hash, spec->selector[i].key), spec->selector[i].value);
    for (size_t i = 0; i < spec->affinity_count; i++)
        hash = hash_term(hash, &spec->affinity[i]);
    hash = hash_number(hash, spec->toleration_count);
    for (size_t i = 0; i < spec->toleration_count; i++) {
        const struct mig_toleration *toleration = &spec->tolerations[i];

        hash = hash_text(hash_text(hash, toleration->key), toleration->value);
        hash = hash_number(hash_number(hash, toleration->any_value), toleration->effect);
    }
    for (size_t i = 0; spec->want_count && i < spec->model_count; i++)
        hash = hash_text(hash, spec->models[i]);
    return hash;
}

static void refresh_node(struct node_set *set, const struct mig_cluster *cluster, uint32_t node)
{
    enum mig_service service = cluster->nodes[node].service;
    bool allowed =
        bitset_has(set->permitted, node) &&
        (service == MIG_IN_SERVICE || (service == MIG_CORDONED && set->tolerates_cordon));

    if (allowed == bitset_has(set->allowed, node))
        return;
    bitset_flip(set->allowed, node);
    set->allowed_count += allowed ? 1 : UINT32_MAX;
}

struct matching {
    struct mig_cluster *cluster;
    const struct mig_request_spec *spec;
    struct node_set *set;
};

static void match_node(const struct matching *matching, uint32_t node)
{
    struct node_set *set = matching->set;

    if (bitset_has(set->permitted, node) ||
        mig_check_constraints(matching->spec, &matching->cluster->specs[node]) != MIG_FITS)
        return;
    bitset_flip(set->permitted, node);
    set->permitted_count++;
    refresh_node(set, matching->cluster, node);
}

/* An expression with `In` that a node must pass, and how many do. */
struct narrowing {
    struct mig_expression expression;
    size_t nodes;
};

static void narrow(struct mig_cluster *cluster, struct narrowing *best,
                   struct mig_expression expression)
{
    size_t nodes = 0;

    if (expression.test != MIG_IN)
        return;
    for (size_t i = 0; i < expression.value_count; i++) {
        const struct label_holder *first =
            label_holders(cluster, expression.key, expression.values[i]);

        nodes += first ? first->count : 0;
    }
    if (nodes < best->nodes)
        *best = (struct narrowing){expression, nodes};
}

/* Match the nodes that could pass both the selector and the term, which may be NULL. False if that
 * took all nodes. */
static bool match_narrowly(const struct matching *matching, const struct mig_term *term)
{
    struct mig_cluster *cluster = matching->cluster;
    const struct mig_label *selector = matching->spec->selector;
    struct narrowing best = {.nodes = cluster->node_count};

    for (size_t i = 0; i < matching->spec->selector_count; i++)
        narrow(cluster, &best,
               (struct mig_expression){selector[i].key, MIG_IN, &selector[i].value, 1});
    for (size_t i = 0; term && i < term->expression_count; i++)
        narrow(cluster, &best, term->expressions[i]);
    for (size_t i = 0; i < best.expression.value_count; i++)
        for (const struct label_holder *holder =
                 label_holders(cluster, best.expression.key, best.expression.values[i]);
             holder; holder = holder->next)
            match_node(matching, holder->node);
    if (best.nodes < cluster->node_count)
        return true;
    for (uint32_t node = 0; node < cluster->node_count; node++)
        match_node(matching, node);
    return false;
}

static void match_nodes(const struct matching *matching)
{
    const struct mig_request_spec *spec = matching->spec;

    if (!spec->affinity_count)
        match_narrowly(matching, NULL);
    for (size_t i = 0; i < spec->affinity_count; i++)
        if (!match_narrowly(matching, &spec->affinity[i]))
            return;
}

static void list_few_nodes(struct mig_cluster *cluster, struct node_set *set)
{
    struct pool *pool = &cluster->pool;
    uint32_t *next = set->few = POOL_NEW(pool, uint32_t, set->permitted_count);

    if (!cluster->small_sets)
        cluster->small_sets = POOL_NEW(pool, struct list, cluster->node_count);
    for (size_t word = 0; !pool->failed && word < cluster->node_words; word++) {
        FOR_EACH_BIT(bit, set->permitted[word]) {
            *next = (uint32_t)(word * 64 + bit);
            list_add(&cluster->small_sets[*next++], pool, set);
        }
    }
}

const struct node_set *node_set_find(struct mig_cluster *cluster,
                                     const struct mig_request_spec *spec)
{
    struct pool *pool = &cluster->pool;
    uint64_t hash = hash_constraints(spec);
    struct node_set *set = lookup_find(&cluster->node_sets, hash);

    if (set)
        return set;
    set = pool_calloc(pool, 1, sizeof *set + 2 * cluster->node_words * sizeof *set->permitted);
    if (!set)
        return NULL;
    set->allowed = set->permitted + cluster->node_words;
    set->tolerates_cordon = request_tolerates_cordon(spec);
    match_nodes(&(struct matching){cluster, spec, set});
    if (set->permitted_count <= MOST_FEW_NODES && 2 * set->permitted_count <= cluster->node_count)
        list_few_nodes(cluster, set);
    else
        list_add(&cluster->large_sets, pool, set);
    if (!pool->failed)
        lookup_add(&cluster->node_sets, pool, hash, set);
    return pool->failed ? NULL : set;
}

void node_sets_refresh_node(struct mig_cluster *cluster, uint32_t node)
{
    for (uint32_t i = 0; i < cluster->large_sets.count; i++)
        refresh_node(cluster->large_sets.items[i], cluster, node);
    for (uint32_t i = 0; cluster->small_sets && i < cluster->small_sets[node].count; i++)
        refresh_node(cluster->small_sets[node].items[i], cluster, node);
}
