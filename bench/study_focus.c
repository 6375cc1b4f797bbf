/* The point that a report looks at closely: what it assumes, and its timelines. */
#include "bench/study.h"

static void assume(struct study *study, bool applies, const char *text)
{
    if (applies)
        g_ptr_array_add(study->assumptions, g_strdup(text));
}

static void list_assumptions(struct study *study, const struct scenario *scenario)
{
    static const char *const queues[] = {
        [QUEUE_KUBERNETES] = "The queue is that of Kubernetes: by priority, then by age, passing "
                             "over a pod that does not fit.",
        [QUEUE_FIFO] = "The queue is first in, first out: it stops at a pod that does not fit.",
        [QUEUE_BACKFILL] = "The queue reserves for the oldest pod and backfills, knowing every "
                           "pod's duration exactly."};
    bool is_replay = scenario->fill_to == 0;
    bool has_delays = false;

    for (enum delay delay = 0; delay < DELAYS; delay++)
        has_delays |= scenario->delays_ms[delay] > 0;
    assume(study, workload_is_synthetic(scenario->workload),
           "The workload is synthetic, wholly or in part.");
    assume(study, !is_replay,
           "This is a fill: each pod is offered once, and none waits or leaves.");
    assume(study, is_replay,
           "A pod runs for its given duration wherever it lands. A shared or smaller device does "
           "not slow it down.");
    assume(study, is_replay, queues[scenario->queue]);
    assume(study, is_replay,
           has_delays ? "Delays are those that the scenario sets; all others are zero."
                      : "Scheduling, making a MIG instance and starting a pod take no time.");
    assume(study, is_replay,
           scenario->events->len ? "The scenario's events are the only faults and changes."
                                 : "No node or GPU fails.");
    assume(study, is_replay && !scenario->warmup_ms,
           "The cluster starts with only the pods given, and no warm-up is left out.");
    assume(study, scenario->warmup_ms > 0,
           phrase_printf("Pods that arrive in the first %s run, but are left out of the figures.",
                         phrase_time((double)scenario->warmup_ms / 1000).text)
               .text);
    assume(study, value_get(scenario->tree, "resample") != NULL,
           "Each seed draws the trace's own periods again with replacement, as if they were "
           "independent.");
    assume(study, value_get(scenario->tree, "growth") != NULL,
           "Growth repeats pods at their own times, and raises the rates of generated ones.");
}

struct sitting {
    struct study *study;
    struct replay replay;
    int64_t span_ms[2];
};

static bool take_timeline(void *data, size_t policy, GError **error)
{
    const struct sitting *sitting = data;
    struct replay replay = sitting->replay;

    replay.policy = &g_array_index(replay.scenario->policies, struct policy_choice, policy);
    return timeline_take(replay, sitting->span_ms,
                         &g_array_index(sitting->study->timelines, struct timeline, policy), error);
}

bool study_focus(struct study *study, const struct point *point, const struct scenario *scenario,
                 struct workers *workers, GError **error)
{
    uint64_t seed = run_at(point->runs, 0)->seed;

    study->focus = point;
    list_assumptions(study, scenario);
    if (scenario->fill_to > 0)
        return true;

    g_autoptr(GArray) pods = workload_pods(scenario->workload, seed, error);
    struct sitting sitting = {.study = study,
                              .replay = {.scenario = scenario, .pods = pods, .seed = seed}};

    timeline_span(run_at(point->runs, 0), point->policies, sitting.span_ms);
    if (pods && pods->len)
        sitting.span_ms[0] = MIN(sitting.span_ms[0], pod_at(pods, 0)->arrival_ms);
    g_array_set_size(study->timelines, point->policies);
    return pods && workers_for(workers, point->policies, take_timeline, &sitting, error);
}
