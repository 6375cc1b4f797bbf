#include "traces/kube/peers/specs.h"

#include <stdlib.h>
#include <string.h>

#include "traces/kube/objects/pod_labels.h"
#include "traces/kube/objects/store.h"
#include "traces/kube/peers/rules.h"
#include "traces/requests/labels.h"

#define NAME_LABEL "kubernetes.io/metadata.name"
#define OTHER_VALUE "*" /* Stands for each value that no selector names. No label can have it. */

/* What the selectors that look into one namespace, or into any, can tell apart. */
struct sight {
    GHashTable *keys; /* To the set of the values that are named, with OTHER_VALUE for Exists. */
    bool matches_unlabelled;
};

struct peer_index {
    GHashTable *by_space; /* To a struct sight. */
    struct sight anywhere;
    GHashTable *keys; /* Of all selectors, in any namespace. */
    GHashTable *completed;
    bool reaches_unlabelled;
    GPtrArray *by_namespace_labels; /* The affinity terms that look at more than NAME_LABEL. */
    GPtrArray *undescribed;         /* The specs of namespaces that are in no file. */
    GHashTable *specs;
};

DEFINE_LOADER_STATE(peer_index, .by_space = arena_table(arena, NULL),
                    .anywhere.keys = arena_table(arena, NULL), .keys = arena_table(arena, NULL),
                    .completed = arena_own_table(arena, g_hash_table_new(NULL, NULL)),
                    .by_namespace_labels = arena_pointers(arena),
                    .undescribed = arena_pointers(arena),
                    .specs = arena_own_table(arena, g_hash_table_new(NULL, NULL)))

/* The selector, with the pod's values for matchLabelKeys and mismatchLabelKeys. */
static const struct mig_label_selector *with_own_values(const struct mig_label_selector *stated,
                                                        const GArray *labels, struct arena *scratch)
{
    if (!stated)
        return NULL;

    struct mig_expression *expressions =
        ARENA_NEW(scratch, struct mig_expression, stated->expression_count);
    size_t count = 0;

    for (size_t i = 0; i < stated->expression_count; i++) {
        struct mig_expression expression = stated->expressions[i];

        for (guint j = 0; takes_own_value(&expression) && j < labels->len; j++) {
            const struct mig_label *label = &g_array_index(labels, struct mig_label, j);

            if (strcmp(label->key, expression.key) == 0)
                expression = (struct mig_expression){label->key, expression.test, &label->value, 1};
        }
        if (!takes_own_value(&expression))
            expressions[count++] = expression;
    }
    return ARENA_MAKE(scratch, struct mig_label_selector, expressions, count);
}

static struct mig_peer_spec completed(const struct mig_peer_spec *rules, const GArray *labels,
                                      struct arena *scratch)
{
    if (!rules)
        return (struct mig_peer_spec){0};

    struct mig_peer_spec spec = *rules;
    struct mig_affinity_term *terms =
        arena_copy(scratch, spec.terms, spec.term_count * sizeof *terms);
    struct mig_spread_constraint *constraints =
        arena_copy(scratch, spec.constraints, spec.constraint_count * sizeof *constraints);

    for (size_t i = 0; i < spec.term_count; i++)
        terms[i].pods = with_own_values(terms[i].pods, labels, scratch);
    for (size_t i = 0; i < spec.constraint_count; i++)
        constraints[i].pods = with_own_values(constraints[i].pods, labels, scratch);
    spec.terms = terms;
    spec.constraints = constraints;
    return spec;
}

static void note_keys(GHashTable *keys, const struct mig_label_selector *selector)
{
    for (size_t i = 0; selector && i < selector->expression_count; i++)
        g_hash_table_add(keys, (gpointer)selector->expressions[i].key);
}

static struct sight *sight_into(struct loader *loader, const char *space)
{
    GHashTable *sights = peer_index_of(loader)->by_space;

    if (!g_hash_table_contains(sights, space))
        g_hash_table_insert(
            sights, (gpointer)space,
            ARENA_MAKE(loader->arena, struct sight, .keys = arena_table(loader->arena, NULL)));
    return g_hash_table_lookup(sights, space);
}

/* `space` is NULL for any. */
static void note_selector(struct loader *loader, const char *space,
                          const struct mig_label_selector *selector)
{
    if (!selector)
        return;

    struct peer_index *index = peer_index_of(loader);
    struct sight *sight = space ? sight_into(loader, space) : &index->anywhere;
    bool needs_label = false;

    for (size_t i = 0; i < selector->expression_count; i++) {
        const struct mig_expression *expression = &selector->expressions[i];
        GHashTable *values = g_hash_table_lookup(sight->keys, expression->key);

        if (!values)
            g_hash_table_insert(sight->keys, (gpointer)expression->key,
                                values = arena_table(loader->arena, NULL));
        for (size_t j = 0; j < expression->value_count; j++)
            g_hash_table_add(values, (gpointer)expression->values[j]);
        if (!expression->value_count)
            g_hash_table_add(values, OTHER_VALUE);
        needs_label |= expression->test == MIG_IN || expression->test == MIG_EXISTS;
    }
    sight->matches_unlabelled |= !needs_label;
    index->reaches_unlabelled |= !needs_label;
}

