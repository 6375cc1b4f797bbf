#include "traces/kube/manifests/completion.h"

#include <string.h>

#include "traces/input/document.h"
#include "traces/kube/objects/store.h"

#define POD_SPEC "template spec template spec" /* Of a replicated job. */

/* It stands in for a runtime that is in no file, when the TrainJob states all that matters. */
static const char plain_runtime[] =
    "template: {spec: {replicatedJobs: [{name: node, template: {"
    "  metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}},"
    "  spec: {template: {spec: {containers: [{name: node}]}}}}}]}}";

static const struct value *number(struct arena *arena, int64_t count, struct location at)
{
    struct value *value = value_create(arena, VALUE_TEXT, "", at);

    value->text = arena_printf(arena, "%" G_GINT64_FORMAT, count);
    return value;
}

/* The container of that name, or else the first. */
static const struct value *main_container(const struct value *containers, const char *name)
{
    FOR_EACH_CHILD(container, containers)
        if (value_text_is(container, "name", name))
            return container;
    return value_first(containers);
}

static const struct value *with_resources(struct arena *arena, const struct value *job,
                                          const struct value *resources)
{
    const struct value *containers = value_path(job, POD_SPEC " containers");
    const struct value *trainer = main_container(containers, "node");
    struct value *changed = value_create(arena, VALUE_LIST, "containers", job->at);

    FOR_EACH_CHILD(container, containers)
        value_share(arena, changed,
                    container == trainer ? value_with(arena, container, "resources", resources)
                                         : container);
    return value_with(arena, job, POD_SPEC " containers", changed);
}

static const struct value *with_override(struct arena *arena, const struct value *job,
                                         const struct value *metadata, const struct value *spec)
{
    static const char pod[] = "template spec template";
    const struct value *patch = value_with(arena, NULL, "metadata", metadata);

    FOR_EACH_CHILD(field, spec)
        if (g_strv_contains(KEYS("nodeSelector", "tolerations", "affinity", "schedulingGates"),
                            field->name))
            patch = value_with(arena, patch, FORMATTED("spec %s", field->name), field);
    return value_with(arena, job, pod, value_overlay(arena, value_path(job, pod), patch));
}

/* The field has had three forms. */
static const struct value *with_overrides(struct arena *arena, const struct value *job,
                                          const struct value *spec)
{
    const char *name = value_text(job, "name", "");

    FOR_EACH_CHILD(change, value_joined(arena, value_get(spec, "podSpecOverrides"),
                                        value_get(spec, "podTemplateOverrides")))
        FOR_EACH_CHILD(target, value_get(change, "targetJobs"))
            if (strcmp(value_text(target, "name", target->text), name) == 0)
                job = with_override(arena, job, value_get(change, "metadata"),
                                    value_get_or(change, "spec", change));
    FOR_EACH_CHILD(patch, value_get(spec, "runtimePatches"))
        FOR_EACH_CHILD(target,
                       value_path(patch, "trainingRuntimeSpec template spec replicatedJobs"))
            if (value_text_is(target, "name", name))
                job =
                    with_override(arena, job, value_path(target, "template spec template metadata"),
                                  value_path(target, POD_SPEC));
    return job;
}

static bool fill_runtime(struct arena *arena, const struct value *spec,
                         const struct value **runtime, GError **error)
{
    const struct value *mpi = value_path(*runtime, "mlPolicy mpi");
    struct value *jobs = value_create(arena, VALUE_LIST, "replicatedJobs", spec->at);
    int64_t nodes = 1;
    bool launcher_is_node = false;

    if (!value_get_integer(value_get(*runtime, "mlPolicy"), "numNodes", 0, INT32_MAX, &nodes,
                           error) ||
        !value_get_integer(value_get(spec, "trainer"), "numNodes", 0, INT32_MAX, &nodes, error) ||
        !value_get_boolean(mpi, "runLauncherAsNode", &launcher_is_node, error))
        return false;

    const struct value *count =
        number(arena, launcher_is_node ? MAX(nodes - 1, 1) : nodes, spec->at);

    FOR_EACH_CHILD(original, value_path(*runtime, "template spec replicatedJobs")) {
        const struct value *job = with_overrides(arena, original, spec);
        bool labelled = value_text_is(value_path(job, "template metadata labels"),
                                      "trainer.kubeflow.org/trainjob-ancestor-step", "trainer");
        /* Under MPI the label is on the launcher, which stays one pod. */
        bool is_nodes = mpi ? value_text_is(job, "name", "node") : labelled;

        if (is_nodes || (labelled && launcher_is_node))
            job = with_resources(arena, job, value_path(spec, "trainer resourcesPerNode"));
        if (is_nodes) {
            job = value_with(arena, job, "replicas", number(arena, 1, spec->at));
            job = value_with(arena, job, "template spec parallelism", count);
            job = value_with(arena, job, "template spec completions", count);
        }
        value_share(arena, jobs, job);
    }
    *runtime = value_with(arena, *runtime, "template spec replicatedJobs", jobs);
    return true;
}

