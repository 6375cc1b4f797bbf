#include "sim/figures/record_end.h"

#include "traces/input/timestamp.h"

/* A service, or a pod that is older than the record, is taken to stay. */
static bool is_open_job(const struct pod *pod, const struct lifecycle *life)
{
    return pod->duration_ms == RUNS_TO_THE_END && !life->is_old &&
           life->controller != CONTROLLER_DEPLOYMENT && life->controller != CONTROLLER_DAEMON_SET;
}

struct record_end record_end_find(const struct outcomes *outcomes, int64_t from_ms)
{
    struct record_end end = {0};
    int64_t first_ms = NO_END;
    int64_t last_ms = 0;

    if (outcomes->scenario->until_ms != NO_END)
        return end;
    for (uint32_t i = 0; i < outcomes->submitted; i++) {
        const struct pod *pod = pod_at(outcomes->pods, i);
        const struct compiled_shape *shape = &outcomes->compiled->shapes[pod->shape];

        if (!shape->traits->life.is_of_history)
            continue;
        first_ms = MIN(first_ms, MAX(pod->arrival_ms, from_ms));
        last_ms = MAX(last_ms, pod->arrival_ms + MAX(pod->duration_ms, 0));
        if (outcomes_state(outcomes, i) == POD_RUNNING && is_open_job(pod, &shape->traits->life)) {
            end.has_open_job = true;
            end.has_open_gpu_job |= shape->units > 0;
        }
    }
    /* A shorter record is hardly more than a state, whose Pending pods are the very question. */
    if (last_ms - first_ms < DAY_MS)
        return (struct record_end){0};
    end.late_ms = last_ms - MIN((last_ms - first_ms) / 10, DAY_MS);
    return end;
}

bool record_end_cuts_off(const struct record_end *end, const struct outcomes *outcomes,
                         uint32_t index, int64_t since_ms)
{
    const struct compiled_shape *shape =
        &outcomes->compiled->shapes[pod_at(outcomes->pods, index)->shape];

    return shape->traits->life.is_of_history && !shape->traits->stall && since_ms >= end->late_ms &&
           (shape->units > 0 ? end->has_open_gpu_job : end->has_open_job);
}

uint64_t record_end_count_down(const struct outcomes *outcomes, int64_t from_ms)
{
    struct record_end end = record_end_find(outcomes, from_ms);
    uint64_t count = 0;

    for (guint i = 0; i < outcomes->down_pods->len; i++) {
        struct down_pod pod = g_array_index(outcomes->down_pods, struct down_pod, i);

        count += record_end_cuts_off(&end, outcomes, pod.index, pod.since_ms);
    }
    return count;
}
