/* What could mislead a reader of the figures, said once for all runs. */
#include "sim/results/result.h"
#include "traces/input/field.h"

#define LOW_LOAD 0.5
#define NOTABLE_STRETCH 2

static const struct location nowhere;

enum concern {
    NEVER_FIT,
    REJECTED,
    CUT_OFF,
    PLACED_UNLIKE_DUMP,
    STRAYS,
    GROWING_QUEUE,
    SLOWED_BY_SHARING,
    ABANDONED,
    UNSERVED_IN_WARMUP,
    STILL_DOWN,
    FAILED_LAYOUTS,
    LATE_GANG,
    PREEMPTION_LOOPS,
    WAITING_FOR_EVER,
    GATED,
    AT_END_OF_RECORD,
    INSTANCE_FOR_GPU,
};

/* How many pods, or other things, the warning is about. 0 if the run needs none. */
static uint64_t count_of(const struct run_result *run, enum concern concern)
{
    const uint64_t counts[] = {
        [NEVER_FIT] = run->pods.never_fit,
        [REJECTED] = run->rejected_example ? run->pods.rejected : 0,
        [CUT_OFF] = run->pods_after_end,
        [PLACED_UNLIKE_DUMP] = run->placed_unlike_dump,
        [STRAYS] = run->strays.early + (run->window_ms[1] < run->end_ms ? run->strays.late : 0),
        [GROWING_QUEUE] = run->queue.growing ? run->queue.waiting : 0,
        [SLOWED_BY_SHARING] = run->completion.stretch_by_sharing < NOTABLE_STRETCH
                                  ? 0
                                  : (uint64_t)(10 * run->completion.stretch_by_sharing),
        [ABANDONED] = run->pods.abandoned,
        [UNSERVED_IN_WARMUP] =
            run->abandoned_from_warmup + (run->waits_for_ever ? 0 : run->pending_from_warmup),
        [STILL_DOWN] = run->disruption.still_down,
        [FAILED_LAYOUTS] = run->disruption.failed_layout_changes,
        [LATE_GANG] = run->late_gang != NULL,
        [PREEMPTION_LOOPS] = run->preemption_loops != NULL,
        [WAITING_FOR_EVER] =
            run->waits_for_ever ? pods_left_waiting(&run->pods) + run->pending_from_warmup : 0,
        [GATED] = run->pods.gated,
        [AT_END_OF_RECORD] = run->pods.cut_off,
        [INSTANCE_FOR_GPU] = run->gave_instance_for_gpu,
    };

    return counts[concern];
}

struct finding {
    const struct run_result *worst; /* NULL if no run is affected. */
    uint64_t count;                 /* In that run. */
    const char *up_to;              /* "up to " if the affected runs differ. */
    struct phrase policies;
};

static struct finding find(const GArray *runs, enum concern concern)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    struct finding finding = {.up_to = ""};
    guint affected = 0;
    guint runs_of_named = 0;

    for (guint i = 0; i < runs->len; i++) {
        const struct run_result *run = run_at(runs, i);
        uint64_t count = count_of(run, concern);

        if (!count)
            continue;
        affected++;
        if (finding.worst && count != finding.count)
            finding.up_to = "up to ";
        if (count > finding.count) {
            finding.worst = run;
            finding.count = count;
        }
        if (!g_ptr_array_find(names, run->policy, NULL))
            g_ptr_array_add(names, (gpointer)run->policy);
    }
    for (guint i = 0; i < runs->len; i++)
        runs_of_named += g_ptr_array_find(names, run_at(runs, i)->policy, NULL) != 0;
    g_ptr_array_add(names, NULL);

    g_autofree char *list = g_strjoinv(", ", (char **)names->pdata);

    finding.policies = affected == runs_of_named ? phrase_printf("%s", list)
                                                 : phrase_printf("%s (%u of their %u runs)", list,
                                                                 affected, runs_of_named);
    return finding;
}

