#include "sim/engine/engine.h"

#include "policies/support/prefetch.h"
#include "sim/engine/gpu_work.h"
#include "sim/engine/life_cycle.h"
#include "sim/engine/node_pods_private.h"
#include "sim/engine/peer_changes.h"
#include "sim/engine/pod_names.h"
#include "sim/engine/preemption.h"
#include "sim/engine/seams_private.h"

#define AGENT_ADDRESS(name) &agent_##name,
static const struct agent *const agents[] = {FOR_EACH_AGENT(AGENT_ADDRESS)};

struct engine *engine_create(const struct engine *setup)
{
    struct engine_private *own = g_new0(struct engine_private, 1);
    struct engine *engine = &own->engine;

    *engine = *setup;
    engine->arena = arena_create();
    engine->cluster = engine->compiled->cluster;
    engine->shapes = engine->compiled->shapes;
    engine->records = g_new0(struct pod_record *, engine->pods->len + 1);
    engine->nodes = ARENA_NEW(engine->arena, struct node_record, mig_node_count(engine->cluster));
    for (uint32_t node = 0; node < mig_node_count(engine->cluster); node++)
        engine->nodes[node].obstacle = NO_CAUSE;
    engine->supplies = supplies_create(engine->compiled, engine->arena);
    own->retry_ms = own->next_task_ms = own->next_listed_ms = NO_END;
    own->last_fit = MIG_NO_NODE;
    own->departures = departures_create();
    own->tasks = g_sequence_new(g_free);
    own->names = pod_names_create(engine);
    own->gpu_work = gpu_work_create(engine);
    own->preemption = preemption_create(engine);
    own->queue_kind = queue_of(engine->scenario);
    own->queue = own->queue_kind->create(engine);
    peer_changes_watch(engine);
    for (size_t i = 0; i < ADMISSIONS; i++)
        own->admissions[i] = admissions[i]->create(engine);
    return engine;
}

void engine_destroy(struct engine *engine)
{
    struct engine_private *own = private_of(engine);

    if (!engine)
        return;
    for (size_t i = 0; i < ADMISSIONS; i++)
        if (own->admissions[i] && admissions[i]->destroy)
            admissions[i]->destroy(own->admissions[i]);
    if (own->queue_kind->destroy)
        own->queue_kind->destroy(own->queue);
    arena_destroy(engine->arena);
    g_sequence_free(own->tasks);
    departures_destroy(own->departures);
    g_free(engine->records);
    g_free(own);
}

static inline void advance(struct engine *engine, int64_t to_ms)
{
    for (const struct listener *each = private_of(engine)->on_clock; each->on_clock; each++)
        each->on_clock(each->state, engine, to_ms);
    engine->now_ms = to_ms;
}

/* Start loading what the next pod to leave will touch. */
static void prefetch_departure(const struct engine *engine, const struct pod_record *pod)
{
    notify(engine, STEP_DUE_NEXT, pod);
    __builtin_prefetch(&engine->records[pod->number]);
    node_pods_prefetch(engine, pod);
    if (pod->held.device_count)
        cluster_prefetch(engine->cluster, pod->held.node, pod->first_gpu);
}

static void finish_due_pods(struct engine *engine)
{
    struct departures *departures = private_of(engine)->departures;
    struct pod_record *pod = NULL;

    while ((pod = departures_take_due(departures, engine->now_ms)))
        pod_depart(engine, pod);
    pod = departures_peek(departures);
    if (pod)
        prefetch_departure(engine, pod);
    engine->wakeups++;
}

/* Of the tasks that are due now. `handle` is left NULL if it is the prompt one. */
static const struct timed_task *first_task(struct engine *engine, GSequenceIter **handle)
{
    const struct engine_private *own = private_of(engine);

    if (own->next_listed_ms == engine->now_ms) {
        GSequenceIter *first = g_sequence_get_begin_iter(own->tasks);
        const struct timed_task *listed = g_sequence_get(first);

        if (!own->prompt_task.run || listed->kind <= own->prompt_task.kind) {
            *handle = first;
            return listed;
        }
    }
    return &own->prompt_task;
}

