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
    GHashTable *by_name;  /* From NAMESPACE/NAME to its struct budget_selector. */
    GHashTable *by_space; /* From a namespace to an array of pointers to the same. */
};

DEFINE_LOADER_STATE(budget_index, arena_table(arena, NULL), arena_table(arena, NULL))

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
    if (!g_hash_table_contains(index->by_space, space))
        g_hash_table_insert(index->by_space, (gpointer)space, arena_pointers(loader->arena));
    g_ptr_array_add(g_hash_table_lookup(index->by_space, space), selector);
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

/* Unlike the Eviction API, kube-scheduler overlooks empty selectors and pods without labels. */
static void cover(struct loader *loader, const struct labelled_pods *pods, GArray *covering)
{
    const struct budget_index *index = budget_index_of(loader);
    struct pod *first = pod_at(pods->list, pods->first);
    const GPtrArray *selectors = g_hash_table_lookup(
        index->by_space, shape_namespace(shapes_get(loader->shapes, first->shape)));
    uint32_t plain = UINT32_MAX;
    uint32_t covered = 0;
    uint32_t scheduler_count = 0;

    g_array_set_size(covering, 0);
    for (guint i = 0; selectors && i < selectors->len; i++) {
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
    for (guint i = 0; i < noted->len; i++)
        cover(loader, &g_array_index(noted, struct labelled_pods, i), covering);
    FOR_EACH_CHILD(event, value_get(loader->scenario, "events")) {
        if (g_ascii_strcasecmp(value_text(event, "do", ""), "drain") == 0) {
            input_warn(loader->warnings, event->at,
                       "a drain evicts its pods at once, and does not wait for their "
                       "PodDisruptionBudgets");
            return;
        }
    }
}
