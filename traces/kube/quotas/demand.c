#include "traces/kube/quotas/demand.h"

#include <math.h>
#include <string.h>

#include "migpolicy/parts.h"
#include "traces/model/sharing_schemes.h"

static struct named_amount *find(const GArray *amounts, const char *resource)
{
    for (guint i = 0; i < amounts->len; i++)
        if (strcmp(g_array_index(amounts, struct named_amount, i).resource, resource) == 0)
            return &g_array_index(amounts, struct named_amount, i);
    return NULL;
}

static void add(GArray *amounts, const char *resource, double amount)
{
    struct named_amount *found = resource ? find(amounts, resource) : NULL;

    if (found)
        found->amount += amount;
    else if (resource && amount != 0)
        g_array_append_vals(amounts, &(struct named_amount){resource, amount}, 1);
}

static void add_want(GArray *amounts, const struct mig_want *want)
{
    const struct mig_want_details *details = want->details;

    for (const struct sharing_scheme *scheme = sharing_schemes;
         details && details->scheme && scheme < sharing_schemes + SCHEMES; scheme++) {
        if (g_strcmp0(scheme->name, details->scheme) != 0)
            continue;
        add(amounts, scheme->keys[KEY_COUNT], want->count);
        add(amounts, scheme->keys[KEY_MEMORY],
            (double)details->memory_mib / scheme->memory_unit_mib);
        /* All of the memory is what a pod gets that states no amount. */
        add(amounts, scheme->keys[KEY_PERCENT], details->memory_percent % 100);
        add(amounts, scheme->keys[KEY_CORES], details->cores);
        return;
    }
    add(amounts, want->resource,
        want->share ? (double)want->count * want->share / MIG_FULL_SHARE : want->count);
}

void demand_list(const struct loader *loader, const struct shape *shape, bool with_claims,
                 GArray *amounts)
{
    const struct mig_request_spec *request = shapes_request(loader->shapes, shape->request);

    g_array_set_size(amounts, 0);
    add(amounts, "cpu", (double)shape->cpu_milli / 1000);
    add(amounts, "memory", (double)shape->memory_bytes);
    for (size_t i = 0; i < request->want_count; i++)
        if (with_claims || !shape->claims || !request->wants[i].matches)
            add_want(amounts, &request->wants[i]);
    for (size_t i = 0; i < request->counter_count; i++)
        if (!shape->claims || strchr(request->counters[i].resource, ' ') == NULL)
            add(amounts, request->counters[i].resource, (double)request->counters[i].amount);
}

static int64_t in_units(const struct named_amount *named)
{
    double amount = named->amount * (strcmp(named->resource, "cpu") == 0 ? 1000 : 1);

    /* The error of a product must not round a whole number up. */
    return (int64_t)CLAMP(ceil(amount - MIN(amount * 1e-12, 0.25)), 0, (double)QUANTITY_LIMIT);
}

int64_t demand_of(const GArray *amounts, const char *resource)
{
    const struct named_amount *found = find(amounts, resource);

    return found ? in_units(found) : 0;
}

static void drop_excluded(const struct value *prefixes, GArray *amounts)
{
    FOR_EACH_CHILD(prefix, prefixes)
        for (guint i = amounts->len; i-- > 0;)
            if (g_str_has_prefix(g_array_index(amounts, struct named_amount, i).resource,
                                 prefix->text))
                g_array_remove_index(amounts, i);
}

/* Outputs are never inputs in their turn, and one that sums to less than 0 counts as 0. */
static void transform(const struct quota_draft *draft, GArray *amounts)
{
    const struct transformation *next = (const void *)draft->quotas->transformations->data;
    g_autoptr(GArray) made = g_array_new(false, false, sizeof(struct named_amount));

    FOR_EACH_CHILD(rule, draft->settings.transformations) {
        const struct named_amount *input = find(amounts, value_text(rule, "input", ""));
        const struct named_amount *times = find(amounts, value_text(rule, "multiplyBy", ""));

        for (size_t left = value_count(value_get(rule, "outputs")); left; left--, next++)
            if (input)
                add(made, next->output, next->amount * input->amount * (times ? times->amount : 1));
    }
    FOR_EACH_CHILD(rule, draft->settings.transformations) {
        struct named_amount *input = find(amounts, value_text(rule, "input", ""));

        if (input && g_ascii_strcasecmp(value_text(rule, "strategy", ""), "Replace") == 0)
            input->amount = 0;
    }
    for (guint i = 0; i < made->len; i++)
        add(amounts, g_array_index(made, struct named_amount, i).resource,
            MAX(g_array_index(made, struct named_amount, i).amount, 0));
}

static int by_index(const void *a, const void *b)
{
    return THREE_WAY(((const struct quota_amount *)a)->index,
                     ((const struct quota_amount *)b)->index);
}

void demand_of_kueue(struct quota_draft *draft, const struct shape *shape, struct shape_quota *out)
{
    static const struct quota_amount weight = {0, 1};

    if (draft->quotas->is_short_form) {
        out->requests = &weight;
        out->request_count = shapes_request(draft->loader->shapes, shape->request)->want_count > 0;
        return;
    }

    const struct quota_node *node = quota_node_at(draft->quotas, out->queue);
    g_autoptr(GArray) amounts = g_array_new(false, false, sizeof(struct named_amount));

    demand_list(draft->loader, shape, true, amounts);
    drop_excluded(draft->settings.excluded, amounts);
    transform(draft, amounts);
    if (quota_node_covers(node, index_named(draft->resources, "pods")))
        add(amounts, "pods", 1);

    struct quota_amount *requests =
        ARENA_NEW(draft->loader->arena, struct quota_amount, amounts->len + 1);

    out->requests = requests;
    for (guint i = 0; i < amounts->len; i++) {
        const struct named_amount *named = &g_array_index(amounts, struct named_amount, i);

        if (in_units(named) &&
            (!draft->settings.ignores_undeclared ||
             quota_node_covers(node, index_named(draft->resources, named->resource))))
            requests[out->request_count++] = (struct quota_amount){
                quota_draft_resource(draft, named->resource), in_units(named)};
    }
    qsort(requests, out->request_count, sizeof *requests, by_index);
}
