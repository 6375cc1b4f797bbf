#include "traces/kube/quotas/resource_quotas.h"

#include <string.h>

#include "traces/kube/quotas/demand.h"

#define SCOPES                                                                                     \
    KEYS("Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "PriorityClass",          \
         "VolumeAttributesClass", "CrossNamespacePodAffinity")
#define REQUESTS "requests."
#define LIMITS "limits."

enum scope {
    TERMINATING,
    NOT_TERMINATING,
    BEST_EFFORT,
    NOT_BEST_EFFORT,
    PRIORITY_CLASS,
    OF_VOLUMES,
    CROSS_NAMESPACE,
};

/* One ResourceQuota, with its lines that bear on pods. */
struct stated_quota {
    const struct quota_object *kept;
    uint32_t first_limit;
    uint32_t limit_count;
};

static bool is_compute(const char *resource)
{
    return strcmp(resource, "cpu") == 0 || strcmp(resource, "memory") == 0;
}

static const char *without_prefix(const char *line)
{
    return g_str_has_prefix(line, REQUESTS) || g_str_has_prefix(line, LIMITS)
               ? strchr(line, '.') + 1
               : line;
}

/* The resource of pods that a line of `hard` limits, or NULL. */
static const char *resource_of(const char *line)
{
    const char *resource = without_prefix(line);

    if (g_strv_contains(KEYS("pods", "count/pods"), line))
        return "pods";
    if (is_compute(resource))
        return resource;
    if (g_str_has_prefix(line, LIMITS))
        return NULL;
    return strcmp(resource, "ephemeral-storage") == 0 || g_str_has_prefix(resource, "hugepages-") ||
                   (resource != line && strchr(resource, '/'))
               ? resource
               : NULL;
}

static bool lists(const struct value *values, const char *text)
{
    FOR_EACH_CHILD(value, values)
        if (strcmp(value->text, text) == 0)
            return true;
    return false;
}

static bool has_class(const struct shape *shape, const struct value *expression)
{
    const char *class = shape->marks ? shape->marks->pod_class : "";
    const char *test = value_text(expression, "operator", "Exists");
    bool holds =
        *class &&
        (g_str_has_suffix(test, "In") ? lists(value_get(expression, "values"), class) : true);

    return holds != (strstr(test, "Not") != NULL);
}

static bool is_in_scope(const struct shape *shape, const char *name, const struct value *expression)
{
    const struct quota_marks *marks = shape->marks;
    unsigned scope = OF_VOLUMES;

    field_choice((struct field){.text = name}, SCOPES, &scope, NULL);
    if (scope <= NOT_TERMINATING)
        return (marks ? marks->has_deadline : shape->life.deadline_ms > 0) ==
               (scope == TERMINATING);
    if (scope <= NOT_BEST_EFFORT)
        return (shape->cpu_milli || shape->memory_bytes ||
                (marks && (marks->cpu_limit_milli || marks->memory_limit_bytes))) ==
               (scope == NOT_BEST_EFFORT);
    return scope == PRIORITY_CLASS && has_class(shape, expression);
}

static bool covers(const struct quota_object *kept, const struct shape *shape)
{
    FOR_EACH_CHILD(scope, value_get(kept->spec, "scopes"))
        if (!is_in_scope(shape, scope->text, NULL))
            return false;
    FOR_EACH_CHILD(expression, value_path(kept->spec, "scopeSelector matchExpressions"))
        if (!is_in_scope(shape, value_text(expression, "scopeName", ""), expression))
            return false;
    return true;
}

static bool check_scope(struct loader *loader, const struct value *name, GError **error)
{
    unsigned scope = 0;

    if (!field_choice(value_field(name), SCOPES, &scope, error))
        return false;
    if (scope == CROSS_NAMESPACE)
        quota_doubt(loader, name->at, name->text,
                    "the scope CrossNamespacePodAffinity is not modelled",
                    "such a ResourceQuota covers no pod");
    return true;
}

static bool check_scopes(struct loader *loader, const struct value *spec, GError **error)
{
    const struct value *selector = value_get(spec, "scopeSelector");

    if (!value_expect(value_get(spec, "scopes"), VALUE_LIST, error) ||
        !value_expect_keys(selector, KEYS("matchExpressions"), error) ||
        !value_expect(value_get(selector, "matchExpressions"), VALUE_LIST, error))
        return false;
    FOR_EACH_CHILD(scope, value_get(spec, "scopes"))
        if (!check_scope(loader, scope, error))
            return false;
    FOR_EACH_CHILD(expression, value_get(selector, "matchExpressions")) {
        const struct value *name = NULL;

        if (!value_expect_keys(expression, KEYS("scopeName", "operator", "values"), error) ||
            !value_require(expression, "scopeName", &name, error) ||
            !check_scope(loader, name, error) ||
            !value_get_choice(expression, "operator", KEYS("In", "NotIn", "Exists", "DoesNotExist"),
                              &(unsigned){0}, error))
            return false;
    }
    return true;
}

/* Most such lines count Services, volumes and other things that a run does not have. */
static void check_other_line(struct loader *loader, const struct value *line)
{
    const char *resource = without_prefix(line->name);

    if (g_str_has_prefix(resource, "nvidia.com/"))
        input_warn(loader->warnings, line->at,
                   "Kubernetes does not enforce \"%s\" in a ResourceQuota; it takes only "
                   "\"" REQUESTS "%s\"",
                   SHOWN(line->name), SHOWN(resource));
    else if (text_contains_any(line->name,
                               KEYS("ephemeral-storage", "resource.k8s.io", "count/jobs.batch")))
        quota_doubt(loader, line->at, line->name,
                    FORMATTED("a ResourceQuota of %s is not modelled", SHOWN(line->name)),
                    "that line limits nothing");
}

static bool read_limits(struct quota_draft *draft, const struct quota_object *kept, GError **error)
{
    const struct value *hard = value_get(kept->spec, "hard");

    draft->loader->entry = kept->entry;
    if (!value_expect_keys(kept->object, KEYS(OBJECT_KEYS), error) ||
        !value_expect_keys(kept->spec, KEYS("hard", "scopes", "scopeSelector"), error) ||
        !value_expect(hard, VALUE_MAP, error) || !check_scopes(draft->loader, kept->spec, error))
        return false;
    FOR_EACH_CHILD(line, hard) {
        struct namespace_limit limit = {kept->space, kept->name, line->name, 0};

        if (!resource_of(line->name))
            check_other_line(draft->loader, line);
        else if (quota_amount_read(line, resource_of(line->name), &limit.hard, error))
            g_array_append_val(draft->quotas->limits, limit);
        else
            return false;
    }
    return true;
}

/* A pod that is no Kubernetes object is taken to have limits equal to its requests. */
static int64_t charge_of(const char *line, const struct shape *shape, const GArray *amounts)
{
    const char *resource = resource_of(line);

    if (g_str_has_prefix(line, LIMITS) && shape->marks)
        return *resource == 'c' ? shape->marks->cpu_limit_milli : shape->marks->memory_limit_bytes;
    return strcmp(resource, "pods") == 0 ? 1 : demand_of(amounts, resource);
}

static void charge(const struct quota_draft *draft, const GArray *quotas, uint32_t number)
{
    const struct shape *shape = shapes_get(draft->loader->shapes, number);
    struct shape_quota *quota = &g_array_index(draft->quotas->shapes, struct shape_quota, number);
    g_autoptr(GArray) amounts = g_array_new(false, false, sizeof(struct named_amount));
    g_autoptr(GArray) charges = g_array_new(false, false, sizeof(struct quota_amount));

    demand_list(draft->loader, shape, false, amounts);
    for (guint i = 0; i < quotas->len; i++) {
        struct stated_quota stated = g_array_index(quotas, struct stated_quota, i);

        for (uint32_t line = 0; line < stated.limit_count && covers(stated.kept, shape); line++) {
            uint32_t index = stated.first_limit + line;
            struct quota_amount amount = {
                index,
                charge_of(
                    g_array_index(draft->quotas->limits, struct namespace_limit, index).resource,
                    shape, amounts)};

            if (amount.amount)
                g_array_append_val(charges, amount);
        }
    }
    quota->charge_count = charges->len;
    quota->charges =
        arena_copy(draft->loader->arena, charges->data, charges->len * sizeof *quota->charges);
}

bool resource_quotas_read(struct quota_draft *draft, const bool *used, GError **error)
{
    const GPtrArray *objects = quota_objects(draft->loader, KIND_RESOURCE_QUOTA);
    const struct shapes *shapes = draft->loader->shapes;
    g_autoptr(GHashTable) by_space =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);

    for (uint32_t i = 0; objects->len && i < shapes_count(shapes); i++)
        if (used[i] && !g_hash_table_contains(by_space, shape_namespace(shapes_get(shapes, i))))
            g_hash_table_insert(by_space, (gpointer)shape_namespace(shapes_get(shapes, i)),
                                g_array_new(false, false, sizeof(struct stated_quota)));
    for (guint i = 0; i < objects->len; i++) {
        struct stated_quota stated = {objects->pdata[i], draft->quotas->limits->len, 0};
        GArray *quotas = g_hash_table_lookup(by_space, stated.kept->space);

        /* A dump has the quotas of many namespaces that have no pod in the workload. */
        if (!quotas && stated.kept->entry && !draft->loader->is_snapshot)
            continue;
        if (!read_limits(draft, stated.kept, error))
            return false;
        stated.limit_count = draft->quotas->limits->len - stated.first_limit;
        if (quotas)
            g_array_append_val(quotas, stated);
    }
    draft->loader->entry = NULL;
    for (uint32_t i = 0; objects->len && i < shapes_count(shapes); i++) {
        const GArray *quotas =
            g_hash_table_lookup(by_space, shape_namespace(shapes_get(shapes, i)));

        if (quotas && quotas->len)
            charge(draft, quotas, i);
    }
    return true;
}

