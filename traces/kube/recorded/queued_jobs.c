#include "traces/kube/recorded/queued_jobs.h"

#include <string.h>

#include "traces/kube/objects/store.h"
#include "traces/kube/pods/pod_spec.h"
#include "traces/kube/quotas/marks.h"

struct job_index {
    GPtrArray *jobs;
    GHashTable *by_uid;
    GHashTable *by_key; /* Of its Workload, its own object, and the pods that own its Workload. */
    int64_t latest_ms;
};

DEFINE_LOADER_STATE(job_index, arena_pointers(arena), arena_table(arena, g_free),
                    arena_table(arena, g_free), 0)

bool is_kueue_workload(const char *kind, const char *version)
{
    return strcmp(kind, "Workload") == 0 && version && g_str_has_prefix(version, KUEUE_GROUP "/");
}

static bool is_live(const struct value *object)
{
    return value_path(object, "metadata creationTimestamp") || value_path(object, "metadata uid");
}

static bool is_suspended(const struct value *object)
{
    const struct value *spec = value_get(object, "spec");

    return value_text_is(spec, "suspend", "true") ||
           value_text_is(value_get(spec, "runPolicy"), "suspend", "true");
}

bool is_suspended_in_queue(const struct value *object)
{
    return kueue_label(object, QUEUE_LABEL) && is_live(object) && is_suspended(object);
}

static struct queued_job *add_job(struct loader *loader, const struct workload_file *file,
                                  const char *space)
{
    struct queued_job *job = ARENA_MAKE(
        loader->arena, struct queued_job, .file = file, .space = arena_text(loader->arena, space),
        .pods = arena_pointers(loader->arena), .times = {NOT_RECORDED, NOT_RECORDED, NOT_RECORDED},
        .state = ARENA_NEW(loader->arena, struct recorded_workload, 1));

    g_ptr_array_add(job_index_of(loader)->jobs, job);
    return job;
}

bool queued_jobs_keep(struct loader *loader, const struct workload_file *file,
                      const struct value *workload, bool deleted)
{
    struct job_index *index = job_index_of(loader);
    const char *space = kube_namespace_in(loader, workload);
    char *key = kube_key("Workload", space, kube_name(workload));
    const char *uid = value_text(value_get(workload, "metadata"), "uid", key);
    struct queued_job *known = g_hash_table_lookup(index->by_uid, uid);
    struct queued_job *job = known ? known : add_job(loader, file, space);

    job->workload = value_copy(loader->arena, workload);
    job->is_deleted = deleted;
    g_hash_table_insert(index->by_uid, g_strdup(uid), job);
    g_hash_table_insert(index->by_key, key, job);
    return !known;
}

static struct queued_job *find(const struct loader *loader, const char *kind, const char *space,
                               const char *name)
{
    g_autofree char *key = kube_key(kind, space, name);

    return queued_job_of_owner(loader, key);
}

struct queued_job *queued_job_named(const struct loader *loader, const char *space,
                                    const char *workload)
{
    return find(loader, "Workload", space, workload);
}

struct queued_job *queued_job_of_pod(const struct loader *loader, const char *space,
                                     const char *pod)
{
    return find(loader, "Pod", space, pod);
}

struct queued_job *queued_job_of_owner(const struct loader *loader, const char *key)
{
    return g_hash_table_lookup(job_index_of(loader)->by_key, key);
}

static const struct value *condition(const struct value *object, const char *type,
                                     const char *truth)
{
    FOR_EACH_CHILD(entry, value_path(object, "status conditions"))
        if (value_text_is(entry, "type", type) &&
            g_ascii_strcasecmp(value_text(entry, "status", ""), truth) == 0)
            return entry;
    return NULL;
}

static bool read_change_ms(const struct value *object, const char *type, int64_t *out,
                           GError **error)
{
    return value_get_date_ms(condition(object, type, "True"), "lastTransitionTime", out, error);
}

