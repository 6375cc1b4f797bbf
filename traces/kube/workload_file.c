#include "traces/kube/workload_file.h"

#include <string.h>

#include "traces/input/nearest.h"
#include "traces/input/objects.h"
#include "traces/kube/manifests/kinds.h"
#include "traces/kube/manifests/manifests.h"
#include "traces/kube/manifests/validation.h"
#include "traces/kube/objects/budgets.h"
#include "traces/kube/objects/pod_labels.h"
#include "traces/kube/objects/store.h"
#include "traces/kube/peers/specs.h"
#include "traces/kube/pods/admission.h"
#include "traces/kube/pods/pod_groups.h"
#include "traces/kube/pods/volumes.h"
#include "traces/kube/prometheus/coverage.h"
#include "traces/kube/prometheus/prometheus.h"
#include "traces/kube/quotas/kept.h"
#include "traces/kube/recorded/controllers.h"
#include "traces/kube/recorded/dump.h"
#include "traces/kube/recorded/podless_jobs.h"
#include "traces/kube/recorded/queued_pods.h"
#include "traces/kube/recorded/recorded_pod.h"
#include "traces/kube/recorded/refused_jobs.h"
#include "traces/kube/recorded/snapshot.h"
#include "traces/loader/inventory.h"

struct reader {
    struct trace *trace;
    struct workload_file *file;
    struct pod_dump *dump;
    struct series_pods *series_pods; /* NULL until the first series, which most files lack. */
    struct arena *arena;             /* For the file, whereas `scratch` is for one object. */
    struct arena *scratch;
    size_t recorded_pods;
    bool has_queued_jobs;
    bool is_cluster; /* The file is listed under `cluster` too. */
};

/* Of struct workload_file. */
DEFINE_LOADER_OBJECT(GPtrArray, workload_files, arena_pointers(arena))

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

/* True for the kinds that may name devices without asking for any. */
static bool pass_over(struct loader *loader, bool is_cluster, const char *kind,
                      const struct value *object)
{
    bool describes_nodes = strcmp(kind, "Node") == 0 || strcmp(kind, "ResourceSlice") == 0;

    if (loader->is_snapshot && is_cluster && strcmp(kind, "Node") == 0 &&
        inventory_find(loader, kube_name(object)) == MIG_NO_NODE)
        input_warn(loader->warnings, object->at,
                   "node %s has no status.allocatable, and is left out", SHOWN(kube_name(object)));
    else if (describes_nodes && !is_cluster)
        input_warn(loader->warnings, (struct location){object->at.path, 0},
                   "a %s counts only in a file %s, and is ignored here", kind,
                   loader->is_snapshot ? "that is given without --fit" : "under cluster");
    else if (g_strv_contains(KEYS("Queue", "ElasticQuota", "NodePool", "VerticalPodAutoscaler"),
                             kind))
        kube_warn_unmodelled(loader, object->at, FORMATTED("the kind %s", kind),
                             "such objects are ignored");
    else
        return describes_nodes || g_strv_contains(KEYS("CustomResourceDefinition", "ClusterPolicy",
                                                       "ControllerRevision", "PrometheusRule",
                                                       "NodeFeatureRule", "Profile"),
                                                  kind);
    return true;
}

static bool take_object(struct reader *reader, const struct value *object, const struct value *list,
                        bool deleted, GError **error)
{
    struct loader *loader = reader->trace->loader;
    struct phrase kind = kube_kind(object, list);
    bool kept = false;

    if (!kinds_load(loader, error))
        return false;

    bool is_pod = strcmp(kind.text, "Pod") == 0;

    if (is_pod && loader->is_snapshot && !reader->trace->as_state && pod_is_recorded(object)) {
        object = snapshot_pod_as_new(reader->scratch, object);
    } else if (is_pod &&
               (loader->is_snapshot ? reader->trace->as_state : pod_is_recorded(object))) {
        if (loader->is_snapshot && !snapshot_note_pod(loader, object))
            return true;
        reader->recorded_pods++;
        admission_observe(loader, object);
        return pod_dump_add(reader->dump, object, owners_note_pod(loader, reader->file, object),
                            deleted, reader->scratch, error);
    }

    const char *version = value_text(object, "apiVersion", value_text(list, "apiVersion", NULL));
    const struct value *rule = kinds_find(loader, kube_group(version).text, kind.text);
    bool is_workload = is_kueue_workload(kind.text, version);

    if (!loader->is_snapshot || reader->trace->as_state) {
        reader->has_queued_jobs |= is_workload || is_suspended_in_queue(object);
        if (is_workload && !queued_jobs_keep(loader, reader->file, object, deleted))
            intake_skip(reader->trace->intake, "a later event of a Workload already seen");
        if (is_workload)
            return true;
    }

    if (!quota_objects_keep(loader, object, list, &kept, error) ||
        (!rule && !kept && !kube_objects_keep(loader, kind.text, object, &kept, error)))
        return false;
    if (kept || (rule ? !value_first(value_get(rule, "pods"))
                      : pass_over(loader, reader->is_cluster, kind.text, object))) {
        intake_skip(reader->trace->intake, "an object that is no pod");
        return true;
    }
    if (!rule && !check_spelling(kind.text, object, error))
        return false;
    if (!owners_keep(loader, reader->file, rule, kind.text, object, deleted))
        intake_skip(reader->trace->intake, "an object that is no pod");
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
    if (value_get(object, "metric") && !reader->trace->loader->is_snapshot) {
        if (!reader->series_pods)
            reader->series_pods = series_pods_create(reader->trace, reader->arena);
        return series_pods_add(reader->series_pods, object, error);
    }
    if (event && (strcmp(event, "BOOKMARK") == 0 || strcmp(event, "ERROR") == 0)) {
        intake_skip(reader->trace->intake, "a watch event that is no change");
        return true;
    }
    if (event)
        object = value_get(object, "object");
    return take_object(reader, object, list, event && strcmp(event, "DELETED") == 0, error);
}

