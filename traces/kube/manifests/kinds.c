#include "traces/kube/manifests/kinds.h"

#include <string.h>

#include "traces/input/document.h"
#include "traces/kube/objects/store.h"
#include "traces/kube/pods/pod_groups.h"
#include "traces/requests/shape_draft.h"

#define KUBEFLOW                                                                                   \
    "group: kubeflow.org, suspend: spec.runPolicy.suspend,"                                        \
    "deadline: spec.runPolicy.activeDeadlineSeconds,"                                              \
    "gang: {when: spec.runPolicy.schedulingPolicy=*,"                                              \
    "       minimum: spec.runPolicy.schedulingPolicy.minAvailable},"

#define MIN_MEMBER "metadata.annotations." MIN_MEMBER_ANNOTATION
#define VOLCANO_GANG                                                                               \
    "gang: {when: [" MIN_MEMBER "=*, spec.template." MIN_MEMBER "=*],"                             \
    "       minimum: [" MIN_MEMBER ", spec.template." MIN_MEMBER "]},"

#define KSERVE_COMPONENT                                                                           \
    "pod_spec: ., metadata: [$.metadata, .], replicas: minReplicas, recreated_by: deployment,"     \
    "container: [model, sklearn, xgboost, tensorflow, pytorch, triton, onnx, huggingface, pmml,"   \
    "            lightgbm, paddle, art, alibi]"