/* Do the next task, if it comes before the queue and the arrivals. */
static bool do_due_task(struct engine *engine, bool queue_is_due, bool arrival_is_due)
{
    struct engine_private *own = private_of(engine);
    GSequenceIter *handle = NULL;
    struct timed_task task = *first_task(engine, &handle);

    if ((task.kind >= TASK_MOVE && queue_is_due) ||
        (task.kind >= TASK_GIVE_UP_ON_ARRIVAL && arrival_is_due))
        return false;
    if (handle) {
        engine_cancel(engine, &handle);
    } else {
        own->prompt_task.run = NULL;
        own->next_task_ms = own->next_listed_ms;
    }
    task.run(engine, task);
    engine->wakeups += task.kind != TASK_POD_STEP && task.kind != TASK_MOVE &&
                       task.kind != TASK_ADMIT && task.kind != TASK_SCALE;
    return true;
}

static void serve_queue(struct engine *engine)
{
    struct engine_private *own = private_of(engine);

    own->retry_ms = NO_END;
    own->was_woken = false;
    own->queue_kind->serve(own->queue);
    own->must_serve = own->was_woken; /* It has seen to the room that came free meanwhile. */
}

static void play(struct engine *engine)
{
    struct engine_private *own = private_of(engine);
    int64_t until_ms = engine->scenario->until_ms;

    while (!engine->error) {
        int64_t arrival_ms = engine->arrived < engine->submitted
                                 ? pod_at(engine->pods, engine->arrived)->arrival_ms
                                 : NO_END;
        int64_t departure_ms = departures_next_ms(own->departures);
        int64_t serve_ms = own->must_serve ? engine->now_ms : own->retry_ms;
        /* Once every pod has come and gone, what happens to the nodes is of no interest. */
        int64_t task_ms = arrival_ms == NO_END && !own->record_count && until_ms == NO_END
                              ? NO_END
                              : own->next_task_ms;
        int64_t now_ms = MIN(MIN(arrival_ms, departure_ms), MIN(serve_ms, task_ms));

        if (now_ms == NO_END || now_ms > until_ms)
            return;
        if (now_ms > TIME_LIMIT_MS) {
            g_set_error(&engine->error, SIM_ERROR, 0,
                        "policy %s: the run passes the limit of 1,100 years; set \"until\"",
                        engine->policy);
            return;
        }
        advance(engine, now_ms);
        if (departure_ms == now_ms)
            finish_due_pods(engine);
        else if (task_ms == now_ms && do_due_task(engine, serve_ms == now_ms, arrival_ms == now_ms))
            continue;
        else if (serve_ms == now_ms)
            serve_queue(engine);
        else
            pod_submit(engine);
    }
}

static void close_run(struct engine *engine)
{
    advance(engine,
            engine->scenario->until_ms == NO_END ? engine->now_ms : engine->scenario->until_ms);
    for (size_t pod = 0, left = private_of(engine)->record_count; left; pod++) {
        if (engine->records[pod]) {
            pod_outlast_run(engine, engine->records[pod]);
            left--;
        }
    }
}

bool engine_run(struct engine *engine, struct run_result *result, GError **error)
{
    void *states[G_N_ELEMENTS(agents)] = {0};

    for (size_t i = 0; i < G_N_ELEMENTS(agents) && !engine->error; i++)
        states[i] = agents[i]->create(engine);
    play(engine);
    if (!engine->error)
        close_run(engine);
    for (size_t i = 0; i < G_N_ELEMENTS(agents); i++) {
        if (states[i] && agents[i]->conclude)
            agents[i]->conclude(states[i], result);
        if (states[i] && agents[i]->destroy)
            agents[i]->destroy(states[i]);
    }
    if (engine->error)
        g_propagate_error(error, engine->error);
    return !engine->error;
}
