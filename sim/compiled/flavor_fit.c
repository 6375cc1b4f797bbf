#include "sim/compiled/flavor_fit.h"

#include "traces/requests/labels.h"

struct flavor_fit {
    struct arena *arena;
    const struct loader *loader;
    const bool **barred; /* By request, like the next. */
    bool *is_known;
};

struct flavor_fit *flavor_fit_create(struct arena *arena, const struct loader *loader)
{
    uint32_t count = shapes_request_count(loader->shapes);

    return ARENA_MAKE(arena, struct flavor_fit, arena, loader,
                      ARENA_NEW(arena, const bool *, count), ARENA_NEW(arena, bool, count));
}

static bool tolerates(const struct mig_request_spec *request, const struct flavor *flavor)
{
    const struct mig_request_spec own = {.tolerations = flavor->tolerations,
                                         .toleration_count = flavor->toleration_count};

    for (size_t i = 0; i < flavor->taint_count; i++)
        if (flavor->taints[i].effect != MIG_EFFECT_PREFER_NO_SCHEDULE &&
            !mig_tolerates(request, &flavor->taints[i]) && !mig_tolerates(&own, &flavor->taints[i]))
            return false;
    return true;
}

static const char *label_of(const struct flavor *flavor, const char *key)
{
    for (size_t i = 0; key && i < flavor->label_count; i++)
        if (g_str_equal(flavor->labels[i].key, key))
            return flavor->labels[i].value;
    return NULL;
}

static bool term_allows(const struct mig_term *term, const struct flavor *flavor)
{
    for (size_t i = 0; i < term->expression_count; i++)
        if (label_of(flavor, term->expressions[i].key) &&
            !labels_match(flavor->labels, flavor->label_count, &term->expressions[i], 1))
            return false;
    return true;
}

/* Only the flavor's own keys count. */
static bool selects(const struct mig_request_spec *request, const struct flavor *flavor)
{
    for (size_t i = 0; i < request->selector_count; i++) {
        const char *value = label_of(flavor, request->selector[i].key);

        if (value && !g_str_equal(value, request->selector[i].value))
            return false;
    }
    for (size_t i = 0; i < request->affinity_count; i++)
        if (term_allows(&request->affinity[i], flavor))
            return true;
    return !request->affinity_count;
}

static bool has_labels(const struct mig_node_spec *node, const struct flavor *flavor)
{
    for (size_t i = 0; i < flavor->label_count; i++)
        if (g_strcmp0(mig_node_label(node, flavor->labels[i].key), flavor->labels[i].value))
            return false;
    return true;
}

/* A trace's list of GPU models stands for a selector, which Kueue would have seen. */
static bool has_wanted_model(const struct mig_request_spec *request, const struct flavor *flavor,
                             const GArray *nodes)
{
    const struct mig_model *tried = NULL;

    if (!request->model_count || !request->want_count || !flavor->label_count)
        return true;
    for (guint i = 0; i < nodes->len; i++) {
        const struct mig_node_spec *node = &g_array_index(nodes, struct mig_node_spec, i);

        if (!node->model || node->model == tried || !has_labels(node, flavor))
            continue;
        tried = node->model;
        for (size_t at = 0; at < request->model_count; at++)
            if (mig_model_is_called(tried, request->models[at]))
                return true;
    }
    return false;
}

const bool *flavor_fit_barred(struct flavor_fit *fit, uint32_t request)
{
    const struct quotas *quotas = fit->loader->quotas;
    const struct mig_request_spec *spec = shapes_request(fit->loader->shapes, request);
    bool *barred = NULL;

    if (fit->is_known[request])
        return fit->barred[request];
    for (guint i = 0; i < quotas->flavors->len; i++) {
        const struct flavor *flavor = flavor_at(quotas, i);

        if (tolerates(spec, flavor) && selects(spec, flavor) &&
            has_wanted_model(spec, flavor, fit->loader->nodes))
            continue;
        if (!barred)
            barred = ARENA_NEW(fit->arena, bool, quotas->flavors->len);
        barred[i] = true;
    }
    fit->is_known[request] = true;
    return fit->barred[request] = barred;
}
