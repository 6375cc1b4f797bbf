#include "traces/kube/quotas/marks.h"

#include <string.h>

static const struct integration integrations[] = {
    {"Job", "batch/job", GROUP_ALL, true},
    {"JobSet", "jobset.x-k8s.io/jobset", GROUP_ALL, true},
    {"TrainJob", "trainer.kubeflow.org/trainjob", GROUP_ALL, true},
    {"MPIJob", "kubeflow.org/mpijob", GROUP_ALL, true},
    {"PyTorchJob", "kubeflow.org/pytorchjob", GROUP_ALL, true},
    {"TFJob", "kubeflow.org/tfjob", GROUP_ALL, true},
    {"XGBoostJob", "kubeflow.org/xgboostjob", GROUP_ALL, true},
    {"PaddleJob", "kubeflow.org/paddlejob", GROUP_ALL, true},
    {"JAXJob", "kubeflow.org/jaxjob", GROUP_ALL, true},
    {"MXJob", "kubeflow.org/mxjob", GROUP_ALL, true},
    {"RayJob", "ray.io/rayjob", GROUP_ALL, true},
    {"RayCluster", "ray.io/raycluster", GROUP_ALL, true},
    {"RayService", "ray.io/rayservice", GROUP_ALL, true},
    {"AppWrapper", "workload.codeflare.dev/appwrapper", GROUP_ALL, true},
    {"LeaderWorkerSet", "leaderworkerset.x-k8s.io/leaderworkerset", GROUP_EACH_REPLICA, false},
    {"StatefulSet", "statefulset", GROUP_ALL, false},
    {"Deployment", "deployment", GROUP_EACH_POD, false},
    {"Pod", "pod", GROUP_EACH_POD, false},
};

const struct integration *integration_of(const char *kind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(integrations); i++)
        if (strcmp(integrations[i].kind, kind) == 0)
            return &integrations[i];
    return NULL;
}

const char *kueue_label(const struct value *object, const char *key)
{
    return unless_empty(value_text(value_get(value_get(object, "metadata"), "labels"), key, NULL));
}

const char *kueue_annotation(const struct value *object, const char *key)
{
    return unless_empty(
        value_text(value_get(value_get(object, "metadata"), "annotations"), key, NULL));
}

const char *kueue_pod_group(const struct value *pod)
{
    const char *name = kueue_label(pod, KUEUE_KEY("pod-group-name"));

    return name ? name : kueue_annotation(pod, KUEUE_KEY("pod-group-name"));
}

struct group_count {
    int64_t total;
    int64_t seen;
};

DEFINE_LOADER_OBJECT(GHashTable, group_counts, arena_table(arena, g_free))

void kueue_pod_group_count(struct loader *loader, const char *workload, const struct value *pod,
                           int64_t count)
{
    struct group_count *group = g_hash_table_lookup(group_counts_of(loader), workload);

    if (!group) {
        group = ARENA_NEW(loader->arena, struct group_count, 1);
        g_hash_table_insert(group_counts_of(loader), g_strdup(workload), group);
    }
    group->seen += count;
    value_get_integer(value_path(pod, "metadata annotations"), KUEUE_KEY("pod-group-total-count"),
                      0, INT32_MAX, &group->total, NULL);
}

const char *kueue_pod_group_lack(const struct loader *loader, const char *workload)
{
    const struct group_count *group = g_hash_table_lookup(group_counts_of(loader), workload);

    return group && group->seen < group->total
               ? arena_printf(loader->arena, "the pod group %s has only %s of its %s",
                              SHOWN(workload), COUNTED((guint64)group->seen, ""),
                              COUNTED((guint64)group->total, "pod"))
               : NULL;
}

/* What is no quantity has been refused with the requests. */
static int64_t amount_in(const struct value *map, bool is_cpu)
{
    const struct value *value = value_get(map, is_cpu ? "cpu" : "memory");
    int64_t amount = 0;

    return value && (is_cpu ? field_cpu_milli : field_quantity)(value_field(value), &amount, NULL)
               ? amount
               : 0;
}

static const struct value *limits_of(const struct value *holder)
{
    return value_get(value_get(holder, "resources"), "limits");
}

/* Summed as requests are: sidecars run on, and other init containers run one at a time. */
static int64_t limit_of(const struct value *spec, bool is_cpu)
{
    int64_t running = 0;
    int64_t most = 0;

    FOR_EACH_CHILD(container, value_get(spec, "initContainers")) {
        int64_t with_it = MIN(running + amount_in(limits_of(container), is_cpu), QUANTITY_LIMIT);

        most = MAX(most, with_it);
        running = value_text_is(container, "restartPolicy", "Always") ? with_it : running;
    }
    FOR_EACH_CHILD(container, value_get(spec, "containers")) {
        running += amount_in(limits_of(container), is_cpu);
        running = MIN(running, QUANTITY_LIMIT);
    }

    int64_t own = amount_in(limits_of(spec), is_cpu);
    int64_t limit = own ? own : MAX(most, running);

    return limit ? limit + amount_in(value_get(spec, "overhead"), is_cpu) : 0;
}

struct quota_marks marks_read(const struct value *pod)
{
    const struct value *spec = value_get(pod, "spec");
    const char *class = value_text(spec, "priorityClassName", NULL);

    return (struct quota_marks){.integration = "",
                                .pod_class = class ? g_intern_string(class) : "",
                                .cpu_limit_milli = limit_of(spec, true),
                                .memory_limit_bytes = limit_of(spec, false),
                                .has_deadline = value_get(spec, "activeDeadlineSeconds") != NULL};
}

const struct quota_marks *marks_intern(struct loader *loader, struct quota_marks marks)
{
    g_autofree char *key = g_strdup_printf(
        "quota marks %d %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s %s", marks.has_deadline,
        marks.cpu_limit_milli, marks.memory_limit_bytes, marks.integration, marks.pod_class);
    const struct quota_marks *known = memo_find(loader, key);

    return known ? known : memo_keep(loader, key, &marks, sizeof marks);
}

void marks_doubt(struct loader *loader, const struct value *object)
{
    static const struct {
        const char *key;
        const char *feature;
    } unmodelled[] = {
        {KUEUE_KEY("job-min-parallelism"), "partial admission"},
        {KUEUE_KEY("max-exec-time-seconds"), "a limit on the time for which it is admitted"},
        {KUEUE_KEY("elastic-job"), "a workload that changes its size"},
        {KUEUE_KEY("admission-gated-by"), "admission by another controller"},
        {KUEUE_KEY("workload-allowed-resource-flavors"), "a choice among the flavors"},
        {KUEUE_KEY("podset-required-topology"), "topology-aware scheduling"},
        {KUEUE_KEY("podset-preferred-topology"), "topology-aware scheduling"},
        {KUEUE_KEY("podset-unconstrained-topology"), "topology-aware scheduling"},
        {KUEUE_KEY("podset-slice-required-topology"), "topology-aware scheduling"},
    };

    if (!quotas_have_queues(loader) || quotas_are_short(loader))
        return;
    for (const char *const *map = KEYS("metadata labels", "metadata annotations"); *map; map++)
        FOR_EACH_CHILD(mark, value_path(object, *map))
            for (size_t i = 0; i < G_N_ELEMENTS(unmodelled); i++)
                if (strcmp(mark->name, unmodelled[i].key) == 0)
                    quota_doubt_field(loader, mark, unmodelled[i].feature);
}
