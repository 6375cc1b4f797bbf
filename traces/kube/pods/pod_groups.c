#include "traces/kube/pods/pod_groups.h"

#include "traces/kube/objects/store.h"

struct pod_group {
    const char *gang;
    const char *key; /* Of its object. */
    struct location at;
    const struct value *entry;
    bool recorded;
    bool has_run;
    const char *implied_minimum; /* Of a group that the scheduler makes by itself, or NULL. */
    int64_t bound;
    int64_t unbound;
};

/* From a gang's name to its struct pod_group. */
DEFINE_LOADER_OBJECT(GHashTable, pod_groups, arena_table(arena, g_free))

static const struct value *first_with_text(const struct value *map, const char *const *keys)
{
    for (; *keys; keys++)
        if (*value_text(map, *keys, ""))
            return value_get(map, *keys);
    return NULL;
}

void pod_group_join(struct loader *loader, const struct value *pod, struct shape *shape)
{
    const struct value *annotations = value_path(pod, "metadata annotations");
    const struct value *name =
        first_with_text(value_path(pod, "metadata labels"), KEYS(POD_GROUP_LABELS));

    if (!name)
        name = first_with_text(annotations, KEYS(POD_GROUP_ANNOTATIONS));
    if (!name)
        name = first_with_text(value_path(pod, "spec schedulingGroup"), KEYS("podGroupName"));
    if (!name)
        return;

    g_autofree char *gang = g_strconcat(shape_namespace(shape), "/", name->text, NULL);
    struct pod_group *group = g_hash_table_lookup(pod_groups_of(loader), gang);

    if (!group) {
        g_autofree char *key = kube_key("PodGroup", shape_namespace(shape), name->text);

        group = ARENA_MAKE(loader->arena, struct pod_group, .gang = arena_text(loader->arena, gang),
                           .key = arena_text(loader->arena, key), .at = name->at);
        g_hash_table_insert(pod_groups_of(loader), g_steal_pointer(&gang), group);
    }
    group->recorded |= value_path(pod, "status phase") != NULL;
    group->has_run |= value_path(pod, "status phase") && value_path(pod, "spec nodeName");
    /* Volcano makes podgroup-UID for the pods that come to it without a group. */
    if (group->recorded && !group->implied_minimum && g_str_has_prefix(name->text, "podgroup-"))
        group->implied_minimum =
            arena_text(loader->arena, value_text(annotations, MIN_MEMBER_ANNOTATION, "1"));
    shape->gang = group->gang;
}

static struct pod_group *group_of(const struct loader *loader, const struct shape *shape)
{
    return shape->gang ? g_hash_table_lookup(pod_groups_of(loader), shape->gang) : NULL;
}

void pod_groups_count(struct loader *loader, GArray *pods, const struct value *entry)
{
    for (guint i = 0; g_hash_table_size(pod_groups_of(loader)) && i < pods->len; i++) {
        const struct shape *shape = shapes_get(loader->shapes, pod_at(pods, i)->shape);
        struct pod_group *group = group_of(loader, shape);

        if (group) {
            ++*(shape->admitted ? &group->bound : &group->unbound);
            group->entry = entry;
        }
    }
}

/* How many of the members that are not bound yet must start together. */
static bool find_minimum(struct loader *loader, const struct pod_group *group, int64_t *minimum,
                         GError **error)
{
    const struct value *spec = kube_find_key(loader, group->key);
    bool found = true;

    if (value_first(value_get(spec, "resourceClaims")))
        return INPUT_FAIL(error, spec->at,
                          "the claims of a whole PodGroup are not modelled; give its pods a "
                          "ResourceClaim by name, and remove resourceClaims here");
    if (spec) {
        found = value_get_integer(spec, "minMember", 0, MAX_PODS, minimum, error) &&
                value_get_integer(value_path(spec, "schedulingPolicy gang"), "minCount", 0,
                                  MAX_PODS, minimum, error);
    } else if (group->implied_minimum) {
        found = field_integer((struct field){"group-min-member", group->implied_minimum, group->at},
                              0, MAX_PODS, minimum, error);
    } else if (group->unbound > group->recorded && !group->bound) {
        loader->entry = group->entry;
        found = loader_refuse_unless_ignored(
            loader, group->at, "PodGroup",
            FORMATTED("the %s is in no file, so it is not known how many of its pods must "
                      "start together; add the output of \"kubectl get podgroups -A -o yaml\" "
                      "to the workload",
                      SHOWN(group->key)),
            "the pods of a missing PodGroup start one by one", error);
        loader->entry = NULL;
    }
    *minimum -= group->bound;
    /* Members that have finished are missing from a dump. */
    if (group->has_run)
        *minimum = MIN(*minimum, group->unbound);
    return found;
}

/* Without its object, a group of several pods is taken to need them all. */
static bool needs_several(const struct loader *loader, const struct pod_group *group)
{
    const struct value *spec = kube_find_key(loader, group->key);
    const char *minimum = spec ? value_text(value_path(spec, "schedulingPolicy gang"), "minCount",
                                            value_text(spec, "minMember", "1"))
                               : group->implied_minimum;

    return minimum ? g_ascii_strtoll(minimum, NULL, 10) > 1 : group->bound + group->unbound > 1;
}

bool pod_groups_resolve(struct loader *loader, GError **error)
{
    for (uint32_t i = 0; i < shapes_count(loader->shapes); i++) {
        struct shape shape = *shapes_get(loader->shapes, i);
        const struct pod_group *group = group_of(loader, &shape);
        int64_t minimum = 0;

        if (!group)
            continue;
        if (!find_minimum(loader, group, &minimum, error))
            return false;
        if (shape.admitted && needs_several(loader, group))
            shape_stay(&shape, STAYS_WITH_GANG);
        if (shape.admitted || minimum <= 1)
            shape.gang = NULL;
        else
            shape.gang_minimum = (uint32_t)minimum;
        shapes_amend(loader->shapes, i, &shape);
    }
    return true;
}
