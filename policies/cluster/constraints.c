/* Which nodes a request may use: Kubernetes' rules for taints, selectors and node affinity. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "policies/cluster/cluster.h"

static bool same_text(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

const char *mig_node_label(const struct mig_node_spec *node, const char *key)
{
    for (size_t i = 0; i < node->label_count; i++)
        if (strcmp(node->labels[i].key, key) == 0)
            return node->labels[i].value;
    return NULL;
}

static bool is_listed(const struct mig_expression *expression, const char *value)
{
    for (size_t i = 0; value && i < expression->value_count; i++)
        if (strcmp(expression->values[i], value) == 0)
            return true;
    return false;
}

static bool read_integer(const char *text, long long *value)
{
    char *end = NULL;

    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && !*end && !errno;
}

static bool expression_matches(const struct mig_expression *expression,
                               const struct mig_node_spec *node)
{
    const char *value = expression->key ? mig_node_label(node, expression->key) : node->name;
    long long number = 0;
    long long bound = 0;

    switch (expression->test) {
    case MIG_IN:
        return is_listed(expression, value);
    case MIG_NOT_IN:
        return !is_listed(expression, value);
    case MIG_EXISTS:
        return value != NULL;
    case MIG_DOES_NOT_EXIST:
        return value == NULL;
    case MIG_GREATER_THAN:
    case MIG_LESS_THAN:
        break;
    }
    if (!value || expression->value_count != 1 || !read_integer(value, &number) ||
        !read_integer(expression->values[0], &bound))
        return false;
    return expression->test == MIG_GREATER_THAN ? number > bound : number < bound;
}

bool mig_term_matches(const struct mig_term *term, const struct mig_node_spec *node)
{
    for (size_t i = 0; i < term->expression_count; i++)
        if (!expression_matches(&term->expressions[i], node))
            return false;
    return term->expression_count > 0;
}

bool mig_tolerates(const struct mig_request_spec *spec, const struct mig_taint *taint)
{
    for (size_t i = 0; i < spec->toleration_count; i++) {
        const struct mig_toleration *toleration = &spec->tolerations[i];

        if ((toleration->effect == MIG_EFFECT_ANY || toleration->effect == taint->effect) &&
            (same_text(toleration->key, "") || same_text(toleration->key, taint->key)) &&
            (toleration->any_value || same_text(toleration->value, taint->value)))
            return true;
    }
    return false;
}

bool request_selects(const struct mig_request_spec *spec, const struct mig_node_spec *node)
{
    for (size_t i = 0; i < spec->selector_count; i++) {
        const char *value = mig_node_label(node, spec->selector[i].key);

        if (!value || !same_text(value, spec->selector[i].value))
            return false;
    }
    for (size_t i = 0; i < spec->affinity_count; i++)
        if (mig_term_matches(&spec->affinity[i], node))
            return true;
    return spec->affinity_count == 0;
}

bool request_accepts_model(const struct mig_request_spec *spec, const struct mig_model *model)
{
    for (size_t i = 0; model && i < spec->model_count; i++)
        if (mig_model_is_called(model, spec->models[i]))
            return true;
    return spec->model_count == 0 || spec->want_count == 0;
}

bool request_tolerates_cordon(const struct mig_request_spec *spec)
{
    return mig_tolerates(spec, &(struct mig_taint){"node.kubernetes.io/unschedulable", NULL,
                                                   MIG_EFFECT_NO_SCHEDULE});
}

bool request_tolerates_node(const struct mig_request_spec *spec, const struct mig_node_spec *node)
{
    for (size_t i = 0; i < node->taint_count; i++)
        if (node->taints[i].effect != MIG_EFFECT_PREFER_NO_SCHEDULE &&
            !mig_tolerates(spec, &node->taints[i]))
            return false;
    return true;
}

enum mig_fit mig_check_constraints(const struct mig_request_spec *spec,
                                   const struct mig_node_spec *node)
{
    if (node->cordoned && !request_tolerates_cordon(spec))
        return MIG_UNFIT_CORDONED;
    if (!request_tolerates_node(spec, node))
        return MIG_UNFIT_TAINT;
    if (!request_selects(spec, node))
        return MIG_UNFIT_SELECTOR;
    return request_accepts_model(spec, node->model) ? MIG_FITS : MIG_UNFIT_MODEL;
}