/* Each is an entry as a scenario would write it under `kinds`. */
static const char *const built_in[] = {
    "{kind: [Service, ConfigMap, Secret, ServiceAccount, PodTemplate, Event], pods: []}",

    "{kind: Workload, group: scheduling.k8s.io, pods: []}",

    "{kind: Pod, pods: {template: .}}",

    "{kind: Deployment, group: [apps, extensions], paused: spec.paused," VOLCANO_GANG
    " pods: {template: spec.template, replicas: spec.replicas, recreated_by: deployment}}",

    "{kind: [ReplicaSet, ReplicationController, StatefulSet], group: [apps, "
    "extensions]," VOLCANO_GANG
    " pods: {template: spec.template, replicas: spec.replicas, recreated_by: deployment}}",

    "{kind: DaemonSet, group: [apps, extensions],"
    " pods: {template: spec.template, recreated_by: daemonset}}",

    "{kind: Job, group: batch, suspend: spec.suspend, deadline: "
    "spec.activeDeadlineSeconds," VOLCANO_GANG
    " pods: {template: spec.template, replicas: spec.parallelism, completions: spec.completions,"
    "        completed: status.succeeded}}",

    "{kind: CronJob, group: batch, suspend: spec.suspend, owned: added,"
    " pods: {object: spec.jobTemplate, kind: Job, schedule: spec}}",

    "{kind: [PyTorchJob, TFJob, XGBoostJob, PaddleJob, JAXJob, MXJob]," KUBEFLOW
    " pods: {each: [spec.pytorchReplicaSpecs, spec.tfReplicaSpecs, spec.xgbReplicaSpecs,"
    "               spec.paddleReplicaSpecs, spec.jaxReplicaSpecs, spec.mxReplicaSpecs],"
    "        template: template, replicas: replicas}}",

    "{kind: MPIJob," KUBEFLOW
    " pods: [{name: launcher, in: spec.mpiReplicaSpecs.Launcher, template: template,"
    "         replicas: replicas},"
    "        {name: worker, in: spec.mpiReplicaSpecs.Worker, template: template,"
    "         replicas: [replicas, 0]}]}",

    "{kind: Notebook, group: kubeflow.org, label: notebook-name,"
    " suspend: metadata.annotations.kubeflow-resource-stopped=*,"
    " pods: {template: spec.template, metadata: metadata, recreated_by: deployment}}",

    /* completion.c puts the runtime's spec under `runtime`. */
    "{kind: TrainJob, group: trainer.kubeflow.org, suspend: spec.suspend,"
    " label: jobset.sigs.k8s.io/jobset-name, gang: {when: runtime.podGroupPolicy.*=*},"
    " pods: {object: runtime.template, kind: JobSet}}",

    "{kind: JobSet, group: jobset.x-k8s.io, suspend: spec.suspend,"
    " label: jobset.sigs.k8s.io/jobset-name,"
    " pods: {each: spec.replicatedJobs, object: template, kind: Job, replicas: replicas}}",

    "{kind: RayCluster, group: ray.io, suspend: spec.suspend,"
    " gang: {when: [metadata.labels.ray.io/gang-scheduling-enabled=*,"
    "               metadata.labels.ray.io/scheduler-name=volcano,"
    "               metadata.labels.volcano.sh/queue-name=*,"
    "               metadata.labels.kai.scheduler/queue=*]},"
    " pods: [{name: head, template: spec.headGroupSpec.template, recreated_by: deployment,"
    "         spread: false},"
    "        {each: spec.workerGroupSpecs, template: template, unless: suspend,"
    "         replicas: [replicas, 0], least: minReplicas, most: maxReplicas, times: numOfHosts,"
    "         needed: [minReplicas, 0], needed_when: $.spec.enableInTreeAutoscaling,"
    "         recreated_by: deployment, spread: false}]}",

    "{kind: RayJob, group: ray.io, deadline: spec.activeDeadlineSeconds,"
    " suspend: [spec.suspend, status.jobDeploymentStatus=Complete,"
    "           status.jobDeploymentStatus=Failed], owned: preferred,"
    " pods: [{in: spec.rayClusterSpec, object_spec: ., kind: RayCluster},"
    "        {name: submitter, unless: [spec.submissionMode=HTTPMode,"
    "           spec.submissionMode=InteractiveMode, spec.submissionMode=SidecarMode],"
    "         template: [spec.submitterPodTemplate, {spec: {containers: [{resources:"
    "           {requests: {cpu: 500m, memory: 200Mi}}}]}}]}]}",

    "{kind: RayCronJob, group: ray.io, suspend: spec.suspend, owned: added,"
    " pods: {object_spec: spec.jobTemplate, kind: RayJob, schedule: spec}}",

    "{kind: RayService, group: ray.io, suspend: spec.suspend, owned: preferred,"
    " pods: {object_spec: spec.rayClusterConfig, kind: RayCluster}}",

    "{kind: LeaderWorkerSet, group: leaderworkerset.x-k8s.io,"
    " label: leaderworkerset.sigs.k8s.io/name,"
    " pods: [{name: leader, replicas: spec.replicas, recreated_by: deployment,"
    "         template: [spec.leaderWorkerTemplate.leaderTemplate,"
    "                    spec.leaderWorkerTemplate.workerTemplate]},"
    "        {name: worker, replicas: spec.replicas, recreated_by: deployment,"
    "         template: spec.leaderWorkerTemplate.workerTemplate,"
    "         times: spec.leaderWorkerTemplate.size, less: 1}]}",

    "{kind: InferenceService, group: serving.kserve.io, owned: preferred,"
    " label: serving.kserve.io/inferenceservice, unsupported: spec.predictor.workerSpec,"
    " suspend: metadata.annotations.serving.kserve.io/stop=true,"
    " pods: [{name: predictor, in: spec.predictor," KSERVE_COMPONENT "},"
    "        {name: transformer, in: spec.transformer," KSERVE_COMPONENT "},"
    "        {name: explainer, in: spec.explainer," KSERVE_COMPONENT "}]}",

    "{kind: Job, group: batch.volcano.sh, priority_class: spec.priorityClassName,"
    " suspend: [status.state.phase=Completed, status.state.phase=Failed,"
    "           status.state.phase=Aborted, status.state.phase=Terminated],"
    " gang: {minimum: spec.minAvailable},"
    " pods: {each: spec.tasks, template: template, replicas: [replicas, 0],"
    "        needed: minAvailable}}",

    "{kind: Rollout, group: argoproj.io, paused: spec.paused,"
    " pods: {template: spec.template, replicas: spec.replicas, recreated_by: deployment}}",

    "{kind: [Service, Configuration], group: serving.knative.dev, owned: preferred,"
    " label: serving.knative.dev/service,"
    " pods: {in: spec.template, pod_spec: spec, metadata: metadata, recreated_by: deployment,"
    "        replicas: [metadata.annotations.autoscaling.knative.dev/min-scale,"
    "                   metadata.annotations.autoscaling.knative.dev/minScale]}}",

    "{kind: AppWrapper, group: workload.codeflare.dev, suspend: spec.suspend,"
    " pods: {each: spec.components, object: template}}",

    "{kind: [CloneSet, StatefulSet], group: apps.kruise.io,"
    " pods: {template: spec.template, replicas: spec.replicas, recreated_by: deployment}}",

    "{kind: DeploymentConfig, group: apps.openshift.io, paused: spec.paused,"
    " pods: {template: spec.template, replicas: spec.replicas, recreated_by: deployment}}",
};

