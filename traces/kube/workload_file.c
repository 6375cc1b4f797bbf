#include "traces/kube/workload_file.h"

#include <string.h>

#include "traces/input/nearest.h"
#include "traces/kube/manifests.h"
#include "traces/kube/objects.h"
#include "traces/kube/pod_groups.h"
#include "traces/kube/pod_history.h"
#include "traces/kube/pod_spec.h"
#include "traces/kube/prometheus.h"

struct workload_file {
    GArray *pods;
    const struct value *entry;
};

struct reader {
    struct trace *trace;
    struct pod_history *history;
    struct prometheus *prometheus;
    struct arena *scratch;
    size_t recorded_pods;
    size_t series;
    size_t manifests;
};

static bool take_other(struct reader *reader, const char *kind, const struct value *object,
                       GError **error)
{
    struct loader *loader = reader->trace->loader;
    struct nearest nearest = {.typed = kind};

    for (const char *const *known = KEYS("Pod", "Deployment", "StatefulSet", "Job", "DaemonSet",
                                         "ResourceClaimTemplate", "PriorityClass");
         *known; known++)
        nearest_offer(&nearest, *known);
    if (!*kind)
        return INPUT_FAIL(error, object->at,
                          "this object has no kind; expected Kubernetes objects, watch events or a "
                          "Prometheus result");
    if (nearest.name && edit_distance(kind, nearest.name) <= 1)
        return INPUT_FAIL(error, object->at, "unknown kind \"%s\".%s", SHOWN(kind),
                          nearest_hint(&nearest).text);
    if (strcmp(kind, "Node") == 0 || strcmp(kind, "ResourceSlice") == 0)
        input_warn(loader->warnings, (struct location){object->at.path, 0},
                   "a %s counts only in a file under cluster, and is ignored here", kind);
    else if (!g_strv_contains(KEYS("Namespace", "Service", "ConfigMap", "Secret", "ServiceAccount",
                                   "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding",
                                   "Ingress", "NetworkPolicy", "PersistentVolumeClaim"),
                              kind))
        kube_warn_unmodelled(loader, object->at, phrase_printf("the kind %s", kind).text,
                             "such objects are ignored, with any pods that they would make");
    intake_skip(reader->trace->intake, "an object that is no pod");
    return true;
}

static bool take_object(struct reader *reader, const char *kind, const struct value *object,
                        bool deleted, GError **error)
{
    bool kept = false;

    if (strcmp(kind, "Pod") == 0 && pod_is_recorded(object)) {
        reader->recorded_pods++;
        return pod_history_add(reader->history, object, deleted, reader->scratch, error);
    }
    if (strcmp(kind, "ReplicaSet") == 0 && pod_controller(object)) {
        input_warn(reader->trace->loader->warnings, (struct location){object->at.path, 0},
                   "ReplicaSets that have an owner are left to their Deployments");
        intake_skip(reader->trace->intake, "an object that is no pod");
        return true;
    }
    if (kind_makes_pods(kind)) {
        reader->manifests++;
        return manifest_read(reader->trace, kind, object, reader->scratch, error);
    }
    if (strcmp(kind, "ResourceSlice") != 0 &&
        !kube_objects_keep(reader->trace->loader, kind, object, &kept, error))
        return false;
    return kept || take_other(reader, kind, object, error);
}

static bool take(void *data, const struct value *object, const struct value *list, GError **error)
{
    struct reader *reader = data;
    const char *event = value_get(object, "object") ? value_text(object, "type", NULL) : NULL;

    arena_empty(reader->scratch);
    reader->trace->intake->read++;
    if (value_get(object, "errorType"))
        return INPUT_FAIL(error, object->at, "this is Prometheus's report of a failed query: %s",
                          SHOWN(value_text(object, "error", "")));
    if (value_get(object, "metric")) {
        reader->series++;
        return prometheus_add(reader->prometheus, object, error);
    }
    if (event && (strcmp(event, "BOOKMARK") == 0 || strcmp(event, "ERROR") == 0)) {
        intake_skip(reader->trace->intake, "a watch event that is no change");
        return true;
    }
    if (event)
        object = value_get(object, "object");
    return take_object(reader, kube_kind(object, list).text, object,
                       event && strcmp(event, "DELETED") == 0, error);
}

bool kube_workload_read(struct stream *stream, struct trace *trace, GError **error)
{
    g_autoptr(PodHistory) history = pod_history_create(trace);
    g_autoptr(Prometheus) prometheus = prometheus_create(trace);
    g_autoptr(Arena) scratch = arena_create();
    struct reader reader = {
        .trace = trace, .history = history, .prometheus = prometheus, .scratch = scratch};

    struct workload_file file = {trace->pods, trace->loader->entry};

    g_ptr_array_add(trace->loader->kube->files,
                    arena_copy(trace->loader->arena, &file, sizeof file));
    if (!objects_read(stream, &(struct object_sink){take, &reader}, error))
        return false;
    if (!trace->intake->read)
        input_warn(trace->loader->warnings, (struct location){stream->path, 0},
                   "the file holds no object");
    if (!reader.recorded_pods && !reader.series) {
        trace->names_collide = true;
        return true;
    }
    /* In the output of `kubectl get all`, the controllers' pods are there already. */
    g_array_set_size(trace->pods, 0);
    for (size_t i = 0; i < reader.manifests; i++)
        intake_skip(trace->intake, "a controller or manifest among recorded pods");
    if (reader.recorded_pods && reader.series)
        return INPUT_FAIL(
            error, ((struct location){stream->path, 0}),
            "the file has both pods and Prometheus series; keep them in separate files");
    trace->intake->format = reader.series ? "a Prometheus result" : "Kubernetes pods";
    trace->intake->unit = reader.series ? "result" : "object";
    return reader.series ? prometheus_finish(prometheus, error)
                         : pod_history_finish(history, error);
}

bool kube_workload_finish(struct loader *loader, GError **error)
{
    for (guint i = 0; i < loader->kube->files->len; i++) {
        const struct workload_file *file = loader->kube->files->pdata[i];

        pod_groups_count(loader, file->pods, file->entry);
    }
    return pod_groups_resolve(loader, error);
}
