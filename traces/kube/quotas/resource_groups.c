#include "traces/kube/quotas/resource_groups.h"

#include "traces/requests/labels.h"

#define MAX_COVERED_RESOURCES 64

struct reader {
    struct quota_draft *draft;
    struct quota_node *node;
    bool has_parent;
    GHashTable *resources; /* The names that the node has had so far. */
    GHashTable *flavors;
};

static bool read_flavor(struct loader *loader, const struct quota_object *kept,
                        struct flavor *flavor, GError **error)
{
    const struct value *entry = loader->entry;
    const struct value *spec = kept->spec;

    loader->entry = kept->entry;
    quota_doubt_field(loader, value_get(spec, "topologyName"), "topology-aware scheduling");

    bool read =
        quota_doubt_unknown_keys(loader, kept->object, KEYS(OBJECT_KEYS), error) &&
        quota_doubt_unknown_keys(
            loader, spec, KEYS("nodeLabels", "nodeTaints", "tolerations", "topologyName"), error) &&
        labels_read(loader->arena, value_get(spec, "nodeLabels"), &flavor->labels,
                    &flavor->label_count, error) &&
        taints_read(loader->arena, value_get(spec, "nodeTaints"), &flavor->taints,
                    &flavor->taint_count, error) &&
        tolerations_read(loader->arena, value_get(spec, "tolerations"), &flavor->tolerations,
                         &flavor->toleration_count, error);

    loader->entry = entry;
    return read;
}

static bool find_flavor(const struct reader *reader, const char *name, uint32_t *out,
                        GError **error)
{
    struct loader *loader = reader->draft->loader;
    const struct quota_object *kept = quota_object_find(loader, KIND_FLAVOR, "", name);
    struct flavor flavor = {.name = name};

    if (!kept && !reader->node->is_cohort && !reader->node->inactive)
        reader->node->inactive =
            arena_printf(loader->arena, "its ResourceFlavor %s is in no file", SHOWN(name));
    *out = index_named(reader->draft->flavors, name);
    if (*out != NO_INDEX)
        return true;
    if (kept && !read_flavor(loader, kept, &flavor, error))
        return false;
    *out = quota_draft_add_flavor(reader->draft, flavor);
    return true;
}

static bool check_new(GHashTable *seen, const struct value *name, const char *what, GError **error)
{
    return value_expect(name, VALUE_TEXT, error) &&
           (g_hash_table_add(seen, (gpointer)name->text) ||
            INPUT_FAIL(error, name->at, "the %s %s is listed twice in these resourceGroups", what,
                       SHOWN(name->text)));
}

static bool require_list(const struct value *map, const char *key, size_t most,
                         const struct value **out, GError **error)
{
    return value_require(map, key, out, error) && value_expect(*out, VALUE_LIST, error) &&
           (((*out)->count && (*out)->count <= most) ||
            INPUT_FAIL(error, (*out)->at, "%s lists %zu; Kueue takes from 1 to %zu", key,
                       (*out)->count, most));
}

static bool read_pair(const struct reader *reader, const struct value *map, const char *resource,
                      struct pair_quota *pair, GError **error)
{
    const struct value *lending = value_get(map, "lendingLimit");
    const struct value *limit = value_get_or(map, "borrowingLimit", lending);
    const struct value *nominal = NULL;

    *pair = (struct pair_quota){0, NO_LIMIT, NO_LIMIT};
    if (!quota_doubt_unknown_keys(reader->draft->loader, map,
                                  KEYS("name", "nominalQuota", "borrowingLimit", "lendingLimit"),
                                  error) ||
        !value_require(map, "nominalQuota", &nominal, error) ||
        !quota_amount_read(nominal, resource, &pair->nominal, error) ||
        !quota_amount_read(value_get(map, "borrowingLimit"), resource, &pair->borrowing_limit,
                           error) ||
        !quota_amount_read(lending, resource, &pair->lending_limit, error))
        return false;
    if (limit && !reader->has_parent)
        return INPUT_FAIL(error, limit->at, "%s needs a cohort above %s; name one, or remove it",
                          limit->name, SHOWN(reader->node->name));
    return !lending || reader->node->is_cohort || pair->lending_limit <= pair->nominal ||
           FIELD_FAIL(value_field(lending), error, "no more than nominalQuota");
}

