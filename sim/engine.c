#include "sim/engine.h"

#include "sim/departures.h"
#include "sim/gpu_usage.h"
#include "sim/reason.h"
#include "sim/waiting.h"

#define PODS_PER_PROGRESS_STEP 4096

struct engine {
    struct history *history;
    struct run_result *result;
    struct mig_cluster *cluster;
    const struct compiled_shape *shapes;
    struct mig_scheduler *scheduler;
    struct departures *departures;
    struct waiting *waiting;
    struct gpu_usage *usage;
    enum queue_kind queue;
    int64_t now_ms;
    int64_t retry_ms; /* When the policy wants to see declined pods again, or NO_END. */
    uint32_t handled; /* Pods that have left the queue or never joined it. */
    gint *progress;
    GError *error;
};

G_GNUC_PRINTF(3, 4)
static void fail(struct engine *engine, uint32_t pod, const char *format, ...)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) time = g_string_new(NULL);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    append_seconds(time, engine->now_ms);
    if (!engine->error)
        g_set_error(&engine->error, SIM_ERROR, 0, "policy %s, pod \"%s\" at %s s: %s",
                    engine->result->policy,
                    SHOWN(pod_name(pod_at(engine->history->pods, pod), name)), time->str, problem);
}

static void record(struct engine *engine, uint32_t index, uint32_t shape,
                   const struct mig_decision *decision)
{
    struct history *history = engine->history;

    history->start_ms[index] = engine->now_ms;
    history->short_of_devices[shape] += mig_distinct_devices(decision) < decision->device_count;
    for (uint32_t i = 0; i < decision->device_count; i++)
        engine->result->gave_instance_for_gpu |=
            mig_device_profile(engine->cluster, decision->node, decision->devices[i]) !=
            decision->devices[i].profile;
    if (history->placements) {
        history->placements[index] =
            (struct placement){decision->node, decision->device_count, history->devices->len};
        g_array_append_vals(history->devices, decision->devices, decision->device_count);
    }
}

static void release(struct engine *engine, uint32_t index, uint32_t shape,
                    const struct mig_decision *held)
{
    enum mig_status status = mig_cluster_release(engine->cluster, &engine->shapes[shape].pod, held);

    if (status != MIG_OK)
        fail(engine, index, "%s", mig_status_text(status));
    mig_scheduler_observe(engine->scheduler, MIG_POD_RELEASED, &engine->shapes[shape].pod, held);
    gpu_usage_update(engine->usage, held);
}

/* Follows a commit. */
static void run_pod(struct engine *engine, uint32_t index, const struct pod *pod,
                    const struct mig_decision *decision)
{
    if (mig_admission_refuses(engine->cluster, &engine->shapes[pod->shape].pod, decision)) {
        engine->history->start_ms[index] = REFUSED_ON_NODE;
        if (engine->history->placements)
            engine->history->placements[index].node = decision->node;
        release(engine, index, pod->shape, decision);
        return;
    }
    record(engine, index, pod->shape, decision);
    if (pod->duration_ms == 0) {
        release(engine, index, pod->shape, decision); /* Finishes come before all else. */
        return;
    }
    gpu_usage_update(engine->usage, decision);
    if (pod->duration_ms != RUNS_TO_THE_END)
        departures_add(engine->departures, &(struct departure){engine->now_ms + pod->duration_ms,
                                                               index, pod->shape, *decision});
}

static void count_handled(struct engine *engine)
{
    if (++engine->handled % PODS_PER_PROGRESS_STEP == 0 && engine->progress)
        g_atomic_int_set(engine->progress,
                         (gint)(UINT64_C(1000) * engine->handled / engine->history->submitted));
}

/* Decide and commit. A pod of the starting state keeps the devices that it really has, if it can.
 */
static enum mig_status place(struct engine *engine, const struct compiled_shape *shape,
                             struct mig_decision *decision)
{
    const struct mig_decision *held = shape->pod.bound ? shape->source->held : NULL;

    if (held && mig_cluster_commit(engine->cluster, &shape->pod, held) == MIG_OK) {
        *decision = *held;
        return MIG_OK;
    }

