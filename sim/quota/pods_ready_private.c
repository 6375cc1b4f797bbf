#include "sim/quota/pods_ready_private.h"

/* A run without `until` must end, although time-outs could go on for ever. A workload is set aside
 * after so many in which no pod ends: the first number if no other pod is on its way to an end. By
 * then the back-off is at its longest, and every other workload has had its turn. */
#define IDLE_TIMEOUTS 8
#define MOST_IDLE_TIMEOUTS 1000

static void requeue(struct stage *stage, struct workload *workload)
{
    workload_requeue(stage, workload,
                     stage->quotas->pods_ready.requeues_by_creation
                         ? workload->created_ms
                         : workload->readiness.evicted_ms);
    stage_wake(stage);
}

static void end_backoff(struct engine *engine, struct timed_task task)
{
    struct workload *workload = task.state;

    workload->readiness.timer = NULL;
    requeue(stage_of(engine), workload);
}

static void start_timer(struct stage *stage, struct workload *workload, int64_t length_ms,
                        enum task_kind kind, void (*run)(struct engine *, struct timed_task))
{
    workload->readiness.timer = engine_schedule(
        stage->engine, (struct timed_task){stage->engine->now_ms + length_ms, kind,
                                           *workload->members, run, .state = workload});
}

struct search {
    const struct stage *stage;
    bool found;
};

static bool find_lasting_pod(void *data, struct pod_record *pod)
{
    struct search *search = data;
    const struct workload *workload = search->stage->members[pod->number].workload;

    search->found = !workload || !workload->readiness.is_unready;
    return !search->found;
}

static bool is_stuck(struct stage *stage, struct readiness *readiness)
{
    const struct engine *engine = stage->engine;
    struct search search = {stage, false};

    if (readiness->progress != stage->progress || engine->arrived < engine->submitted)
        readiness->idle_timeouts = 0;
    readiness->progress = stage->progress;
    if (++readiness->idle_timeouts < IDLE_TIMEOUTS || engine->scenario->until_ms != NO_END)
        return false;
    engine_preview_departures(engine, find_lasting_pod, &search);
    return !search.found || readiness->idle_timeouts >= MOST_IDLE_TIMEOUTS;
}

static int64_t backoff_ms(const struct wait_for_pods_ready *rules, uint32_t retries)
{
    int64_t length_ms = rules->backoff_base_ms;

    for (uint32_t i = 1; i < retries && length_ms && length_ms < rules->backoff_max_ms; i++)
        length_ms *= 2;
    return MIN(length_ms, rules->backoff_max_ms);
}

static void time_out(struct engine *engine, struct timed_task task)
{
    struct stage *stage = stage_of(engine);
    const struct wait_for_pods_ready *rules = &stage->quotas->pods_ready;
    struct workload *workload = task.state;
    struct readiness *readiness = &workload->readiness;

    readiness->timer = NULL;
    readiness->evicted_ms = engine->now_ms;
    workload->state = ++readiness->retries > rules->most_retries ? WORKLOAD_DEACTIVATED
                      : is_stuck(stage, readiness)               ? WORKLOAD_STUCK
                                                                 : WORKLOAD_EVICTED;
    kueue_evict(stage->kueue, workload->handle);
    pods_ready_update(stage, workload);
    workload_recall_pods(stage, workload, POD_EVICTED,
                         "the pods of its workload were not all ready in time (waitForPodsReady)");
    if (workload->state == WORKLOAD_EVICTED)
        start_timer(stage, workload, backoff_ms(rules, readiness->retries), TASK_EVENT,
                    end_backoff);
    else if (workload->state == WORKLOAD_STUCK)
        g_ptr_array_add(stage->stuck, workload);
    stage_wake_after_eviction(stage);
}

void pods_ready_update(struct stage *stage, struct workload *workload)
{
    const struct wait_for_pods_ready *rules = &stage->quotas->pods_ready;
    struct readiness *readiness = &workload->readiness;
    bool is_admitted = workload->state == WORKLOAD_ADMITTED;
    bool is_unready = is_admitted && readiness->running < workload->alive + workload->missing;

    if (!rules->timeout_ms)
        return;
    readiness->was_ready = is_admitted && (readiness->was_ready || !is_unready);
    if (is_unready != readiness->is_unready || workload->state == WORKLOAD_ENDED)
        engine_cancel(stage->engine, &readiness->timer);
    if (is_unready == readiness->is_unready)
        return;
    readiness->is_unready = is_unready;
    stage->unready = is_unready ? stage->unready + 1 : stage->unready - 1;

    int64_t timeout_ms = readiness->was_ready ? rules->recovery_timeout_ms : rules->timeout_ms;

    if (is_unready && timeout_ms)
        start_timer(stage, workload, timeout_ms, TASK_GIVE_UP, time_out);
    if (!is_unready && rules->blocks_admission)
        stage_wake(stage);
}

static void set_running(struct member *member, bool is_running)
{
    member->workload->readiness.running += (uint32_t)is_running - member->is_running;
    member->is_running = is_running;
}

static void note_progress(struct stage *stage)
{
    stage->progress++;
    while (stage->stuck->len) {
        struct workload *workload = g_ptr_array_steal_index(stage->stuck, stage->stuck->len - 1);

        if (workload->state != WORKLOAD_STUCK)
            continue;
        workload->state = WORKLOAD_EVICTED;
        start_timer(stage, workload, 0, TASK_EVENT, end_backoff);
    }
}

void pods_ready_note_end(struct stage *stage, struct member *member)
{
    if (member->workload)
        set_running(member, false);
    note_progress(stage);
}

static void note_started(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct stage *stage = state;
    struct member *member = &stage->members[pod->number];

    (void)engine;
    if (!member->workload)
        return;
    set_running(member, true);
    pods_ready_update(stage, member->workload);
}

static void note_replaced(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct stage *stage = state;
    struct member *member = &stage->members[pod->number];

    (void)engine;
    if (!member->workload)
        return;
    set_running(member, false);
    pods_ready_update(stage, member->workload);
}

static void note_node(void *stage, const struct engine *engine, uint32_t node)
{
    (void)engine;
    (void)node;
    note_progress(stage);
}

void pods_ready_watch(struct stage *stage)
{
    static const struct observer observer = {
        .on = {[STEP_STARTED] = note_started, [STEP_REPLACED] = note_replaced},
        .on_node = note_node};

    if (stage->quotas->pods_ready.timeout_ms)
        engine_watch(stage->engine, &observer, stage);
}
