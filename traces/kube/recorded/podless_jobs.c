#include "traces/kube/recorded/podless_jobs.h"

#include <string.h>

#include "traces/input/document.h"
#include "traces/kube/manifests/manifests.h"
#include "traces/kube/objects/store.h"
#include "traces/kube/quotas/marks.h"
#include "traces/kube/recorded/queued_jobs.h"

#define WORKLOAD_RULE                                                                              \
    "{kind: Workload, pods: {each: spec.podSets, template: template, replicas: count}}"

/* A file without pods is read as the pods beside it are. With none, Workloads that have finished
 * show that it is a history. */
static bool is_state_by_default(const struct loader *loader, const GPtrArray *files)
{
    const GPtrArray *jobs = queued_jobs(loader);

    for (guint i = 0; i < files->len; i++)
        if (((const struct workload_file *)files->pdata[i])->has_pods)
            return ((const struct workload_file *)files->pdata[i])->as_state;
    for (guint i = 0; i < jobs->len; i++)
        if (((const struct queued_job *)jobs->pdata[i])->times.ended_ms != NOT_RECORDED)
            return false;
    return true;
}

static void choose_readings(const struct loader *loader, const GPtrArray *files)
{
    bool by_default = is_state_by_default(loader, files);

    for (guint i = 0; i < files->len; i++) {
        struct workload_file *file = files->pdata[i];

        if (!file->intake || file->has_pods || file->has_series)
            continue;
        if (!value_get(file->entry, "as"))
            file->trace->as_state = by_default && !value_get(file->entry, "from");
        file->as_state = file->trace->as_state;
        file->trace->dated = !file->as_state;
    }
}

/* Under the job's name. One pod set needs no name of its own. */
static const struct value *workload_as_job(const struct queued_job *job, struct arena *scratch)
{
    const struct value *sets = value_path(job->workload, "spec podSets");
    struct value *name = value_create(scratch, VALUE_TEXT, "name", job->workload->at);
    struct value *object = value_create(scratch, VALUE_MAP, "Workload", job->workload->at);

    name->text = job->name;
    if (value_count(sets) == 1 && sets->first->kind == VALUE_MAP) {
        struct value *list = value_create(scratch, VALUE_LIST, sets->name, sets->at);

        value_share(scratch, list,
                    value_with(scratch, sets->first, "name",
                               value_create(scratch, VALUE_TEXT, "name", sets->at)));
        sets = list;
    }
    return value_with(scratch, value_with(scratch, object, "metadata name", name), "spec podSets",
                      sets);
}

static bool make_pods(struct loader *loader, const struct queued_job *job,
                      const struct value *workload_rule, GError **error)
{
    g_autoptr(Arena) scratch = arena_create();
    /* Its own object says more than its Workload: of gangs, labels and completions. */
    bool by_own_object = job->manifest && job->manifest->rule &&
                         (!job->workload || (job->file->as_state && !job->state->is_admitted));
    struct manifest manifest = by_own_object
                                   ? *job->manifest
                                   : (struct manifest){.object = workload_as_job(job, scratch),
                                                       .rule = workload_rule,
                                                       .kind = "Workload",
                                                       .space = job->space,
                                                       .key = job->group};

    manifest.file = job->file;
    return manifest_make_pods(loader, &manifest, scratch, error);
}

static uint32_t shape_in_queue(struct loader *loader, const struct queued_job *job, uint32_t number,
                               bool is_of_state)
{
    struct shape shape = *shapes_get(loader->shapes, number);

    shape.life.owns_name = false;
    shape.life.controller = MAX(shape.life.controller, CONTROLLER_JOB);
    if (!job->file->as_state)
        shape.life.deadline_ms = shape.life.lifetime_ms = 0; /* Its duration reflects them. */
    /* The cluster has the class, though the files may not. */
    if (shape.priority_class && !kube_priority_class(loader, shape.priority_class))
        shape.priority_class = NULL;
    if (job->awaits_checks && loader->is_snapshot)
        shape.gate = "Kueue has reserved its quota, and waits for its admission checks";
    if (!quotas_are_off(loader)) {
        shape.queue = job->queue;
        shape.workload = job->group;
        shape.workload_class = job->workload_class;
        shape.recorded_workload = is_of_state ? job->state : NULL;
    }
    if (shape.marks && job->workload) {
        struct quota_marks marks = *shape.marks;

        marks.integration = ANY_INTEGRATION;
        shape.marks = marks_intern(loader, marks);
    }
    return shapes_add(loader->shapes, &shape);
}

static void put_in_history(const struct queued_job *job, int64_t latest_ms, struct pod *pod)
{
    struct trace *trace = job->file->trace;
    struct recorded_times times = job->times;
    int64_t wave_ms = pod->arrival_ms;

    if (job->is_deleted && times.ended_ms == NOT_RECORDED)
        times.ended_ms = latest_ms;

    int64_t wait_ms = recorded_times_apply(times, trace->from_ms, pod);

    pod->arrival_ms += wave_ms;
    if (times.scheduled_ms == NOT_RECORDED)
        pod->shape = shape_never_started(trace->loader, pod->shape);
    trace_note_wait(trace, pod, wait_ms);
    trace->intake->never_scheduled += times.scheduled_ms == NOT_RECORDED;
}

