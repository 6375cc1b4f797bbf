#include "traces/kube/recorded/queued_pods.h"

#include <string.h>

#include "traces/kube/objects/store.h"
#include "traces/kube/pods/pod_spec.h"
#include "traces/kube/quotas/marks.h"

/* A controller makes the pods of an admitted job within this time. Later ones are replacements. */
#define FIRST_PODS_WITHIN_MS (INT64_C(5) * 60000)

/* The texts may be NULL. */
struct kueue_labels {
    const char *queue;
    const char *workload_class;
    const char *workload; /* The name of its Workload or pod group. */
    bool is_gated;
    bool is_own_workload; /* Kueue manages the pod itself, and not the object that made it. */
};

struct noted {
    GArray *pods;
    bool any_has_labels;
};

DEFINE_LOADER_STATE(noted, arena_array(arena, sizeof(struct queued_pod)), false)

static const struct kueue_labels *read_labels(struct loader *loader, const struct value *pod)
{
    const char *queue = kueue_label(pod, QUEUE_LABEL);
    const char *workload = kueue_annotation(pod, KUEUE_KEY("workload"));
    struct kueue_labels labels = {
        .queue = arena_text(loader->arena,
                            queue ? queue : kueue_label(pod, KUEUE_KEY("local-queue-name"))),
        .workload = arena_text(loader->arena, workload ? workload : kueue_pod_group(pod)),
        .is_gated = pod_is_gated_by_kueue(pod)};

    if (!labels.queue && !labels.workload && !labels.is_gated)
        return NULL;
    labels.workload_class = arena_text(loader->arena, kueue_label(pod, CLASS_LABEL));
    labels.is_own_workload = labels.is_gated || kueue_label(pod, KUEUE_KEY("managed"));
    noted_of(loader)->any_has_labels = true;
    if (labels.is_gated && labels.workload)
        kueue_pod_group_count(
            loader, FORMATTED("%s/%s", kube_namespace_in(loader, pod), labels.workload), pod, 1);
    return arena_copy(loader->arena, &labels, sizeof labels);
}

struct queued_pod queued_pod_read(struct loader *loader, const struct value *pod,
                                  const GPtrArray *owners)
{
    return (struct queued_pod){
        .marks = marks_read(pod), .labels = read_labels(loader, pod), .owners = owners};
}

void queued_pods_note(struct loader *loader, const struct queued_pod *pod)
{
    g_array_append_vals(noted_of(loader)->pods, pod, 1);
}

/* The outermost of a pod's owners that Kueue can manage. */
struct ancestor {
    const struct integration *integration;
    const char *key;
    struct queued_job *job;
    bool is_in_files;
};

static void consider(const struct loader *loader, const char *key, struct ancestor *found)
{
    g_autofree char *kind = g_strndup(key, strcspn(key, "."));
    const struct integration *integration =
        strcmp(kind, "Job") != 0 || g_str_has_prefix(key, "Job.batch ") ? integration_of(kind)
                                                                        : NULL;
    struct queued_job *job = queued_job_of_owner(loader, key);

    if (job || (integration && !found->job && strcmp(kind, "Pod") != 0))
        *found = (struct ancestor){integration ? integration : found->integration, key, job,
                                   owners_find(loader, key) != NULL};
}

static struct ancestor find_ancestor(const struct loader *loader, const struct queued_pod *pod)
{
    struct ancestor found = {.integration = integration_of("Pod")};

    for (guint i = 0; pod->owners && i < pod->owners->len; i++) {
        const struct manifest *above = owners_find(loader, pod->owners->pdata[i]);

        consider(loader, pod->owners->pdata[i], &found);
        for (above = above ? above->owner : NULL; above; above = above->owner)
            consider(loader, above->key, &found);
    }
    return found;
}

static struct queued_job *find_job(const struct loader *loader, const struct queued_pod *noted,
                                   const char *space, struct queued_job *of_ancestor)
{
    const char *name = pod_at(noted->trace->pods, noted->index)->name;
    struct queued_job *job = noted->labels && noted->labels->workload
                                 ? queued_job_named(loader, space, noted->labels->workload)
                                 : NULL;

    job = job ? job : queued_job_of_pod(loader, space, name);
    while (of_ancestor && of_ancestor->earlier &&
           of_ancestor->times.created_ms > noted->times.created_ms)
        of_ancestor = of_ancestor->earlier;
    return job ? job : of_ancestor;
}

