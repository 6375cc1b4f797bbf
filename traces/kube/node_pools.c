#include "traces/kube/node_pools.h"

#include <string.h>

static const struct mig_node_spec *node_at(const struct loader *loader, guint index)
{
    return &g_array_index(loader->nodes, struct mig_node_spec, index);
}

/* As in gke-nodepool, agentpool, karpenter.sh/nodepool and eks.amazonaws.com/nodegroup. */
static const struct mig_label *pool_label(const struct mig_node_spec *node)
{
    for (size_t i = 0; i < node->label_count; i++)
        for (const char *const *end = KEYS("pool", "nodegroup", "node-group"); *end; end++)
            if (g_str_has_suffix(node->labels[i].key, *end))
                return &node->labels[i];
    return NULL;
}

const struct node_pool *node_pools_find(const struct loader *loader, struct arena *arena)
{
    struct node_pool *pools = ARENA_NEW(arena, struct node_pool, loader->nodes->len + 1);
    const struct mig_model *model = NULL;
    bool labels_differ = false;
    bool models_differ = false;

    for (guint i = 0; i < loader->nodes->len; i++) {
        pools[i] = (struct node_pool){pool_label(node_at(loader, i)), node_at(loader, i)->model};
        labels_differ |= g_strcmp0(pools[i].label ? pools[i].label->value : NULL,
                                   pools[0].label ? pools[0].label->value : NULL) != 0;
        model = model ? model : pools[i].model;
        models_differ |= pools[i].model && strcmp(pools[i].model->name, model->name) != 0;
    }
    for (guint i = 0; i < loader->nodes->len; i++) {
        pools[i].label = labels_differ ? pools[i].label : NULL;
        pools[i].model = models_differ ? pools[i].model : NULL;
    }
    return pools;
}

void node_pool_confine(struct node_pool pool, struct shape_draft *draft, struct arena *scratch)
{
    struct mig_request_spec *request = &draft->request;
    struct mig_label *selector = ARENA_NEW(scratch, struct mig_label, request->selector_count + 1);

    for (size_t i = 0; i < request->selector_count; i++) {
        selector[i] = request->selector[i];
        if (!g_strv_contains(KEYS("kubernetes.io/os", "kubernetes.io/arch"), selector[i].key))
            return;
    }
    if (pool.label) {
        selector[request->selector_count++] = *pool.label;
        request->selector = selector;
    } else if (pool.model && request->want_count && !request->model_count) {
        draft->models[request->model_count++] = g_intern_string(pool.model->name);
    }
}
