#include "sim/explain/gpu_drawing.h"

#include <string.h>

#include "migpolicy/health.h"
#include "migpolicy/supply.h"
#include "policies/support/bits.h"

#define SLICE_WIDTH 5U
#define PLAIN_SLICES 8U /* How wide a GPU without MIG is drawn. */
#define GPUS_FOR_ONE_DEVICE 4
#define MOST_GPUS 8

struct pick {
    uint32_t node;
    unsigned gpu;
    int64_t node_supply;
    int64_t free_units;
    uint32_t own_starts;
};

static unsigned slices_of(const struct mig_model *model)
{
    return model->profile_count ? model->memory_slices : PLAIN_SLICES;
}

static void draw_device(char *row, const struct mig_cluster *cluster, const struct pick *pick,
                        struct mig_device_status device)
{
    const struct mig_model *model = mig_node_spec(cluster, pick->node)->model;
    bool whole = device.instance.profile == MIG_WHOLE_GPU;
    const struct mig_profile *profile = whole ? NULL : &model->profiles[device.instance.profile];
    size_t width = (size_t)SLICE_WIDTH * (whole ? slices_of(model) : profile->memory_slices);
    unsigned replicas = mig_node_replicas(cluster, pick->node, device.instance.profile);
    char *box = row + (size_t)SLICE_WIDTH * device.instance.start;
    struct phrase label = phrase_printf("%s", whole ? "whole GPU" : profile->name);

    if (device.share_used)
        label = phrase_printf("%g%% in shares", 100.0 * device.share_used / MIG_FULL_SHARE);
    else if (replicas > 1)
        label = phrase_printf("%s %u/%u", label.text, device.used_replicas, replicas);
    if (strlen(label.text) > width - 2)
        label.text[MIN(strcspn(label.text, "."), width - 2)] = '\0';
    memset(box,
           pick->own_starts & BIT(device.instance.start) ? '#'
           : device.used_replicas                        ? '='
                                                         : ' ',
           width);
    memcpy(box + 1, label.text, strlen(label.text));
    box[0] = device.used_replicas ? '[' : '(';
    box[width - 1] = device.used_replicas ? ']' : ')';
}

static void draw_gpu(GString *text, const struct mig_cluster *cluster, const struct pick *pick,
                     int name_width)
{
    const struct mig_node_spec *node = mig_node_spec(cluster, pick->node);
    const struct mig_gpu_status *gpu = mig_gpu_status(cluster, pick->node, pick->gpu);
    uint32_t stranded =
        gpu->dynamic ? mig_stranded_slices(mig_node_geometry(cluster, pick->node), gpu->state)
                     : UINT32_MAX;
    struct mig_device_status devices[MIG_MAX_SLICES];
    char row[MIG_MAX_SLICES * SLICE_WIDTH + 1] = "";

    for (unsigned slice = 0; slice < slices_of(node->model); slice++)
        g_strlcat(row, stranded & BIT(slice) ? "  x  " : "  .  ", sizeof row);
    for (size_t i = mig_gpu_devices(cluster, pick->node, pick->gpu, devices); i-- > 0;)
        draw_device(row, cluster, pick, devices[i]);
    g_string_append_printf(text, "%-*s GPU %-2u %s%s\n", name_width, SHOWN(node->name), pick->gpu,
                           row,
                           gpu->withheld || mig_node_service(cluster, pick->node) != MIG_IN_SERVICE
                               ? "  out of service"
                               : "");
}

/* Returns the column at which the slices begin. */
static int draw_picks(GString *text, const struct mig_cluster *cluster, const struct pick *picks,
                      size_t count)
{
    int name_width = 0;
    unsigned slices = 0;

    for (size_t i = 0; i < count; i++) {
        const struct mig_node_spec *node = mig_node_spec(cluster, picks[i].node);

        name_width = MAX(name_width, (int)strlen(SHOWN(node->name)));
        slices = MAX(slices, node->model->profile_count ? node->model->memory_slices : 0);
    }

    int margin = name_width + (int)strlen(" GPU 00 ");

    for (unsigned slice = 0; slice < slices; slice++)
        g_string_append_printf(text, "%-*s%3u%s", slice ? 0 : margin, slice ? "" : "slice", slice,
                               slice + 1 < slices ? "  " : "\n");
    for (size_t i = 0; i < count; i++)
        draw_gpu(text, cluster, &picks[i], name_width);
    return margin;
}

