#include "sim/engine/engine.h"

#include "sim/agents/event_schedule.h"
#include "sim/agents/node_faults.h"
#include "sim/engine/binding.h"
#include "sim/engine/gang_queue.h"
#include "sim/engine/gpu_work.h"
#include "sim/engine/lives.h"
#include "sim/engine/names.h"
#include "sim/engine/preemption.h"
#include "sim/explain/reason.h"
#include "sim/figures/window.h"
#include "sim/queue/backfill.h"

static void finish_due_pods(struct engine *engine)
{
    struct departure departure;

    while (departures_take_due(engine->departures, engine->now_ms, &departure)) {
        if (engine->lives)
            life_depart(engine, engine->lives[departure.pod]);
        else
            binding_release(engine, departure.pod, departure.shape, &departure.held);
    }
    if (departures_peek(engine->departures, &departure))
        gpu_usage_prefetch(engine->usage, &departure.held);
    if (engine->outcomes->placements)
        g_hash_table_remove_all(engine->outcomes->last_words);
}

static void do_task(struct engine *engine, struct task task)
{
    agenda_drop_first(engine->agenda);
    switch (task.kind) {
    case TASK_POD_STEP:
        life_take_step(engine, engine->lives[task.subject]);
        break;
    case TASK_REFRESH_NODE:
        nodes_do_refresh_task(engine, task.subject);
        break;
    case TASK_EVENT:
        timetable_strike(engine, task);
        break;
    case TASK_GIVE_UP:
    case TASK_GIVE_UP_LATE:
        life_give_up(engine, engine->lives[task.subject]);
        break;
    case TASK_FOLLOW_GANG:
    case TASK_RECREATE:
        engine->lives[task.subject]->step = NULL;
        if (task.kind == TASK_RECREATE)
            story_tell(story_of(engine, task.subject), engine->now_ms, "recreated", NULL);
        queue_submit(engine, task.subject);
    }
    if (engine->outcomes->placements && task.kind != TASK_POD_STEP)
        g_hash_table_remove_all(engine->outcomes->last_words);
}

/* Kubernetes keeps the message of a pod's last attempt. */
static void keep_last_words(struct engine *engine, uint32_t pod, uint32_t shape)
{
    char text[REASON_SIZE];

    if (!engine->shapes[shape].gang && !engine->shapes[shape].follows &&
        preemption_explain(engine, &engine->shapes[shape].pod, text, sizeof text))
        g_hash_table_insert(engine->outcomes->last_words, GUINT_TO_POINTER(pod), g_strdup(text));
}

static bool is_unbound(const struct engine *engine, uint32_t pod)
{
    return engine->outcomes->placements[pod].node == MIG_NO_NODE &&
           (outcomes_state(engine->outcomes, pod) == POD_PENDING ||
            outcomes_state(engine->outcomes, pod) == POD_NEVER_FIT ||
            outcomes_state(engine->outcomes, pod) == POD_RESTARTING);
}

static bool is_rejected(struct engine *engine, uint32_t pod, const struct shape *shape)
{
    if (!engine->names || (shape->rejection && !shape->life.name_is_taken))
        return shape->rejection != NULL;
    return !names_claim(engine->names, pod);
}

static void arrive(struct engine *engine, uint32_t pod)
{
    struct outcomes *outcomes = engine->outcomes;
    uint32_t number = pod_at(outcomes->pods, pod)->shape;
    const struct compiled_shape *shape = &engine->shapes[number];
    bool rejected = (engine->names || !shape->can_run || shape->contested) &&
                    is_rejected(engine, pod, shape->source);

    outcomes->wait_end_ms[pod] = STILL_WAITING;
    outcomes->of_pod[pod] = (struct outcome){POD_PENDING, false};
    if (outcomes->placements)
        outcomes->placements[pod] = NOWHERE;
    if (rejected || (!shape->can_run && !shape->source->gate)) {
        binding_record_end(engine, pod, rejected ? POD_REJECTED : POD_NEVER_FIT, NULL);
        engine->handled++;
        if (rejected && shape->gang)
            gang_dissolve(engine, shape->gang, POD_REJECTED);
    } else {
        if (engine->lives)
            life_begin(engine, pod);
        story_tell(story_of(engine, pod), engine->now_ms, "arrived", NULL);
        if (engine->lives && shape->source->gate)
            life_enter(engine, engine->lives[pod], PHASE_APART, CAUSE_GATED);
        else
            queue_submit(engine, pod);
    }
    /* With no finish to come, this attempt is its last. */
    if (outcomes->placements && is_unbound(engine, pod) &&
        departures_next_ms(engine->departures) > engine->scenario->until_ms - 1)
        keep_last_words(engine, pod, number);
}