#define TEXT_KEYS "name", "kind", "group", "recreated_by"
#define PATH_KEYS                                                                                  \
    "in", "each", "unless", "pod_spec", "metadata", "container", "object", "object_spec",          \
        "replicas", "least", "most", "times", "less", "completions", "completed", "needed",        \
        "needed_when", "schedule"

/* Each of these keys has one text or a list of them. */
static bool check_texts(const struct value *map, const char *const *keys, GError **error)
{
    for (; *keys; keys++)
        FOR_EACH_ITEM(text, value_get(map, *keys))
            if (!value_expect(text, VALUE_TEXT, error))
                return false;
    return true;
}

static bool check_role(const struct value *role, GError **error)
{
    int sources = !!value_get(role, "template") + !!value_get(role, "object") +
                  !!value_get(role, "object_spec") +
                  (value_get(role, "pod_spec") || value_get(role, "container"));
    struct lifecycle life = {0};
    bool spread = true;

    if (!value_expect_keys(role, KEYS("template", "spread", TEXT_KEYS, PATH_KEYS), error) ||
        !lifecycle_read(role, &life, error) || !value_get_boolean(role, "spread", &spread, error))
        return false;
    for (const char *const *key = KEYS(TEXT_KEYS); *key; key++)
        if (!value_expect(value_get(role, *key), VALUE_TEXT, error))
            return false;
    if (sources != 1)
        return INPUT_FAIL(error, role->at,
                          "an entry of pods needs exactly one of template, object, object_spec, "
                          "and pod_spec or container");
    return check_texts(role, KEYS(PATH_KEYS), error);
}

static bool check_entry(const struct value *entry, GError **error)
{
    const struct value *gang = value_get(entry, "gang");
    const struct value *kind = NULL;
    const struct value *roles = NULL;
    unsigned choice = 0;

    if (!value_expect_keys(entry,
                           KEYS("kind", "group", "pods", "suspend", "paused", "deadline", "gang",
                                "priority_class", "unsupported", "label", "owned"),
                           error) ||
        !value_require(entry, "kind", &kind, error) ||
        !value_require(entry, "pods", &roles, error) ||
        !value_expect(value_get(entry, "label"), VALUE_TEXT, error) ||
        !value_get_choice(entry, "owned", KEYS("skipped", "preferred", "added"), &choice, error) ||
        !value_expect_keys(gang, KEYS("when", "minimum"), error) ||
        !check_texts(gang, KEYS("when", "minimum"), error))
        return false;
    FOR_EACH_ITEM(role, roles)
        if (!check_role(role, error))
            return false;
    return check_texts(
        entry,
        KEYS("kind", "group", "suspend", "paused", "deadline", "priority_class", "unsupported"),
        error);
}

bool kinds_check(const struct loader *loader, GError **error)
{
    const struct value *entries = value_get(loader->scenario, "kinds");

    if (!value_expect(entries, VALUE_LIST, error))
        return false;
    FOR_EACH_CHILD(entry, entries)
        if (!check_entry(entry, error))
            return false;
    return true;
}

struct kind_table {
    GHashTable *entries; /* By kind and group. */
    GPtrArray *labelled; /* Those that have a `label`. */
};

DEFINE_LOADER_STATE(kind_table, arena_table(arena, g_free), arena_pointers(arena))

static void index_first(GHashTable *table, const char *group, const char *kind,
                        const struct value *entry)
{
    g_autofree char *key = kube_key(kind, "", group);

    if (!g_hash_table_contains(table, key))
        g_hash_table_insert(table, g_steal_pointer(&key), (gpointer)entry);
}

/* Without `group` it goes under `fallback`. */
static void add_entry(struct kind_table *table, const struct value *entry, const char *fallback)
{
    const struct value *kinds = value_get(entry, "kind");
    const struct value *groups = value_get(entry, "group");

    FOR_EACH_ITEM(kind, kinds) {
        if (!groups)
            index_first(table->entries, fallback, kind->text, entry);
        FOR_EACH_ITEM(group, groups)
            index_first(table->entries,
                        strchr(group->text, '/') ? kube_group(group->text).text : group->text,
                        kind->text, entry);
    }
    if (value_get(entry, "label"))
        g_ptr_array_add(table->labelled, (gpointer)entry);
}

