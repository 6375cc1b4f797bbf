#include "traces/kube/quotas/shape_quotas.h"

#include "traces/kube/quotas/demand.h"
#include "traces/kube/quotas/routing.h"
#include "traces/loader/inventory.h"

/* What the pods of one workload have in common. */
struct group {
    uint32_t leader; /* The first of their shapes that is managed. */
    bool is_admitted;
};

static struct shape_quota *quota_at(const struct quota_draft *draft, uint32_t shape)
{
    return &g_array_index(draft->quotas->shapes, struct shape_quota, shape);
}

static bool shows_admission(const struct shape *shape)
{
    return shape->admitted || (shape->recorded_workload && shape->recorded_workload->is_admitted);
}

static bool join_group(const struct quota_draft *draft, GHashTable *groups, uint32_t number,
                       GError **error)
{
    const struct shape *shape = shapes_get(draft->loader->shapes, number);
    struct group *group = g_hash_table_lookup(groups, shape_group(shape));

    if (!group) {
        group = g_memdup2(&(struct group){.leader = number}, sizeof *group);
        g_hash_table_insert(groups, (gpointer)shape_group(shape), group);
    }
    group->is_admitted |= shows_admission(shape);

    uint32_t first = quota_at(draft, group->leader)->queue;
    uint32_t own = quota_at(draft, number)->queue;

    if (own == NO_QUOTA_NODE && !shape->recorded_workload && !group->is_admitted)
        group->leader = number;
    return first == own || first == NO_QUOTA_NODE || own == NO_QUOTA_NODE || group->is_admitted ||
           INPUT_FAIL(error, value_get(draft->loader->scenario, "workload")->at,
                      "the pods of %s are admitted together, but some go to the queue %s and some "
                      "to %s; give them one %s",
                      SHOWN(shape_group(shape)), SHOWN(quota_node_at(draft->quotas, first)->name),
                      SHOWN(quota_node_at(draft->quotas, own)->name),
                      draft->quotas->is_short_form ? "team" : "queue");
}

static const char *label_of(const struct loader *loader, const struct shape *shape, const char *key)
{
    const struct mig_request_spec *request = shapes_request(loader->shapes, shape->request);
    uint32_t node = shape->node ? inventory_find(loader, shape->node) : MIG_NO_NODE;

    for (size_t i = 0; i < request->selector_count; i++)
        if (g_str_equal(request->selector[i].key, key))
            return request->selector[i].value;
    return node == MIG_NO_NODE ? NULL : mig_node_label(inventory_node(loader, node), key);
}

/* How well the flavor explains a pod that has been admitted. Kueue adds the flavor's labels to the
 * pod's selector, so they tell even where the Workload is in no file. */
static int64_t likelihood(const struct loader *loader, const struct shape *shape,
                          const struct flavor *flavor)
{
    const struct recorded_workload *recorded = shape->recorded_workload;
    bool is_named =
        recorded && recorded->flavors && g_strv_contains(recorded->flavors, flavor->name);
    int64_t points = is_named ? INT32_MAX : 0;

    for (size_t i = 0; i < flavor->label_count; i++)
        if (g_strcmp0(label_of(loader, shape, flavor->labels[i].key), flavor->labels[i].value) != 0)
            return points;
    return points + 1 + (int64_t)flavor->label_count;
}

static const uint32_t *flavors_held(const struct quota_draft *draft, const struct shape *shape,
                                    uint32_t queue)
{
    const struct quota_node *node = quota_node_at(draft->quotas, queue);
    uint32_t *flavors = ARENA_NEW(draft->loader->arena, uint32_t, node->group_count + 1);

    for (uint32_t group = 0; group < node->group_count; group++) {
        int64_t best = -1;

        for (uint32_t i = 0; i < node->groups[group].flavor_count; i++) {
            uint32_t flavor = node->groups[group].flavors[i];
            int64_t points = likelihood(draft->loader, shape, flavor_at(draft->quotas, flavor));

            flavors[group] = points > best ? flavor : flavors[group];
            best = MAX(best, points);
        }
    }
    return flavors;
}

