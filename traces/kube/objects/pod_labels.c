#include "traces/kube/objects/pod_labels.h"

#include <string.h>

#include "traces/requests/labels.h"

/* It follows each key and each value. No valid label has it. */
#define END "\n"

struct pod_labels {
    GStringChunk *texts;
    GString *text;
    GArray *noted;
    bool has_team;
    /* The labels that were last matched, taken apart. */
    const char *last;
    GString *last_text;
    GArray *last_pairs; /* Of struct mig_label. */
    GArray *chosen;     /* Likewise. */
};

DEFINE_LOADER_STATE(pod_labels,
                    .texts = arena_own(arena, g_string_chunk_new(STREAM_CHUNK_BYTES),
                                       (GDestroyNotify)g_string_chunk_free),
                    .text = arena_string(arena),
                    .noted = arena_array(arena, sizeof(struct labelled_pods)),
                    .last_text = arena_string(arena),
                    .last_pairs = arena_array(arena, sizeof(struct mig_label)),
                    .chosen = arena_array(arena, sizeof(struct mig_label)))

static void append_part(GString *text, const char *part)
{
    g_string_append_len(text, part, (gssize)strcspn(part, END));
    g_string_append(text, END);
}

const char *pod_labels_intern(struct loader *loader, const struct value *map)
{
    struct pod_labels *all = pod_labels_of(loader);

    if (!value_first(map) || map->kind != VALUE_MAP)
        return NULL;
    all->has_team |= loader->team_label && value_get(map, loader->team_label);
    g_string_truncate(all->text, 0);
    FOR_EACH_CHILD(label, map) {
        append_part(all->text, label->name);
        append_part(all->text, label->text);
    }
    return g_string_chunk_insert_const(all->texts, all->text->str);
}

void pod_labels_note(struct loader *loader, GArray *list, guint first, struct pod_traits traits)
{
    struct pod_labels *all = pod_labels_of(loader);
    struct labelled_pods pods = {list, first, list->len - first, traits};

    pods.traits.labels = traits.labels ? traits.labels : "";
    if (pods.count)
        g_array_append_val(all->noted, pods);
}

const GArray *pod_labels_noted(const struct loader *loader)
{
    return pod_labels_of(loader)->noted;
}

static const GArray *take_apart(struct pod_labels *all, const char *labels)
{
    if (labels != all->last) {
        all->last = labels;
        g_array_set_size(all->last_pairs, 0);
        for (char *rest = g_string_assign(all->last_text, labels)->str; *rest;) {
            char *value = text_cut(rest, END);
            struct mig_label label = {rest, value};

            rest = text_cut(value, END);
            g_array_append_val(all->last_pairs, label);
        }
    }
    return all->last_pairs;
}

bool pod_labels_match(const struct loader *loader, const char *labels,
                      const struct mig_term *selector)
{
    const GArray *pairs = take_apart(pod_labels_of(loader), labels);

    return labels_match((const void *)pairs->data, pairs->len, selector->expressions,
                        selector->expression_count);
}

static const char *value_for(const struct varying_label *label, const struct pod *pod,
                             struct arena *scratch)
{
    const char *dash = strrchr(pod->name, '-');

    if (label->ending == ENDS_WITH_RUN)
        return arena_printf(scratch, "%s%s", label->text, dash ? dash : "");
    return arena_printf(scratch, "%s%u", label->text,
                        label->ending == ENDS_WITH_GROUP ? pod->serial / label->group
                                                         : pod->serial % label->group + 1);
}

const GArray *pod_labels_among(const struct loader *loader, const struct pod_traits *traits,
                               const struct pod *pod, GHashTable *keys, struct arena *scratch)
{
    struct pod_labels *all = pod_labels_of(loader);
    const GArray *pairs = take_apart(all, traits->labels);

    g_array_set_size(all->chosen, 0);
    for (guint i = 0; i < pairs->len; i++)
        if (g_hash_table_contains(keys, g_array_index(pairs, struct mig_label, i).key))
            g_array_append_val(all->chosen, g_array_index(pairs, struct mig_label, i));
    for (uint32_t i = 0; i < traits->varying_count; i++) {
        const struct varying_label *label = &traits->varying[i];

        if (g_hash_table_contains(keys, label->key))
            g_array_append_vals(
                all->chosen, (&(struct mig_label){label->key, value_for(label, pod, scratch)}), 1);
    }
    return all->chosen;
}

bool pod_labels_vary(const struct pod_traits *traits, GHashTable *keys)
{
    for (uint32_t i = 0; i < traits->varying_count; i++)
        if (g_hash_table_contains(keys, traits->varying[i].key))
            return true;
    return false;
}

void pod_labels_check_team(struct loader *loader)
{
    const struct pod_labels *all = pod_labels_of(loader);

    if (loader->team_label && !all->has_team && !loader_ignores(loader, "team_label"))
        input_warn(loader->warnings, value_get(loader->scenario, "team_label")->at,
                   "no pod has the label \"%s\", so team_label has no effect",
                   SHOWN(loader->team_label));
}