static void warn_of_low_load(const GArray *runs, GPtrArray *warnings)
{
    double peak = 0;
    double stranded = 0;
    uint64_t submitted = 0;

    for (guint i = 0; i < runs->len; i++) {
        const struct run_result *run = run_at(runs, i);

        if (run->fill_curve || run->pods.waited || run->pods.started < run->pods.submitted ||
            run->pods.short_of_devices || run->completion.stretch_by_sharing > 1.01 ||
            run->disruption.still_down || run->pending_from_warmup || run->abandoned_from_warmup ||
            (run->pods_after_end && run->pods.submitted))
            return;
        peak = MAX(peak, run->gpu.peak_allocation);
        stranded = MAX(stranded, run->gpu.stranded);
        submitted += run->pods.submitted;
    }
    if (!submitted)
        input_warn(warnings, nowhere,
                   "no pod arrives before the end of the run, so the figures say nothing");
    else if (peak < LOW_LOAD * (1 - stranded) && peak > 0)
        input_warn(warnings, nowhere,
                   "low load: pods hold at most %.3g%% of the GPUs and every replayed pod starts "
                   "at once, so the policies cannot differ in pending time; use fewer nodes, or "
                   "give the workload a speedup",
                   100 * peak);
}

static void warn_of_growth(const GArray *runs, GPtrArray *warnings)
{
    struct finding found = find(runs, GROWING_QUEUE);

    if (!found.worst)
        return;

    const struct queue_growth *queue = &found.worst->queue;
    struct phrase load = {""};

    if (queue->load > 0)
        load =
            phrase_printf(" The offered load is %.2f times (%.0f%% of) the %s of the %s that they "
                          "can use, and %.2f times in the last tenth of the arrival period.",
                          queue->load, 100 * queue->load, queue->scarcest,
                          COUNTED(queue->node_count, "node"), queue->late_load);
    input_warn(
        warnings, nowhere,
        "the queue is still growing at the last arrival under %s, with %s%s waiting%s.%s Pending "
        "times then grow with the length of the workload, and describe no steady state",
        found.policies.text, found.up_to, COUNTED(found.count, "pod"),
        queue->late ? " or running late on overloaded GPUs" : "", load.text);
}

static void warn_of_disruption(const GArray *runs, GPtrArray *warnings)
{
    struct finding found = find(runs, ABANDONED);

    if (found.worst)
        input_warn(warnings, nowhere,
                   "under %s, %s%s ended without having started. Only the wait until then is "
                   "counted, which lowers the pending times",
                   found.policies.text, found.up_to, COUNTED(found.count, "pod"));
    found = find(runs, UNSERVED_IN_WARMUP);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "under %s, %s%s of the warm-up never started; like all its pods, they are in no "
                   "count or pending time",
                   found.policies.text, found.up_to, COUNTED(found.count, "pod"));
    found = find(runs, STILL_DOWN);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "under %s, %s%s had not started again by the end. Pending time runs only to a "
                   "pod's first start; see disruption.down_seconds",
                   found.policies.text, found.up_to, COUNTED(found.count, "recreated pod"));
    found = find(runs, FAILED_LAYOUTS);
    if (found.worst)
        input_warn(
            warnings, nowhere,
            "under %s, the change of MIG layout failed on %s%s, first on %s at %s, because pods "
            "were using the GPUs. The MIG manager evicts nobody: drain the node first, or set "
            "if_busy to wait or evict",
            found.policies.text, found.up_to, COUNTED(found.count, "node"),
            SHOWN(found.worst->disruption.first_failed_node),
            phrase_time((double)found.worst->disruption.first_failed_ms / 1000).text);
    found = find(runs, LATE_GANG);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "the members of the gang \"%s\" arrive at different times, and all wait for the "
                   "last. If they are separate jobs, give each its own gang name",
                   SHOWN(found.worst->late_gang));
    found = find(runs, PREEMPTION_LOOPS);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "under %s, Kueue would go on preempting and readmitting the same workloads for "
                   "ever, in the ClusterQueues %s. The replay stops each such loop at once; a real "
                   "cluster loses work for as long as it lasts, so the figures are too good",
                   found.policies.text, found.worst->preemption_loops);
}

