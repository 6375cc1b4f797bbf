#include "sim/figures/outcomes.h"

#include "migpolicy/parts.h"

const char *const pod_state_names[POD_STATES] = {
    [POD_FINISHED] = "finished",
    [POD_RUNNING] = "running",
    [POD_PENDING] = "pending",
    [POD_NEVER_FIT] = "never-fit",
    [POD_REJECTED] = "rejected",
    [POD_RESTARTING] = "restarting",
    [POD_PREEMPTED] = "preempted",
    [POD_EVICTED] = "evicted",
    [POD_LOST] = "lost",
    [POD_DELETED] = "deleted",
    [POD_DEADLINE_EXCEEDED] = "deadline-exceeded",
    [POD_TIMED_OUT] = "timed-out",
};

struct outcomes *outcomes_create(const struct scenario *scenario, const GArray *pods,
                                 struct compiled *compiled, struct mig_scheduler *scheduler,
                                 bool with_placements)
{
    struct outcomes *outcomes = g_new(struct outcomes, 1);

    *outcomes = (struct outcomes){
        .scenario = scenario,
        .compiled = compiled,
        .scheduler = scheduler,
        .pods = pods,
        .submitted = pods->len,
        .wait_end_ms = g_new(int64_t, pods->len),
        .of_pod = g_new(struct outcome, pods->len),
        .short_of_devices = g_new0(uint32_t, compiled->shape_count),
        .placements = with_placements ? g_new(struct placement, pods->len + 1) : NULL,
        .last_words = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .devices = g_array_sized_new(false, false, sizeof(struct logged_device), 1)};
    while (outcomes->submitted &&
           pod_at(pods, outcomes->submitted - 1)->arrival_ms > scenario->until_ms)
        outcomes->submitted--;
    while (outcomes->warmed_up < outcomes->submitted &&
           pod_at(pods, outcomes->warmed_up)->arrival_ms < scenario->warmup_ms)
        outcomes->warmed_up++;
    return outcomes;
}

void outcomes_destroy(struct outcomes *outcomes)
{
    if (!outcomes)
        return;
    g_array_unref(outcomes->devices);
    g_hash_table_unref(outcomes->last_words);
    g_free(outcomes->placements);
    g_free(outcomes->short_of_devices);
    g_free(outcomes->of_pod);
    g_free(outcomes->wait_end_ms);
    mig_scheduler_destroy(outcomes->scheduler);
    compiled_destroy(outcomes->compiled);
    g_free(outcomes);
}

void outcomes_note_start(struct outcomes *outcomes, uint32_t pod, uint32_t shape,
                         const struct mig_decision *held, int64_t now_ms)
{
    if (!outcomes->of_pod[pod].started) {
        outcomes->wait_end_ms[pod] = now_ms;
        outcomes->short_of_devices[shape] +=
            pod >= outcomes->warmed_up && held->device_count > 1 &&
            mig_short_of_devices(outcomes->compiled->shapes[shape].pod.request, held);
    }
    outcomes->of_pod[pod] = (struct outcome){POD_RUNNING, true};
    if (outcomes->placements)
        outcomes->placements[pod] = (struct placement){held->node, held->device_count,
                                                       outcomes->devices->len, NOT_ENDED, NULL};
    for (uint32_t i = 0; i < held->device_count; i++) {
        struct logged_device device = {
            held->devices[i],
            (uint8_t)mig_device_profile(outcomes->compiled->cluster, held->node, held->devices[i])};

        outcomes->gave_instance_for_gpu |= device.created_as != device.device.profile;
        if (outcomes->placements)
            g_array_append_val(outcomes->devices, device);
    }
}
