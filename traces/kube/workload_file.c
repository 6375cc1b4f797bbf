#include "traces/kube/workload_file.h"

#include <string.h>

#include "traces/input/nearest.h"
#include "traces/kube/admission.h"
#include "traces/kube/budgets.h"
#include "traces/kube/device_search.h"
#include "traces/kube/kinds.h"
#include "traces/kube/manifests.h"
#include "traces/kube/node_room.h"
#include "traces/kube/objects.h"
#include "traces/kube/owners.h"
#include "traces/kube/pod_groups.h"
#include "traces/kube/pod_history.h"
#include "traces/kube/pod_labels.h"
#include "traces/kube/prometheus.h"
#include "traces/kube/prometheus_checks.h"
#include "traces/kube/volumes.h"

struct reader {
    struct trace *trace;
    struct workload_file *file;
    struct pod_history *history;
    struct prometheus *prometheus;
    struct arena *scratch;
    size_t recorded_pods;
    size_t series;
    bool is_cluster; /* The file is listed under `cluster` too. */
};

static bool check_spelling(const char *kind, const struct value *object, GError **error)
{
    const char *const *common = KEYS("Pod", "Deployment", "StatefulSet", "Job", "DaemonSet",
                                     "ResourceClaimTemplate", "PriorityClass");
    const char *version = value_text(object, "apiVersion", "");
    struct nearest nearest = {.typed = kind};

    if (!*kind)
        return INPUT_FAIL(error, object->at,
                          "this object has no kind; expected Kubernetes objects, watch events or a "
                          "Prometheus result");
    for (const char *const *known = common; *known; known++)
        nearest_offer(&nearest, *known);
    /* A custom kind, whose group has a dot, may be called anything. */
    return !nearest.name || edit_distance(kind, nearest.name) > 1 ||
           g_strv_contains(common, kind) ||
           (strchr(version, '.') && !strstr(version, ".k8s.io/")) ||
           INPUT_FAIL(error, object->at, "unknown kind \"%s\".%s", SHOWN(kind),
                      nearest_hint(&nearest).text);
}

/* These name devices without asking for any. */
static bool pass_over(struct loader *loader, bool is_cluster, const char *kind,
                      const struct value *object)
{
    bool describes_nodes = strcmp(kind, "Node") == 0 || strcmp(kind, "ResourceSlice") == 0;

    if (describes_nodes && !is_cluster)
        input_warn(loader->warnings, (struct location){object->at.path, 0},
                   "a %s counts only in a file under cluster, and is ignored here", kind);
    else if (g_strv_contains(KEYS("ResourceQuota", "ClusterQueue", "LocalQueue", "Cohort",
                                  "ResourceFlavor", "Queue", "ElasticQuota", "NodePool",
                                  "VerticalPodAutoscaler"),
                             kind))
        kube_warn_unmodelled(loader, object->at, phrase_printf("the kind %s", kind).text,
                             "such objects are ignored");
    else
        return describes_nodes || g_strv_contains(KEYS("CustomResourceDefinition", "ClusterPolicy",
                                                       "ControllerRevision", "PrometheusRule",
                                                       "NodeFeatureRule", "Profile"),
                                                  kind);
    return true;
}

