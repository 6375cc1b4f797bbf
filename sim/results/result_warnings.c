/* What could mislead a reader of the figures, said once for all runs. */
#include "sim/results/result.h"
#include "traces/input/field.h"

#define LOW_LOAD 0.5

static const struct location nowhere;

/* Each gives 0 for a run that needs no warning, and more the worse it is. */
typedef uint64_t severity_f(const struct run_result *run);

static uint64_t never_fitting(const struct run_result *run)
{
    return run->pods.never_fit;
}

static uint64_t rejected(const struct run_result *run)
{
    return run->rejected_example ? run->pods.rejected : 0;
}

static uint64_t cut_off(const struct run_result *run)
{
    return run->pods_after_end;
}

static uint64_t placed_unlike_dump(const struct run_result *run)
{
    return run->placed_unlike_dump;
}

static uint64_t growing_queue(const struct run_result *run)
{
    return run->queue.growing ? run->queue.waiting : 0;
}

static uint64_t waiting_for_ever(const struct run_result *run)
{
    return run->waits_for_ever ? run->pods.still_pending + run->pending_from_warmup : 0;
}

static uint64_t instance_for_gpu(const struct run_result *run)
{
    return run->gave_instance_for_gpu;
}

static uint64_t abandoned(const struct run_result *run)
{
    return run->pods.abandoned;
}

static uint64_t unserved_in_warmup(const struct run_result *run)
{
    return run->abandoned_from_warmup + (run->waits_for_ever ? 0 : run->pending_from_warmup);
}

static uint64_t still_down(const struct run_result *run)
{
    return run->disruption.still_down;
}

static uint64_t failed_layouts(const struct run_result *run)
{
    return run->disruption.failed_layout_changes;
}

static uint64_t late_gang(const struct run_result *run)
{
    return run->late_gang != NULL;
}

static uint64_t strays(const struct run_result *run)
{
    return run->strays.early + (run->window_ms[1] < run->end_ms ? run->strays.late : 0);
}

struct finding {
    const struct run_result *worst; /* NULL if no run is affected. */
    const char *up_to;              /* "up to " if the affected runs differ. */
    struct phrase policies;
};

static struct finding find(const GArray *runs, severity_f *severity)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    struct finding finding = {.up_to = ""};
    guint affected = 0;
    guint runs_of_named = 0;

    for (guint i = 0; i < runs->len; i++) {
        const struct run_result *run = run_at(runs, i);

        if (!severity(run))
            continue;
        affected++;
        if (finding.worst && severity(run) != severity(finding.worst))
            finding.up_to = "up to ";
        if (!finding.worst || severity(run) > severity(finding.worst))
            finding.worst = run;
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
            run->pods.short_of_devices || run->disruption.still_down || run->pending_from_warmup ||
            run->abandoned_from_warmup || (run->pods_after_end && run->pods.submitted))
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
                   "at once, so the policies "
                   "cannot differ in pending time; use fewer nodes, or give the workload a speedup",
                   100 * peak);
}

static void warn_of_growth(const GArray *runs, GPtrArray *warnings)
{
    struct finding found = find(runs, growing_queue);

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
        "the queue is still growing at the last arrival under %s, with %s%s waiting.%s Pending "
        "times then grow with the length of the workload, and describe no steady state",
        found.policies.text, found.up_to, COUNTED(queue->waiting, "pod"), load.text);
}

static void warn_of_disruption(const GArray *runs, GPtrArray *warnings)
{
    struct finding found = find(runs, abandoned);

    if (found.worst)
        input_warn(warnings, nowhere,
                   "under %s, %s%s ended without having started. Only the wait until then is "
                   "counted, which lowers the pending times",
                   found.policies.text, found.up_to, COUNTED(found.worst->pods.abandoned, "pod"));
    found = find(runs, unserved_in_warmup);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "under %s, %s%s of the warm-up never started; like all its pods, they are in no "
                   "count or pending time",
                   found.policies.text, found.up_to,
                   COUNTED(unserved_in_warmup(found.worst), "pod"));
    found = find(runs, still_down);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "under %s, %s%s had not started again by the end. Pending time runs only to a "
                   "pod's first start; see disruption.down_seconds",
                   found.policies.text, found.up_to,
                   COUNTED(found.worst->disruption.still_down, "recreated pod"));
    found = find(runs, failed_layouts);
    if (found.worst)
        input_warn(
            warnings, nowhere,
            "under %s, the change of MIG layout failed on %s%s, first on %s at %s, because pods "
            "were using the GPUs. "
            "The MIG manager evicts nobody: drain the node first, or set if_busy to wait or evict",
            found.policies.text, found.up_to,
            COUNTED(found.worst->disruption.failed_layout_changes, "node"),
            SHOWN(found.worst->disruption.first_failed_node),
            phrase_time((double)found.worst->disruption.first_failed_ms / 1000).text);
    found = find(runs, late_gang);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "the members of the gang \"%s\" arrive at different times, and all wait for the "
                   "last. If they are separate jobs, give each its own gang name",
                   SHOWN(found.worst->late_gang));
}

void results_warn(const GArray *runs, GPtrArray *warnings)
{
    struct finding found = find(runs, never_fitting);

    if (found.worst)
        input_warn(warnings, nowhere,
                   "%s%s can never fit, and the pending times leave them out. The first is %s",
                   found.up_to, COUNTED(found.worst->pods.never_fit, "pod"),
                   found.worst->never_fit_example);
    found = find(runs, rejected);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "%s%s rejected, and left out of the pending times. The first is %s", found.up_to,
                   COUNTED(found.worst->pods.rejected, "pod"), found.worst->rejected_example);
    found = find(runs, cut_off);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "%s%s would arrive after \"until\"; they count only in the mix of requests by "
                   "which fragmentation is judged",
                   found.up_to, COUNTED(found.worst->pods_after_end, "pod"));
    found = find(runs, placed_unlike_dump);
    if (found.worst)
        input_warn(
            warnings, nowhere,
            "under %s, the replay at once finds room for %s%s that the dump shows as Pending. "
            "If the nodes and the policy are those of the real cluster, something that "
            "migsim does not see holds them, and the figures are too good",
            found.policies.text, found.up_to, COUNTED(placed_unlike_dump(found.worst), "pod"));
    found = find(runs, strays);
    if (found.worst)
        input_warn(warnings, nowhere,
                   "the GPU averages run from %s to %s, and leave out the time to %s%s far from "
                   "all others",
                   phrase_time((double)found.worst->window_ms[0] / 1000).text,
                   phrase_time((double)found.worst->window_ms[1] / 1000).text, found.up_to,
                   COUNTED(strays(found.worst), "arrival"));
    warn_of_low_load(runs, warnings);
    warn_of_growth(runs, warnings);
    warn_of_disruption(runs, warnings);
    found = find(runs, waiting_for_ever);
    if (found.worst)
        input_warn(
            warnings, nowhere,
            "under %s, %s%s would wait for ever: still pending when nothing more can happen. The "
            "pending times count each wait up to then",
            found.policies.text, found.up_to, COUNTED(waiting_for_ever(found.worst), "pod"));
    if (find(runs, instance_for_gpu).worst)
        input_warn(warnings, nowhere,
                   "an Ampere GPU cannot leave MIG mode without a reset, so with dynamic MIG a "
                   "request for a whole GPU, or a share of one, got the largest instance");
}
