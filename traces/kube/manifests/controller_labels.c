#include "traces/kube/manifests/controller_labels.h"

#include <string.h>

#include "traces/input/document.h"
#include "traces/kube/peers/rules.h"

#define KUBEFLOW_JOBS "PyTorchJob TFJob XGBoostJob PaddleJob JAXJob MXJob MPIJob"
#define JOB_KEY "jobset.sigs.k8s.io/job-key"
#define GROUP_KEY "leaderworkerset.sigs.k8s.io/group-key"
#define VOLCANO_JOB "batch.volcano.sh/Job"

/* A uid or a hash cannot be known, but it is only ever compared with that of another pod. So any
 * text will do that is equal for the same pods. */
enum source {
    OBJECT_NAME,
    OBJECT_UID,
    TEMPLATE_HASH,
    ROLE_NAME,
    LOWER_ROLE_NAME,
    RAY_NODE_TYPE,
    RAY_GROUP,
    COPY_INDEX, /* Of the object within this one. */
    COPY_UID,
    POD_INDEX,
    COMPLETION_INDEX,
    POD_NAME,
    GROUP_INDEX,
    GROUP_UID,
    WORKER_INDEX,
};

static const struct {
    const char *kinds;
    const char *key;
    enum source source;
} added_labels[] = {
    {"Deployment", "pod-template-hash", TEMPLATE_HASH},
    {"Rollout", "rollouts-pod-template-hash", TEMPLATE_HASH},
    {"DaemonSet", "controller-revision-hash", TEMPLATE_HASH},
    {"StatefulSet CloneSet", "controller-revision-hash", OBJECT_UID},
    {"StatefulSet", "statefulset.kubernetes.io/pod-name", POD_NAME},
    {"StatefulSet", "apps.kubernetes.io/pod-index", POD_INDEX},
    {"Job", "job-name", OBJECT_NAME},
    {"Job", "batch.kubernetes.io/job-name", OBJECT_NAME},
    {"Job", "controller-uid", OBJECT_UID},
    {"Job", "batch.kubernetes.io/controller-uid", OBJECT_UID},
    {"Job", "batch.kubernetes.io/job-completion-index", COMPLETION_INDEX},
    {"JobSet", "jobset.sigs.k8s.io/jobset-name", OBJECT_NAME},
    {"JobSet", "jobset.sigs.k8s.io/jobset-uid", OBJECT_UID},
    {"JobSet", "jobset.sigs.k8s.io/replicatedjob-name", ROLE_NAME},
    {"JobSet", "jobset.sigs.k8s.io/job-index", COPY_INDEX},
    {"JobSet", JOB_KEY, COPY_UID},
    {"LeaderWorkerSet", "leaderworkerset.sigs.k8s.io/group-index", GROUP_INDEX},
    {"LeaderWorkerSet", GROUP_KEY, GROUP_UID},
    {"LeaderWorkerSet", "leaderworkerset.sigs.k8s.io/worker-index", WORKER_INDEX},
    {"LeaderWorkerSet", "leaderworkerset.sigs.k8s.io/template-revision-hash", OBJECT_UID},
    {KUBEFLOW_JOBS, "training.kubeflow.org/job-name", OBJECT_NAME},
    {KUBEFLOW_JOBS, "training.kubeflow.org/replica-type", LOWER_ROLE_NAME},
    {KUBEFLOW_JOBS, "training.kubeflow.org/replica-index", POD_INDEX},
    {"MPIJob", "training.kubeflow.org/job-role", LOWER_ROLE_NAME},
    {"RayCluster", "ray.io/cluster", OBJECT_NAME},
    {"RayCluster", "ray.io/node-type", RAY_NODE_TYPE},
    {"RayCluster", "ray.io/group", RAY_GROUP},
    {"InferenceService", "component", ROLE_NAME},
    {"InferenceService", "pod-template-hash", TEMPLATE_HASH},
    {VOLCANO_JOB, "volcano.sh/job-name", OBJECT_NAME},
    {VOLCANO_JOB, "volcano.sh/task-spec", ROLE_NAME},
    {VOLCANO_JOB, "volcano.sh/task-index", POD_INDEX},
};