/* A container's limit stands in for its request. */
static const struct value *container_without(const struct value *pod, const char *line)
{
    const char *resource = without_prefix(line);

    for (const char *const *path = KEYS("spec containers", "spec initContainers"); *path; path++)
        FOR_EACH_CHILD(container, value_path(pod, *path))
            if (!value_get(value_path(container, "resources limits"), resource) &&
                (g_str_has_prefix(line, LIMITS) ||
                 !value_get(value_path(container, "resources requests"), resource)))
                return container;
    return NULL;
}

const char *resource_quotas_objection(const struct loader *loader, const struct value *pod,
                                      const struct shape *shape, struct arena *scratch)
{
    const GPtrArray *objects = quota_objects(loader, KIND_RESOURCE_QUOTA);

    /* A pod with amounts of its own is excused. */
    for (guint i = 0; i < objects->len && !value_count(value_path(pod, "spec resources")); i++) {
        const struct quota_object *kept = objects->pdata[i];

        if (strcmp(kept->space, shape_namespace(shape)) != 0 || !covers(kept, shape))
            continue;
        FOR_EACH_CHILD(line, value_get(kept->spec, "hard")) {
            const struct value *container =
                is_compute(without_prefix(line->name)) ? container_without(pod, line->name) : NULL;

            if (container)
                return arena_printf(scratch, "Forbidden: failed quota: %s: must specify %s for: %s",
                                    kept->name, line->name, value_text(container, "name", ""));
        }
    }
    return NULL;
}