static void follow_story(struct engine *engine, int64_t now_ms)
{
    struct story *story = engine->outcomes->story;
    const struct life *life = story->pod < engine->arrived ? engine->lives[story->pod] : NULL;

    if (!life || life->phase == PHASE_RUNNING)
        return;

    enum cause cause =
        life->phase == PHASE_QUEUED ? causes_of(engine->causes, life->shape) : life->cause;

    if (life->phase == PHASE_QUEUED && cause == CAUSE_QUEUE && queue_is_declined(engine, life->pod))
        cause = CAUSE_POLICY;
    story_tell_wait(story, engine->now_ms, now_ms, cause, engine->outcomes,
                    life->phase == PHASE_QUEUED ? &engine->shapes[life->shape].pod : NULL);
}

static void take_snapshots(struct engine *engine, int64_t before_ms)
{
    const struct snapshots *snapshots = engine->outcomes->snapshots;
    const int64_t *window_ms =
        snapshots->span_ms[1] ? snapshots->span_ms : engine->result->window_ms;

    for (; engine->snapshots_taken < snapshots->count; engine->snapshots_taken++) {
        if ((double)(before_ms - window_ms[0]) * snapshots->count <=
            (double)(window_ms[1] - window_ms[0]) * (engine->snapshots_taken + 0.5))
            return;

        struct snapshot snapshot = gpu_usage_snapshot(engine->usage);

        snapshot.number = engine->snapshots_taken;
        snapshots->take(snapshots->data, &snapshot);
    }
}

static void advance(struct engine *engine, int64_t now_ms)
{
    gpu_usage_advance(engine->usage, now_ms);
    if (now_ms == engine->now_ms)
        return;
    queue_count_causes(engine, now_ms - engine->now_ms);
    if (engine->outcomes->snapshots)
        take_snapshots(engine, now_ms);
    if (engine->outcomes->story)
        follow_story(engine, now_ms);
    engine->now_ms = now_ms;
}

/* Once every pod has come and gone, what happens to the nodes is of no interest. */
static struct task next_task(const struct engine *engine)
{
    if (!engine->lives || (!engine->life_count && engine->arrived == engine->outcomes->submitted &&
                           engine->scenario->until_ms == NO_END))
        return (struct task){.at_ms = NO_END};
    return agenda_peek(engine->agenda);
}

/* Pods that all came at once are averaged until they have drained, and not until a stray comes. */
static void end_window_of_burst(struct engine *engine)
{
    if (engine->result->window_ms[1] == NO_END) {
        engine->result->window_ms[1] = engine->now_ms;
        gpu_usage_end_window(engine->usage);
    }
}

static void play(struct engine *engine)
{
    const struct outcomes *outcomes = engine->outcomes;
    uint32_t first_stray = outcomes->submitted - engine->result->strays.late;

    while (!engine->error) {
        int64_t arrival_ms = engine->arrived < outcomes->submitted
                                 ? pod_at(outcomes->pods, engine->arrived)->arrival_ms
                                 : NO_END;
        int64_t departure_ms = departures_next_ms(engine->departures);
        int64_t serve_ms = engine->must_serve ? engine->now_ms : engine->retry_ms;
        struct task task = next_task(engine);
        int64_t now_ms = MIN(MIN(arrival_ms, departure_ms), MIN(serve_ms, task.at_ms));

        if (now_ms == NO_END || now_ms > engine->scenario->until_ms)
            return;
        if (now_ms > TIME_LIMIT_MS) {
            g_set_error(&engine->error, SIM_ERROR, 0,
                        "policy %s: the run passes the limit of 1,100 years; set \"until\"",
                        engine->result->policy);
            return;
        }
        if (engine->arrived == first_stray && now_ms == arrival_ms)
            end_window_of_burst(engine);
        advance(engine, now_ms);
        if (departure_ms == now_ms)
            finish_due_pods(engine);
        else if (task.at_ms == now_ms && (task.kind < TASK_GIVE_UP || serve_ms != now_ms) &&
                 (task.kind != TASK_GIVE_UP_LATE || arrival_ms != now_ms))
            do_task(engine, task);
        else if (serve_ms == now_ms)
            queue_serve(engine);
        else
            arrive(engine, engine->arrived++);
    }
}

static bool needs_lives(const struct engine *engine)
{
    const struct compiled *compiled = engine->outcomes->compiled;
    bool needed = engine->scenario->events->len || engine->scenario->queue == QUEUE_BACKFILL ||
                  compiled->gangs->len || engine->outcomes->story || engine->preemption;

    for (enum delay delay = 0; delay < DELAYS; delay++)
        needed |= engine->scenario->delays_ms[delay] > 0;
    for (uint32_t i = 0; i < compiled->shape_count; i++) {
        const struct shape *shape = compiled->shapes[i].source;

        needed |= shape->life.has_timeout || shape->life.deadline_ms || shape->life.lifetime_ms ||
                  shape->gate || shape->stall;
    }
    return needed;
}