static void draw_starts(GString *text, const struct mig_cluster *cluster,
                        const struct mig_request *request, uint32_t node, int margin)
{
    const struct mig_model *model = mig_node_spec(cluster, node)->model;

    for (unsigned want = 0; want < mig_request_spec(request)->want_count; want++) {
        uint32_t profiles = mig_want_profiles(request, mig_node_status(cluster, node)->type, want);

        if (count_bits(profiles) != 1 || lowest_bit(profiles) >= model->profile_count)
            continue;

        const struct mig_profile *profile = &model->profiles[lowest_bit(profiles)];

        g_string_append_printf(text, "%-*s", margin, "may start");
        for (unsigned slice = 0; slice < model->memory_slices; slice++)
            g_string_append(text, profile->starts & BIT(slice) ? "  ^  " : "     ");
        g_string_append_printf(text, "  %s: %s, %u of %u compute\n", profile->name,
                               COUNTED(profile->memory_slices, "slice"), profile->compute_slices,
                               model->compute_slices);
    }
}

static int nearest_first(const void *a, const void *b)
{
    const struct pick *first = a;
    const struct pick *second = b;

    if (first->node_supply != second->node_supply)
        return first->node_supply > second->node_supply ? -1 : 1;
    if (first->node_supply >= 0 && first->node != second->node) /* Keep a node's GPUs together. */
        return first->node < second->node ? -1 : 1;
    return first->node_supply >= 0 ? 0
                                   : (first->free_units < second->free_units) -
                                         (first->free_units > second->free_units);
}

char *draw_nearest_gpus(const struct mig_cluster *cluster, const struct mig_pod *pod)
{
    g_autoptr(GArray) picks = g_array_new(false, false, sizeof(struct pick));
    bool several = mig_request_device_count(pod->request) > 1;

    for (uint32_t node = 0;
         mig_request_device_count(pod->request) && node < mig_node_count(cluster); node++) {
        const struct mig_node_status *status = mig_node_status(cluster, node);
        struct mig_supply supply;

        if (!mig_request_permits(pod->request, node) || (pod->bound && pod->node != node) ||
            !mig_want_profiles(pod->request, status->type, 0) ||
            mig_node_service(cluster, node) == MIG_ABSENT)
            continue;
        mig_node_supply(cluster, pod->request, node, &supply);
        for (unsigned gpu = 0; gpu < status->gpu_count; gpu++)
            g_array_append_vals(
                picks,
                &(struct pick){node, gpu, several ? supply.wants->by_memory : -1,
                               MIG_GPU_UNITS - mig_gpu_status(cluster, node, gpu)->held_units, 0},
                1);
    }
    if (!picks->len)
        return NULL;
    g_array_sort(picks, nearest_first);

    GString *text = g_string_new(NULL);
    const struct pick *nearest = (const void *)picks->data;
    int margin = draw_picks(text, cluster, nearest,
                            MIN(picks->len, several ? MOST_GPUS : GPUS_FOR_ONE_DEVICE));

    draw_starts(text, cluster, pod->request, nearest->node, margin);
    return g_string_free(text, false);
}

char *draw_gpus_given(const struct mig_cluster *cluster, uint32_t node,
                      const struct logged_device *devices, size_t count)
{
    g_autoptr(GArray) picks = g_array_new(false, false, sizeof(struct pick));

    for (unsigned gpu = 0; gpu < mig_node_status(cluster, node)->gpu_count; gpu++) {
        struct pick pick = {.node = node, .gpu = gpu};

        for (size_t i = 0; i < count; i++)
            pick.own_starts |= devices[i].device.gpu == gpu ? BIT(devices[i].device.start) : 0;
        if (pick.own_starts)
            g_array_append_val(picks, pick);
    }
    if (!picks->len)
        return NULL;

    GString *text = g_string_new(NULL);

    draw_picks(text, cluster, (const void *)picks->data, picks->len);
    return g_string_free(text, false);
}
