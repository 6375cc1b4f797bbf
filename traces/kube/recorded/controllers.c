#include "traces/kube/recorded/controllers.h"

#include <string.h>

#include "traces/kube/objects/store.h"
#include "traces/kube/pods/pod_spec.h"

struct recorded_controller {
    const char *key;        /* Of its object. */
    const char *deployment; /* The key of the one that a ReplicaSet's name points to, or NULL. */
};

struct controlled_pod {
    const struct recorded_controller *controller;
    GArray *list;
    guint index;
};

struct controllers {
    GHashTable *by_key;
    GArray *pods;
};

DEFINE_LOADER_STATE(controllers, arena_table(arena, g_free),
                    arena_array(arena, sizeof(struct controlled_pod)))

const struct recorded_controller *controllers_find(struct loader *loader, const struct value *pod,
                                                   const char *space)
{
    const struct value *reference = pod_controller(pod);
    const char *kind = value_text(reference, "kind", "");
    const char *name = value_text(reference, "name", "");
    const char *dash = strrchr(name, '-');

    if (!reference)
        return NULL;

    g_autofree char *key = g_strconcat(WHOLE_OBJECT, kind, " ", space, "/", name, NULL);
    struct recorded_controller *controller =
        g_hash_table_lookup(controllers_of(loader)->by_key, key);

    if (controller)
        return controller;
    controller = ARENA_MAKE(loader->arena, struct recorded_controller, .key = key);
    if (dash && strcmp(kind, "ReplicaSet") == 0)
        controller->deployment = arena_printf(loader->arena, WHOLE_OBJECT "Deployment %s/%.*s",
                                              space, (int)(dash - name), name);
    g_hash_table_insert(controllers_of(loader)->by_key, g_steal_pointer(&key), controller);
    return controller;
}

void controllers_note(struct loader *loader, const struct recorded_controller *controller,
                      GArray *pods, guint index)
{
    struct controlled_pod pod = {controller, pods, index};

    if (controller)
        g_array_append_val(controllers_of(loader)->pods, pod);
}

static bool ignores_disruptions(const struct value *spec)
{
    FOR_EACH_CHILD(rule, value_path(spec, "podFailurePolicy rules"))
        FOR_EACH_CHILD(condition, value_get(rule, "onPodConditions"))
            if (value_text_is(condition, "type", "DisruptionTarget"))
                return value_text_is(rule, "action", "Ignore");
    return false;
}

/* A Job counts an evicted pod as one that failed. */
static bool has_no_retry_left(const struct value *object)
{
    const struct value *spec = value_get(object, "spec");
    int64_t limit = INT32_MAX;
    int64_t failed = 0;

    return value_get_integer(spec, "backoffLimit", 0, INT32_MAX, &limit, NULL) &&
           value_get_integer(value_get(object, "status"), "failed", 0, INT32_MAX, &failed, NULL) &&
           failed >= limit && !ignores_disruptions(spec);
}

static const char *reason_to_stay(const struct value *object)
{
    if (*value_text(value_path(object, "spec template spec"), "nodeName", ""))
        return STAYS_ON_NAMED_NODE;
    return has_no_retry_left(object) ? "its Job has no retry left, and would fail" : NULL;
}

/* A budget expects all the replicas that a controller wants, once it covers one of them. Those that
 * it covers are counted later, with the other pods. */
static void count_replica(struct loader *loader, const struct value *object,
                          const struct shape *shape, GHashTable *counted)
{
    int64_t wanted = -1;

    if (shape->life.controller != CONTROLLER_DEPLOYMENT ||
        !value_get_integer(value_get(object, "spec"), "replicas", 0, INT32_MAX, &wanted, NULL) ||
        wanted < 0)
        return;
    for (uint32_t i = 0; i < shape->budget_count; i++) {
        bool is_first = g_hash_table_add(
            counted, g_strdup_printf("%p %u", (const void *)object, shape->budgets[i]));

        g_array_index(loader->budgets, struct disruption_budget, shape->budgets[i])
            .absent_replicas += (is_first ? wanted : 0) - 1;
    }
}

void controllers_apply(struct loader *loader)
{
    const GArray *pods = controllers_of(loader)->pods;
    g_autoptr(GHashTable) counted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < pods->len; i++) {
        struct controlled_pod noted = g_array_index(pods, struct controlled_pod, i);
        const char *above = noted.controller->deployment;
        const struct value *own = kube_find_key(loader, noted.controller->key);
        const struct value *deployment = above ? kube_find_key(loader, above) : NULL;

        if (!own && !deployment)
            continue;

        struct pod *pod = pod_at(noted.list, noted.index);
        struct shape shape = *shapes_get(loader->shapes, pod->shape);
        const char *reason = reason_to_stay(own ? own : deployment);

        count_replica(loader, deployment ? deployment : own, &shape, counted);
        if (reason && shape.admitted) {
            shape_stay(&shape, reason);
            pod->shape = shapes_add(loader->shapes, &shape);
        }
    }
}