/* For objects that state no group. */
static void add_by_kind_alone(struct kind_table *table, const struct value *entry)
{
    const struct value *kinds = value_get(entry, "kind");

    FOR_EACH_ITEM(kind, kinds)
        index_first(table->entries, "", kind->text, entry);
}

bool kinds_load(struct loader *loader, GError **error)
{
    if (g_hash_table_size(kind_table_of(loader)->entries))
        return true;
    if (!kinds_check(loader, error))
        return false;
    FOR_EACH_CHILD(entry, value_get(loader->scenario, "kinds"))
        add_entry(kind_table_of(loader), entry, "*");
    for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++) {
        const struct value *entry = document_from_text(
            built_in[i], "kinds", (struct location){"the built-in kinds", 0}, loader->arena, error);

        if (!entry || !check_entry(entry, error))
            return false;
        add_entry(kind_table_of(loader), entry, "");
        add_by_kind_alone(kind_table_of(loader), entry);
    }
    FOR_EACH_CHILD(entry, value_get(loader->scenario, "kinds"))
        add_by_kind_alone(kind_table_of(loader), entry);
    return true;
}

struct phrase kube_group(const char *api_version)
{
    const char *slash = api_version ? strchr(api_version, '/') : NULL;

    return phrase_printf("%.*s", slash ? (int)(slash - api_version) : 0, slash ? api_version : "");
}

const struct value *kinds_find(const struct loader *loader, const char *group, const char *kind)
{
    g_autofree char *in_any_group = kube_key(kind, "", "*");
    g_autofree char *key = kube_key(kind, "", group);
    const struct value *entry = g_hash_table_lookup(kind_table_of(loader)->entries, in_any_group);

    return entry ? entry : g_hash_table_lookup(kind_table_of(loader)->entries, key);
}

const GPtrArray *kinds_with_label(const struct loader *loader)
{
    return kind_table_of(loader)->labelled;
}

static const struct value *follow(const struct value *from, const char *path)
{
    bool any = path[0] == '*' && (!path[1] || path[1] == '.');

    if (!*path)
        return from->kind == VALUE_NULL ? NULL : from;
    FOR_EACH_CHILD(child, any || from->kind == VALUE_MAP ? from : NULL) {
        size_t length = any ? 1 : strlen(child->name);

        if (!any && (strncmp(path, child->name, length) != 0 || !strchr(".", path[length])))
            continue;

        const struct value *found = follow(child, path + length + (path[length] == '.'));

        if (found)
            return found;
    }
    return NULL;
}

static const struct value *find_one(struct path_scope scope, const char *path)
{
    if (g_str_has_prefix(path, "$."))
        return follow(scope.object, path + strlen("$."));
    return follow(scope.part, strcmp(path, ".") == 0 ? "" : path);
}

const struct value *path_find(struct path_scope scope, const struct value *paths)
{
    FOR_EACH_ITEM(path, paths) {
        const struct value *found = path->kind == VALUE_MAP || g_ascii_isdigit(*path->text)
                                        ? path
                                        : find_one(scope, path->text);

        if (found)
            return found;
    }
    return NULL;
}

bool path_count(struct path_scope scope, const struct value *paths, int64_t *out, GError **error)
{
    const struct value *found = path_find(scope, paths);

    return !found || field_integer(value_field(found), 0, INT32_MAX, out, error);
}

bool path_test(struct path_scope scope, const struct value *conditions, bool *holds, GError **error)
{
    *holds = false;
    FOR_EACH_ITEM(condition, conditions) {
        const char *wanted = strchr(condition->text, '=');
        g_autofree char *path = g_strndup(condition->text, strcspn(condition->text, "="));
        const struct value *found = find_one(scope, path);

        if (found && wanted)
            *holds = strcmp(wanted, "=*") == 0 || strcmp(wanted + 1, found->text) == 0;
        else if (found && !field_boolean(value_field(found), holds, error))
            return false;
        if (*holds)
            break;
    }
    return true;
}