static bool is_in_template(const struct queued_job *job, const char *key)
{
    FOR_EACH_CHILD(set, value_path(job->workload, "spec podSets"))
        if (value_get(value_path(set, "template spec nodeSelector"), key))
            return true;
    return false;
}

static bool came_with_flavor(const struct loader *loader, const struct queued_job *job,
                             struct mig_label label)
{
    for (const char *const *name = job->state->flavors; name && *name; name++) {
        const struct quota_object *flavor = quota_object_find(loader, KIND_FLAVOR, "", *name);

        if (flavor && value_text_is(value_get(flavor->spec, "nodeLabels"), label.key, label.value))
            return !is_in_template(job, label.key);
    }
    return false;
}

/* A run adds the labels of whichever flavor it gives the pod. */
static void take_off_flavor(struct loader *loader, const struct queued_job *job,
                            struct shape *shape)
{
    struct mig_request_spec request = *shapes_request(loader->shapes, shape->request);
    g_autofree struct mig_label *kept = g_new(struct mig_label, request.selector_count + 1);
    size_t count = 0;

    if (loader->is_snapshot || quotas_are_short(loader) || !quotas_have_queues(loader))
        return;
    for (size_t i = 0; i < request.selector_count; i++)
        if (!came_with_flavor(loader, job, request.selector[i]))
            kept[count++] = request.selector[i];
    request.selector = kept;
    request.selector_count = count;
    shape->request = shapes_add_request(loader->shapes, &request);
}

static void take_from_labels(const struct loader *loader, const struct queued_pod *noted,
                             struct ancestor ancestor, struct shape *shape)
{
    static const struct recorded_workload waiting = {.is_admitted = false};
    static const struct recorded_workload admitted = {.is_admitted = true};
    const struct kueue_labels *labels = noted->labels;

    if (labels) {
        shape->queue = labels->queue;
        shape->workload_class = labels->workload_class;
        shape->recorded_workload = labels->is_gated ? &waiting : &admitted;
    }
    if (labels && labels->workload)
        shape->workload =
            arena_printf(loader->arena, "%s/%s", shape_namespace(shape), labels->workload);
    else if (ancestor.integration->grouping == GROUP_ALL &&
             (labels ? !labels->is_own_workload : quotas_have_queues(loader)))
        shape->workload = ancestor.key;
}

/* `job` may be NULL. */
static void mark_successor(struct loader *loader, const struct queued_job *job, struct shape *shape)
{
    struct shape successor = *shapes_get(loader->shapes, shape->life.successor - 1);

    successor.queue = shape->queue;
    successor.workload = shape->workload;
    successor.workload_class = shape->workload_class;
    successor.marks = shape->marks;
    if (job)
        take_off_flavor(loader, job, &successor);
    shape->life.successor = shapes_add(loader->shapes, &successor) + 1;
}

