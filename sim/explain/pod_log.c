#include "sim/explain/pod_log.h"

#include "sim/explain/placements.h"
#include "sim/explain/reason.h"
#include "traces/input/table.h"

static void append_times(GString *log, const struct outcomes *outcomes, uint32_t index,
                         const struct placement *placement)
{
    g_string_append_c(log, ',');
    append_seconds(log, pod_at(outcomes->pods, index)->arrival_ms);
    g_string_append_c(log, ',');
    if (outcomes->of_pod[index].started)
        append_seconds(log, outcomes->wait_end_ms[index]);
    g_string_append_c(log, ',');
    if (placement->end_ms != NOT_ENDED)
        append_seconds(log, placement->end_ms);
    g_string_append_c(log, ',');
    g_string_append(log, pod_state_names[outcomes_state(outcomes, index)]);
    g_string_append_c(log, ',');
}

static void append_place(GString *log, const struct outcomes *outcomes, uint32_t index,
                         const struct placement *placement)
{
    const struct compiled_shape *shape =
        &outcomes->compiled->shapes[pod_at(outcomes->pods, index)->shape];

    if (placement->node != MIG_NO_NODE)
        csv_append_text(log, mig_node_spec(outcomes->compiled->cluster, placement->node)->name);
    else if (outcomes_state(outcomes, index) == POD_PENDING && shape->pod.bound)
        csv_append_text(log, shape->source->node);
    g_string_append_c(log, ',');
    if (placement->first_device != NEVER_RAN) {
        uint32_t distinct = logged_devices_append(
            outcomes->compiled->cluster, placement->node,
            placements_devices(outcomes->placements, placement), placement->device_count, log);

        g_string_append_c(log, ',');
        append_seconds(log, distinct * INT64_C(1000));
    } else {
        g_string_append_c(log, ',');
    }
    g_string_append_c(log, ',');
}

bool pod_log_append(GString *log, pod_log_drain_f *drain, void *data,
                    const struct outcomes *outcomes, const struct compiled *empty,
                    const struct run_result *run, GError **error)
{
    g_autoptr(GString) lead = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_set_size(reasons, 2 * (gint)outcomes->compiled->shape_count);
    csv_append_text(lead, run->policy);
    g_string_append_printf(lead, ",%" G_GUINT64_FORMAT ",", run->seed);
    for (uint32_t i = 0; i < outcomes->submitted; i++) {
        const struct pod *pod = pod_at(outcomes->pods, i);
        const struct shape *shape = outcomes->compiled->shapes[pod->shape].source;
        const struct placement *placement = placements_find(outcomes->placements, i, error);

        if (!placement)
            return false;
        g_string_append_len(log, lead->str, (gssize)lead->len);
        csv_append_text(log, pod_name(pod, name));
        append_times(log, outcomes, i, placement);
        append_place(log, outcomes, i, placement);
        if (outcomes_state(outcomes, i) >= POD_PENDING) {
            gpointer *shared = &reasons->pdata[2 * outcomes_shape(outcomes, i) +
                                               (outcomes_state(outcomes, i) == POD_REJECTED)];
            const char *own = placement->reason;

            if (!own && !*shared)
                *shared = reason_for_log(outcomes, empty, i);
            csv_append_text(log, own ? own : *shared);
        }
        g_string_append_c(log, ',');
        csv_append_text(log, shape_namespace(shape));
        g_string_append_c(log, ',');
        csv_append_text(log, shape_team(shape));
        g_string_append_c(log, '\n');
        if (drain && (log->len >= POD_LOG_PIECE || i + 1 == outcomes->submitted))
            drain(data, log);
    }
    return true;
}
