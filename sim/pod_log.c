#include "sim/pod_log.h"

#include <stdlib.h>

#include "sim/reason.h"
#include "traces/input/table.h"

static const char *const state_names[] = {
    [POD_FINISHED] = "finished",   [POD_RUNNING] = "running",   [POD_PENDING] = "pending",
    [POD_NEVER_FIT] = "never-fit", [POD_REJECTED] = "rejected",
};

static void append_number(GString *log, uint32_t number)
{
    append_seconds(log, number * INT64_C(1000));
}

static int64_t device_order(const struct mig_device *device)
{
    return (int64_t)device->gpu << 32 | (int64_t)device->start << 16 | device->replica;
}

static int by_position(const void *a, const void *b)
{
    return (device_order(a) > device_order(b)) - (device_order(a) < device_order(b));
}

static void append_devices(GString *log, const struct mig_cluster *cluster,
                           const struct mig_decision *held)
{
    if (held->device_count > 1)
        qsort(held->devices, held->device_count, sizeof *held->devices, by_position);
    for (uint32_t i = 0; i < held->device_count; i++) {
        struct mig_device device = held->devices[i];
        unsigned profile = mig_device_profile(cluster, held->node, device);

        if (i)
            g_string_append_c(log, ' ');
        append_number(log, device.gpu);
        if (profile != MIG_WHOLE_GPU) {
            g_string_append_c(log, '/');
            g_string_append(log, mig_node_spec(cluster, held->node)->model->profiles[profile].name);
            g_string_append_c(log, '@');
            append_number(log, device.start);
        }
        if (mig_node_replicas(cluster, held->node, device.profile) > 1) {
            g_string_append_c(log, '#');
            append_number(log, device.replica);
        }
    }
    g_string_append_c(log, ',');
    append_number(log, mig_distinct_devices(held));
}

static void append_times(GString *log, const struct pod *pod, int64_t start_ms,
                         enum pod_state state)
{
    g_string_append_c(log, ',');
    append_seconds(log, pod->arrival_ms);
    g_string_append_c(log, ',');
    if (start_ms >= 0)
        append_seconds(log, start_ms);
    g_string_append_c(log, ',');
    if (state == POD_FINISHED)
        append_seconds(log, start_ms + pod->duration_ms);
    g_string_append_c(log, ',');
    g_string_append(log, state_names[state]);
    g_string_append_c(log, ',');
}

static void append_place(GString *log, const struct history *history, uint32_t index)
{
    const struct mig_cluster *cluster = history->testbed->cluster;
    const struct placement *placement = &history->placements[index];
    const struct compiled_shape *shape =
        &history->testbed->shapes[pod_at(history->pods, index)->shape];

    if (history->start_ms[index] != NOT_STARTED)
        csv_append_text(log, mig_node_spec(cluster, placement->node)->name);
    else if (shape->can_run && shape->pod.bound)
        csv_append_text(log, shape->source->node);
    g_string_append_c(log, ',');
    if (history->start_ms[index] >= 0)
        append_devices(log, cluster,
                       &(struct mig_decision){placement->node, placement->device_count,
                                              &g_array_index(history->devices, struct mig_device,
                                                             placement->first_device)});
    else
        g_string_append_c(log, ',');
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
        gpointer *reason =
            &reasons->pdata[2 * pod->shape + (history->start_ms[i] == REFUSED_ON_NODE)];

        g_string_append_len(log, lead->str, (gssize)lead->len);
        csv_append_text(log, pod_name(pod, name));
        append_times(log, pod, history->start_ms[i], history_state(history, i));
        append_place(log, history, i);
        if (history->start_ms[i] < 0) {
            const char *last_words = g_hash_table_lookup(history->last_words, GUINT_TO_POINTER(i));

            if (!last_words && !*reason)
                *reason = reason_for_log(history, empty, i);
            csv_append_text(log, last_words ? last_words : *reason);
        }
        g_string_append_c(log, '\n');
    }
}
