#include "traces/kube/pod_annotations.h"

#include <string.h>

#define USE_TYPE "nvidia.com/use-gputype"
#define NOUSE_TYPE "nvidia.com/nouse-gputype"

/* KAI and Run:ai hold each shared GPU with a pod of their own, which their scheduler does not
 * count. */
static bool reserves_for_parts(const struct value *metadata)
{
    static const char *const names[] = {"kai-resource-reservation", "runai-reservation", NULL};

    return g_strv_contains(names, value_text(metadata, "namespace", "")) ||
           g_strv_contains(names, value_text(value_get(metadata, "labels"), "app", ""));
}

static bool contains_without_case(const char *text, const char *part)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_autofree char *lower_part = g_ascii_strdown(part, -1);

    return *g_strstrip(lower_part) && strstr(lower, lower_part);
}

/* As HAMi compares: any item of the list may be any part of the driver's name for the GPU. */
static bool is_listed(const struct mig_model *model, const char *list)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    const struct mig_product *product = mig_model_product(model, model->name);

    for (char **item = items; *item; item++)
        if (contains_without_case(product ? product->driver_name : model->name, *item))
            return true;
    return false;
}

static void read_gpu_types(const struct gpu_survey *survey, const struct value *annotations,
                           struct shape_draft *draft)
{
    const char *use = value_text(annotations, USE_TYPE, "");
    const char *avoid = value_text(annotations, NOUSE_TYPE, "");

    if ((!*use && !*avoid) || draft->request.model_count)
        return;
    for (size_t i = 0; i < survey->model_count; i++)
        if ((!*use || is_listed(survey->models[i], use)) && !is_listed(survey->models[i], avoid))
            draft->models[draft->request.model_count++] = survey->models[i]->name;
    if (!draft->request.model_count)
        draft->models[draft->request.model_count++] = *use ? use : NOUSE_TYPE;
}

/* What HAMi and Volcano mind when they choose among GPUs. */
static bool read_gpu_choice(struct loader *loader, const struct value *pod,
                            const struct value *annotations, struct shape_draft *draft,
                            GError **error)
{
    const struct gpu_survey *survey = gpu_survey(loader);

    if (!survey->schemes[SCHEME_HAMI].has_own_nodes &&
        !survey->schemes[SCHEME_VOLCANO].has_own_nodes)
        return true;
    read_gpu_types(survey, annotations, draft);
    if (*value_text(value_get(pod, "spec"), "nodeName", ""))
        return true;
    for (const char *const *key =
             KEYS("nvidia.com/use-gpuuuid", "nvidia.com/nouse-gpuuuid", "nvidia.com/numa-bind");
         *key; key++) {
        const char *text = value_text(annotations, *key, "");

        if (*text && strcmp(text, "false") != 0 &&
            !loader_refuse_unless_ignored(
                loader, value_get(annotations, *key)->at, *key,
                phrase_printf(
                    "the annotation %s chooses among a node's GPUs, which is not modelled", *key)
                    .text,
                "such pods may use any GPU", error))
            return false;
    }
    return true;
}

bool pod_annotations_read(struct loader *loader, const struct value *pod, struct shape_draft *draft,
                          GError **error)
{
    const struct value *metadata = value_get(pod, "metadata");
    const struct value *annotations = value_get(metadata, "annotations");

    if (draft->request.want_count && reserves_for_parts(metadata) &&
        !value_get(annotations, ANNOTATION_KEEPS_GPU))
        draft->request.want_count = 0;
    if (!annotations || annotations->kind != VALUE_MAP)
        return true;
    FOR_EACH_CHILD(annotation, annotations) {
        enum part_key key = KEY_COUNT;
        const struct sharing_scheme *scheme = sharing_scheme_of(annotation->name, &key);

        if (scheme && scheme->in_annotations && *value_text(annotations, annotation->name, "") &&
            !shape_draft_request(draft, loader, annotation->name, value_field(annotation), error))
            return false;
    }

    const char *openb_models = sharing_schemes[SCHEME_OPENB].model_label;

    if (*value_text(annotations, openb_models, "") &&
        !shape_draft_models(draft, value_field(value_get(annotations, openb_models)), error))
        return false;
    return !draft->request.want_count || read_gpu_choice(loader, pod, annotations, draft, error);
}
