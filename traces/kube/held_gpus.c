#include "traces/kube/held_gpus.h"

#include <string.h>

#include "traces/nodes/inventory.h"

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
                gpu_survey_number(loader, node, is_whole ? NULL : ids->pdata[held.device_count]);

            if (gpu < 0)
                return;
            held.devices[held.device_count++] = (struct mig_device){
                .gpu = (uint16_t)gpu, .profile = MIG_WHOLE_GPU, .want = (uint8_t)want};
        }
    }
    draft->shape.held = arena_copy(scratch, &held, sizeof held);
}
