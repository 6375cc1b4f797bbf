#include "policies/cluster/label_index.h"

struct label_index {
    struct number_map firsts; /* From the hash of a value to a node, plus one. */
    struct label_holder holders[];
};

static const struct label_holder *first_holder(const struct label_index *index, uint64_t hash)
{
    int64_t first = number_map_get(&index->firsts, hash);

    return first ? &index->holders[first - 1] : NULL;
}

static struct label_index *index_key(struct mig_cluster *cluster, const char *key)
{
    struct label_index *index = pool_calloc(
        &cluster->pool, 1, sizeof *index + cluster->node_count * sizeof *index->holders);

    for (uint32_t node = 0; index && node < cluster->node_count; node++) {
        const struct mig_node_spec *spec = &cluster->specs[node];
        const char *value = key ? mig_node_label(spec, key) : spec->name;

        if (!value)
            continue;
        if (!number_map_reserve(&index->firsts, &cluster->pool, 1))
            return NULL;

        uint64_t hash = hash_text(0, value);
        const struct label_holder *next = first_holder(index, hash);

        index->holders[node] = (struct label_holder){next, node, next ? next->count + 1 : 1};
        number_map_add(&index->firsts, hash, next ? node - next->node : node + 1);
    }
    return index;
}

const struct label_holder *label_holders(struct mig_cluster *cluster, const char *key,
                                         const char *value)
{
    uint64_t hash = hash_text(0, key);
    struct label_index *index = lookup_find(&cluster->label_indexes, hash);

    if (!index && (index = index_key(cluster, key)))
        lookup_add(&cluster->label_indexes, &cluster->pool, hash, index);
    return index ? first_holder(index, hash_text(0, value ? value : "")) : NULL;
}