static bool has_word(const char *words, const char *word)
{
    size_t length = strlen(word);

    for (const char *at = length ? strstr(words, word) : NULL; at; at = strstr(at + 1, word))
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

static const char *template_hash(const struct value *template, struct arena *scratch)
{
    g_autoptr(GString) key = g_string_new(NULL);

    value_append_key(key, template);
    return arena_own(scratch, g_compute_checksum_for_string(G_CHECKSUM_SHA1, key->str, -1), g_free);
}

/* Its `text` is NULL if these pods do not get it. */
static struct varying_label label_from(enum source source, const char *space,
                                       const struct pod_origin *origin, const struct pod_set *set,
                                       struct arena *scratch)
{
    enum label_ending run = origin->repeats ? ENDS_WITH_RUN : ENDS_THERE;
    bool is_head = origin->part == origin->object;
    uint32_t group = (uint32_t)MAX(set->per_replica, 1);

    switch (source) {
    case OBJECT_NAME:
        return (struct varying_label){.text = origin->name, .ending = run};
    case OBJECT_UID:
    case COPY_UID:
        return (struct varying_label){
            .text = source == OBJECT_UID
                        ? arena_printf(scratch, "%u/%s", set->object_serial, origin->name)
                        : arena_printf(scratch, "%u/%s/%s/%u", set->object_serial, origin->name,
                                       origin->role, origin->copy),
            .ending = run};
    case TEMPLATE_HASH:
        return (struct varying_label){.text = template_hash(set->template, scratch)};
    case ROLE_NAME:
        return (struct varying_label){.text = origin->role};
    case LOWER_ROLE_NAME:
        return (struct varying_label){
            .text = arena_own(scratch, g_ascii_strdown(origin->role, -1), g_free)};
    case RAY_NODE_TYPE:
        return (struct varying_label){.text = is_head ? "head" : "worker"};
    case RAY_GROUP:
        return (struct varying_label){.text = is_head ? "headgroup" : origin->role};
    case COPY_INDEX:
        return (struct varying_label){.text = arena_printf(scratch, "%u", origin->copy)};
    case COMPLETION_INDEX:
        if (!value_text_is(value_get(origin->object, "spec"), "completionMode", "Indexed") &&
            !(origin->outer && strcmp(origin->outer->kind, "JobSet") == 0 &&
              !value_path(origin->object, "spec completionMode")))
            return (struct varying_label){0};
        group = 1;
        break;
    case POD_NAME:
        return (struct varying_label){
            .text = arena_printf(scratch, "%s-", set->name), .ending = ENDS_WITH_GROUP, .group = 1};
    case GROUP_UID:
        return (struct varying_label){.text = arena_printf(scratch, "%s/%s/", space, origin->name),
                                      .ending = ENDS_WITH_GROUP,
                                      .group = group};
    case WORKER_INDEX:
        if (strcmp(origin->role, "leader") == 0)
            return (struct varying_label){.text = "0"};
        return (struct varying_label){.text = "", .ending = ENDS_WITH_MEMBER, .group = group};
    case POD_INDEX:
    case GROUP_INDEX:
        break;
    }
    return (struct varying_label){.text = "", .ending = ENDS_WITH_GROUP, .group = group};
}

static const struct value *with_label(const struct value *labels, const char *key, const char *text,
                                      struct arena *scratch)
{
    struct value *value = value_create(scratch, VALUE_TEXT, key, (struct location){0});

    value->text = text;
    return value_with(scratch, labels, key, value);
}

void controller_labels_add(struct loader *loader, const struct manifest *manifest,
                           const struct pod_set *set, struct arena *scratch,
                           struct pod_traits *traits)
{
    const struct value *stated = value_path(set->template, "metadata labels");
    const struct value *labels = stated;
    const char *own = value_text(manifest->rule, "label", NULL);
    GArray *varying = arena_array(scratch, sizeof(struct varying_label));

    if (own)
        labels = value_with(scratch, labels, own, value_path(manifest->object, "metadata name"));
    for (const struct pod_origin *origin = set->origin; origin; origin = origin->outer) {
        bool is_volcano =
            strcmp(origin->kind, "Job") == 0 && value_path(origin->object, "spec tasks");

        for (size_t i = 0; i < G_N_ELEMENTS(added_labels); i++) {
            const char *key = added_labels[i].key;

            /* The template of a stored object has the real value. */
            if (!has_word(added_labels[i].kinds, is_volcano ? VOLCANO_JOB : origin->kind) ||
                value_get(stated, key))
                continue;

            struct varying_label label =
                label_from(added_labels[i].source, manifest->space, origin, set, scratch);

            if (label.text && label.ending == ENDS_THERE) {
                labels = with_label(labels, key, label.text, scratch);
            } else if (label.text) {
                label.key = key;
                label.text = arena_text(loader->arena, label.text);
                g_array_append_val(varying, label);
            }
        }
    }
    traits->labels = pod_labels_intern(loader, labels);
    traits->varying_count = varying->len;
    traits->varying =
        arena_copy(loader->arena, varying->data, varying->len * sizeof *traits->varying);
}

static const struct {
    const char *annotation;
    const char *terms[2]; /* Of affinity, and of anti-affinity. */
} exclusive_placements[] = {
    {"metadata annotations alpha.jobset.sigs.k8s.io/exclusive-topology",
     {"{namespaceSelector: {}, labelSelector: {}, matchLabelKeys: [" JOB_KEY "]}",
      "{namespaceSelector: {}, labelSelector: {matchExpressions: [{key: " JOB_KEY
      ", operator: Exists}]}, mismatchLabelKeys: [" JOB_KEY "]}"}},
    {"metadata annotations leaderworkerset.sigs.k8s.io/exclusive-topology",
     {"{labelSelector: {}, matchLabelKeys: [" GROUP_KEY "]}",
      "{labelSelector: {matchExpressions: [{key: " GROUP_KEY
      ", operator: Exists}]}, mismatchLabelKeys: [" GROUP_KEY "]}"}},
};

/* The real operators give the terms to a group's first pod, and send the others after it. */
static const struct value *with_terms(const struct value *template, const char *const *terms,
                                      const struct value *topology_key, struct arena *scratch)
{
    for (const char *const *path = KEYS("spec affinity podAffinity " REQUIRED_TERMS,
                                        "spec affinity podAntiAffinity " REQUIRED_TERMS);
         *path; path++) {
        struct value *added = value_create(scratch, VALUE_LIST, "", topology_key->at);
        const struct value *term =
            document_from_text(*terms++, "term", topology_key->at, scratch, NULL);

        value_share(scratch, added, value_with(scratch, term, "topologyKey", topology_key));
        template = value_with(scratch, template, *path,
                              value_joined(scratch, value_path(template, *path), added));
    }
    return template;
}

const struct value *controller_affinity_add(const struct pod_set *set, struct arena *scratch)
{
    /* A JobSet's annotation may also be on one of its Jobs, but means nothing on any other Job. */
    const struct pod_origin *origin = set->origin;
    bool in_job_set = origin->outer && strcmp(origin->outer->kind, "JobSet") == 0;

    if (!in_job_set && strcmp(origin->kind, "LeaderWorkerSet") != 0)
        return set->template;

    const char *annotation = exclusive_placements[!in_job_set].annotation;
    const struct value *key = value_path(origin->object, annotation);

    if (!key && in_job_set)
        key = value_path(origin->outer->object, annotation);
    return key ? with_terms(set->template, exclusive_placements[!in_job_set].terms, key, scratch)
               : set->template;
}
