#include "sim/compiled/workloads.h"

#include "sim/compiled/flavor_fit.h"

static struct pod_set multiply(struct arena *arena, struct pod_set each, uint32_t count)
{
    struct quota_amount *requests = ARENA_NEW(arena, struct quota_amount, each.request_count);

    /* A sum this large is beyond every quota, and must not overflow where it is added to others. */
    for (uint32_t i = 0; i < each.request_count; i++)
        requests[i] = (struct quota_amount){
            each.requests[i].index,
            (int64_t)MIN((wide_t)each.requests[i].amount * count, INT64_MAX / 1024)};
    each.requests = requests;
    return each;
}

static gint by_number(gconstpointer a, gconstpointer b)
{
    return THREE_WAY((*(const struct pod_template *const *)a)->number,
                     (*(const struct pod_template *const *)b)->number);
}

static guint run_length(const GPtrArray *templates, guint first)
{
    guint end = first;

    while (end < templates->len && templates->pdata[end] == templates->pdata[first])
        end++;
    return end - first;
}

static struct workload_kind *create_kind(struct compiled *compiled, const GPtrArray *templates,
                                         uint32_t set_count)
{
    struct pod_set *sets = ARENA_NEW(compiled->arena, struct pod_set, set_count);
    const struct pod_template **of_sets =
        ARENA_NEW(compiled->arena, const struct pod_template *, set_count);
    struct workload_spec spec = {g_hash_table_size(compiled->workloads->known_kinds),
                                 .priority = INT32_MIN, .sets = sets};

    for (guint first = 0, count = 0; first < templates->len; first += count) {
        const struct pod_template *template = templates->pdata[first];

        count = run_length(templates, first);
        spec.queue = template->queue;
        spec.priority = MAX(spec.priority, template->priority);
        of_sets[spec.set_count] = template;
        sets[spec.set_count++] =
            count == 1 ? template->each : multiply(compiled->arena, template->each, count);
    }
    return ARENA_MAKE(compiled->arena, struct workload_kind, spec, of_sets);
}

const struct workload_kind *workloads_kind(struct compiled *compiled, GPtrArray *templates)
{
    g_autoptr(GString) key = g_string_new(NULL);
    uint32_t set_count = 0;

    g_ptr_array_sort(templates, by_number);
    for (guint first = 0, count = 0; first < templates->len; first += count, set_count++) {
        count = run_length(templates, first);
        g_string_append_printf(key, "%u*%u ", count,
                               ((const struct pod_template *)templates->pdata[first])->number);
    }

    struct workload_kind *kind = g_hash_table_lookup(compiled->workloads->known_kinds, key->str);

    if (!kind) {
        kind = create_kind(compiled, templates, set_count);
        g_hash_table_insert(compiled->workloads->known_kinds, arena_text(compiled->arena, key->str),
                            kind);
    }
    return kind;
}

static struct pod_set requests_of(struct compiled *compiled, const struct compiled_shape *shape,
                                  const struct shape_quota *quota)
{
    if (!compiled->workloads->quotas->is_short_form)
        return (struct pod_set){quota->requests, quota->request_count, NULL};
    if (!quota->request_count || !shape->units)
        return (struct pod_set){0};
    return (struct pod_set){
        ARENA_MAKE(compiled->arena, struct quota_amount, quota->requests->index, shape->units), 1,
        NULL};
}

/* Teams ask for the same sizes, and one copy stays in the processor's cache. */
static const struct quota_amount *shared_requests(struct compiled *compiled, struct pod_set each,
                                                  const char *key)
{
    GHashTable *known = compiled->workloads->known_requests;

    if (!g_hash_table_contains(known, key))
        g_hash_table_insert(known, arena_text(compiled->arena, key), (gpointer)each.requests);
    return g_hash_table_lookup(known, key);
}

