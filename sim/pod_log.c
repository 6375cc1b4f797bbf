#include "sim/pod_log.h"

#include <stdlib.h>

#include "sim/reason.h"
#include "traces/input/table.h"

static void append_number(GString *log, uint32_t number)
{
    append_seconds(log, number * INT64_C(1000));
}

static int64_t device_order(const struct logged_device *logged)
{
    const struct mig_device *device = &logged->device;

    return (int64_t)device->gpu << 32 | (int64_t)device->start << 16 | device->replica;
}

static int by_position(const void *a, const void *b)
{
    return (device_order(a) > device_order(b)) - (device_order(a) < device_order(b));
}

uint32_t pod_log_append_devices(GString *text, const struct history *history, uint32_t pod)
{
    const struct mig_cluster *cluster = history->testbed->cluster;
    const struct placement *placement = &history->placements[pod];
    struct logged_device *devices =
        &g_array_index(history->devices, struct logged_device, placement->first_device);
    uint32_t distinct = 0;

    if (placement->device_count > 1)
        qsort(devices, placement->device_count, sizeof *devices, by_position);
    for (uint32_t i = 0; i < placement->device_count; i++) {
        struct mig_device device = devices[i].device;

        distinct += !i || device.gpu != devices[i - 1].device.gpu ||
                    device.start != devices[i - 1].device.start;
        if (i)
            g_string_append_c(text, ' ');
        append_number(text, device.gpu);
        if (devices[i].created_as != MIG_WHOLE_GPU) {
            g_string_append_c(text, '/');
            g_string_append(text, mig_node_spec(cluster, placement->node)
                                      ->model->profiles[devices[i].created_as]
                                      .name);
            g_string_append_c(text, '@');
            append_number(text, device.start);
        }
        if (mig_node_replicas(cluster, placement->node, device.profile) > 1) {
            g_string_append_c(text, '#');
            append_number(text, device.replica);
        }
    }
    return distinct;
}

static void append_times(GString *log, const struct history *history, uint32_t index)
{
    g_string_append_c(log, ',');
    append_seconds(log, pod_at(history->pods, index)->arrival_ms);
    g_string_append_c(log, ',');
    if (history->fates[index].started)
        append_seconds(log, history->wait_end_ms[index]);
    g_string_append_c(log, ',');
    if (history->placements[index].end_ms != NOT_ENDED)
        append_seconds(log, history->placements[index].end_ms);
    g_string_append_c(log, ',');
    g_string_append(log, pod_state_names[history_state(history, index)]);
    g_string_append_c(log, ',');
}

static void append_place(GString *log, const struct history *history, uint32_t index)
{
    const struct placement *placement = &history->placements[index];
    const struct compiled_shape *shape =
        &history->testbed->shapes[pod_at(history->pods, index)->shape];

    if (placement->node != MIG_NO_NODE)
        csv_append_text(log, mig_node_spec(history->testbed->cluster, placement->node)->name);
    else if (history_state(history, index) == POD_PENDING && shape->pod.bound)
        csv_append_text(log, shape->source->node);
    g_string_append_c(log, ',');

    bool has_run_there = placement->first_device != NEVER_RAN;
    uint32_t distinct = has_run_there ? pod_log_append_devices(log, history, index) : 0;

    g_string_append_c(log, ',');
    if (has_run_there)
        append_number(log, distinct);
    g_string_append_c(log, ',');
}

void pod_log_append(GString *log, const struct history *history, const struct testbed *empty,
                    const struct run_result *run)
{
    g_autoptr(GString) lead = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_set_size(reasons, 2 * (gint)history->testbed->shape_count);
    csv_append_text(lead, run->policy);
    g_string_append_printf(lead, ",%" G_GUINT64_FORMAT ",", run->seed);
    for (uint32_t i = 0; i < history->submitted; i++) {
        const struct pod *pod = pod_at(history->pods, i);
        const struct shape *shape = history->testbed->shapes[pod->shape].source;

        g_string_append_len(log, lead->str, (gssize)lead->len);
        csv_append_text(log, pod_name(pod, name));
        append_times(log, history, i);
        append_place(log, history, i);
        if (history_state(history, i) >= POD_PENDING) {
            gpointer *shared =
                &reasons->pdata[2 * pod->shape + (history_state(history, i) == POD_REJECTED)];
            const char *own = reason_of_its_own(history, i);

            if (!own && !*shared)
                *shared = reason_for_log(history, empty, i);
            csv_append_text(log, own ? own : *shared);
        }
        g_string_append_c(log, ',');
        csv_append_text(log, shape_namespace(shape));
        g_string_append_c(log, ',');
        csv_append_text(log, shape_team(shape));
        g_string_append_c(log, '\n');
    }
}
