#include "sim/figures/disruption.h"

static void count_disrupted(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct disruption *counts = state;

    (void)engine;
    counts->preempted += pod->end == POD_PREEMPTED;
    counts->evicted += pod->end == POD_EVICTED;
    counts->lost += pod->end == POD_LOST;
    counts->deleted += pod->end == POD_DELETED;
}

static void count_replaced(void *state, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine;
    (void)pod;
    ((struct disruption *)state)->recreated++;
}

static void count_ended(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct disruption *counts = state;

    (void)engine;
    counts->timed_out += pod->end == POD_TIMED_OUT;
    counts->deadline_exceeded += pod->end == POD_DEADLINE_EXCEEDED;
}

static void count_still_down(void *state, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine;
    ((struct disruption *)state)->still_down += pod->is_down;
}

const struct observer disruption_observer = {
    .on = {[STEP_DISRUPTED] = count_disrupted,
           [STEP_REPLACED] = count_replaced,
           [STEP_ENDED] = count_ended,
           [STEP_OUTLASTS_RUN] = count_still_down},
};

static void count_moved(void *count, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine;
    *(double *)count += pod->end == POD_MOVED;
}

static double as_it_is(const void *count)
{
    return *(const double *)count;
}

const struct figure_kind figure_moved = {
    sizeof(double), {.on = {[STEP_DISRUPTED] = count_moved}}, as_it_is};

/* The state of each figure below is a sum of milliseconds. */
static double in_seconds(const void *sum_ms)
{
    return *(const double *)sum_ms / 1000;
}

static void go_down(void *sum_ms, const struct engine *engine, const struct pod_record *pod)
{
    if (pod->has_started && !pod->is_down)
        *(double *)sum_ms -= (double)engine->now_ms;
}

static void stop_being_down(void *sum_ms, const struct engine *engine, const struct pod_record *pod)
{
    if (pod->is_down)
        *(double *)sum_ms += (double)engine->now_ms;
}

const struct figure_kind figure_down_seconds = {
    sizeof(double),
    {.on = {[STEP_REPLACED] = go_down,
            [STEP_STARTED] = stop_being_down,
            [STEP_ENDED] = stop_being_down,
            [STEP_OUTLASTS_RUN] = stop_being_down}},
    in_seconds,
};

static void lose_work(void *sum_ms, const struct engine *engine, const struct pod_record *pod)
{
    if (pod->phase == PHASE_RUNNING && !pod->keeps_work)
        *(double *)sum_ms +=
            (double)pod->held_units / MIG_GPU_UNITS * (double)(engine->now_ms - pod->since_ms);
}

const struct figure_kind figure_gpu_seconds_lost = {
    sizeof(double), {.on = {[STEP_DISRUPTED] = lose_work}}, in_seconds};

static void lose_work_to_preemption(void *sum_ms, const struct engine *engine,
                                    const struct pod_record *pod)
{
    if (pod->end == POD_PREEMPTED)
        lose_work(sum_ms, engine, pod);
}

const struct figure_kind figure_gpu_seconds_lost_to_preemption = {
    sizeof(double), {.on = {[STEP_DISRUPTED] = lose_work_to_preemption}}, in_seconds};