static const struct pod_template *template_of(struct compiled *compiled, struct flavor_fit *fit,
                                              uint32_t number)
{
    const struct shape_quota *quota = quota_of_shape(compiled->workloads->quotas, number);
    const struct compiled_shape *shape = &compiled->shapes[number];
    GHashTable *known = compiled->workloads->known_templates;
    struct pod_template wanted = {g_hash_table_size(known),
                                  quota->barred ? NO_QUOTA_NODE : quota->queue, quota->priority,
                                  requests_of(compiled, shape, quota), NULL};
    g_autoptr(GString) key = g_string_new(NULL);

    g_string_printf(key, "%u %d %u", wanted.queue, wanted.priority, shape->source->request);

    size_t amounts_at = key->len;

    for (uint32_t i = 0; i < wanted.each.request_count; i++)
        g_string_append_printf(key, " %u:%" G_GINT64_FORMAT, wanted.each.requests[i].index,
                               wanted.each.requests[i].amount);

    struct pod_template *template = g_hash_table_lookup(known, key->str);

    if (template)
        return template;
    wanted.each.barred_flavors = flavor_fit_barred(fit, shape->source->request);
    wanted.each.requests = shared_requests(compiled, wanted.each, key->str + amounts_at);
    template = arena_alloc_lines(compiled->arena, sizeof wanted);
    *template = wanted;
    g_hash_table_insert(known, arena_text(compiled->arena, key->str), template);
    if (template->queue != NO_QUOTA_NODE) {
        g_autoptr(GPtrArray) one = g_ptr_array_new();

        g_ptr_array_add(one, template);
        template->alone = workloads_kind(compiled, one);
    }
    return template;
}

static bool is_gang_member(const struct shape *shape)
{
    return shape->gang && !shape->follows_gang;
}

/* Pods that a Job makes later than its first ones come to Kueue as a workload of their own. */
static bool joins(const struct compiled *compiled, const struct pod_group *group,
                  const GArray *pods, const struct pod *pod)
{
    const struct pod *last =
        pod_at(pods, g_array_index(group->members, uint32_t, group->members->len - 1));

    return is_gang_member(compiled->shapes[pod->shape].source) ||
           last->arrival_ms == pod->arrival_ms;
}

static void form_groups(struct compiled *compiled, const GArray *pods)
{
    struct workloads *workloads = compiled->workloads;
    g_autoptr(GHashTable) latest = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree const char **names = g_new(const char *, compiled->shape_count);

    for (uint32_t i = 0; i < compiled->shape_count; i++)
        names[i] = workloads->templates[i] ? shape_group(compiled->shapes[i].source) : NULL;
    for (uint32_t i = 0; i < pods->len; i++) {
        const struct pod *pod = pod_at(pods, i);
        const char *name = names[pod->shape];

        if (!name)
            continue;

        struct pod_group *group = g_hash_table_lookup(latest, name);

        if (!group || !joins(compiled, group, pods, pod)) {
            group = ARENA_MAKE(compiled->arena, struct pod_group, workloads->groups->len,
                               arena_array(compiled->arena, sizeof(uint32_t)));
            g_ptr_array_add(workloads->groups, group);
            g_hash_table_insert(latest, (gpointer)name, group);
        }
        g_array_append_val(group->members, i);
        if (!workloads->group_of_pod)
            workloads->group_of_pod = ARENA_NEW(compiled->arena, uint32_t, pods->len);
        workloads->group_of_pod[i] = group->number + 1;
    }
}

static bool has_work_for_kueue(const struct quotas *quotas)
{
    for (guint i = 0; quotas && i < quotas->shapes->len; i++)
        if (quota_of_shape(quotas, i)->is_managed)
            return true;
    return quotas && quotas->nodes->len;
}

void workloads_form(struct compiled *compiled, const struct loader *loader, const GArray *pods)
{
    const struct quotas *quotas = loader->quotas;
    struct arena *arena = compiled->arena;

    if (!has_work_for_kueue(quotas))
        return;

    struct flavor_fit *fit = flavor_fit_create(arena, loader);

    compiled->workloads =
        ARENA_MAKE(arena, struct workloads, quotas,
                   ARENA_NEW(arena, const struct pod_template *, compiled->shape_count), NULL,
                   arena_pointers(arena), NULL, arena_table(arena, NULL), arena_table(arena, NULL),
                   arena_table(arena, NULL));
    for (uint32_t i = 0; i < compiled->shape_count; i++)
        if (compiled->shapes[i].pod.request && quota_of_shape(quotas, i)->is_managed)
            compiled->workloads->templates[i] = template_of(compiled, fit, i);
    form_groups(compiled, pods);
}
