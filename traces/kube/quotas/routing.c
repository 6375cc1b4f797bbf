#include "traces/kube/quotas/routing.h"

#include <string.h>

#include "traces/input/nearest.h"
#include "traces/kube/objects/store.h"
#include "traces/kube/quotas/marks.h"
#include "traces/requests/labels.h"

#define NAME_LABEL "kubernetes.io/metadata.name"
#define DEFAULT_QUEUE "default"

struct router {
    struct quota_draft *draft;
    struct loader *loader;
    const struct shape *shape;
    bool is_used;
};

/* From kube_key() of a namespace and a team to the name of the LocalQueue that takes its pods. */
static GHashTable *index_team_queues(const struct loader *loader)
{
    const GPtrArray *queues = quota_objects(loader, KIND_LOCAL_QUEUE);
    GHashTable *table = arena_table(loader->arena, g_free);

    for (guint i = 0; i < queues->len; i++) {
        const struct quota_object *queue = queues->pdata[i];
        const char *team =
            value_text(value_path(queue->object, "metadata annotations"), TEAM_ANNOTATION, NULL);

        if (team)
            g_hash_table_insert(table, kube_key("", queue->space, team), (gpointer)queue->name);
    }
    return table;
}

DEFINE_LOADER_OBJECT(GHashTable, team_queues, ((void)arena, index_team_queues(loader)))

static const char *team_queue(const struct loader *loader, const struct shape *shape)
{
    g_autofree char *key = kube_key("", shape_namespace(shape), shape_team(shape));

    return g_hash_table_lookup(team_queues_of(loader), key);
}

/* The name of the LocalQueue through which the pod goes, or NULL. */
static const char *local_queue_of(const struct loader *loader, const struct shape *shape)
{
    const char *name = team_queue(loader, shape);

    if (name || shape->queue)
        return name ? name : shape->queue;
    return quota_object_find(loader, KIND_LOCAL_QUEUE, shape_namespace(shape), DEFAULT_QUEUE)
               ? DEFAULT_QUEUE
               : NULL;
}

static bool selects(const struct router *router, const struct mig_term *selector,
                    struct location at)
{
    struct loader *loader = router->loader;
    const char *space = shape_namespace(router->shape);
    const struct value *stated = kube_find(loader, "Namespace", "", space);
    g_autofree struct mig_label *labels = g_new(struct mig_label, value_count(stated) + 1);
    size_t count = 0;

    labels[count++] = (struct mig_label){NAME_LABEL, space};
    FOR_EACH_CHILD(label, stated)
        labels[count++] = (struct mig_label){label->name, label->text};
    for (size_t i = 0; !stated && router->is_used && i < selector->expression_count; i++)
        if (strcmp(selector->expressions[i].key, NAME_LABEL) != 0)
            quota_doubt(loader, at, "namespace-labels",
                        FORMATTED("a selector here depends on the labels of the namespace \"%s\", "
                                  "which is in no file; add the output of \"kubectl get "
                                  "namespaces -o yaml\"",
                                  SHOWN(space)),
                        "such a namespace has no label but its name");
    return !selector->expression_count ||
           labels_match(labels, count, selector->expressions, selector->expression_count);
}

/* Without the Configuration, a pod that names a queue shows that its integration is on. */
static bool has_integration(const struct router *router)
{
    const struct kueue_settings *settings = &router->draft->settings;
    const char *own = router->shape->marks ? router->shape->marks->integration : NULL;

    if (!own || strcmp(own, ANY_INTEGRATION) == 0 || (router->shape->queue && !settings->is_stated))
        return true;
    FOR_EACH_CHILD(name, settings->integrations)
        if (strcmp(name->text, own) == 0 ||
            (strcmp(own, "pod") == 0 && router->shape->queue &&
             g_strv_contains(KEYS("deployment", "statefulset"), name->text)))
            return true;
    return !value_count(settings->integrations) && strcmp(own, "batch/job") == 0;
}

static bool is_managed(const struct router *router)
{
    struct loader *loader = router->loader;
    const struct shape *shape = router->shape;
    const struct kueue_settings *settings = &router->draft->settings;
    const struct quota_object *config = quota_object_find(loader, KIND_CONFIGURATION, "", "");

    if (shape->recorded_workload || team_queue(loader, shape))
        return true;
    if (!local_queue_of(loader, shape) && !settings->manages_unlabelled)
        return false;

    bool is_on = has_integration(router);

    if (is_on &&
        selects(router, &settings->namespaces, config ? config->object->at : (struct location){0}))
        return true;
    if (router->is_used && shape->queue)
        input_warn(loader->warnings, (struct location){0},
                   "Kueue's Configuration leaves out the %s %s, so no quota holds its pods, "
                   "although they name a queue",
                   is_on ? "namespace" : "integration",
                   SHOWN(is_on ? shape_namespace(shape) : shape->marks->integration));
    return false;
}