static bool needs_namespace_labels(const struct mig_affinity_term *term)
{
    for (size_t i = 0; term->namespace_selector && i < term->namespace_selector->expression_count;
         i++)
        if (strcmp(term->namespace_selector->expressions[i].key, NAME_LABEL) != 0)
            return term->pods != NULL;
    return false;
}

static void note_rules(struct loader *loader, const struct mig_peer_spec *spec)
{
    struct peer_index *index = peer_index_of(loader);

    if (!g_hash_table_add(index->completed, (gpointer)spec))
        return;
    for (size_t i = 0; i < spec->constraint_count; i++)
        note_selector(loader, spec->space, spec->constraints[i].pods);
    for (size_t i = 0; i < spec->term_count; i++) {
        const struct mig_affinity_term *term = &spec->terms[i];

        for (size_t j = 0; j < term->namespace_count; j++)
            note_selector(loader, term->namespaces[j], term->pods);
        if (term->namespace_selector || !term->namespace_count)
            note_selector(loader, term->namespace_selector ? NULL : spec->space, term->pods);
        if (needs_namespace_labels(term))
            g_ptr_array_add(index->by_namespace_labels, (gpointer)term);
    }
}

static bool sight_names(const struct sight *sight, const char *key, const char *value)
{
    GHashTable *values = sight ? g_hash_table_lookup(sight->keys, key) : NULL;

    return values && g_hash_table_contains(values, value);
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct mig_label *)a)->key, ((const struct mig_label *)b)->key);
}

/* In and NotIn treat a value that they do not name like an absent label. False if no selector can
 * match the pod. */
static bool keep_visible_labels(const struct peer_index *index, const GArray *labels,
                                struct mig_peer_spec *spec, struct arena *scratch)
{
    const struct sight *sights[] = {g_hash_table_lookup(index->by_space, spec->space),
                                    &index->anywhere};
    struct mig_label *kept = ARENA_NEW(scratch, struct mig_label, labels->len + 1);

    for (guint i = 0; i < labels->len; i++) {
        struct mig_label label = g_array_index(labels, struct mig_label, i);

        for (const char *const *value = KEYS(label.value, OTHER_VALUE); *value; value++) {
            if (sight_names(sights[0], label.key, *value) ||
                sight_names(sights[1], label.key, *value)) {
                kept[spec->label_count++] = (struct mig_label){label.key, *value};
                break;
            }
        }
    }
    qsort(kept, spec->label_count, sizeof *kept, by_key);
    spec->labels = kept;
    return spec->label_count || (sights[0] && sights[0]->matches_unlabelled) ||
           sights[1]->matches_unlabelled;
}

static const struct mig_peer_spec *keep_spec(struct loader *loader, struct mig_peer_spec spec,
                                             struct arena *scratch)
{
    struct peer_index *index = peer_index_of(loader);
    const struct value *stated = kube_find(loader, "Namespace", "", spec.space);
    struct mig_label *labels = ARENA_NEW(scratch, struct mig_label, value_count(stated) + 1);

    spec.namespace_labels = labels;
    labels[spec.namespace_label_count++] = (struct mig_label){NAME_LABEL, spec.space};
    FOR_EACH_CHILD(label, index->by_namespace_labels->len ? stated : NULL)
        if (strcmp(label->name, NAME_LABEL) != 0)
            labels[spec.namespace_label_count++] = (struct mig_label){label->name, label->text};

    const struct mig_peer_spec *kept = shapes_add_peers(loader->shapes, &spec);

    if (!stated && g_hash_table_add(index->specs, (gpointer)kept))
        g_ptr_array_add(index->undescribed, (gpointer)kept);
    return kept;
}

/* The pod that replaces it has the same labels and rules. */
static uint32_t with_peers(struct shapes *shapes, uint32_t number, const struct mig_peer_spec *spec)
{
    struct shape shape = *shapes_get(shapes, number);

    shape.peers = spec;
    if (shape.life.successor)
        shape.life.successor = with_peers(shapes, shape.life.successor - 1, spec) + 1;
    return shapes_add(shapes, &shape);
}

enum pass {
    NOTE_SELECTORS,
    GIVE_SPECS
};

