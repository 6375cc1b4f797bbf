#include "sim/engine/pace.h"

#include <math.h>

#include "sim/engine/pace_private.h"
#include "sim/engine/seams_private.h"

static const struct pace full_speed = {1, 1, 0, 0};

void pace_make_uneven(struct pod_record *pod)
{
    if (!pod->is_uneven) {
        pod->pace = full_speed;
        pod->ran_ms = 0;
    }
    pod->is_uneven = true;
}

int64_t pace_time_left_ms(const struct pod_record *pod)
{
    return llround(CLAMP(((double)pod->left_ms - pod->pace.done_ms) / pod->pace.rate, 0,
                         (double)TIME_LIMIT_MS + 1));
}

static void count_work(const struct engine *engine, struct pod_record *pod)
{
    if (pod->phase == PHASE_RUNNING)
        pod->pace.done_ms +=
            pod->pace.rate * (double)(engine->now_ms - MAX(pod->pace.since_ms, pod->since_ms));
    pod->pace.since_ms = engine->now_ms;
}

void pod_set_rate(struct engine *engine, struct pod_record *pod, double rate, double rate_alone)
{
    if ((!pod->is_uneven && rate == 1 && rate_alone == 1) || shape_of(engine, pod)->traits->stall)
        return;
    pace_make_uneven(pod);
    pod->pace.rate_alone = rate_alone;
    if (rate == pod->pace.rate)
        return;
    count_work(engine, pod);
    pod->pace.rate = rate;
    /* One that is due now has done its work, whatever rounding says. */
    if (pod->ends_ms == NO_END || pod->ends_ms == engine->now_ms)
        return;
    pace_plan_end(engine, pod, MAX(pod->starts_ms, engine->now_ms));
    departures_move(private_of(engine)->departures, pod);
    engine->unplanned_changes++;
}

void pace_stop(const struct engine *engine, struct pod_record *pod)
{
    count_work(engine, pod);
    if (!pod->keeps_work && pod->phase == PHASE_RUNNING)
        pod->ran_ms -= engine->now_ms - pod->since_ms;
    if (pod->keeps_work && pod->left_ms != RUNS_TO_THE_END)
        pod->left_ms = MAX(pod->left_ms - llround(pod->pace.done_ms), 0);
    pod->pace = full_speed;
}
