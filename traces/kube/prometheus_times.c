#include "traces/kube/prometheus_times.h"

/* A restart of Prometheus or of the exporter is shorter, and hides few pods. */
#define LONGEST_GAP_MS (INT64_C(30) * 60 * 1000)

static int64_t either(int64_t time_ms, int64_t otherwise_ms)
{
    return time_ms != NOT_RECORDED ? time_ms : otherwise_ms;
}

static int64_t last_seen_ms(const struct series_pod *pod)
{
    return either(pod->times_ms[TIME_LAST_SEEN], pod->last_sample_ms);
}

/* With series for the final phases only, a pod that has none never reached them. */
static bool knows_phase(const struct series_pods *all, const struct series_pod *pod)
{
    return pod->has_phase || pod->times_ms[TIME_LAST_SEEN] != NOT_RECORDED ||
           (all->has_final_phases && !all->has_other_phases);
}

/* The completion time is that of whichever containers are terminated at the moment. It is the pod's
 * only if it shows while the pod is finished. */
static int64_t end_ms(const struct series_pods *all, const struct series_pod *pod, bool *guessed)
{
    const int64_t *ms = pod->times_ms;
    int64_t shown_ms = either(ms[TIME_COMPLETION_LAST_SEEN], pod->sampled_ms[TIME_COMPLETED]);
    int64_t finished_ms = ms[TIME_FIRST_SEEN_FINISHED];

    if (finished_ms != NOT_RECORDED)
        return shown_ms >= finished_ms ? either(ms[TIME_COMPLETED], finished_ms) : finished_ms;
    if (!knows_phase(all, pod) && shown_ms == last_seen_ms(pod)) {
        *guessed = true;
        return ms[TIME_COMPLETED];
    }
    return either(ms[TIME_DELETED],
                  last_seen_ms(pod) < all->last_ms ? last_seen_ms(pod) : NOT_RECORDED);
}

struct recorded_times series_pod_times(const struct series_pods *all, const struct series_pod *pod,
                                       bool *guessed)
{
    const int64_t *ms = pod->times_ms;

    return (struct recorded_times){ms[TIME_CREATED], either(ms[TIME_SCHEDULED], ms[TIME_STARTED]),
                                   end_ms(all, pod, guessed)};
}

int64_t series_pods_start_ms(const struct series_pods *all)
{
    for (guint i = 0; all->first_ms < all->last_ms && i < all->pods->len; i++) {
        int64_t created_ms = ((struct series_pod *)all->pods->pdata[i])->times_ms[TIME_CREATED];

        /* One that came during the step before the first sample may be the export's first pod. */
        if (created_ms != NOT_RECORDED && created_ms < all->first_ms - all->step_ms)
            return all->first_ms;
    }
    return 0;
}

static int earliest_first(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* The number of steps that are not after a time. */
static guint steps_until(const GArray *steps_ms, int64_t time_ms)
{
    guint low = 0;

    for (guint high = steps_ms->len; low < high;) {
        guint middle = low + (high - low) / 2;

        if (g_array_index(steps_ms, int64_t, middle) <= time_ms)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A time without samples is a gap, and not an empty cluster, if some pod lived through it. */
static bool check_gaps(struct series_pods *all, struct location at, GError **error)
{
    g_autoptr(GArray) ends_ms = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GArray) starts_ms = g_array_new(false, false, sizeof(int64_t));

    g_array_sort(all->steps_ms, earliest_first);
    for (guint i = 1; i < all->steps_ms->len; i++) {
        const int64_t *step_ms = &g_array_index(all->steps_ms, int64_t, i);

        if (*step_ms - step_ms[-1] > LONGEST_GAP_MS + all->step_ms) {
            g_array_append_vals(starts_ms, step_ms - 1, 1);
            g_array_append_vals(ends_ms, step_ms, 1);
        }
    }
    for (guint i = 0; i < all->pods->len; i++) {
        const struct series_pod *pod = all->pods->pdata[i];
        guint gaps = steps_until(ends_ms, last_seen_ms(pod));
        int64_t start_ms = gaps ? g_array_index(starts_ms, int64_t, gaps - 1) : NOT_RECORDED;

        if (pod->times_ms[TIME_CREATED] != NOT_RECORDED && pod->times_ms[TIME_CREATED] <= start_ms)
            return loader_refuse_unless_ignored(
                all->trace->loader, at, "gaps",
                phrase_printf(
                    "Prometheus has no samples for %s after the Unix time %" G_GINT64_FORMAT
                    "; export a time before or after that",
                    phrase_time((double)(g_array_index(ends_ms, int64_t, gaps - 1) - start_ms) /
                                1000)
                        .text,
                    start_ms / 1000)
                    .text,
                "the pods that came and went in such a gap are missing", error);
    }
    return true;
}

bool series_pods_check_coverage(struct series_pods *all, GError **error)
{
    struct location at = {all->trace->intake->path, 0};

    if (!all->has_ranges && all->first_ms == all->last_ms)
        return loader_refuse_unless_ignored(
            all->trace->loader, at, "instant-query",
            "an instant query has only the pods that still exist; save a history with "
            "migsim-export-prometheus",
            "the pods that had been deleted are missing", error);
    return check_gaps(all, at, error);
}