/* For the pods from `first` to `end`, which no selector can tell apart. */
static void visit_alike(struct loader *loader, enum pass pass, const struct labelled_pods *pods,
                        struct pod *first, const struct pod *end, struct arena *scratch)
{
    const struct peer_index *index = peer_index_of(loader);
    const GArray *labels = pod_labels_among(loader, &pods->traits, first, index->keys, scratch);
    struct mig_peer_spec spec = completed(pods->traits.rules, labels, scratch);
    uint32_t plain = UINT32_MAX;
    uint32_t changed = 0;

    spec.space = shape_namespace(shapes_get(loader->shapes, first->shape));
    if (pass == NOTE_SELECTORS) {
        note_rules(loader, shapes_add_peers(loader->shapes, &spec));
        return;
    }
    if (!keep_visible_labels(index, labels, &spec, scratch) && !pods->traits.rules)
        return;
    spec.terminating = pods->traits.terminating;

    const struct mig_peer_spec *kept = keep_spec(loader, spec, scratch);

    for (struct pod *pod = first; pod < end; pod++) {
        if (pod->shape != plain)
            changed = with_peers(loader->shapes, plain = pod->shape, kept);
        pod->shape = changed;
    }
}

static void visit(struct loader *loader, enum pass pass, const struct labelled_pods *pods,
                  struct arena *scratch)
{
    guint step = pod_labels_vary(&pods->traits, peer_index_of(loader)->keys) ? 1 : pods->count;

    for (guint i = 0; i < pods->count && (pass == GIVE_SPECS || pods->traits.rules); i += step) {
        struct pod *first = pod_at(pods->list, pods->first + i);

        visit_alike(loader, pass, pods, first, first + step, scratch);
        arena_empty(scratch);
    }
}

void peer_specs_apply(struct loader *loader)
{
    const GArray *noted = pod_labels_noted(loader);
    GHashTable *keys = peer_index_of(loader)->keys;
    g_autoptr(Arena) scratch = arena_create();
    bool any = false;

    for (guint i = 0; i < noted->len; i++) {
        const struct mig_peer_spec *rules =
            g_array_index(noted, struct labelled_pods, i).traits.rules;

        any |= rules != NULL;
        for (size_t j = 0; rules && j < rules->term_count; j++)
            note_keys(keys, rules->terms[j].pods);
        for (size_t j = 0; rules && j < rules->constraint_count; j++)
            note_keys(keys, rules->constraints[j].pods);
    }
    for (enum pass pass = NOTE_SELECTORS; any && pass <= GIVE_SPECS; pass++)
        for (guint i = 0; i < noted->len; i++)
            visit(loader, pass, &g_array_index(noted, struct labelled_pods, i), scratch);
}

bool peer_specs_reach_unlabelled(const struct loader *loader)
{
    return peer_index_of(loader)->reaches_unlabelled;
}

const struct mig_peer_spec *peer_specs_unlabelled(struct loader *loader, const char *space)
{
    if (!peer_specs_reach_unlabelled(loader))
        return NULL;

    g_autoptr(Arena) scratch = arena_create();
    struct mig_peer_spec spec = {.space = space};

    return keep_visible_labels(peer_index_of(loader), &(GArray){0}, &spec, scratch)
               ? keep_spec(loader, spec, scratch)
               : NULL;
}

/* Does it hang on the labels of the pod's namespace whether the term means the pod? */
static bool is_in_doubt(const struct mig_affinity_term *term, const struct mig_peer_spec *pod)
{
    for (size_t i = 0; i < term->namespace_count; i++)
        if (strcmp(term->namespaces[i], pod->space) == 0)
            return false;
    for (size_t i = 0; i < term->namespace_selector->expression_count; i++) {
        const struct mig_expression *expression = &term->namespace_selector->expressions[i];

        if (strcmp(expression->key, NAME_LABEL) == 0 &&
            !labels_match(pod->namespace_labels, pod->namespace_label_count, expression, 1))
            return false;
    }
    return !term->pods->expression_count ||
           labels_match(pod->labels, pod->label_count, term->pods->expressions,
                        term->pods->expression_count);
}

bool peer_specs_check_namespaces(struct loader *loader, GError **error)
{
    const struct peer_index *index = peer_index_of(loader);

    for (guint i = 0; i < index->by_namespace_labels->len; i++) {
        for (guint j = 0; j < index->undescribed->len; j++) {
            const struct mig_peer_spec *pod = index->undescribed->pdata[j];

            if (is_in_doubt(index->by_namespace_labels->pdata[i], pod))
                return loader_refuse_unless_ignored(
                    loader, value_get(loader->scenario, "workload")->at, "namespace-labels",
                    FORMATTED("a pod's namespaceSelector depends on the labels of the namespace "
                              "\"%s\", which is in no file; add the output of \"kubectl get "
                              "namespaces -o yaml\" to the workload",
                              SHOWN(pod->space)),
                    "such a namespace has no label but its name", error);
        }
    }
    return true;
}