    enum mig_status status = mig_scheduler_decide(engine->scheduler, &shape->pod, decision);

    return status == MIG_OK ? mig_cluster_commit(engine->cluster, &shape->pod, decision) : status;
}

/* False if the pod has to wait. */
static bool try_pod(struct engine *engine, uint32_t index)
{
    const struct pod *pod = pod_at(engine->history->pods, index);
    const struct mig_pod *wanted = &engine->shapes[pod->shape].pod;
    struct mig_decision decision;
    enum mig_status status = place(engine, &engine->shapes[pod->shape], &decision);

    if (status == MIG_OK) {
        mig_scheduler_observe(engine->scheduler, MIG_POD_PLACED, wanted, &decision);
        run_pod(engine, index, pod, &decision);
        count_handled(engine);
    } else if (status == MIG_NO_PLACE) {
        int64_t retry_ms = MIN(mig_scheduler_retry_ms(engine->scheduler), TIME_LIMIT_MS);

        if (retry_ms)
            engine->retry_ms = MIN(engine->retry_ms, engine->now_ms + retry_ms);
    } else {
        fail(engine, index, "%s: %s",
             status == MIG_NO_MEMORY ? "cannot decide" : "illegal decision",
             mig_status_text(status));
    }
    return status == MIG_OK;
}

static void serve_waiting_pods(struct engine *engine)
{
    struct waiting *waiting = engine->waiting;

    while (!engine->error) {
        uint32_t shape = engine->queue == QUEUE_FIFO
                             ? waiting_first_shape(waiting)
                             : waiting_next_fitting(waiting, engine->scheduler);

        if (shape == NO_SHAPE)
            return;
        if (try_pod(engine, waiting_first_pod(waiting, shape)))
            waiting_remove_first(waiting, shape);
        else if (engine->queue == QUEUE_FIFO)
            return;
        else
            waiting_set_aside(waiting, shape);
    }
}

static void retry_declined_pods(struct engine *engine)
{
    engine->retry_ms = NO_END;
    waiting_recall(engine->waiting);
    serve_waiting_pods(engine);
}

static void finish_due_pods(struct engine *engine)
{
    bool anyone_waits = waiting_count(engine->waiting) > 0;
    struct departure departure;

    while (departures_take_due(engine->departures, engine->now_ms, &departure)) {
        release(engine, departure.pod, departure.shape, &departure.held);
        if (anyone_waits)
            waiting_note_release(engine->waiting, departure.held.node);
    }
    if (departures_peek(engine->departures, &departure))
        gpu_usage_prefetch(engine->usage, &departure.held);
    if (engine->history->placements)
        g_hash_table_remove_all(engine->history->last_words);
    if (anyone_waits)
        retry_declined_pods(engine);
}

static bool must_queue(const struct engine *engine, uint32_t shape)
{
    if (!waiting_count(engine->waiting))
        return false;
    if (engine->queue == QUEUE_KUBERNETES)
        return waiting_has_line(engine->waiting, shape) &&
               !waiting_is_set_aside(engine->waiting, shape);
    return engine->shapes[waiting_first_shape(engine->waiting)].source->priority >=
           engine->shapes[shape].source->priority;
}

static bool fits_somewhere(const struct engine *engine, const struct mig_pod *pod)
{
    uint32_t node = mig_cluster_next_fit(engine->cluster, pod, 0);

    while (node != MIG_NO_NODE && !mig_scheduler_fits(engine->scheduler, pod, node))
        node = mig_cluster_next_fit(engine->cluster, pod, node + 1);
    return node != MIG_NO_NODE;
}

/* Kubernetes keeps the message of a pod's last attempt, and with no finish to come this is it. */
static void keep_last_words(struct engine *engine, uint32_t index, const struct mig_pod *pod)
{
    char text[REASON_SIZE];

    if (engine->history->placements &&
        departures_next_ms(engine->departures) > engine->history->scenario->until_ms - 1 &&
        mig_scheduler_explain(engine->scheduler, pod, text, sizeof text))
        g_hash_table_insert(engine->history->last_words, GUINT_TO_POINTER(index), g_strdup(text));
}

