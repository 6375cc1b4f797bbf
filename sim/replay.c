#include "sim/replay.h"

#include "sim/engine.h"
#include "sim/pod_figures.h"
#include "sim/pod_log.h"
#include "sim/queue_growth.h"
#include "sim/reason.h"

typedef struct mig_scheduler Scheduler;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scheduler, mig_scheduler_destroy)

static char *first_example(const struct history *history, const struct testbed *empty,
                           enum pod_state state)
{
    g_autoptr(GString) name = g_string_new(NULL);
    uint32_t pod = 0;

    while (history_state(history, pod) != state)
        pod++;

    g_autofree char *reason = reason_for_pod(history, empty, pod);

    return g_strdup_printf("\"%s\": %s", SHOWN(pod_name(pod_at(history->pods, pod), name)), reason);
}

static bool describe(const struct replay *replay, const struct history *history,
                     struct run_result *out, GError **error)
{
    g_autoptr(Testbed) empty = NULL;

    pod_figures_compute(history, out);
    if (out->pods.waited || out->pods.started < out->pods.submitted) {
        empty = testbed_create(replay->scenario->loader, replay->pods, error);
        if (!empty)
            return false;
        out->queue = queue_growth_judge(history, empty);
        if (out->pods.never_fit)
            out->never_fit_example = first_example(history, empty, POD_NEVER_FIT);
        if (out->pods.rejected)
            out->rejected_example = first_example(history, empty, POD_REJECTED);
    }
    if (replay->pod_log)
        pod_log_append(replay->pod_log, history, empty, out);
    return true;
}

bool replay_run(const struct replay *replay, struct run_result *out, GError **error)
{
    g_autoptr(Testbed) testbed = testbed_create(replay->scenario->loader, replay->pods, error);
    g_autoptr(Scheduler) scheduler = NULL;
    struct mig_scheduler_spec spec = {.placement = replay->policy->placement,
                                      .allocation = replay->policy->allocation,
                                      .seed = replay->seed,
                                      .kube = replay->scenario->kube};

    *out = (struct run_result){.policy = replay->policy->name, .seed = replay->seed};
    if (!testbed)
        return false;

    enum mig_status status = mig_scheduler_create(testbed->cluster, &spec, &scheduler);

    if (status != MIG_OK) {
        g_set_error(error, SIM_ERROR, 0, "policy %s: %s", out->policy, mig_status_text(status));
        return false;
    }

    g_autofree int64_t *start_ms = g_new(int64_t, replay->pods->len);
    g_autofree uint32_t *short_of_devices = g_new0(uint32_t, testbed->shape_count);
    g_autofree struct placement *placements =
        replay->pod_log ? g_new0(struct placement, replay->pods->len) : NULL;
    g_autoptr(GArray) devices = g_array_sized_new(false, false, sizeof(struct mig_device), 1);
    g_autoptr(GHashTable) last_words = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct history history = {.last_words = last_words,
                              .scenario = replay->scenario,
                              .testbed = testbed,
                              .scheduler = scheduler,
                              .pods = replay->pods,
                              .start_ms = start_ms,
                              .short_of_devices = short_of_devices,
                              .placements = placements,
                              .devices = devices};

    return engine_run(&history, scheduler, out, replay->progress, error) &&
           describe(replay, &history, out, error);
}
