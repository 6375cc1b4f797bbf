#include "traces/kube/pods/annotations.h"

#include <string.h>

#include "traces/loader/inventory.h"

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

static void read_gpu_types(const struct gpu_summary *summary, const struct value *annotations,
                           struct shape_draft *draft)
{
    const char *use = value_text(annotations, ANNOTATION_USE_TYPE, "");
    const char *avoid = value_text(annotations, ANNOTATION_AVOID_TYPE, "");

    if ((!*use && !*avoid) || draft->request.model_count)
        return;
    for (size_t i = 0; i < summary->model_count; i++)
        if ((!*use || is_listed(summary->models[i], use)) && !is_listed(summary->models[i], avoid))
            draft->models[draft->request.model_count++] = summary->models[i]->name;
    if (!draft->request.model_count)
        draft->models[draft->request.model_count++] = *use ? use : ANNOTATION_AVOID_TYPE;
}

/* What HAMi and Volcano mind when they choose among GPUs. */
static bool read_gpu_choice(struct loader *loader, const struct value *pod,
                            const struct value *annotations, struct shape_draft *draft,
                            GError **error)
{
    const struct gpu_summary *summary = gpu_summary(loader);

    if (!summary->schemes[SCHEME_HAMI].has_own_nodes &&
        !summary->schemes[SCHEME_VOLCANO].has_own_nodes)
        return true;
    read_gpu_types(summary, annotations, draft);
    if (*value_text(value_get(pod, "spec"), "nodeName", ""))
        return true;
    for (const char *const *key =
             KEYS("nvidia.com/use-gpuuuid", "nvidia.com/nouse-gpuuuid", "nvidia.com/numa-bind");
         *key; key++) {
        const char *text = value_text(annotations, *key, "");

        if (*text && strcmp(text, "false") != 0 &&
            !loader_refuse_unless_ignored(
                loader, value_get(annotations, *key)->at, *key,
                FORMATTED("the annotation %s chooses among a node's GPUs, which is not modelled",
                          *key),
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

#define KAI_GROUP_LABEL "runai-gpu-group" /* A pod on several GPUs has a suffix on each. */

/* Each entry of the list starts with a GPU's name or number. */
static void add_listed(GPtrArray *ids, const char *list, const char *separators)
{
    g_auto(GStrv) entries = g_strsplit_set(list, separators, -1);

    for (char **entry = entries; *entry; entry++)
        if (strcspn(*entry, ","))
            g_ptr_array_add(ids, g_strndup(*entry, strcspn(*entry, ",")));
}

static GPtrArray *recorded_ids(const struct value *metadata)
{
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; !ids->len && i < SCHEMES; i++) {
        const struct sharing_scheme *scheme = &sharing_schemes[i];
        const char *list = scheme->pod_gpus ? value_text(value_get(metadata, "annotations"),
                                                         scheme->pod_gpus, NULL)
                                            : NULL;

        if (list)
            add_listed(ids, list, scheme->node_register ? ":;" : "-");
    }
    FOR_EACH_CHILD(label, value_get(metadata, "labels"))
        if (label->name && label->text && g_str_has_prefix(label->name, KAI_GROUP_LABEL))
            g_ptr_array_add(ids, g_strdup(label->text));
    return ids;
}

/* The wants as they will be once the draft is finished; 0 if their order is not the containers'. */
static size_t count_by_want(const struct shape_draft *draft, uint32_t counts[MIG_MAX_WANTS])
{
    size_t wants = draft->request.want_count;

    if (draft->part.scheme) {
        counts[0] = draft->part.has_count ? (uint32_t)draft->part.amounts[KEY_COUNT] : 1;
        return !wants;
    }
    for (size_t i = 0; i < wants; i++) {
        if (strcmp(draft->wants[i].resource, MIG_GPU_RESOURCE) != 0 ||
            (wants > 1 && !draft->wants[i].share))
            return 0;
        counts[i] = draft->wants[i].count;
    }
    return wants;
}

void held_gpus_read(struct loader *loader, const struct value *pod, struct arena *scratch,
                    struct shape_draft *draft)
{
    const struct value *spec = value_get(pod, "spec");
    uint32_t counts[MIG_MAX_WANTS];
    size_t wants = count_by_want(draft, counts);
    uint32_t node = wants ? inventory_find(loader, value_text(spec, "nodeName", "")) : MIG_NO_NODE;

    if (node == MIG_NO_NODE || !g_strv_contains(KEYS("Running", "Pending"),
                                                value_text(value_get(pod, "status"), "phase", "")))
        return;

    g_autoptr(GPtrArray) ids = recorded_ids(value_get(pod, "metadata"));
    struct mig_decision held = {.node = node};
    uint32_t total = 0;

    for (size_t want = 0; want < wants; want++)
        total += counts[want];

    /* KAI does not record whole GPUs, which must still keep clear of the shared ones. */
    bool is_whole = !ids->len && !draft->part.scheme &&
                    g_strv_contains(KEYS("kai-scheduler", "runai-scheduler"),
                                    value_text(spec, "schedulerName", ""));

    if (!total || total > MIG_MAX_GPUS_PER_NODE || (!is_whole && ids->len != total))
        return;
    held.devices = ARENA_NEW(scratch, struct mig_device, total);
    for (size_t want = 0; want < wants; want++) {
        for (uint32_t i = 0; i < counts[want]; i++) {
            int gpu =
                gpu_number_by_id(loader, node, is_whole ? NULL : ids->pdata[held.device_count]);

            if (gpu < 0)
                return;
            held.devices[held.device_count++] = (struct mig_device){
                .gpu = (uint16_t)gpu, .profile = MIG_WHOLE_GPU, .want = (uint8_t)want};
        }
    }
    draft->shape.held = arena_copy(scratch, &held, sizeof held);
}
