#include "sim/engine/queueing.h"

#include "sim/engine/binding.h"
#include "sim/engine/gang_queue.h"
#include "sim/engine/lives.h"
#include "sim/engine/preemption.h"
#include "sim/queue/backfill.h"

static void move_member(struct engine *engine, uint32_t pod, bool joins)
{
    (joins ? causes_join : causes_leave)(engine->causes, shape_now(engine, pod),
                                         wait_is_counted(engine, pod));
    if (engine->lives)
        life_enter(engine, engine->lives[pod], joins ? PHASE_QUEUED : PHASE_APART, NO_CAUSE);
}

static void move(struct engine *engine, uint32_t pod, bool joins)
{
    const struct compiled_shape *shape = &engine->shapes[shape_now(engine, pod)];
    uint32_t leader = shape->gang ? gang_leader(engine, shape->gang) : pod;

    (joins ? waiting_add : waiting_remove)(engine->waiting, shape->line, leader);
    if (engine->backfill)
        (joins ? backfill_add : backfill_remove)(engine, shape->line, leader);
    if (!shape->gang)
        move_member(engine, pod, joins);
    for (uint32_t i = 0; shape->gang && i < shape->gang->member_count; i++)
        if (engine->lives[shape->gang->members[i]])
            move_member(engine, shape->gang->members[i], joins);
}

/* The next of a long line arrived so long ago that nothing of it is in the processor's cache. */
__attribute__((always_inline)) static inline void prefetch_next(const struct engine *engine,
                                                                uint32_t line)
{
    if (!waiting_has_line(engine->waiting, line))
        return;

    uint32_t pod = waiting_first_pod(engine->waiting, line);

    __builtin_prefetch(pod_at(engine->outcomes->pods, pod));
    __builtin_prefetch(&pod_at(engine->outcomes->pods, pod)->shape);
    __builtin_prefetch(&engine->outcomes->of_pod[pod]);
    __builtin_prefetch(&engine->outcomes->wait_end_ms[pod]);
}

void queue_leave(struct engine *engine, uint32_t pod)
{
    move(engine, pod, false);
    prefetch_next(engine, engine->shapes[shape_now(engine, pod)].line);
}

void queue_withdraw(struct engine *engine, uint32_t pod)
{
    queue_leave(engine, pod);
    engine->must_serve |= engine->scenario->queue != QUEUE_KUBERNETES;
}

bool queue_fits_somewhere(const struct engine *engine, const struct mig_pod *pod)
{
    uint32_t node = mig_cluster_next_fit(engine->cluster, pod, 0);

    while (node != MIG_NO_NODE && !mig_scheduler_fits(engine->scheduler, pod, node))
        node = mig_cluster_next_fit(engine->cluster, pod, node + 1);
    return node != MIG_NO_NODE;
}

static enum attempt try_alone(struct engine *engine, uint32_t pod, bool is_queued, bool may_preempt)
{
    const struct mig_pod *wanted = &engine->shapes[shape_now(engine, pod)].pod;
    struct mig_decision decision;

    while (!binding_reserve(engine, pod, wanted, &decision)) {
        if (engine->error || queue_fits_somewhere(engine, wanted))
            return DECLINED;
        if (!may_preempt || !engine->preemption || !preemption_make_room(engine, pod))
            return NO_ROOM;
    }
    if (is_queued)
        queue_leave(engine, pod);
    binding_confirm(engine, pod, &decision);
    return PLACED;
}

enum attempt queue_try(struct engine *engine, uint32_t pod, bool may_preempt)
{
    const struct gang *gang = engine->shapes[shape_now(engine, pod)].gang;

    return gang ? gang_try(engine, gang) : try_alone(engine, pod, true, may_preempt);
}

static void serve_in_order(struct engine *engine)
{
    for (uint32_t line = waiting_first_shape(engine->waiting); line != NO_SHAPE;
         line = waiting_first_shape(engine->waiting))
        if (queue_try(engine, waiting_first_pod(engine->waiting, line), true) != PLACED)
            return;
}

static void serve_those_that_fit(struct engine *engine)
{
    struct waiting *waiting = engine->waiting;

    while (!engine->error) {
        uint32_t line = waiting_next_fitting(waiting, engine->scheduler);

        if (engine->preemption)
            line = preemption_first_line(engine, line);
        if (line == NO_SHAPE)
            return;

        enum attempt attempt = queue_try(engine, waiting_first_pod(waiting, line), true);

        if (attempt == NO_ROOM && engine->shapes[line].gang)
            waiting_pass_over(waiting, line);
        else if (attempt != PLACED)
            waiting_set_aside(waiting, line);
    }
}