static void keep_manifest(struct reader *reader, const struct value *rule, const char *kind,
                          const struct value *object, bool deleted)
{
    struct loader *loader = reader->trace->loader;
    const char *space = kube_namespace_in(loader, object);
    g_autofree char *key = owners_key(rule, kind, space, kube_name(object));
    struct manifest *manifest = g_hash_table_lookup(loader->kube->manifests_by_key, key);
    const char *uid = value_text(value_get(object, "metadata"), "uid", NULL);

    /* Two dumps, or two events of a watch, may show one object. */
    if (manifest &&
        (deleted || (uid && strcmp(uid, value_text(value_get(manifest->object, "metadata"), "uid",
                                                   "")) == 0))) {
        intake_skip(reader->trace->intake, "an object that is no pod");
    } else {
        manifest = ARENA_NEW(loader->arena, struct manifest, 1);
        *manifest = (struct manifest){.file = reader->file,
                                      .rule = rule,
                                      .kind = arena_text(loader->arena, kind),
                                      .space = arena_text(loader->arena, space),
                                      .key = arena_text(loader->arena, key)};
        g_ptr_array_add(loader->kube->manifests, manifest);
        g_hash_table_insert(loader->kube->manifests_by_key, g_steal_pointer(&key), manifest);
    }
    manifest->object = deleted ? NULL : value_copy(loader->arena, object);
    if (strcmp(kind, "Deployment") == 0)
        g_hash_table_insert(loader->kube->specs,
                            kube_key(TEMPLATE_OF "Deployment", space, kube_name(object)),
                            (gpointer)value_path(manifest->object, "spec template"));
}

static bool take_object(struct reader *reader, const struct value *object, const struct value *list,
                        bool deleted, GError **error)
{
    struct loader *loader = reader->trace->loader;
    struct phrase kind = kube_kind(object, list);
    bool kept = false;

    if (!kinds_load(loader, error))
        return false;
    if (strcmp(kind.text, "Pod") == 0 && pod_is_recorded(object)) {
        reader->recorded_pods++;
        owners_note_pod(loader, reader->file, object);
        admission_observe(loader, object);
        return pod_history_add(reader->history, object, deleted, reader->scratch, error);
    }

    const char *version = value_text(object, "apiVersion", value_text(list, "apiVersion", NULL));
    const struct value *rule = kinds_find(loader, kube_group(version).text, kind.text);

    if (!rule && strcmp(kind.text, "ResourceSlice") != 0 &&
        !kube_objects_keep(loader, kind.text, object, &kept, error))
        return false;
    if (kept || (rule ? !value_first(value_get(rule, "pods"))
                      : pass_over(loader, reader->is_cluster, kind.text, object))) {
        intake_skip(reader->trace->intake, "an object that is no pod");
        return true;
    }
    if (!rule && !check_spelling(kind.text, object, error))
        return false;
    keep_manifest(reader, rule, kind.text, object, deleted);
    return true;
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
    return take_object(reader, object, list, event && strcmp(event, "DELETED") == 0, error);
}

bool kube_workload_read(struct stream *stream, struct trace *trace, GError **error)
{
    g_autoptr(PodHistory) history = pod_history_create(trace);
    g_autoptr(Prometheus) prometheus = prometheus_create(trace);
    g_autoptr(Arena) scratch = arena_create();
    struct workload_file *file = ARENA_NEW(trace->loader->arena, struct workload_file, 1);
    struct reader reader = {.trace = trace,
                            .file = file,
                            .history = history,
                            .prometheus = prometheus,
                            .scratch = scratch,
                            .is_cluster = kube_file_is_under(trace->loader, "cluster")};

    *file = (struct workload_file){.pods = trace->pods,
                                   .entry = trace->loader->entry,
                                   .at = {stream->path, 0},
                                   .duration_ms = trace->default_duration_ms};
    g_ptr_array_add(trace->loader->kube->files, file);
    if (!objects_read(stream, &(struct object_sink){take, &reader}, error))
        return false;
    if (!trace->intake->read)
        input_warn(trace->loader->warnings, (struct location){stream->path, 0},
                   "the file holds no object");
    if (!reader.recorded_pods && !reader.series) {
        trace->names_collide = true;
        return true;
    }
    file->intake = trace->intake;

    if (reader.recorded_pods && reader.series)
        return INPUT_FAIL(
            error, ((struct location){stream->path, 0}),
            "the file has both pods and Prometheus series; keep them in separate files");
    trace->intake->format = reader.series ? "a Prometheus result" : "Kubernetes pods";
    trace->intake->unit = reader.series ? "result" : "object";
    if (!(reader.series ? prometheus_finish(prometheus, error)
                        : pod_history_finish(history, error)))
        return false;
    file->as_state = trace->as_state;
    return true;
}