static void prepare_for_lives(struct engine *engine)
{
    const struct compiled *compiled = engine->outcomes->compiled;

    engine->lives = g_new0(struct life *, engine->outcomes->pods->len + 1);
    engine->residents = g_new0(GQueue, mig_node_count(engine->cluster));
    engine->agenda = agenda_create();
    engine->gpu_work = gpu_work_create(engine->cluster, engine->scenario->delays_ms);
    engine->gangs = gang_states_create(compiled);
    engine->backfill = engine->scenario->queue == QUEUE_BACKFILL ? backfill_create(compiled) : NULL;
    engine->names = names_create(engine->outcomes, &engine->error);
    nodes_create(engine);
    if (engine->names)
        timetable_begin(engine, &engine->error);
}

/* What only the engine can say of the pods that are left in the queue, since it knows who is on
 * each node. */
static void keep_words_on_preemption(struct engine *engine)
{
    g_autofree uint32_t *told =
        g_new0(uint32_t, engine->outcomes->compiled->shape_count); /* A pod plus one. */
    GHashTable *words = engine->outcomes->last_words;

    for (uint32_t pod = 0; pod < engine->arrived; pod++) {
        const struct life *life = engine->lives[pod];

        if (!life || life->phase != PHASE_QUEUED ||
            g_hash_table_contains(words, GUINT_TO_POINTER(pod)))
            continue;
        if (told[life->shape])
            g_hash_table_insert(
                words, GUINT_TO_POINTER(pod),
                g_strdup(g_hash_table_lookup(words, GUINT_TO_POINTER(told[life->shape] - 1))));
        else
            keep_last_words(engine, pod, life->shape);
        told[life->shape] = pod + 1;
    }
}

static void conclude(struct engine *engine)
{
    struct run_result *result = engine->result;
    struct outcomes *outcomes = engine->outcomes;

    advance(engine,
            engine->scenario->until_ms == NO_END ? engine->now_ms : engine->scenario->until_ms);
    if (outcomes->snapshots)
        take_snapshots(engine, NO_END);
    outcomes->end_ms = result->end_ms = engine->now_ms;
    outcomes->first_in_queue = waiting_first_shape(engine->waiting);
    result->window_ms[1] = MIN(result->window_ms[1], result->end_ms);
    result->gpu = gpu_usage_figures(engine->usage);
    result->pods_after_end = outcomes->pods->len - outcomes->submitted;
    if (engine->preemption && outcomes->placements)
        keep_words_on_preemption(engine);
}

static void dismantle(struct engine *engine)
{
    lives_close(engine);
    backfill_destroy(engine->backfill);
    preemption_destroy(engine->preemption);
    names_destroy(engine->names);
    gpu_work_destroy(engine->gpu_work);
    nodes_destroy(engine->nodes);
    g_clear_pointer(&engine->agenda, g_sequence_free);
    g_free(engine->gangs);
    g_free(engine->residents);
    g_free(engine->lives);
    causes_destroy(engine->causes);
    gpu_usage_destroy(engine->usage);
    waiting_destroy(engine->waiting);
    departures_destroy(engine->departures);
}

bool engine_run(struct outcomes *outcomes, struct run_result *result, gint *progress,
                GError **error)
{
    window_find(outcomes, result);

    struct engine engine = {
        .outcomes = outcomes,
        .result = result,
        .scenario = outcomes->scenario,
        .cluster = outcomes->compiled->cluster,
        .shapes = outcomes->compiled->shapes,
        .scheduler = outcomes->scheduler,
        .departures = departures_create(),
        .waiting = waiting_create(outcomes->compiled, outcomes->submitted),
        .usage = gpu_usage_create(outcomes->compiled, result->window_ms[0], result->window_ms[1]),
        .causes = causes_create(
            outcomes, outcomes->scenario->queue == QUEUE_KUBERNETES ? CAUSE_POLICY : CAUSE_QUEUE),
        .retry_ms = NO_END,
        .progress = progress};

    if (preemption_applies(&engine))
        engine.preemption = preemption_create(&engine);
    if (needs_lives(&engine))
        prepare_for_lives(&engine);
    play(&engine);
    if (!engine.error)
        conclude(&engine);
    dismantle(&engine);
    if (engine.error)
        g_propagate_error(error, engine.error);
    return !engine.error;
}
