#include "traces/kube/objects/pod_labels.h"

#include <string.h>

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
};

DEFINE_LOADER_STATE(pod_labels,
                    .texts = arena_own(arena, g_string_chunk_new(STREAM_CHUNK_BYTES),
                                       (GDestroyNotify)g_string_chunk_free),
                    .text = arena_string(arena),
                    .noted = arena_array(arena, sizeof(struct labelled_pods)),
                    .last_text = arena_string(arena),
                    .last_pairs = arena_array(arena, sizeof(struct mig_label)))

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

void pod_labels_note(struct loader *loader, GArray *list, guint first, const char *labels)
{
    struct pod_labels *all = pod_labels_of(loader);
    struct labelled_pods pods = {list, first, list->len - first, labels ? labels : ""};

    if (pods.count)
        g_array_append_val(all->noted, pods);
}

const GArray *pod_labels_noted(const struct loader *loader)
{
    return pod_labels_of(loader)->noted;
}

bool pod_labels_match(const struct loader *loader, const char *labels,
                      const struct mig_term *selector)
{
    struct pod_labels *all = pod_labels_of(loader);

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

    /* A selector tests a pod's labels as a term of node affinity tests a node's. */
    struct mig_node_spec bearer = {.name = "",
                                   .labels = (const void *)all->last_pairs->data,
                                   .label_count = all->last_pairs->len};

    return mig_check_constraints(
               &(struct mig_request_spec){.affinity = selector, .affinity_count = 1}, &bearer) ==
           MIG_FITS;
}

void pod_labels_check_team(struct loader *loader)
{
    const struct pod_labels *all = pod_labels_of(loader);

    if (loader->team_label && !all->has_team && !loader_ignores(loader, "team_label"))
        input_warn(loader->warnings, value_get(loader->scenario, "team_label")->at,
                   "no pod has the label \"%s\", so team_label has no effect",
                   SHOWN(loader->team_label));
}