static const struct value *entry_named(const struct value *list, const char *name)
{
    FOR_EACH_CHILD(entry, list)
        if (value_text_is(entry, "name", name))
            return entry;
    return NULL;
}

static bool read_pairs(const struct reader *reader, const struct value *flavor,
                       const struct value *covered, struct pair_quota *pairs, GError **error)
{
    const struct value *list = NULL;

    if (!require_list(flavor, "resources", MAX_COVERED_RESOURCES, &list, error))
        return false;
    FOR_EACH_CHILD(resource, covered) {
        const struct value *entry = entry_named(list, resource->text);

        if (!entry)
            return INPUT_FAIL(error, list->at,
                              "this flavor has no quota for %s; it needs one for each of "
                              "coveredResources",
                              SHOWN(resource->text));
        if (!read_pair(reader, entry, resource->text, pairs++, error))
            return false;
    }
    return list->count == covered->count ||
           INPUT_FAIL(error, list->at,
                      "this flavor lists %s, but coveredResources has %zu; they must be the same",
                      COUNTED(list->count, "resource"), covered->count);
}

static bool read_group(const struct reader *reader, const struct value *map,
                       struct resource_group *group, GError **error)
{
    struct loader *loader = reader->draft->loader;
    const struct value *covered = NULL;
    const struct value *listed = NULL;

    if (!quota_doubt_unknown_keys(loader, map, KEYS("coveredResources", "flavors"), error) ||
        !require_list(map, "coveredResources", MAX_COVERED_RESOURCES, &covered, error) ||
        !require_list(map, "flavors", MAX_FLAVORS_IN_GROUP, &listed, error))
        return false;

    uint32_t *resources = ARENA_NEW(loader->arena, uint32_t, covered->count);
    uint32_t *flavors = ARENA_NEW(loader->arena, uint32_t, listed->count);
    struct pair_quota *pairs =
        ARENA_NEW(loader->arena, struct pair_quota, covered->count * listed->count);

    *group = (struct resource_group){resources, (uint32_t)covered->count, flavors,
                                     (uint32_t)listed->count, pairs};
    FOR_EACH_CHILD(name, covered) {
        if (!check_new(reader->resources, name, "resource", error))
            return false;
        *resources++ = quota_draft_resource(reader->draft, name->text);
    }
    FOR_EACH_CHILD(flavor, listed) {
        const struct value *name = NULL;

        if (!quota_doubt_unknown_keys(loader, flavor, KEYS("name", "resources"), error) ||
            !value_require(flavor, "name", &name, error) ||
            !check_new(reader->flavors, name, "flavor", error) ||
            !find_flavor(reader, name->text, flavors++, error) ||
            !read_pairs(reader, flavor, covered, pairs, error))
            return false;
        pairs += covered->count;
    }
    return true;
}

bool resource_groups_read(struct quota_draft *draft, const struct value *list, bool has_parent,
                          struct quota_node *node, GError **error)
{
    g_autoptr(GHashTable) resources = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) flavors = g_hash_table_new(g_str_hash, g_str_equal);
    struct reader reader = {draft, node, has_parent, resources, flavors};

    if (!value_expect(list, VALUE_LIST, error))
        return false;
    if (value_count(list) > MAX_RESOURCE_GROUPS)
        return INPUT_FAIL(error, list->at, "resourceGroups lists %zu; Kueue takes at most %d",
                          list->count, MAX_RESOURCE_GROUPS);

    struct resource_group *groups =
        ARENA_NEW(draft->loader->arena, struct resource_group, value_count(list));

    node->groups = groups;
    FOR_EACH_CHILD(group, list)
        if (!read_group(&reader, group, &groups[node->group_count++], error))
            return false;
    return true;
}