static void mark(struct loader *loader, struct queued_pod *noted)
{
    struct pod *pod = pod_at(noted->trace->pods, noted->index);
    struct shape shape = *shapes_get(loader->shapes, pod->shape);
    struct ancestor ancestor = find_ancestor(loader, noted);
    struct queued_job *job = find_job(loader, noted, shape_namespace(&shape), ancestor.job);
    bool is_state = noted->trace->as_state;
    bool is_leaving = is_state && noted->times.ended_ms != NOT_RECORDED;
    /* `status` tells what is, and there Kueue would have left its marks by now. */
    bool is_passed_over = loader->is_snapshot && !job && !noted->labels &&
                          (ancestor.is_in_files || queued_jobs(loader)->len);

    if (job && !is_leaving)
        g_ptr_array_add(job->pods, noted);
    if (quotas_are_off(loader))
        return;
    if (job) {
        shape.queue = job->queue;
        shape.workload = job->group;
        shape.workload_class = job->workload_class;
        shape.recorded_workload = job->state;
    } else if (!is_passed_over) {
        take_from_labels(loader, noted, ancestor, &shape);
    }
    if (!is_state || is_leaving)
        shape.recorded_workload = NULL;
    if (is_leaving)
        shape.workload = NULL;
    noted->marks.integration = is_passed_over ? "" : ancestor.integration->name;
    if (job && job->workload)
        noted->marks.integration = ANY_INTEGRATION;
    shape.marks = quotas_exist(loader) ? marks_intern(loader, noted->marks) : NULL;
    if (shape.life.successor)
        mark_successor(loader, job, &shape);
    /* With several pod sets, the labels are what tells which flavor a waiting pod has. */
    if (job && !shape.admitted &&
        (!is_state || value_count(value_path(job->workload, "spec podSets")) == 1))
        take_off_flavor(loader, job, &shape);
    pod->shape = shapes_add(loader->shapes, &shape);
}

static void arrive_at(const struct queued_pod *noted, int64_t created_ms)
{
    struct trace *trace = noted->trace;
    struct pod *pod = pod_at(trace->pods, noted->index);
    int64_t arrival_ms = MIN(MAX(created_ms, trace->from_ms), pod->arrival_ms);
    struct shape shape = *shapes_get(trace->loader->shapes, pod->shape);

    if (noted->wait)
        g_array_index(trace->intake->waits_ms, double, noted->wait - 1) +=
            (double)(pod->arrival_ms - arrival_ms);
    if (shape.life.has_timeout) { /* It was deleted before it started. */
        shape.life.timeout_ms += pod->arrival_ms - arrival_ms;
        pod->shape = shapes_add(trace->loader->shapes, &shape);
    }
    pod->arrival_ms = arrival_ms;
}

/* The pods that were made when the job was first admitted have waited since it was created. */
static void date_back(const struct queued_job *job)
{
    int64_t created_ms = job->times.created_ms;
    int64_t admitted_ms =
        job->times.scheduled_ms == NOT_RECORDED ? INT64_MAX : job->times.scheduled_ms;
    int64_t first_end_ms = INT64_MAX;

    for (guint i = 0; i < job->pods->len; i++) {
        struct recorded_times times = ((const struct queued_pod *)job->pods->pdata[i])->times;

        created_ms = MIN(created_ms, times.created_ms);
        admitted_ms = MIN(admitted_ms, times.created_ms);
        if (times.ended_ms != NOT_RECORDED)
            first_end_ms = MIN(first_end_ms, MAX(times.ended_ms, times.created_ms + 1));
    }
    for (guint i = 0; created_ms != NOT_RECORDED && i < job->pods->len; i++) {
        const struct queued_pod *noted = job->pods->pdata[i];

        if (!noted->trace->as_state && noted->times.created_ms < first_end_ms &&
            noted->times.created_ms - admitted_ms <= FIRST_PODS_WITHIN_MS)
            arrive_at(noted, created_ms);
    }
}

#define ADMITTED_AT_ONCE_MS 60000

static bool waited_in_history(const struct queued_job *job)
{
    struct recorded_times times = job->times;

    return job->workload && !job->file->trace->as_state && times.created_ms != NOT_RECORDED &&
           (times.scheduled_ms == NOT_RECORDED ||
            times.scheduled_ms - times.created_ms > ADMITTED_AT_ONCE_MS);
}

void queued_pods_apply(struct loader *loader)
{
    const struct noted *noted = noted_of(loader);
    const GPtrArray *jobs = queued_jobs(loader);

    if (!jobs->len && !noted->any_has_labels && !quotas_exist(loader))
        return;
    for (guint i = 0; i < noted->pods->len; i++)
        mark(loader, &g_array_index(noted->pods, struct queued_pod, i));

    bool has_queues = !quotas_are_off(loader) && quotas_have_queues(loader);

    for (guint i = 0; i < jobs->len; i++) {
        date_back(jobs->pdata[i]);
        loader->lacks_quotas |= !has_queues && waited_in_history(jobs->pdata[i]);
    }
}
