#include "traces/kube/quotas/draft.h"

#include <string.h>

struct quota_draft quota_draft_begin(struct loader *loader)
{
    struct arena *arena = loader->arena;

    return (struct quota_draft){
        .loader = loader,
        .quotas = ARENA_MAKE(arena, struct quotas, .resources = arena_pointers(arena),
                             .flavors = arena_array(arena, sizeof(struct flavor)),
                             .nodes = arena_array(arena, sizeof(struct quota_node)),
                             .transformations = arena_array(arena, sizeof(struct transformation)),
                             .limits = arena_array(arena, sizeof(struct namespace_limit)),
                             .shapes = arena_array(arena, sizeof(struct shape_quota))),
        .resources = arena_table(arena, NULL),
        .flavors = arena_table(arena, NULL),
        .queues = arena_table(arena, NULL),
        .cohorts = arena_table(arena, NULL),
        .selectors = arena_pointers(arena)};
}

static uint32_t name_last(GHashTable *table, const char *name, guint count)
{
    g_hash_table_insert(table, (gpointer)name, GUINT_TO_POINTER(count));
    return count - 1;
}

uint32_t quota_draft_resource(struct quota_draft *draft, const char *name)
{
    GPtrArray *names = draft->quotas->resources;
    uint32_t index = index_named(draft->resources, name);

    if (index != NO_INDEX)
        return index;
    g_ptr_array_add(names, arena_text(draft->loader->arena, name));
    return name_last(draft->resources, names->pdata[names->len - 1], names->len);
}

uint32_t quota_draft_add_flavor(struct quota_draft *draft, struct flavor flavor)
{
    g_array_append_val(draft->quotas->flavors, flavor);
    return name_last(draft->flavors, flavor.name, draft->quotas->flavors->len);
}

uint32_t quota_draft_add_node(struct quota_draft *draft, struct quota_node node)
{
    g_array_append_val(draft->quotas->nodes, node);
    return name_last(node.is_cohort ? draft->cohorts : draft->queues, node.name,
                     draft->quotas->nodes->len);
}

struct quota_node quota_node_named(const char *name, struct location at, bool is_cohort)
{
    return (struct quota_node){.name = name,
                               .at = at,
                               .is_cohort = is_cohort,
                               .parent = NO_QUOTA_NODE,
                               .weight = 1,
                               .tries_next_if_preempting = true,
                               .most_priority_to_borrow = INT32_MAX};
}

bool quota_amount_read(const struct value *value, const char *resource, int64_t *out,
                       GError **error)
{
    if (!value || (strcmp(resource, "cpu") == 0 ? field_cpu_milli
                                                : field_quantity)(value_field(value), out, NULL))
        return true;
    /* People write an enormous amount to mean no limit. */
    *out = QUANTITY_LIMIT;
    return g_regex_match_simple("^[0-9]+(\\.[0-9]+)?([MGTPE]i?|e[0-9]+)?$", value->text,
                                G_REGEX_RAW, 0) ||
           FIELD_FAIL(value_field(value), error,
                      "a quantity of 0 or more, such as 8, 500m or 64Gi");
}