static void link_owners(struct loader *loader, struct queued_job *job)
{
    GHashTable *by_key = job_index_of(loader)->by_key;
    const struct value *owner = pod_controller(job->workload);
    const struct integration *integration = integration_of(value_text(owner, "kind", ""));
    g_autoptr(GPtrArray) keys = owner_keys(loader, job->workload, job->space);

    job->name = kube_name(job->workload);
    job->group = arena_printf(loader->arena, "%s/%s", job->space, job->name);
    FOR_EACH_CHILD(reference, value_path(job->workload, "metadata ownerReferences"))
        if (value_text_is(reference, "kind", "Pod"))
            g_hash_table_insert(
                by_key, kube_key("Pod", job->space, value_text(reference, "name", "")), job);
    /* The pods of a kind that has several Workloads say to which each belongs. */
    if (!keys->len || (integration && integration->grouping != GROUP_ALL))
        return;
    job->name = value_text(owner, "name", job->name);
    job->manifest = owners_find(loader, keys->pdata[0]);
    job->earlier = g_hash_table_lookup(by_key, keys->pdata[0]);
    g_hash_table_insert(by_key, g_strdup(keys->pdata[0]), job);
}

static const char *const *flavors_assigned(struct arena *arena, const struct value *admission)
{
    GPtrArray *names = arena_pointers(arena);

    FOR_EACH_CHILD(assignment, value_get(admission, "podSetAssignments"))
        FOR_EACH_CHILD(flavor, value_get(assignment, "flavors"))
            g_ptr_array_add(names, (gpointer)flavor->text);
    g_ptr_array_add(names, NULL);
    return (const char *const *)names->pdata;
}

/* The number stands for a class that is in no file, and for a priority that comes from the pods. */
static const char *class_of(const struct loader *loader, const struct value *spec)
{
    const struct value *reference = value_get(spec, "priorityClassRef");
    const char *name = value_text(reference, "name", value_text(spec, "priorityClassName", ""));
    bool is_of_kueue =
        value_text_is(reference, "kind", "WorkloadPriorityClass") ||
        value_text_is(spec, "priorityClassSource", KUEUE_KEY("workloadpriorityclass"));

    if (is_of_kueue && quota_object_find(loader, KIND_WORKLOAD_CLASS, "", name))
        return name;
    if (!is_of_kueue && value_text_is(spec, "priority", "0"))
        return NULL;
    return value_text(spec, "priority", is_of_kueue ? name : NULL);
}

static void doubt_workload(struct loader *loader, const struct value *spec)
{
    if (!quotas_have_queues(loader) || quotas_are_short(loader))
        return;
    quota_doubt_field(loader, value_get(spec, "maximumExecutionTimeSeconds"),
                      "a limit on the time for which it is admitted");
    FOR_EACH_CHILD(set, value_get(spec, "podSets"))
        quota_doubt_field(loader, value_get(set, "minCount"), "partial admission");
}

static bool read_workload(struct loader *loader, struct queued_job *job, GError **error)
{
    const struct value *workload = job->workload;
    const struct value *admission = value_path(workload, "status admission");
    const struct value *spec = NULL;
    bool is_active = true;

    if (!value_require(workload, "spec", &spec, error) ||
        !value_get_boolean(spec, "active", &is_active, error) ||
        !value_get_integer(spec, "priority", INT32_MIN, INT32_MAX, &(int64_t){0}, error) ||
        !read_change_ms(workload, "QuotaReserved", &job->times.scheduled_ms, error) ||
        !read_change_ms(workload, "Admitted", &job->times.scheduled_ms, error) ||
        !read_change_ms(workload, "Finished", &job->times.ended_ms, error))
        return false;
    doubt_workload(loader, spec);
    job->queue = unless_empty(value_text(spec, "queueName", NULL));
    job->workload_class = class_of(loader, spec);
    job->awaits_checks = admission && !condition(workload, "Admitted", "True") &&
                         value_count(value_path(workload, "status admissionChecks"));
    *job->state = (struct recorded_workload){
        .is_admitted = admission || condition(workload, "Admitted", "True"),
        .cluster_queue = value_text(admission, "clusterQueue", NULL),
        .flavors = flavors_assigned(loader->arena, admission),
        .hold = is_active ? NULL : "its Workload has been deactivated",
        .verdict =
            unless_empty(value_text(condition(workload, "QuotaReserved", "False"), "message", ""))};
    return value_get_date_ms(value_get(workload, "metadata"), "creationTimestamp",
                             &job->times.created_ms, error);
}

