#include "traces/kube/manifests.h"

#include <string.h>

#include "traces/kube/objects.h"
#include "traces/kube/pod_spec.h"
#include "traces/kube/validation.h"
#include "traces/nodes/inventory.h"

bool kind_makes_pods(const char *kind)
{
    return kind_is_spread(kind) || g_strv_contains(KEYS("Pod", "Job", "DaemonSet"), kind);
}

/* False if the Job's deadline has passed by then. */
static bool begin_next_wave(struct loader *loader, struct pod *pod)
{
    struct shape shape = *shapes_get(loader->shapes, pod->shape);

    pod->arrival_ms = MIN(pod->arrival_ms + pod->duration_ms, 2 * TIME_LIMIT_MS);
    if (!shape.life.lifetime_ms)
        return true;
    shape.life.lifetime_ms -= pod->duration_ms;
    if (shape.life.lifetime_ms > 0)
        pod->shape = shapes_add(loader->shapes, &shape);
    return shape.life.lifetime_ms > 0;
}

/* `count` pods called NAME-0 and so on, `at_once` at a time. */
static bool add_numbered(struct trace *trace, const struct value *object, uint32_t shape,
                         int64_t count, int64_t at_once, GError **error)
{
    struct pod pod = {.duration_ms = trace->default_duration_ms,
                      .name = arena_text(trace->loader->arena, kube_name(object)),
                      .shape = shape};

    if (!pods_reserve(trace->loader, (size_t)count, object->at, error))
        return false;
    for (; pod.serial < count; pod.serial++) {
        if (pod.serial && pod.serial % at_once == 0 && !begin_next_wave(trace->loader, &pod))
            break;
        g_array_append_val(trace->pods, pod);
    }
    return true;
}

static bool has_ended(const struct value *job)
{
    FOR_EACH_CHILD(condition, value_path(job, "status conditions"))
        if (g_strv_contains(KEYS("Complete", "Failed"), value_text(condition, "type", "")) &&
            strcmp(value_text(condition, "status", ""), "True") == 0)
            return true;
    return false;
}

static bool add_job(struct trace *trace, const struct value *object, uint32_t shape, GError **error)
{
    const struct value *spec = value_get(object, "spec");
    int64_t parallelism = 1;
    int64_t completions = -1;
    bool suspended = false;

    if (!value_get_integer(spec, "parallelism", 0, MAX_PODS, &parallelism, error) ||
        !value_get_integer(spec, "completions", 0, MAX_PODS, &completions, error) ||
        !value_get_boolean(spec, "suspend", &suspended, error))
        return false;
    if (suspended || !parallelism || has_ended(object)) {
        input_warn(trace->loader->warnings, object->at,
                   "the Job %s has ended, is suspended or has no parallelism, so it makes no pod",
                   SHOWN(kube_name(object)));
        return true;
    }
    if (completions < 0 || trace->default_duration_ms == RUNS_TO_THE_END)
        completions = completions < 0 ? parallelism : MIN(completions, parallelism);
    if (completions > parallelism)
        kube_warn_unmodelled(
            trace->loader, object->at, "a Job's waiting for one pod before it makes the next",
            "its pods arrive in waves one duration apart, even if earlier ones had to wait");
    return add_numbered(trace, object, shape, completions, parallelism, error);
}

static bool add_daemons(struct trace *trace, const struct value *object, struct shape_draft *draft,
                        struct arena *scratch, GError **error)
{
    const char *const *conditions = KEYS("not-ready", "unreachable", "disk-pressure",
                                         "memory-pressure", "pid-pressure", "unschedulable");
    struct mig_request_spec *request = &draft->request;
    struct mig_toleration *tolerations =
        ARENA_NEW(scratch, struct mig_toleration,
                  request->toleration_count + g_strv_length((char **)conditions));
    struct loader *loader = trace->loader;

