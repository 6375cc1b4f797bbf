#include "traces/kube/manifests/queueing.h"

#include <string.h>

#include "traces/kube/quotas/marks.h"
#include "traces/kube/quotas/resource_quotas.h"

/* The outermost object around the set that Kueue can manage, or NULL. */
static const struct pod_origin *managed_origin(const struct pod_set *set)
{
    const struct pod_origin *found = NULL;

    for (const struct pod_origin *origin = set->origin; origin; origin = origin->outer)
        if (integration_of(origin->kind) && (*set->kind || strcmp(origin->kind, "Job") != 0))
            found = origin;
    return found;
}

static void join_queue(struct loader *loader, const struct manifest *manifest,
                       const struct pod_set *set, struct arena *scratch, struct shape *shape,
                       struct quota_marks *marks)
{
    const struct pod_origin *origin = managed_origin(set);
    const struct value *object = origin ? origin->object : NULL;
    const struct integration *integration = origin ? integration_of(origin->kind) : NULL;

    /* A label on the template alone makes each pod a workload. */
    if (!integration ||
        (!kueue_label(object, QUEUE_LABEL) && kueue_label(set->template, QUEUE_LABEL))) {
        integration = integration_of("Pod");
        object = set->template;
    }
    marks->integration = integration->name;
    shape->queue = kueue_label(object, QUEUE_LABEL);
    if (!shape->queue && !quotas_have_queues(loader))
        return;
    shape->workload_class = kueue_label(object, CLASS_LABEL);
    if (integration->grouping != GROUP_EACH_POD)
        shape->workload = arena_printf(scratch, "%s/%s/%s", manifest->space, integration->kind,
                                       origin ? origin->name : "");
    else if (kueue_pod_group(set->template))
        shape->workload =
            arena_printf(scratch, "%s/%s", manifest->space, kueue_pod_group(set->template));
    if (integration->grouping == GROUP_EACH_POD && shape->workload)
        kueue_pod_group_count(loader, shape->workload, set->template, set->replicas);
    /* Objects with a generateName, like repeated ones, are workloads of their own. */
    if (integration->grouping != GROUP_EACH_POD && manifest->repeats_name)
        shape->workload = arena_printf(scratch, "%s/%u", shape->workload, set->object_serial);
    marks_doubt(loader, object);
    marks_doubt(loader, set->template);
}

void queueing_mark(struct loader *loader, const struct manifest *manifest,
                   const struct pod_set *set, const struct value *pod, struct arena *scratch,
                   struct shape *shape)
{
    struct quota_marks marks = marks_read(pod);

    if (quotas_are_off(loader))
        return;
    join_queue(loader, manifest, set, scratch, shape, &marks);
    if (!quotas_exist(loader))
        return;
    shape->marks = marks_intern(loader, marks);
    if (!shape->rejection)
        shape->rejection = resource_quotas_objection(loader, pod, shape, scratch);
    /* Nothing tries again to create a bare pod that a ResourceQuota has refused. */
    if (!shape->life.controller && !value_get(loader->entry, "recreated_by"))
        shape->life.controller = CONTROLLER_NONE;
}

void queueing_split_replicas(struct loader *loader, const struct pod_set *set, GArray *pods,
                             guint first)
{
    const struct pod_origin *origin = managed_origin(set);

    if (!origin || integration_of(origin->kind)->grouping != GROUP_EACH_REPLICA)
        return;
    for (guint i = first; i < pods->len; i++) {
        struct shape shape = *shapes_get(loader->shapes, pod_at(pods, i)->shape);

        if (!shape.workload)
            return;

        g_autofree char *name = g_strdup_printf("%s-%" G_GINT64_FORMAT, shape.workload,
                                                (int64_t)(i - first) / set->per_replica);

        shape.workload = name;
        pod_at(pods, i)->shape = shapes_add(loader->shapes, &shape);
    }
}
