#include "traces/kube/prometheus_times.h"

static int64_t either(int64_t time_ms, int64_t otherwise_ms)
{
    return time_ms != NOT_RECORDED ? time_ms : otherwise_ms;
}

int64_t series_pod_last_seen_ms(const struct series_pod *pod)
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
    if (!knows_phase(all, pod) && shown_ms == series_pod_last_seen_ms(pod)) {
        *guessed = true;
        return ms[TIME_COMPLETED];
    }
    return either(ms[TIME_DELETED], series_pod_last_seen_ms(pod) < all->last_ms
                                        ? series_pod_last_seen_ms(pod)
                                        : NOT_RECORDED);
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
    if (all->first_ms == all->last_ms)
        return 0;
    for (guint i = 0; i < all->pods->len; i++) {
        int64_t created_ms = ((struct series_pod *)all->pods->pdata[i])->times_ms[TIME_CREATED];

        /* One that came during the step before the first sample may be the export's first pod. */
        if (created_ms != NOT_RECORDED && created_ms < all->first_ms - all->step_ms)
            return all->first_ms;
    }
    return MAX(all->first_ms - all->step_ms, 0);
}