static bool is_job_in_queue(const struct loader *loader, const struct manifest *manifest)
{
    const struct integration *integration = integration_of(manifest->kind);

    if (!manifest->object || !manifest->rule || !integration || !integration->is_suspended ||
        !kueue_label(manifest->object, QUEUE_LABEL) || !is_live(manifest->object) ||
        (loader->is_snapshot && !value_get(manifest->file->entry, "as")))
        return false;
    for (const struct manifest *above = manifest->owner; above; above = above->owner)
        if (integration_of(above->kind))
            return false;
    return true;
}

/* A Job's startTime is set anew each time that it is resumed. */
static bool add_without_workload(struct loader *loader, struct manifest *manifest, GError **error)
{
    const struct value *object = manifest->object;
    struct queued_job *job = add_job(loader, manifest->file, manifest->space);

    job->manifest = manifest;
    job->name = kube_name(object);
    job->group = arena_printf(loader->arena, "%s/%s/%s", job->space, manifest->kind, job->name);
    job->queue = kueue_label(object, QUEUE_LABEL);
    job->workload_class = kueue_label(object, CLASS_LABEL);
    job->state->is_admitted = !is_suspended(object);
    marks_doubt(loader, object);
    job->earlier = queued_job_of_owner(loader, manifest->key);
    if (job->earlier)
        job->group =
            arena_printf(loader->arena, "%s/%u", job->group, job_index_of(loader)->jobs->len);
    g_hash_table_insert(job_index_of(loader)->by_key, g_strdup(manifest->key), job);
    return value_get_date_ms(value_get(object, "metadata"), "creationTimestamp",
                             &job->times.created_ms, error) &&
           (is_suspended(object) || value_get_date_ms(value_get(object, "status"), "startTime",
                                                      &job->times.scheduled_ms, error));
}

static int oldest_first(const void *a, const void *b)
{
    return THREE_WAY((*(const struct queued_job *const *)a)->times.created_ms,
                     (*(const struct queued_job *const *)b)->times.created_ms);
}

static void set_ages(struct job_index *index)
{
    for (guint i = 0; i < index->jobs->len; i++) {
        struct recorded_times times = ((const struct queued_job *)index->jobs->pdata[i])->times;

        index->latest_ms =
            MAX(MAX(index->latest_ms, times.created_ms), MAX(times.scheduled_ms, times.ended_ms));
    }
    for (guint i = 0; i < index->jobs->len; i++) {
        const struct queued_job *job = index->jobs->pdata[i];

        if (job->times.created_ms != NOT_RECORDED)
            job->state->age_ms = index->latest_ms - job->times.created_ms;
        if (job->times.scheduled_ms != NOT_RECORDED)
            job->state->admitted_age_ms = index->latest_ms - job->times.scheduled_ms;
    }
}

bool queued_jobs_link(struct loader *loader, GError **error)
{
    struct job_index *index = job_index_of(loader);
    const GPtrArray *manifests = owners_manifests(loader);
    bool read = true;

    for (guint i = 0; read && i < index->jobs->len; i++) {
        loader->entry = ((const struct queued_job *)index->jobs->pdata[i])->file->entry;
        read = read_workload(loader, index->jobs->pdata[i], error);
    }
    g_ptr_array_sort(index->jobs, oldest_first);
    for (guint i = 0; i < index->jobs->len; i++)
        link_owners(loader, index->jobs->pdata[i]);
    for (guint i = 0; read && i < manifests->len; i++) {
        struct manifest *manifest = manifests->pdata[i];

        const struct queued_job *known = queued_job_of_owner(loader, manifest->key);

        loader->entry = manifest->file->entry;
        if (is_job_in_queue(loader, manifest) && !(known && known->workload))
            read = add_without_workload(loader, manifest, error);
    }
    loader->entry = NULL;
    g_ptr_array_sort(index->jobs, oldest_first);
    set_ages(index);
    return read;
}

const GPtrArray *queued_jobs(const struct loader *loader)
{
    return job_index_of(loader)->jobs;
}

int64_t queued_jobs_latest_ms(const struct loader *loader)
{
    return job_index_of(loader)->latest_ms;
}