static bool refuse_missing(struct loader *loader, const char *kind, const char *wanted,
                           const struct value *reference, GError **error)
{
    return loader_refuse_unless_ignored(
        loader, reference->at, kind,
        FORMATTED("this %s takes its pods from the %s \"%s\", which is in no file; add that to "
                  "the workload",
                  kind, SHOWN(wanted), SHOWN(value_text(reference, "name", reference->text))),
        "such objects make no pods", error);
}

static bool complete_train_job(struct loader *loader, const char *space, struct arena *scratch,
                               const struct value **object, GError **error)
{
    const struct value *spec = value_get(*object, "spec");
    const struct value *reference = value_get(spec, "runtimeRef");
    const char *kind = value_text(reference, "kind", "ClusterTrainingRuntime");
    const struct value *runtime = kube_find(loader, kind, space, value_text(reference, "name", ""));

    if (!runtime && value_path(spec, "trainer numNodes") &&
        value_path(spec, "trainer resourcesPerNode"))
        runtime = document_from_text(plain_runtime, "runtime", spec->at, scratch, NULL);
    if (!runtime)
        return refuse_missing(loader, "TrainJob", kind, reference, error);
    if (!fill_runtime(scratch, spec, &runtime, error))
        return false;
    *object = value_with(scratch, *object, "runtime", runtime);
    return true;
}

/* The named one; or else of those that offer themselves for the format, the one of the highest
 * priority, a namespace's own before the cluster's. */
static const struct value *serving_runtime(const struct loader *loader, const char *space,
                                           const struct value *model)
{
    const char *name = value_text(model, "runtime", NULL);
    const char *format = value_text(value_get(model, "modelFormat"), "name", model->name);
    const struct value *best = NULL;
    int64_t highest = -1;

    for (const char *const *kind = KEYS("ServingRuntime", "ClusterServingRuntime"); *kind && !best;
         kind++) {
        best = name ? kube_find(loader, *kind, space, name) : NULL;
        FOR_EACH_CHILD(runtime, name ? NULL : kube_find(loader, *kind, space, ALL_OF_A_KIND))
            FOR_EACH_CHILD(offer, value_get(runtime, "supportedModelFormats")) {
                int64_t priority = g_ascii_strtoll(value_text(offer, "priority", "0"), NULL, 10);

                if (priority > highest && !value_text_is(runtime, "disabled", "true") &&
                    value_text_is(offer, "autoSelect", "true") &&
                    g_ascii_strcasecmp(value_text(offer, "name", ""), format) == 0) {
                    best = runtime;
                    highest = priority;
                }
            }
    }
    return best;
}

static bool complete_inference_service(struct loader *loader, const char *space,
                                       struct arena *scratch, const struct value **object,
                                       GError **error)
{
    const struct value *predictor = value_path(*object, "spec predictor");
    const struct value *model = value_get(predictor, "model");
    const struct value *runtime = serving_runtime(loader, space, model);
    const struct value *container =
        main_container(value_get(runtime, "containers"), "kserve-container");

    if (!runtime)
        return !value_get(model, "runtime") || value_get(model, "resources") ||
               g_str_has_prefix(value_text(model, "runtime", ""),
                                "kserve-") || /* These take no GPU. */
               refuse_missing(loader, "InferenceService", "ServingRuntime",
                              value_get(model, "runtime"), error);
    predictor = value_with(
        scratch, predictor, "model resources",
        value_overlay(scratch, value_get(container, "resources"), value_get(model, "resources")));
    for (const char *const *key = KEYS("nodeSelector", "affinity", "tolerations"); *key; key++)
        predictor = value_with(
            scratch, predictor, *key,
            value_overlay(scratch, value_get(runtime, *key), value_get(predictor, *key)));
    *object = value_with(scratch, *object, "spec predictor", predictor);
    return true;
}

static bool complete_rollout(struct loader *loader, const char *space, struct arena *scratch,
                             const struct value **object, GError **error)
{
    const struct value *reference = value_path(*object, "spec workloadRef");
    const char *kind = value_text(reference, "kind", "Deployment");
    const struct value *template = kube_find(loader, FORMATTED(TEMPLATE_OF "%s", kind), space,
                                             value_text(reference, "name", ""));

    *object = value_with(scratch, *object, "spec template", template);
    return template || refuse_missing(loader, "Rollout", kind, reference, error);
}

bool object_complete(struct loader *loader, const char *kind, const char *space,
                     struct arena *scratch, const struct value **object, GError **error)
{
    if (strcmp(kind, "TrainJob") == 0 && value_path(*object, "spec runtimeRef"))
        return complete_train_job(loader, space, scratch, object, error);
    if (strcmp(kind, "InferenceService") == 0 && value_path(*object, "spec predictor model"))
        return complete_inference_service(loader, space, scratch, object, error);
    if (strcmp(kind, "Rollout") == 0 && value_path(*object, "spec workloadRef"))
        return complete_rollout(loader, space, scratch, object, error);
    return true;
}
