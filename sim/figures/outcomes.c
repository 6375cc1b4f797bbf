#include "sim/figures/outcomes.h"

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
    [POD_MOVED] = "moved",
};

struct outcomes *outcomes_create(const struct scenario *scenario, const GArray *pods,
                                 struct compiled *compiled, struct mig_scheduler *scheduler)
{
    struct outcomes *outcomes = g_new(struct outcomes, 1);

    *outcomes = (struct outcomes){.scenario = scenario,
                                  .compiled = compiled,
                                  .scheduler = scheduler,
                                  .pods = pods,
                                  .submitted = pods->len,
                                  .wait_end_ms = g_new(int64_t, pods->len),
                                  .of_pod = g_new(struct outcome, pods->len),
                                  .short_of_devices = g_new0(uint32_t, compiled->shape_count)};
    while (outcomes->submitted &&
           pod_at(pods, outcomes->submitted - 1)->arrival_ms > scenario->until_ms)
        outcomes->submitted--;
    while (outcomes->warmed_up < outcomes->submitted &&
           pod_at(pods, outcomes->warmed_up)->arrival_ms < scenario->warmup_ms)
        outcomes->warmed_up++;
    return outcomes;
}

void outcomes_destroy(struct outcomes *outcomes)
{
    if (!outcomes)
        return;
    g_free(outcomes->short_of_devices);
    g_free(outcomes->line_is_declined);
    g_clear_pointer(&outcomes->changed_shapes, g_hash_table_unref);
    g_clear_pointer(&outcomes->down_pods, g_array_unref);
    g_free(outcomes->of_pod);
    g_free(outcomes->uneven);
    g_free(outcomes->wait_end_ms);
    mig_scheduler_destroy(outcomes->scheduler);
    compiled_destroy(outcomes->compiled);
    g_free(outcomes);
}

static void note_submitted(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct outcomes *outcomes = state;

    (void)engine;
    outcomes->wait_end_ms[pod->number] = STILL_WAITING;
    outcomes->of_pod[pod->number] = (struct outcome){.state = POD_PENDING};
}

static void note_bound(void *state, const struct engine *engine, const struct pod_record *pod)
{
    if (shape_of(engine, pod)->traits->life.was_unschedulable &&
        engine->now_ms == pod_at(engine->pods, pod->number)->arrival_ms)
        ((struct outcomes *)state)->placed_unlike_dump++;
}

static void note_started(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct outcomes *outcomes = state;
    const struct mig_decision *held = &pod->held;

    if (!pod->has_started) {
        outcomes->wait_end_ms[pod->number] = engine->now_ms;
        if (held->device_count > 1 && pod->number >= outcomes->warmed_up)
            outcomes->short_of_devices[pod->shape] +=
                mig_short_of_devices(shape_of(engine, pod)->pod.request, held);
    }
    outcomes->of_pod[pod->number] = (struct outcome){.state = POD_RUNNING, .started = true};
    for (uint32_t i = 0; i < held->device_count; i++)
        if (held->devices[i].profile == MIG_WHOLE_GPU)
            outcomes->gave_instance_for_gpu |=
                mig_device_profile(engine->cluster, held->node, held->devices[i]) != MIG_WHOLE_GPU;
}

static void note_replaced(void *state, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine;
    if (pod->has_started)
        ((struct outcomes *)state)->of_pod[pod->number].state = POD_RESTARTING;
}

static int64_t time_alone_ms(const struct pod_record *pod, int64_t work_ms)
{
    return (int64_t)MIN((double)work_ms / pod->pace.rate_alone, (double)TIME_LIMIT_MS);
}

__attribute__((noinline)) static void note_uneven(struct outcomes *outcomes,
                                                  const struct pod_record *pod, int64_t end_ms)
{
    int64_t late_ms = pod->starts_ms + time_alone_ms(pod, pod->left_ms) + 1;

    if (!outcomes->uneven)
        outcomes->uneven = g_new(struct uneven_run, outcomes->pods->len);
    outcomes->of_pod[pod->number].is_uneven = true;
    outcomes->uneven[pod->number] = (struct uneven_run){
        end_ms, pod->ran_ms, time_alone_ms(pod, pod_at(outcomes->pods, pod->number)->duration_ms),
        late_ms < end_ms ? late_ms : STILL_WAITING};
}

static void note_ended(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct outcomes *outcomes = state;

    outcomes->of_pod[pod->number] =
        (struct outcome){(unsigned char)pod->end, pod->has_started, false};
    if (pod->is_uneven && pod->end == POD_FINISHED)
        note_uneven(outcomes, pod, engine->now_ms);
    if (!pod->has_started)
        outcomes->wait_end_ms[pod->number] = engine->now_ms;
}

static void mark_declined(void *state, const struct pod_record *pod, bool whole_line)
{
    struct outcomes *outcomes = state;

    (void)whole_line;
    outcomes->line_is_declined[outcomes->compiled->shapes[pod->shape].line] = true;
}

static void note_unfinished(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct outcomes *outcomes = state;

    if (!outcomes->line_is_declined) {
        outcomes->line_is_declined = g_new0(bool, outcomes->compiled->shape_count);
        outcomes->changed_shapes = g_hash_table_new(NULL, NULL);
        outcomes->down_pods = g_array_new(false, false, sizeof(struct down_pod));
        engine_list_declined(engine, mark_declined, outcomes);
    }
    if (pod->is_down)
        g_array_append_vals(outcomes->down_pods, &(struct down_pod){pod->number, pod->since_ms}, 1);
    if (pod->phase == PHASE_RUNNING && pod->is_uneven && pod->left_ms != RUNS_TO_THE_END)
        note_uneven(outcomes, pod, STILL_WAITING);
    if (pod->phase == PHASE_QUEUED && pod->shape != pod_at(outcomes->pods, pod->number)->shape)
        g_hash_table_insert(outcomes->changed_shapes, GUINT_TO_POINTER(pod->number),
                            GUINT_TO_POINTER(pod->shape));
}

uint32_t outcomes_shape(const struct outcomes *outcomes, uint32_t index)
{
    gpointer shape = NULL;

    return outcomes->changed_shapes &&
                   g_hash_table_lookup_extended(outcomes->changed_shapes, GUINT_TO_POINTER(index),
                                                NULL, &shape)
               ? GPOINTER_TO_UINT(shape)
               : pod_at(outcomes->pods, index)->shape;
}

const struct observer outcomes_observer = {
    .on = {[STEP_REFUSED] = note_ended,
           [STEP_SUBMITTED] = note_submitted,
           [STEP_BOUND] = note_bound,
           [STEP_STARTED] = note_started,
           [STEP_REPLACED] = note_replaced,
           [STEP_ENDED] = note_ended,
           [STEP_OUTLASTS_RUN] = note_unfinished},
};
