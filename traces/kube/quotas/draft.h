/* The quotas while they are put together. */
#ifndef TRACES_KUBE_QUOTAS_DRAFT_H
#define TRACES_KUBE_QUOTAS_DRAFT_H

#include "traces/kube/quotas/kept.h"

#define NO_INDEX UINT32_MAX

/* What Kueue's Configuration says of the pods that it manages, and of what they ask for. */
struct kueue_settings {
    bool is_stated;
    const struct value *integrations; /* NULL for the default. */
    bool manages_unlabelled;
    struct mig_term namespaces;
    const struct value *excluded; /* Prefixes of resources. */
    bool ignores_undeclared;
    const struct value *transformations;
};

struct quota_draft {
    struct loader *loader;
    struct quotas *quotas;
    struct kueue_settings settings;
    GHashTable *resources; /* These four lead from a name to its index, plus one. */
    GHashTable *flavors;
    GHashTable *queues;
    GHashTable *cohorts;
    GPtrArray *selectors; /* By ClusterQueue, its namespaceSelector as a struct mig_term or NULL. */
};

struct quota_draft quota_draft_begin(struct loader *loader);

static inline uint32_t index_named(GHashTable *table, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, name)) - 1; /* Or NO_INDEX. */
}

/* Each returns the index. The resource is added only if it is new. */
uint32_t quota_draft_resource(struct quota_draft *draft, const char *name);
uint32_t quota_draft_add_flavor(struct quota_draft *draft, struct flavor flavor);
uint32_t quota_draft_add_node(struct quota_draft *draft, struct quota_node node);

/* With Kueue's defaults. */
struct quota_node quota_node_named(const char *name, struct location at, bool is_cohort);

/* In the units of struct pair_quota. */
bool quota_amount_read(const struct value *value, const char *resource, int64_t *out,
                       GError **error);

#endif
