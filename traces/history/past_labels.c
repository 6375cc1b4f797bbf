#include "traces/history/past_labels.h"

bool labels_suit(const struct mig_node_spec *node, const struct mig_request_spec *request)
{
    struct mig_node_spec open = *node;

    open.cordoned = false;
    open.taint_count = 0;
    return mig_check_constraints(request, &open) != MIG_UNFIT_SELECTOR;
}

/* A NULL value removes it. The labels that name the node or describe its GPUs stay as they are. */
static void set_label(struct arena *arena, struct mig_node_spec *node, struct mig_label label)
{
    if (g_str_equal(label.key, HOSTNAME_LABEL) || g_str_has_prefix(label.key, "nvidia.com/"))
        return;

    struct mig_label *labels = ARENA_NEW(arena, struct mig_label, node->label_count + 1);
    size_t count = 0;

    for (size_t i = 0; i < node->label_count; i++)
        if (!g_str_equal(node->labels[i].key, label.key))
            labels[count++] = node->labels[i];
    if (label.value)
        labels[count++] = label;
    node->labels = labels;
    node->label_count = count;
}

static const char *value_that_meets(const struct mig_expression *expression)
{
    if (expression->test == MIG_IN && expression->value_count)
        return expression->values[0];
    return expression->test == MIG_EXISTS ? "" : NULL;
}

const char *labels_make_suit(struct arena *arena, struct mig_node_spec *node,
                             const struct mig_request_spec *request)
{
    const char *key = NULL;

    for (size_t i = 0; i < request->selector_count; i++) {
        if (g_strcmp0(mig_node_label(node, request->selector[i].key), request->selector[i].value)) {
            key = request->selector[i].key;
            set_label(arena, node, request->selector[i]);
        }
    }

    struct mig_node_spec selected = *node;

    for (size_t i = 0; i < request->affinity_count && !labels_suit(node, request); i++) {
        const struct mig_term *term = &request->affinity[i];

        *node = selected;
        for (size_t at = 0; at < term->expression_count; at++) {
            const struct mig_expression *expression = &term->expressions[at];

            if (expression->key && !mig_term_matches(&(struct mig_term){expression, 1, 0}, node)) {
                key = expression->key;
                set_label(arena, node, (struct mig_label){key, value_that_meets(expression)});
            }
        }
    }
    return labels_suit(node, request) ? key : NULL;
}