static bool kube_workload_read(struct stream *stream, struct trace *trace, GError **error)
{
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(Arena) scratch = arena_create();
    struct workload_file *file =
        ARENA_MAKE(trace->loader->arena, struct workload_file, .trace = trace, .pods = trace->pods,
                   .entry = trace->loader->entry, .at = {stream->path, 0},
                   .duration_ms = trace->default_duration_ms);
    struct reader reader = {.trace = trace,
                            .file = file,
                            .dump = pod_dump_create(trace, arena),
                            .arena = arena,
                            .scratch = scratch,
                            .is_cluster = kube_file_is_under(trace->loader, "cluster")};

    g_ptr_array_add(workload_files_of(trace->loader), file);
    if (!loader_read_objects(trace->loader, stream, &(struct object_sink){take, &reader}, error))
        return false;
    if (!trace->intake->read && !(trace->loader->is_snapshot && trace->as_state))
        input_warn(trace->loader->warnings, (struct location){stream->path, 0},
                   "the file holds no object");
    file->has_pods = reader.recorded_pods > 0;
    file->has_series = reader.series_pods != NULL;
    trace->gets_more_pods = reader.has_queued_jobs;
    trace->names_collide = !file->has_pods && !file->has_series && !reader.has_queued_jobs;
    if (trace->names_collide)
        return true;
    file->intake = trace->intake;
    if (!file->has_pods && !file->has_series) {
        trace->intake->format = "Kueue's workloads";
        trace->intake->unit = "object";
        return true;
    }

    if (reader.recorded_pods && reader.series_pods)
        return INPUT_FAIL(
            error, ((struct location){stream->path, 0}),
            "the file has both pods and Prometheus series; keep them in separate files");
    trace->intake->format = reader.series_pods ? "a Prometheus result" : "Kubernetes pods";
    trace->intake->unit = reader.series_pods ? "result" : "object";
    if (!(reader.series_pods ? prometheus_add_pods(reader.series_pods, error)
                             : pod_dump_finish(reader.dump, error)))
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
            FORMATTED("the %s \"%s\" asks for devices (\"%s\"), but migsim does not know what "
                      "pods that kind makes; %s",
                      SHOWN(manifest->kind), SHOWN(kube_name(manifest->object)),
                      SHOWN(demand->name),
                      loader->is_snapshot ? "give a Pod or a Deployment like them"
                                          : "describe it under \"kinds\" in the scenario"),
            "such objects make no pods", error);
    if (object_has_containers(manifest->object))
        kube_warn_unmodelled(
            loader, manifest->object->at, FORMATTED("the kind %s", manifest->kind),
            "its pods ask for no GPU, and their CPU and memory are left out unless "
            "\"kinds\" describes them");
    return true;
}

static bool expand_manifest(struct loader *loader, const struct manifest *manifest,
                            struct arena *scratch, GError **error)
{
    if (manifest->is_queued)
        return true;

    const struct workload_file *file = manifest->file;
    bool is_left = !manifest->object || manifest_is_covered(manifest) ||
                   (loader->is_snapshot ? snapshot_leaves_out(loader, manifest)
                                        : manifest_is_recorded(loader, manifest));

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
            FORMATTED("the %s \"%s\" has pods in the state already, which applying it would "
                      "keep or replace; take it or them out, or rename it",
                      SHOWN(manifest->kind), SHOWN(kube_name(manifest->object))),
            "a manifest's pods come on top of those that it has in the state", error))
        return false;
    return manifest_make_pods(loader, manifest, scratch, error);
}

bool kube_workload_finish(struct loader *loader, GError **error)
{
    g_autoptr(Arena) scratch = arena_create();
    GPtrArray *files = workload_files_of(loader);
    const GPtrArray *manifests = owners_manifests(loader);

    if (!kinds_check(loader, error) || !owners_link(loader, error) ||
        !queued_jobs_link(loader, error))
        return false;
    queued_pods_apply(loader);

    bool resolved = podless_jobs_add(loader, files, error) && refused_jobs_add(loader, error);

    for (guint i = 0; i < files->len; i++) {
        struct workload_file *file = files->pdata[i];

        file->start_ms = file->pods->len ? pods_first_arrival_ms(file->pods) : 0;
    }
    for (guint i = 0; resolved && i < manifests->len; i++) {
        const struct manifest *manifest = manifests->pdata[i];

        loader->entry = manifest->file->entry;
        resolved = expand_manifest(loader, manifest, scratch, error);
        arena_empty(scratch);
    }
    loader->entry = NULL;
    budgets_apply(loader);
    controllers_apply(loader);
    peer_specs_apply(loader);
    pod_labels_check_team(loader);
    for (guint i = 0; i < files->len; i++) {
        const struct workload_file *file = files->pdata[i];

        loader->entry = file->entry;
        resolved = resolved && volumes_resolve(loader, file->pods, file->at, error) &&
                   recorded_pods_check_claims(loader, file->pods, error);
        pod_groups_count(loader, file->pods, file->entry);
    }
    loader->entry = NULL;
    return resolved && prometheus_check_classes(loader, error) &&
           pod_groups_resolve(loader, error) && admission_add_tolerations(loader, error);
}

const struct trace_format kube_format = {.recognises = stream_holds_objects,
                                         .read_stream = kube_workload_read};