static void arrive(struct engine *engine, uint32_t index)
{
    uint32_t shape = pod_at(engine->history->pods, index)->shape;

    engine->history->start_ms[index] = NOT_STARTED;
    if (!engine->shapes[shape].can_run) {
        count_handled(engine);
    } else if (must_queue(engine, shape)) {
        waiting_add(engine->waiting, shape, index);
    } else if (!try_pod(engine, index)) {
        waiting_add(engine->waiting, shape, index);
        if (engine->queue == QUEUE_KUBERNETES && fits_somewhere(engine, &engine->shapes[shape].pod))
            waiting_set_aside(engine->waiting, shape);
    }
    if (engine->history->start_ms[index] == NOT_STARTED && !engine->shapes[shape].source->rejection)
        keep_last_words(engine, index, &engine->shapes[shape].pod);
}

static void play(struct engine *engine, int64_t until_ms)
{
    const struct history *history = engine->history;

    for (uint32_t next = 0; !engine->error;) {
        int64_t arrival_ms =
            next < history->submitted ? pod_at(history->pods, next)->arrival_ms : NO_END;
        int64_t departure_ms = departures_next_ms(engine->departures);
        int64_t now_ms = MIN(arrival_ms, departure_ms);

        now_ms = MIN(now_ms, engine->retry_ms);

        if (now_ms == NO_END || now_ms > until_ms)
            return;
        if (now_ms > TIME_LIMIT_MS) {
            g_set_error(&engine->error, SIM_ERROR, 0,
                        "policy %s: the run passes the limit of 1,100 years; set \"until\"",
                        engine->result->policy);
            return;
        }
        engine->now_ms = now_ms;
        gpu_usage_advance(engine->usage, now_ms);
        if (departure_ms == now_ms)
            finish_due_pods(engine);
        else if (engine->retry_ms == now_ms)
            retry_declined_pods(engine);
        else
            arrive(engine, next++);
    }
}

/* The window ends with the arrivals, unless that would leave nothing or `until` says otherwise. */
static void set_window(const struct history *history, int64_t window_ms[2])
{
    int64_t until_ms = history->scenario->until_ms;
    int64_t last_ms =
        history->submitted ? pod_at(history->pods, history->submitted - 1)->arrival_ms : 0;

    window_ms[0] = history->submitted ? pod_at(history->pods, 0)->arrival_ms : 0;
    window_ms[1] = until_ms != NO_END || last_ms == window_ms[0] ? until_ms : last_ms;
}

bool engine_run(struct history *history, struct mig_scheduler *scheduler, struct run_result *result,
                gint *progress, GError **error)
{
    int64_t until_ms = history->scenario->until_ms;

    history->submitted = history->pods->len;
    while (history->submitted &&
           pod_at(history->pods, history->submitted - 1)->arrival_ms > until_ms)
        history->submitted--;
    result->pods_after_end = history->pods->len - history->submitted;
    set_window(history, result->window_ms);

    struct engine engine = {
        .history = history,
        .result = result,
        .cluster = history->testbed->cluster,
        .shapes = history->testbed->shapes,
        .scheduler = scheduler,
        .departures = departures_create(),
        .waiting = waiting_create(history->testbed, history->submitted),
        .usage = gpu_usage_create(history->testbed, result->window_ms[0], result->window_ms[1]),
        .queue = history->scenario->queue,
        .retry_ms = NO_END,
        .progress = progress};

    play(&engine, until_ms);
    history->end_ms = result->end_ms = until_ms == NO_END ? engine.now_ms : until_ms;
    history->first_in_queue = waiting_first_shape(engine.waiting);
    gpu_usage_advance(engine.usage, result->end_ms);
    result->window_ms[1] = MIN(result->window_ms[1], result->end_ms);
    result->gpu = gpu_usage_figures(engine.usage);
    result->waits_for_ever = until_ms == NO_END && waiting_count(engine.waiting);
    gpu_usage_destroy(engine.usage);
    waiting_destroy(engine.waiting);
    departures_destroy(engine.departures);
    if (engine.error)
        g_propagate_error(error, engine.error);
    return !engine.error;
}
