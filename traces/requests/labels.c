#include "traces/requests/labels.h"

#include "traces/model/node.h"

bool labels_read(struct arena *arena, const struct value *map, const struct mig_label **out,
                 size_t *count, GError **error)
{
    struct mig_label *labels = ARENA_NEW(arena, struct mig_label, value_count(map));

    *out = labels;
    *count = 0;
    if (!value_expect(map, VALUE_MAP, error))
        return false;
    FOR_EACH_CHILD(label, map) {
        if (label->kind != VALUE_NULL && !value_expect(label, VALUE_TEXT, error))
            return false;
        labels[(*count)++] =
            (struct mig_label){arena_text(arena, label->name), arena_text(arena, label->text)};
    }
    return true;
}

bool taints_read(struct arena *arena, const struct value *list, const struct mig_taint **out,
                 size_t *count, GError **error)
{
    struct mig_taint *taints = ARENA_NEW(arena, struct mig_taint, value_count(list));

    *out = taints;
    *count = 0;
    if (!value_expect(list, VALUE_LIST, error))
        return false;
    FOR_EACH_CHILD(entry, list) {
        const struct value *key = NULL;
        const struct value *effect = NULL;
        const char *value = "";
        unsigned index = 0;

        if (!value_expect_keys(entry, KEYS("key", "value", "effect", "timeAdded"), error) ||
            !value_require(entry, "key", &key, error) || !value_expect(key, VALUE_TEXT, error) ||
            !value_get_text(entry, "value", &value, error) ||
            !value_require(entry, "effect", &effect, error) ||
            !field_choice(value_field(effect), effect_names + 1, &index, error))
            return false;
        taints[(*count)++] =
            (struct mig_taint){arena_text(arena, key->text), arena_text(arena, value), index + 1};
    }
    return true;
}

bool tolerations_read(struct arena *arena, const struct value *list,
                      const struct mig_toleration **out, size_t *count, GError **error)
{
    struct mig_toleration *tolerations = ARENA_NEW(arena, struct mig_toleration, value_count(list));

    *out = tolerations;
    *count = 0;
    if (!value_expect(list, VALUE_LIST, error))
        return false;
    FOR_EACH_CHILD(entry, list) {
        const char *key = "";
        const char *value = "";
        unsigned exists = 0;
        unsigned effect = MIG_EFFECT_ANY;

        if (!value_expect_keys(
                entry, KEYS("key", "operator", "value", "effect", "tolerationSeconds"), error) ||
            !value_get_text(entry, "key", &key, error) ||
            !value_get_text(entry, "value", &value, error) ||
            !value_get_choice(entry, "operator", KEYS("Equal", "Exists"), &exists, error) ||
            !value_get_choice(entry, "effect", effect_names, &effect, error))
            return false;
        tolerations[(*count)++] = (struct mig_toleration){arena_text(arena, key),
                                                          arena_text(arena, value), exists, effect};
    }
    return true;
}

static bool read_expression(struct arena *arena, const struct value *entry, bool on_name,
                            struct mig_expression *expression, GError **error)
{
    const struct value *values = value_get(entry, "values");
    const char **texts = ARENA_NEW(arena, const char *, value_count(values));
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
        ARENA_NEW(arena, struct mig_expression, value_count(lists[0]) + value_count(lists[1]));

    term->expressions = expressions;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        FOR_EACH_CHILD(expression, lists[i])
            if (!read_expression(arena, expression, i == 1, &expressions[term->expression_count++],
                                 error))
                return false;
    return value_expect_keys(entry, KEYS("matchExpressions", "matchFields"), error);
}

bool label_selector_parse(struct arena *arena, const struct value *selector, struct mig_term *out,
                          GError **error)
{
    const struct value *labels = value_get(selector, "matchLabels");
    const struct value *list = value_get(selector, "matchExpressions");
    struct mig_expression *expressions =
        ARENA_NEW(arena, struct mig_expression, value_count(labels) + value_count(list));

    *out = (struct mig_term){.expressions = expressions};
    if (!value_expect_keys(selector, KEYS("matchLabels", "matchExpressions"), error) ||
        !value_expect(labels, VALUE_MAP, error) || !value_expect(list, VALUE_LIST, error))
        return false;
    FOR_EACH_CHILD(label, labels) {
        if (label->kind != VALUE_NULL && !value_expect(label, VALUE_TEXT, error))
            return false;
        expressions[out->expression_count++] =
            (struct mig_expression){label->name, MIG_IN, &label->text, 1};
    }
    FOR_EACH_CHILD(entry, list)
        if (!read_expression(arena, entry, false, &expressions[out->expression_count++], error))
            return false;
    return true;
}

bool label_expression_is_valid(const struct mig_expression *expression)
{
    return expression->test < MIG_GREATER_THAN &&
           (expression->test <= MIG_NOT_IN) == (expression->value_count > 0);
}

bool label_selector_read(struct arena *arena, const struct value *selector, struct mig_term *out,
                         GError **error)
{
    size_t index = value_count(value_get(selector, "matchLabels"));

    if (!label_selector_parse(arena, selector, out, error))
        return false;
    FOR_EACH_CHILD(entry, value_get(selector, "matchExpressions"))
        if (!label_expression_is_valid(&out->expressions[index++]))
            return INPUT_FAIL(error, entry->at, LABEL_OPERATORS);
    return true;
}

/* A selector tests a pod's labels as a term of node affinity tests a node's. */
bool labels_match(const struct mig_label *labels, size_t label_count,
                  const struct mig_expression *expressions, size_t expression_count)
{
    struct mig_node_spec bearer = {.name = "", .labels = labels, .label_count = label_count};
    struct mig_term term = {.expressions = expressions, .expression_count = expression_count};

    return mig_check_constraints(&(struct mig_request_spec){.affinity = &term, .affinity_count = 1},
                                 &bearer) == MIG_FITS;
}

bool node_terms_read(struct arena *arena, const struct value *list, bool weighted,
                     const struct mig_term **out, size_t *count, GError **error)
{
    struct mig_term *terms = ARENA_NEW(arena, struct mig_term, value_count(list));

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
