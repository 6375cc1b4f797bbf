#include "traces/kube/objects/budgets.h"

#include <string.h>

#include "traces/kube/objects/pod_labels.h"
#include "traces/requests/labels.h"

struct budget_selector {
    uint32_t budget;
    struct mig_term term;
    bool covers_all; /* In policy/v1, an empty selector covers its whole namespace. */
};

struct budget_index {
    GHashTable *by_name; /* From NAMESPACE/NAME to its struct budget_selector. */
    GPtrArray *all;      /* The same, by budget. */
};

DEFINE_LOADER_STATE(budget_index, arena_table(arena, NULL), arena_pointers(arena))

/* The disruption controller lets a budget that states neither amount allow nothing. */
static bool read_limit(const struct value *spec, struct disruption_budget *budget, GError **error)
{
    const struct value *minimum = value_get(spec, "minAvailable");
    const struct value *maximum = value_get(spec, "maxUnavailable");
    int64_t amount = 0;

    budget->is_maximum = !minimum;
    if (minimum && maximum)
        return INPUT_FAIL(
            error, maximum->at,
            "a PodDisruptionBudget takes minAvailable or maxUnavailable, but not both");
    if (!minimum && !maximum)
        return true;

    struct field field = value_field(minimum ? minimum : maximum);

    budget->is_percent = g_str_has_suffix(field.text, "%");

    g_autofree char *digits = g_strndup(field.text, strlen(field.text) - budget->is_percent);

    if (!field_integer((struct field){.text = digits}, 0, budget->is_percent ? 100 : INT32_MAX,
                       &amount, NULL))
        return FIELD_FAIL(field, error, "a number of pods, or a percentage from 0% to 100%");
    budget->amount = (int32_t)amount;
    return true;
}

/* Until the controller has seen the latest spec, the Eviction API allows nothing. */
static bool read_status(const struct value *object, struct disruption_budget *budget,
                        GError **error)
{
    const struct value *status = value_get(object, "status");
    int64_t generation = 0;
    int64_t observed = INT64_MAX;

    budget->stated_allowed = budget->stated_healthy = budget->stated_desired = -1;
    if (!value_get_integer(status, "disruptionsAllowed", 0, INT32_MAX, &budget->stated_allowed,
                           error) ||
        !value_get_integer(status, "currentHealthy", 0, INT32_MAX, &budget->stated_healthy,
                           error) ||
        !value_get_integer(status, "desiredHealthy", 0, INT32_MAX, &budget->stated_desired,
                           error) ||
        !value_get_integer(status, "observedGeneration", 0, QUANTITY_LIMIT, &observed, error) ||
        !value_get_integer(value_get(object, "metadata"), "generation", 0, QUANTITY_LIMIT,
                           &generation, error))
        return false;
    if (observed < generation)
        budget->stated_allowed = 0;
    return true;
}

static struct budget_selector *find_or_add(struct loader *loader, const char *space,
                                           const char *name)
{
    struct budget_index *index = budget_index_of(loader);
    char *key = arena_printf(loader->arena, "%s/%s", space, name);
    struct budget_selector *selector = g_hash_table_lookup(index->by_name, key);

    if (selector && *name)
        return selector;
    selector = ARENA_MAKE(loader->arena, struct budget_selector, .budget = loader->budgets->len);
    g_array_set_size(loader->budgets, selector->budget + 1);
    g_hash_table_insert(index->by_name, key, selector);
    g_ptr_array_add(index->all, selector);
    return selector;
}

bool budgets_keep(struct loader *loader, const char *space, const char *name,
                  const struct value *object, GError **error)
{
    struct disruption_budget budget = {.space = arena_text(loader->arena, space),
                                       .name = arena_text(loader->arena, name)};
    const struct value *spec = value_get(object, "spec");
    unsigned policy = 0;

    if (!value_expect_keys(
            spec, KEYS("minAvailable", "maxUnavailable", "selector", "unhealthyPodEvictionPolicy"),
            error) ||
        !value_get_choice(spec, "unhealthyPodEvictionPolicy",
                          KEYS("IfHealthyBudget", "AlwaysAllow"), &policy, error) ||
        !read_limit(spec, &budget, error) || !read_status(object, &budget, error))
        return false;
    budget.lets_unready_go = policy;

    struct budget_selector *selector = find_or_add(loader, budget.space, name);
    const struct value *stated = value_get(spec, "selector");

    g_array_index(loader->budgets, struct disruption_budget, selector->budget) = budget;
    if (!label_selector_read(loader->arena, stated ? value_copy(loader->arena, stated) : NULL,
                             &selector->term, error))
        return false;
    selector->covers_all = stated && !selector->term.expression_count &&
                           !value_text_is(object, "apiVersion", "policy/v1beta1");
    return true;
}

/* The pod that replaces a covered pod is covered too. */
static uint32_t with_budgets(struct shapes *shapes, uint32_t number, const GArray *budgets,
                             uint32_t scheduler_count)
{
    struct shape shape = *shapes_get(shapes, number);

    shape.budgets = (const void *)budgets->data;
    shape.budget_count = budgets->len;
    shape.scheduler_budget_count = scheduler_count;
    if (shape.life.successor)
        shape.life.successor =
            with_budgets(shapes, shape.life.successor - 1, budgets, scheduler_count) + 1;
    return shapes_add(shapes, &shape);
}