void queue_serve(struct engine *engine)
{
    engine->retry_ms = NO_END;
    waiting_recall(engine->waiting);
    if (engine->scenario->queue == QUEUE_KUBERNETES) {
        serve_those_that_fit(engine);
    } else if (engine->scenario->queue == QUEUE_FIFO) {
        serve_in_order(engine);
    } else {
        backfill_serve(engine);
    }
    engine->must_serve = false;
    waiting_forget_nodes(engine->waiting);
}

static bool must_queue(const struct engine *engine, uint32_t line)
{
    if (!waiting_count(engine->waiting))
        return false;
    if (engine->scenario->queue == QUEUE_KUBERNETES)
        return waiting_has_line(engine->waiting, line) &&
               !waiting_is_set_aside(engine->waiting, line);
    return engine->shapes[waiting_first_shape(engine->waiting)].pod.priority >=
           engine->shapes[line].pod.priority;
}

static inline void try_or_queue(struct engine *engine, uint32_t pod, bool may_try)
{
    const struct compiled_shape *shape = &engine->shapes[shape_now(engine, pod)];
    enum attempt attempt = NO_ROOM;

    if (may_try && !shape->gang)
        attempt = try_alone(engine, pod, false, true);
    if (attempt != PLACED)
        move(engine, pod, true);
    if (may_try && shape->gang)
        attempt = gang_try(engine, shape->gang);
    if (attempt == DECLINED && engine->scenario->queue == QUEUE_KUBERNETES)
        waiting_set_aside(engine->waiting, shape->line);
}

void queue_submit(struct engine *engine, uint32_t pod)
{
    const struct compiled_shape *shape = &engine->shapes[shape_now(engine, pod)];

    if (shape->gang ? !gang_gather(engine, shape->gang, pod)
                    : shape->follows && !gang_lets_follow(engine, shape->follows, pod))
        return;
    if (engine->backfill) {
        move(engine, pod, true);
        backfill_submit(engine, shape->line, shape->gang ? gang_leader(engine, shape->gang) : pod);
    } else {
        try_or_queue(engine, pod, !must_queue(engine, shape->line));
    }
}

void queue_follow_gang(struct engine *engine, uint32_t pod)
{
    /* Backfill is in the middle of a round, and must weigh the pod against its reservation. */
    if (engine->backfill)
        engine->lives[pod]->step = agenda_add(
            engine->agenda, (struct task){.at_ms = engine->now_ms, TASK_FOLLOW_GANG, pod});
    else
        try_or_queue(engine, pod, true);
}

bool queue_is_declined(const struct engine *engine, uint32_t pod)
{
    const struct compiled_shape *shape = &engine->shapes[shape_now(engine, pod)];

    if (engine->scenario->queue != QUEUE_FIFO)
        return !engine->backfill || backfill_declines(engine, shape->line);
    return waiting_first_shape(engine->waiting) == shape->line &&
           waiting_first_pod(engine->waiting, shape->line) ==
               (shape->gang ? gang_leader(engine, shape->gang) : pod);
}

static void blame_policy_for_first(struct engine *engine, int64_t elapsed_ms)
{
    uint32_t first = waiting_first_pod(engine->waiting, waiting_first_shape(engine->waiting));
    const struct gang *gang = engine->shapes[shape_now(engine, first)].gang;

    if (causes_of(engine->causes, shape_now(engine, first)) != CAUSE_QUEUE)
        return;
    for (uint32_t i = 0; i < (gang ? gang->member_count : 1); i++) {
        uint32_t pod = gang ? gang->members[i] : first;

        if ((!gang || engine->lives[pod]) && wait_is_counted(engine, pod))
            causes_blame_policy_for_one(engine->causes, shape_now(engine, pod), elapsed_ms);
    }
}

static void blame_policy_for_lines(struct engine *engine, int64_t elapsed_ms)
{
    const uint32_t *lines = NULL;

    for (size_t i = waiting_lines(engine->waiting, &lines); i-- > 0;) {
        const struct gang *gang = engine->shapes[lines[i]].gang;

        if (!backfill_declines(engine, lines[i]))
            continue;
        for (uint32_t part = 0; part < (gang ? gang->part_count : 1); part++)
            causes_blame_policy_for_all(engine->causes, gang ? gang->parts[part].shape : lines[i],
                                        elapsed_ms);
    }
}

void queue_count_causes(struct engine *engine, int64_t elapsed_ms)
{
    if (!waiting_count(engine->waiting))
        return;
    causes_advance(engine->causes, elapsed_ms);
    if (engine->scenario->queue == QUEUE_FIFO)
        blame_policy_for_first(engine, elapsed_ms);
    else if (engine->backfill)
        blame_policy_for_lines(engine, elapsed_ms);
}