static bool check_unknown(struct loader *loader, const struct manifest *manifest, GError **error)
{
    const struct value *demand = find_device_mention(manifest->object);

    if (demand)
        return loader_refuse_unless_ignored(
            loader, demand->at, manifest->kind,
            phrase_printf("the %s \"%s\" asks for devices (\"%s\"), but migsim does not know what "
                          "pods that kind makes; describe it under \"kinds\" in the scenario",
                          SHOWN(manifest->kind), SHOWN(kube_name(manifest->object)),
                          SHOWN(demand->name))
                .text,
            "such objects make no pods", error);
    if (has_containers(manifest->object))
        kube_warn_unmodelled(
            loader, manifest->object->at, phrase_printf("the kind %s", manifest->kind).text,
            "its pods ask for no GPU, and their CPU and memory are left out unless "
            "\"kinds\" describes them");
    return true;
}

static bool settle(struct loader *loader, const struct manifest *manifest, struct arena *scratch,
                   GError **error)
{
    const struct workload_file *file = manifest->file;
    bool is_left = !manifest->object || manifest_is_recorded(loader, manifest) ||
                   manifest_is_covered(manifest);

    if (file->intake && (is_left || !manifest->rule))
        intake_skip(file->intake, manifest->rule ? "a controller among recorded pods"
                                                 : "an object that is no pod");
    else if (file->intake)
        file->intake->read--; /* It is no part of the history. */
    if (is_left)
        return true;
    if (!manifest->rule)
        return check_unknown(loader, manifest, error);
    if (loader_ignores(loader, manifest->kind))
        return loader_refuse_unless_ignored(loader, manifest->object->at, manifest->kind, "",
                                            "such objects make no pods", error);
    if (manifest->recorded_in && manifest->recorded_in->as_state &&
        !loader_refuse_unless_ignored(
            loader, manifest->object->at, "existing-pods",
            phrase_printf("the %s \"%s\" has pods in the state already, which applying it would "
                          "keep or replace; take it or them out, or rename it",
                          SHOWN(manifest->kind), SHOWN(kube_name(manifest->object)))
                .text,
            "a manifest's pods come on top of those that it has in the state", error))
        return false;
    return manifest_make_pods(loader, manifest, scratch, error);
}

static int64_t first_arrival_ms(GArray *pods)
{
    int64_t first_ms = pods->len ? INT64_MAX : 0;

    for (guint i = 0; i < pods->len; i++)
        first_ms = MIN(first_ms, pod_at(pods, i)->arrival_ms);
    return first_ms;
}

bool kube_workload_finish(struct loader *loader, GError **error)
{
    g_autoptr(Arena) scratch = arena_create();
    GPtrArray *files = loader->kube->files;
    bool settled = kinds_check(loader, error) && owners_link(loader, error);

    for (guint i = 0; i < files->len; i++) {
        struct workload_file *file = files->pdata[i];

        file->start_ms = first_arrival_ms(file->pods);
    }
    for (guint i = 0; settled && i < loader->kube->manifests->len; i++) {
        const struct manifest *manifest = loader->kube->manifests->pdata[i];

        loader->entry = manifest->file->entry;
        settled = settle(loader, manifest, scratch, error);
        arena_empty(scratch);
    }
    loader->entry = NULL;
    budgets_apply(loader);
    pod_labels_check_team(loader);
    for (guint i = 0; i < files->len; i++) {
        const struct workload_file *file = files->pdata[i];

        loader->entry = file->entry;
        settled = settled && volumes_resolve(loader, file, error) &&
                  node_room_check_claims(loader, file->pods, error);
        pod_groups_count(loader, file->pods, file->entry);
    }
    loader->entry = NULL;
    return settled && prometheus_settle_classes(loader, error) &&
           pod_groups_resolve(loader, error) && admission_add_tolerations(loader, error);
}