    for (size_t i = 0; i < request->toleration_count; i++)
        tolerations[i] = request->tolerations[i];
    for (const char *const *condition = conditions; *condition;
         condition++) /* The controller adds these. */
        tolerations[request->toleration_count++] = (struct mig_toleration){
            arena_printf(scratch, "node.kubernetes.io/%s", *condition), "", true, MIG_EFFECT_ANY};
    request->tolerations = tolerations;
    if (!loader->nodes->len)
        input_warn(loader->warnings, object->at,
                   "a DaemonSet makes no pod without a cluster; convert its scenario instead");
    for (guint i = 0; i < loader->nodes->len; i++) {
        const struct mig_node_spec *node = &g_array_index(loader->nodes, struct mig_node_spec, i);

        if (mig_check_constraints(request, node) != MIG_FITS)
            continue;
        draft->shape.node = node->name;

        struct pod pod = {.arrival_ms = inventory_joins_ms(loader, i),
                          .duration_ms = trace->default_duration_ms,
                          .name = arena_printf(scratch, "%s-%s", kube_name(object), node->name),
                          .shape = shape_draft_finish(draft, loader)};

        if (!pods_add(loader, trace->pods, pod, object->at, error))
            return false;
    }
    return true;
}

bool manifest_read(struct trace *trace, const char *kind, const struct value *object,
                   struct arena *scratch, GError **error)
{
    struct loader *loader = trace->loader;
    const struct value *spec = value_get(object, "spec");
    const struct value *pod = object;
    struct shape_draft draft;
    int64_t replicas = 1;

    if ((strcmp(kind, "Pod") != 0 && !(value_require(object, "spec", &spec, error) &&
                                       value_require(spec, "template", &pod, error))) ||
        !manifest_check_keys(loader, object, pod, error) ||
        !pod_spec_read(loader, pod, kube_namespace(object), scratch, &draft, error))
        return false;
    if (!draft.shape.rejection)
        draft.shape.rejection = manifest_objection(object, pod, &draft.request);
    /* Kubernetes ends most made-up names at random, so only an exact name can be taken twice. */
    if (pod != object && strcmp(kind, "StatefulSet") != 0)
        draft.shape.name_scope = arena_printf(scratch, "%s %s", draft.shape.space, kind);
    if (pod == object && !value_path(object, "metadata name"))
        draft.shape.name_scope = arena_printf(scratch, "%zu", loader->pod_count);
    draft.shape.life.owns_name = true;
    if (pod != object)
        draft.shape.life.controller = controller_of_kind(kind);
    if (strcmp(kind, "Job") == 0 && !kube_get_deadline(spec, &draft.shape.life.lifetime_ms, error))
        return false;
    if (kind_is_spread(kind))
        draft.shape.owner =
            kube_owner_number(loader, kind, kube_namespace(object), kube_name(object));
    if (strcmp(kind, "DaemonSet") == 0)
        return add_daemons(trace, object, &draft, scratch, error);

    uint32_t shape = shape_draft_finish(&draft, loader);

    if (pod == object)
        return pods_add(loader, trace->pods,
                        (struct pod){.duration_ms = trace->default_duration_ms,
                                     .name = kube_name(object),
                                     .shape = shape},
                        object->at, error);
    if (strcmp(kind, "Job") == 0)
        return add_job(trace, object, shape, error);
    if (!value_get_integer(spec, "replicas", 0, MAX_PODS, &replicas, error))
        return false;
    if (strcmp(kind, "StatefulSet") == 0 && replicas > 1 &&
        strcmp(value_text(spec, "podManagementPolicy", ""), "Parallel") != 0)
        kube_warn_unmodelled(loader, object->at, "a StatefulSet's ordered start",
                             "all its pods arrive at once");
    if (value_first(value_get(spec, "volumeClaimTemplates")))
        kube_warn_unmodelled(loader, object->at, "the node or zone of a persistentVolumeClaim",
                             "pods are placed as if it were absent");
    return add_numbered(trace, object, shape, replicas, replicas, error);
}
