#include "sim/replay.h"

#include "sim/engine/engine.h"
#include "sim/gangs.h"
#include "sim/pod_figures.h"
#include "sim/pod_log.h"
#include "sim/queue_growth.h"
#include "sim/reason.h"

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

static char *find_late_gang(const struct history *history)
{
    for (guint i = 0; i < history->testbed->gangs->len; i++) {
        const struct gang *gang = history->testbed->gangs->pdata[i];

        for (uint32_t at = 1; at < gang->member_count; at++)
            if (pod_at(history->pods, gang->members[at])->arrival_ms !=
                pod_at(history->pods, *gang->members)->arrival_ms)
                return g_strdup(gang->name);
    }
    return NULL;
}

static bool describe(const struct replay *replay, const struct history *history,
                     struct run_result *out, GError **error)
{
    g_autoptr(Testbed) empty = NULL;

    pod_figures_compute(history, out);
    out->waits_for_ever = replay->scenario->until_ms == NO_END && out->pods.still_pending;
    out->late_gang = find_late_gang(history);
    if (out->pods.waited || out->pods.started < out->pods.submitted || out->disruption.still_down) {
        empty = testbed_create(replay->scenario, replay->pods, error);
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
    if (replay->story)
        story_conclude(replay->story, history, empty);
    return true;
}

static struct history *play(const struct replay *replay, const bool *uncounted,
                            struct run_result *out, GError **error)
{
    g_autoptr(Testbed) testbed = testbed_create(replay->scenario, replay->pods, error);
    struct mig_scheduler *scheduler = NULL;
    struct mig_scheduler_spec spec = {.placement = replay->policy->placement,
                                      .allocation = replay->policy->allocation,
                                      .seed = replay->seed,
                                      .kube = replay->scenario->kube};

    *out = (struct run_result){.policy = replay->policy->name, .seed = replay->seed};
    if (!testbed)
        return NULL;

    enum mig_status status = mig_scheduler_create(testbed->cluster, &spec, &scheduler);

    if (status != MIG_OK) {
        g_set_error(error, SIM_ERROR, 0, "policy %s: %s", out->policy, mig_status_text(status));
        return NULL;
    }

    g_autoptr(History) history =
        history_create(replay->scenario, replay->pods, g_steal_pointer(&testbed), scheduler,
                       replay->pod_log || replay->story);

    history->seed = replay->seed;
    history->uncounted = uncounted;
    history->story = replay->story;
    return engine_run(history, out, replay->progress, error) ? g_steal_pointer(&history) : NULL;
}

/* Those that waited and were then refused on their node; NULL if there are none. */
static bool *find_late_refusals(const struct history *history)
{
    bool *refused = NULL;

    for (uint32_t i = 0; i < history->submitted; i++) {
        if (history_state(history, i) != POD_REJECTED ||
            history->wait_end_ms[i] == pod_at(history->pods, i)->arrival_ms)
            continue;
        if (!refused)
            refused = g_new0(bool, history->submitted);
        refused[i] = true;
    }
    return refused;
}

bool replay_run(const struct replay *replay, struct run_result *out, GError **error)
{
    g_autoptr(History) history = play(replay, NULL, out, error);
    g_autofree bool *refused = history && !replay->story ? find_late_refusals(history) : NULL;

    /* A rejected pod has no pending time, but causes are added up before that is known. This is
     * rare, and playing again is cheaper than keeping every pod's causes apart. */
    if (refused) {
        history_destroy(history);
        history = play(replay, refused, out, error);
    }
    return history && describe(replay, history, out, error);
}