/* Find the ClusterQueue, and return why the pod is never admitted there, or NULL. */
static const char *find_queue(const struct router *router, uint32_t *queue)
{
    struct arena *arena = router->loader->arena;
    const char *space = shape_namespace(router->shape);
    const char *name = local_queue_of(router->loader, router->shape);
    const struct quota_object *local =
        name ? quota_object_find(router->loader, KIND_LOCAL_QUEUE, space, name) : NULL;

    if (!name)
        return "it names no queue, and Kueue has manageJobsWithoutQueueName";
    if (!local)
        return arena_printf(arena, "there is no LocalQueue %s/%s", SHOWN(space), SHOWN(name));

    const char *target = value_text(local->spec, "clusterQueue", "");
    const char *stop = value_text(local->spec, "stopPolicy", "None");

    *queue = index_named(router->draft->queues, target);
    if (*queue == NO_INDEX)
        return arena_printf(arena, "there is no ClusterQueue %s", SHOWN(target));
    if (g_ascii_strcasecmp(stop, "None") != 0)
        return arena_printf(arena, "the stopPolicy of the LocalQueue %s/%s is %s", SHOWN(space),
                            SHOWN(name), stop);

    const struct mig_term *selector = router->draft->selectors->pdata[*queue];

    if (!selector)
        return arena_printf(arena,
                            "the ClusterQueue %s has no namespaceSelector, and so takes no "
                            "namespace; {} would take all",
                            SHOWN(target));
    if (!selects(router, selector, quota_node_at(router->draft->quotas, *queue)->at))
        return arena_printf(arena, "the namespaceSelector of the ClusterQueue %s leaves out %s",
                            SHOWN(target), SHOWN(space));
    return NULL;
}

static void route_to_kueue(const struct router *router, struct shape_quota *out)
{
    const struct recorded_workload *recorded = router->shape->recorded_workload;

    out->is_managed = is_managed(router);
    if (out->is_managed)
        out->barred = find_queue(router, &out->queue);
    /* A Workload would show that the group is complete. */
    if (out->is_managed && !out->barred && router->shape->workload &&
        !(recorded && recorded->flavors))
        out->barred = kueue_pod_group_lack(router->loader, router->shape->workload);
    if (!recorded || !recorded->is_admitted)
        return;
    if (recorded->cluster_queue && !team_queue(router->loader, router->shape) &&
        index_named(router->draft->queues, recorded->cluster_queue) != NO_INDEX)
        out->queue = index_named(router->draft->queues, recorded->cluster_queue);
}

static void route_to_team(const struct router *router, struct shape_quota *out)
{
    const char *team = shape_team(router->shape);
    struct nearest nearest = {.typed = team};

    if (!shapes_request(router->loader->shapes, router->shape->request)->want_count)
        return;
    out->queue = index_named(router->draft->queues, team);
    out->is_managed = out->queue != NO_INDEX;
    if (out->is_managed || !router->is_used ||
        !loader_first_mention(router->loader, FORMATTED("the unlisted team %s", team)))
        return;

    const struct value *teams = value_get(router->loader->scenario, "quotas");

    FOR_EACH_CHILD(listed, teams)
        nearest_offer(&nearest, listed->name);
    input_warn(router->loader->warnings, teams->at,
               "the team %s is not listed, so no quota holds its pods; with {gpus: 0} it would "
               "only borrow.%s",
               SHOWN(team), nearest_hint(&nearest).text);
}

/* A dump may show that a workload waits, without the queues that would say for how long. */
static void route_without_queues(const struct router *router, struct shape_quota *out)
{
    const struct shape *shape = router->shape;

    out->is_managed = shape->recorded_workload && !shape->recorded_workload->is_admitted;
    if (out->is_managed)
        out->barred = "it waits for Kueue, whose ClusterQueues are in no file";
}

static int32_t priority_of(const struct router *router)
{
    const char *name = router->shape->workload_class;
    const struct quota_object *class =
        name ? quota_object_find(router->loader, KIND_WORKLOAD_CLASS, "", name) : NULL;
    int64_t priority = router->shape->priority;
    /* A Workload whose class is in no file gives its number in place of the name. */
    struct field value = {.text = class ? value_text(class->object, "value", "") : name};

    if (name && !field_integer(value, INT32_MIN, INT32_MAX, &priority, NULL) && router->is_used &&
        quotas_have_queues(router->loader))
        quota_doubt(router->loader, (struct location){0}, "WorkloadPriorityClass",
                    FORMATTED("the WorkloadPriorityClass \"%s\" is in no file; add the output of "
                              "\"kubectl get workloadpriorityclasses -o yaml\"",
                              SHOWN(name)),
                    "a workload of a missing class has the priority of its pods");
    return (int32_t)priority;
}

void shape_route(struct quota_draft *draft, const struct shape *shape, bool is_used,
                 struct shape_quota *out)
{
    struct router router = {draft, draft->loader, shape, is_used};

    out->queue = NO_QUOTA_NODE;
    if (shape->life.controller == CONTROLLER_DAEMON_SET ||
        (shape->recorded_workload && shape->recorded_workload->is_of_no_queue))
        return;
    if (draft->quotas->is_short_form)
        route_to_team(&router, out);
    else if (quotas_have_queues(draft->loader))
        route_to_kueue(&router, out);
    else
        route_without_queues(&router, out);
    if (shape->recorded_workload && shape->recorded_workload->hold) {
        out->is_managed = true;
        out->barred = shape->recorded_workload->hold;
    }
    router.is_used &= out->is_managed;
    out->priority = priority_of(&router);
}
