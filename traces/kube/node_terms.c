#include "traces/kube/node_terms.h"

static bool read_expression(struct arena *arena, const struct value *entry, bool on_name,
                            struct mig_expression *expression, GError **error)
{
    const struct value *values = value_get(entry, "values");
    const char **texts = ARENA_NEW(arena, const char *, values ? values->count : 0);
    const struct value *key = NULL;
    const struct value *test = NULL;
    unsigned index = 0;

    if (!value_expect_keys(entry, KEYS("key", "operator", "values"), error) ||
        !value_require(entry, "key", &key, error) ||
        !value_require(entry, "operator", &test, error) ||
        !value_expect(values, VALUE_LIST, error) ||
        !field_choice(value_field(test), KEYS("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"),
                      &index, error))
        return false;
    *expression = (struct mig_expression){on_name ? NULL : key->text, index, texts, 0};
    FOR_EACH_CHILD(value, values)
        texts[expression->value_count++] = value->text;
    return true;
}

static bool read_term(struct arena *arena, const struct value *entry, struct mig_term *term,
                      GError **error)
{
    const struct value *lists[] = {value_get(entry, "matchExpressions"),
                                   value_get(entry, "matchFields")};
    struct mig_expression *expressions =
        ARENA_NEW(arena, struct mig_expression,
                  (lists[0] ? lists[0]->count : 0) + (lists[1] ? lists[1]->count : 0));

    term->expressions = expressions;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        FOR_EACH_CHILD(expression, lists[i])
            if (!read_expression(arena, expression, i == 1, &expressions[term->expression_count++],
                                 error))
                return false;
    return value_expect_keys(entry, KEYS("matchExpressions", "matchFields"), error);
}

bool label_selector_read(struct arena *arena, const struct value *selector, struct mig_term *out,
                         GError **error)
{
    const struct value *labels = value_get(selector, "matchLabels");
    const struct value *list = value_get(selector, "matchExpressions");
    struct mig_expression *expressions = ARENA_NEW(
        arena, struct mig_expression, (labels ? labels->count : 0) + (list ? list->count : 0));

    *out = (struct mig_term){.expressions = expressions};
    if (!value_expect_keys(selector, KEYS("matchLabels", "matchExpressions"), error) ||
        !value_expect(labels, VALUE_MAP, error) || !value_expect(list, VALUE_LIST, error))
        return false;
    FOR_EACH_CHILD(label, labels)
        expressions[out->expression_count++] =
            (struct mig_expression){label->name, MIG_IN, &label->text, 1};
    FOR_EACH_CHILD(entry, list) {
        struct mig_expression *expression = &expressions[out->expression_count++];

        if (!read_expression(arena, entry, false, expression, error))
            return false;
        if (expression->test >= MIG_GREATER_THAN ||
            (expression->test <= MIG_NOT_IN) != (expression->value_count > 0))
            return INPUT_FAIL(error, entry->at,
                              "a label selector takes In and NotIn with values, or Exists and "
                              "DoesNotExist without");
    }
    return true;
}

bool node_terms_read(struct arena *arena, const struct value *list, bool weighted,
                     const struct mig_term **out, size_t *count, GError **error)
{
    struct mig_term *terms = ARENA_NEW(arena, struct mig_term, list ? list->count : 0);

    *out = terms;
    FOR_EACH_CHILD(entry, list) {
        struct mig_term *term = &terms[(*count)++];
        int64_t weight = 0;

        if (!read_term(arena, weighted ? value_get(entry, "preference") : entry, term, error) ||
            !value_get_integer(entry, "weight", 1, 100, &weight, error))
            return false;
        term->weight = (int32_t)weight;
    }
    return value_expect(list, VALUE_LIST, error);
}