/* Why it makes no pods, or NULL. */
static const char *reason_to_skip(const struct queued_job *job)
{
    bool is_over = job->is_deleted || job->times.ended_ms != NOT_RECORDED;

    if (job->pods->len)
        return "a job whose pods are recorded";
    if (job->file->as_state)
        return is_over ? "completed or deleted, so no part of the state" : NULL;
    if (job->times.created_ms == NOT_RECORDED)
        return "a Workload without a creationTimestamp";
    return is_over && job->times.scheduled_ms == NOT_RECORDED ? NEVER_STARTED : NULL;
}

static bool add_job(struct loader *loader, const struct queued_job *job,
                    const struct value *workload_rule, GError **error)
{
    const struct workload_file *file = job->file;
    const char *reason = reason_to_skip(job);
    guint first = file->pods->len;

    if (job->manifest && !job->manifest->is_queued) {
        job->manifest->is_queued = true;
        if (job->workload && job->manifest->file->intake)
            intake_skip(job->manifest->file->intake, "a controller among recorded pods");
    }
    if (reason) {
        if (strcmp(reason, NEVER_STARTED) == 0)
            trace_skip_job(file->trace, reason);
        else if (file->intake)
            intake_skip(file->intake, reason);
        return true;
    }
    job->state->lacks_pods = true;
    if (!make_pods(loader, job, workload_rule, error))
        return false;
    for (guint i = first; i < file->pods->len; i++) {
        struct pod *pod = pod_at(file->pods, i);

        pod->shape = shape_in_queue(loader, job, pod->shape, file->as_state && !pod->arrival_ms);
        if (!file->as_state)
            put_in_history(job, queued_jobs_latest_ms(loader), pod);
    }
    file->intake->pods += file->pods->len - first;
    if (file->as_state && job->state->is_admitted && !job->awaits_checks &&
        loader_first_mention(loader, "an admitted Workload without pods"))
        input_warn(loader->warnings, job->workload->at,
                   "the Workload %s is admitted, but has no pod in the files; its pods, and those "
                   "of any like it, hold their quota and count as pending",
                   SHOWN(kube_name(job->workload)));
    return true;
}

static bool has_series(const GPtrArray *files)
{
    for (guint i = 0; i < files->len; i++)
        if (((const struct workload_file *)files->pdata[i])->has_series)
            return true;
    return false;
}

/* A ClusterQueue's status tells if Workloads were left out of a dump. */
static void warn_of_missing_workloads(struct loader *loader, const GPtrArray *files)
{
    const GPtrArray *queues = quota_objects(loader, KIND_CLUSTER_QUEUE);
    bool has_state = false;

    for (guint i = 0; i < files->len; i++)
        has_state |= ((const struct workload_file *)files->pdata[i])->as_state;
    for (guint i = 0; has_state && i < queues->len; i++) {
        const struct quota_object *queue = queues->pdata[i];
        const struct value *status = value_get(queue->object, "status");

        if (strcmp(value_text(status, "pendingWorkloads", "0"), "0") != 0 ||
            strcmp(value_text(status, "admittedWorkloads", "0"), "0") != 0) {
            input_warn(loader->warnings, status->at,
                       "the ClusterQueue %s has workloads, but the files have no Workload, so not "
                       "all that holds or awaits its quota may be seen; add the output of "
                       "\"kubectl get workloads." KUEUE_GROUP " -A -o json\"",
                       SHOWN(queue->name));
            return;
        }
    }
}

bool podless_jobs_add(struct loader *loader, const GPtrArray *files, GError **error)
{
    const GPtrArray *jobs = queued_jobs(loader);
    const struct value *rule =
        jobs->len
            ? document_from_text(WORKLOAD_RULE, "kinds", (struct location){0}, loader->arena, NULL)
            : NULL;
    bool added = true;

    choose_readings(loader, files);
    if (!jobs->len)
        warn_of_missing_workloads(loader, files);
    for (guint i = 0; added && i < jobs->len; i++) {
        const struct queued_job *job = jobs->pdata[i];

        loader->entry = job->file->entry;
        if (!job->workload && job->state->is_admitted)
            continue; /* It is read like any other controller. */
        if (has_series(files) && !job->file->as_state)
            added = loader_refuse_unless_ignored(
                loader, (struct location){job->file->at.path, 0}, "Workload",
                "Kueue's workloads cannot be matched with the pods of a Prometheus history, and "
                "would count twice; keep one of the two",
                "they make no pods", error);
        else
            added = add_job(loader, job, rule, error);
    }
    loader->entry = NULL;
    return added;
}