/* A stored result has no examples. */
static struct phrase phrase_first(const char *example)
{
    return example ? phrase_printf(". The first is %s", example) : (struct phrase){""};
}

static void warn_of_pending(const GArray *runs, GPtrArray *warnings)
{
    struct finding found = find(runs, WAITING_FOR_EVER);

    if (found.worst)
        input_warn(
            warnings, nowhere,
            "under %s, %s%s would wait for ever: still pending when nothing more can happen. The "
            "pending times count each wait up to then%s%s",
            found.policies.text, found.up_to, COUNTED(found.count, "pod"),
            found.worst->quota_example ? ". The first that waits for quota is "
                                       : phrase_first(found.worst->pending_example).text,
            found.worst->quota_example ? found.worst->quota_example : "");
    found = find(runs, GATED);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "%s%s would wait for ever on any cluster, held by something other than room. "
                   "The pending times count each wait up to the end; " GATED_ADVICE "%s",
                   found.up_to, COUNTED(found.count, "pod"),
                   phrase_first(found.worst->gated_example).text);
    found = find(runs, AT_END_OF_RECORD);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "under %s, the end of the history cuts off the wait of %s%s. It is not known "
                   "when the jobs that still ran would have made room, so the pending times count "
                   "only the wait so far%s",
                   found.policies.text, found.up_to, COUNTED(found.count, "pod"),
                   phrase_first(found.worst->cut_off_example).text);
}

void results_warn(const GArray *runs, GPtrArray *warnings)
{
    struct finding found = find(runs, NEVER_FIT);

    if (found.worst)
        input_warn(warnings, nowhere,
                   "%s%s can never fit, and the pending times leave them out. The first is %s",
                   found.up_to, COUNTED(found.count, "pod"), found.worst->never_fit_example);
    found = find(runs, REJECTED);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "%s%s rejected, and left out of the pending times. The first is %s", found.up_to,
                   COUNTED(found.count, "pod"), found.worst->rejected_example);
    found = find(runs, CUT_OFF);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "%s%s would arrive after \"until\"; they count only in the mix of requests by "
                   "which fragmentation is judged",
                   found.up_to, COUNTED(found.count, "pod"));
    found = find(runs, PLACED_UNLIKE_DUMP);
    if (found.worst)
        input_warn(
            warnings, nowhere,
            "under %s, the replay at once finds room for %s%s that the dump shows as Pending. "
            "If the nodes and the policy are those of the real cluster, something that "
            "migsim does not see holds them, and the figures are too good",
            found.policies.text, found.up_to, COUNTED(found.count, "pod"));
    found = find(runs, STRAYS);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "the GPU averages run from %s to %s, and leave out the time to %s%s far from "
                   "all others",
                   phrase_time((double)found.worst->window_ms[0] / 1000).text,
                   phrase_time((double)found.worst->window_ms[1] / 1000).text, found.up_to,
                   COUNTED(found.count, "arrival"));
    warn_of_low_load(runs, warnings);
    warn_of_growth(runs, warnings);
    found = find(runs, SLOWED_BY_SHARING);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "under %s, pods share GPUs and so run %s%.3g times as long as they would alone. "
                   "Pending times do not show that; see slowdown and completion_seconds",
                   found.policies.text, found.up_to, found.worst->completion.stretch_by_sharing);
    warn_of_disruption(runs, warnings);
    warn_of_pending(runs, warnings);
    if (find(runs, INSTANCE_FOR_GPU).worst)
        input_warn(warnings, nowhere,
                   "an Ampere GPU cannot leave MIG mode without a reset, so with dynamic MIG a "
                   "request for a whole GPU, or a share of one, got the largest instance");
}
