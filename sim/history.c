#include "sim/history.h"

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

struct history *history_create(const struct scenario *scenario, const GArray *pods,
                               struct testbed *testbed, struct mig_scheduler *scheduler,
                               bool with_placements)
{
    struct history *history = g_new(struct history, 1);

    *history = (struct history){
        .scenario = scenario,
        .testbed = testbed,
        .scheduler = scheduler,
        .pods = pods,
        .submitted = pods->len,
        .wait_end_ms = g_new(int64_t, pods->len),
        .fates = g_new(struct fate, pods->len),
        .short_of_devices = g_new0(uint32_t, testbed->shape_count),
        .placements = with_placements ? g_new(struct placement, pods->len + 1) : NULL,
        .last_words = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .devices = g_array_sized_new(false, false, sizeof(struct logged_device), 1)};
    while (history->submitted &&
           pod_at(pods, history->submitted - 1)->arrival_ms > scenario->until_ms)
        history->submitted--;
    while (history->warmed_up < history->submitted &&
           pod_at(pods, history->warmed_up)->arrival_ms < scenario->warmup_ms)
        history->warmed_up++;
    return history;
}

void history_destroy(struct history *history)
{
    if (!history)
        return;
    g_array_unref(history->devices);
    g_hash_table_unref(history->last_words);
    g_free(history->placements);
    g_free(history->short_of_devices);
    g_free(history->fates);
    g_free(history->wait_end_ms);
    mig_scheduler_destroy(history->scheduler);
    testbed_destroy(history->testbed);
    g_free(history);
}

void history_note_start(struct history *history, uint32_t pod, uint32_t shape,
                        const struct mig_decision *held, int64_t now_ms)
{
    if (!history->fates[pod].started) {
        history->wait_end_ms[pod] = now_ms;
        history->short_of_devices[shape] +=
            pod >= history->warmed_up && held->device_count > 1 &&
            mig_short_of_devices(history->testbed->shapes[shape].pod.request, held);
    }
    history->fates[pod] = (struct fate){POD_RUNNING, true};
    if (history->placements)
        history->placements[pod] = (struct placement){held->node, held->device_count,
                                                      history->devices->len, NOT_ENDED, NULL};
    for (uint32_t i = 0; i < held->device_count; i++) {
        struct logged_device device = {
            held->devices[i],
            (uint8_t)mig_device_profile(history->testbed->cluster, held->node, held->devices[i])};

        history->gave_instance_for_gpu |= device.created_as != device.device.profile;
        if (history->placements)
            g_array_append_val(history->devices, device);
    }
}
