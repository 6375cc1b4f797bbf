#include "traces/nodes/labels.h"

#include "migpolicy/parts.h"

const char *const effect_names[] = {"", "NoSchedule", "PreferNoSchedule", "NoExecute", NULL};

bool labels_read(struct arena *arena, const struct value *map, const struct mig_label **out,
                 size_t *count, GError **error)
{
    struct mig_label *labels = ARENA_NEW(arena, struct mig_label, map ? map->count : 0);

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

void labels_add(struct arena *arena, struct mig_node_spec *node, const struct mig_label *labels,
                size_t count)
{
    struct mig_label *all = ARENA_NEW(arena, struct mig_label, node->label_count + count);
    size_t total = 0;

    for (; total < node->label_count; total++)
        all[total] = node->labels[total];
    for (size_t i = 0; i < count; i++)
        if (!mig_node_label(node, labels[i].key))
            all[total++] = labels[i];
    node->labels = all;
    node->label_count = total;
}

void labels_use_model_memory(struct arena *arena, struct mig_node_spec *node)
{
    int mib = node->gpu_count ? node->model->memory_mib : 0;

    if (mib > 0 && mig_node_gpu_memory(node) != (uint32_t)mib)
        labels_add(arena, node,
                   &(struct mig_label){MIG_LABEL_MEMORY, arena_printf(arena, "%d", mib)}, 1);
}

bool taints_read(struct arena *arena, const struct value *list, const struct mig_taint **out,
                 size_t *count, GError **error)
{
    struct mig_taint *taints = ARENA_NEW(arena, struct mig_taint, list ? list->count : 0);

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
    struct mig_toleration *tolerations =
        ARENA_NEW(arena, struct mig_toleration, list ? list->count : 0);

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

bool node_is_closed(const struct mig_node_spec *node)
{
    for (size_t i = 0; i < node->taint_count; i++)
        if (node->taints[i].effect != MIG_EFFECT_PREFER_NO_SCHEDULE &&
            g_strv_contains(
                KEYS(NOT_READY_TAINT, UNREACHABLE_TAINT, "node.kubernetes.io/unschedulable"),
                node->taints[i].key))
            return true;
    return node->cordoned;
}