/* Spares each pod a test of every budget of its namespace. A selector that demands some label is
 * filed under each value that it allows, and any other under its namespace alone. */
struct lookup {
    struct arena *arena;
    GHashTable *filed; /* Arrays of struct budget_selector. */
    GHashTable *keys;  /* Of the labels that they are filed under. */
    GString *key;
    GPtrArray *found;
};

static const char *key_of(const struct lookup *lookup, const char *space, struct mig_label label)
{
    g_string_assign(lookup->key, space);
    g_string_append(g_string_append_c(lookup->key, '\n'), label.key);
    return g_string_append(g_string_append_c(lookup->key, '\n'), label.value)->str;
}

static void file_under(const struct lookup *lookup, const char *key, gpointer selector)
{
    GPtrArray *selectors = g_hash_table_lookup(lookup->filed, key);

    if (!selectors)
        g_hash_table_insert(lookup->filed, g_strdup(key),
                            selectors = arena_pointers(lookup->arena));
    if (!selectors->len || selectors->pdata[selectors->len - 1] != selector)
        g_ptr_array_add(selectors, selector);
}

static void file_selector(const struct lookup *lookup, const char *space,
                          struct budget_selector *selector)
{
    for (size_t i = 0; i < selector->term.expression_count; i++) {
        const struct mig_expression *demand = &selector->term.expressions[i];

        if (demand->test != MIG_IN)
            continue;
        g_hash_table_add(lookup->keys, (gpointer)demand->key);
        for (size_t at = 0; at < demand->value_count; at++)
            file_under(lookup,
                       key_of(lookup, space, (struct mig_label){demand->key, demand->values[at]}),
                       selector);
        return;
    }
    file_under(lookup, space, selector);
}

static void add_filed(const struct lookup *lookup, const char *key)
{
    GPtrArray *selectors = g_hash_table_lookup(lookup->filed, key);

    if (selectors)
        g_ptr_array_extend(lookup->found, selectors, NULL, NULL);
}

static int by_budget(const void *a, const void *b)
{
    return THREE_WAY((*(const struct budget_selector *const *)a)->budget,
                     (*(const struct budget_selector *const *)b)->budget);
}

static const GPtrArray *find_candidates(const struct loader *loader, const struct lookup *lookup,
                                        const char *labels, const struct pod *pod)
{
    const char *space = shape_namespace(shapes_get(loader->shapes, pod->shape));
    const GArray *pairs =
        pod_labels_among(loader, &(struct pod_traits){.labels = labels}, pod, lookup->keys, NULL);

    g_ptr_array_set_size(lookup->found, 0);
    add_filed(lookup, space);
    for (guint i = 0; i < pairs->len; i++)
        add_filed(lookup, key_of(lookup, space, g_array_index(pairs, struct mig_label, i)));
    g_ptr_array_sort(lookup->found, by_budget);
    return lookup->found;
}

/* Unlike the Eviction API, kube-scheduler overlooks empty selectors and pods without labels. */
static void cover(struct loader *loader, const struct lookup *lookup,
                  const struct labelled_pods *pods, GArray *covering)
{
    struct pod *first = pod_at(pods->list, pods->first);
    const GPtrArray *selectors = find_candidates(loader, lookup, pods->traits.labels, first);
    uint32_t plain = UINT32_MAX;
    uint32_t covered = 0;
    uint32_t scheduler_count = 0;

    g_array_set_size(covering, 0);
    for (guint i = 0; i < selectors->len; i++) {
        const struct budget_selector *selector = selectors->pdata[i];

        if (selector->covers_all) {
            g_array_append_val(covering, selector->budget);
        } else if (pod_labels_match(loader, pods->traits.labels, &selector->term)) {
            g_array_insert_val(covering, scheduler_count, selector->budget);
            scheduler_count += *pods->traits.labels != '\0';
        }
    }
    for (struct pod *pod = first; covering->len && pod < first + pods->count; pod++) {
        if (pod->shape != plain)
            covered = with_budgets(loader->shapes, plain = pod->shape, covering, scheduler_count);
        pod->shape = covered;
    }
}

void budgets_apply(struct loader *loader)
{
    const GArray *noted = pod_labels_noted(loader);
    g_autoptr(GArray) covering = g_array_new(false, false, sizeof(uint32_t));

    if (!loader->budgets->len)
        return;

    g_autoptr(Arena) arena = arena_create();
    struct lookup lookup = {arena, arena_table(arena, g_free), arena_table(arena, NULL),
                            arena_string(arena), arena_pointers(arena)};

    for (guint i = 0; i < loader->budgets->len; i++)
        file_selector(&lookup, g_array_index(loader->budgets, struct disruption_budget, i).space,
                      budget_index_of(loader)->all->pdata[i]);
    for (guint i = 0; i < noted->len; i++)
        cover(loader, &lookup, &g_array_index(noted, struct labelled_pods, i), covering);
    FOR_EACH_CHILD(event, value_get(loader->scenario, "events")) {
        if (g_ascii_strcasecmp(value_text(event, "do", ""), "drain") == 0) {
            input_warn(loader->warnings, event->at,
                       "a drain evicts its pods at once, and does not wait for their "
                       "PodDisruptionBudgets");
            return;
        }
    }
}