static void complete(struct quota_draft *draft, const struct shape *shape, bool is_admitted,
                     struct shape_quota *quota)
{
    if (is_admitted) {
        quota->barred = NULL;
        quota->is_managed = quota->queue != NO_QUOTA_NODE;
    }
    if (shape->recorded_workload) {
        quota->age_ms = shape->recorded_workload->age_ms;
        quota->admitted_age_ms = shape->recorded_workload->admitted_age_ms;
    }
    if (!quota->is_managed || quota->queue == NO_QUOTA_NODE)
        return;
    demand_of_kueue(draft, shape, quota);
    if (is_admitted)
        quota->admitted_flavors = flavors_held(draft, shape, quota->queue);
}

/* Pods that wait for ever are more often a slip in the files than what the user meant. */
static void warn_if_never_admitted(const struct quota_draft *draft, const struct shape_quota *quota)
{
    GPtrArray *warnings = draft->loader->warnings;

    if (quota->barred) {
        input_warn(warnings, (struct location){0}, "some pods are never admitted: %s",
                   quota->barred);
        return;
    }

    const struct quota_node *node = quota_node_at(draft->quotas, quota->queue);

    if (node->inactive)
        input_warn(warnings, node->at, "the ClusterQueue %s admits nothing: %s", SHOWN(node->name),
                   node->inactive);
    for (uint32_t i = 0; i < quota->request_count; i++)
        if (!quota_node_covers(node, quota->requests[i].index))
            input_warn(warnings, node->at,
                       "the ClusterQueue %s has no quota for %s, so it never admits the pods that "
                       "ask for some",
                       SHOWN(node->name),
                       SHOWN(draft->quotas->resources->pdata[quota->requests[i].index]));
}

static void check_devices(const struct quota_draft *draft, const struct shape *shape)
{
    struct loader *loader = draft->loader;
    const struct mig_request_spec *request = shapes_request(loader->shapes, shape->request);

    if (shape->claims)
        quota_doubt(loader, (struct location){0}, "deviceClassMappings",
                    "some pods that Kueue admits have ResourceClaims, and its quotas for those "
                    "are not modelled",
                    "a claimed GPU or MIG instance counts as the device plugin's resource");
    for (size_t i = 0; !draft->quotas->transformations->len && i < request->want_count; i++)
        if (request->wants[i].share && !request->wants[i].details)
            input_warn(loader->warnings, (struct location){0},
                       "Kueue counts in whole numbers, so a share of a GPU takes the quota of a "
                       "whole one");
}

bool shape_quotas_fill(struct quota_draft *draft, const bool *used, bool *any_is_managed,
                       GError **error)
{
    const struct shapes *shapes = draft->loader->shapes;
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

    g_array_set_size(draft->quotas->shapes, shapes_count(shapes));
    for (uint32_t i = 0; i < shapes_count(shapes); i++) {
        shape_route(draft, shapes_get(shapes, i), used[i], quota_at(draft, i));
        if (used[i] && quota_at(draft, i)->is_managed && shape_group(shapes_get(shapes, i)) &&
            !join_group(draft, groups, i, error))
            return false;
    }
    for (uint32_t i = 0; i < shapes_count(shapes); i++) {
        const struct shape *shape = shapes_get(shapes, i);
        const struct group *group =
            shape_group(shape) ? g_hash_table_lookup(groups, shape_group(shape)) : NULL;
        struct shape_quota *quota = quota_at(draft, i);

        if (group) {
            quota->is_managed = true;
            quota->queue = quota_at(draft, group->leader)->queue;
            quota->barred = quota_at(draft, group->leader)->barred;
        }
        complete(draft, shape, group ? group->is_admitted : shows_admission(shape), quota);
        if (!used[i] || !quota->is_managed)
            continue;
        *any_is_managed = true;
        if (!draft->quotas->is_short_form && quota->queue != NO_QUOTA_NODE)
            check_devices(draft, shape);
        if (!draft->loader->is_snapshot && !quota->admitted_flavors)
            warn_if_never_admitted(draft, quota);
    }
    return true;
}
