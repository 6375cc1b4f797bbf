#include "sim/engine/lives.h"

#include "sim/agents/node_faults.h"
#include "sim/engine/binding.h"
#include "sim/engine/gang_queue.h"
#include "sim/engine/gpu_work.h"
#include "sim/engine/names.h"
#include "sim/engine/queueing.h"
#include "sim/queue/backfill.h"
#include "traces/pods/lifecycle.h"

static const struct lifecycle *lifecycle_of(const struct engine *engine, const struct life *life)
{
    return &engine->shapes[life->shape].source->life;
}

static int64_t job_deadline_ms(const struct engine *engine, const struct life *life)
{
    int64_t lifetime_ms = lifecycle_of(engine, life)->lifetime_ms;

    return lifetime_ms ? pod_at(engine->outcomes->pods, life->pod)->arrival_ms + lifetime_ms
                       : NO_END;
}

static void set_give_up(struct engine *engine, struct life *life)
{
    const struct lifecycle *lifecycle = lifecycle_of(engine, life);
    int64_t at_ms = job_deadline_ms(engine, life);

    if (lifecycle->has_timeout && !engine->outcomes->of_pod[life->pod].started)
        at_ms = MIN(at_ms, engine->now_ms + lifecycle->timeout_ms);
    if (at_ms != NO_END)
        life->give_up =
            agenda_add(engine->agenda,
                       (struct task){.at_ms = MAX(at_ms, engine->now_ms),
                                     at_ms <= engine->now_ms ? TASK_GIVE_UP_LATE : TASK_GIVE_UP,
                                     life->pod});
}

void life_begin(struct engine *engine, uint32_t pod)
{
    struct life *life = engine->lives[pod] = g_new(struct life, 1);

    *life = (struct life){.pod = pod,
                          .shape = pod_at(engine->outcomes->pods, pod)->shape,
                          .cause = CAUSE_QUEUE,
                          .since_ms = engine->now_ms,
                          .left_ms = pod_at(engine->outcomes->pods, pod)->duration_ms,
                          .ends_ms = NO_END,
                          .link = {.data = life}};
    engine->life_count++;
    set_give_up(engine, life);
}

void life_enter(struct engine *engine, struct life *life, enum phase phase, enum cause cause)
{
    if (life->cause != NO_CAUSE && wait_is_counted(engine, life->pod))
        engine->shapes[life->shape].category->waits.ms[life->cause] +=
            (double)(engine->now_ms - life->since_ms);
    life->phase = phase;
    life->cause = cause;
    life->since_ms = engine->now_ms;
}

static void count_downtime(struct engine *engine, const struct life *life)
{
    if (outcomes_state(engine->outcomes, life->pod) == POD_RESTARTING)
        engine->result->disruption.down_ms += (double)(engine->now_ms - life->lost_ms);
}

static void start(struct engine *engine, struct life *life)
{
    life_enter(engine, life, PHASE_RUNNING, NO_CAUSE);
    agenda_cancel(&life->step);
    agenda_cancel(&life->give_up);
    count_downtime(engine, life);
    outcomes_note_start(engine->outcomes, life->pod, life->shape, &life->held, engine->now_ms);
    story_tell_start(story_of(engine, life->pod), engine->now_ms, engine->outcomes);
}

/* Returns the GPU units that it held. */
static int64_t leave_node(struct engine *engine, struct life *life)
{
    uint32_t node = life->held.node;
    int64_t units = mig_node_status(engine->cluster, node)->held_units;

    if (life->ends_ms != NO_END)
        departures_cancel(engine->departures, life->departure);
    life->ends_ms = NO_END;
    agenda_cancel(&life->step);
    g_queue_unlink(&engine->residents[node], &life->link);
    binding_release(engine, life->pod, life->shape, &life->held);
    gpu_work_clean_up(engine->gpu_work, &life->held, engine->now_ms);
    g_clear_pointer(&life->held.devices, g_free);
    nodes_note_release(engine, node);
    return units - mig_node_status(engine->cluster, node)->held_units;
}

static void destroy(struct engine *engine, struct life *life)
{
    life_enter(engine, life, PHASE_APART, NO_CAUSE);
    count_downtime(engine, life);
    agenda_cancel(&life->step);
    agenda_cancel(&life->give_up);
    engine->lives[life->pod] = NULL;
    engine->life_count--;
    g_free(life->held.devices);
    g_free(life);
}

void life_end(struct engine *engine, struct life *life, enum pod_state state, const char *reason)
{
    const struct gang *gang = engine->shapes[life->shape].gang;
    uint32_t pod = life->pod;

    if (life->phase == PHASE_QUEUED)
        queue_withdraw(engine, pod);
    else if (life->phase >= PHASE_BLOCKED)
        leave_node(engine, life);
    if (state != POD_FINISHED)
        backfill_forget_plans(engine->backfill);
    destroy(engine, life);
    binding_record_end(engine, pod, state, reason);
    story_tell(story_of(engine, pod), engine->now_ms, pod_state_names[state], reason);
    if (state >= POD_PREEMPTED && state <= POD_DELETED)
        names_free(engine->names, pod);
    engine->result->disruption.timed_out += state == POD_TIMED_OUT;
    engine->result->disruption.deadline_exceeded += state == POD_DEADLINE_EXCEEDED;
    if (gang && state != POD_FINISHED &&
        !(state == POD_DEADLINE_EXCEEDED && engine->outcomes->of_pod[pod].started))
        gang_dissolve(engine, gang, state);
}

void life_bind(struct engine *engine, struct life *life, const struct mig_decision *decision)
{
    life->held = *decision;
    life->held.devices =
        g_memdup2(decision->devices, decision->device_count * sizeof *decision->devices);
    life->admitted_ms = NO_END;
    life->start_order = engine->bindings++;
    g_queue_push_tail_link(&engine->residents[decision->node], &life->link);
    life_enter(engine, life, PHASE_BLOCKED, CAUSE_NODE_FAULT);
    story_tell(story_of(engine, life->pod), engine->now_ms, "scheduled",
               mig_node_spec(engine->cluster, decision->node)->name);
}

static void plan_departure(struct engine *engine, struct life *life, int64_t start_ms)
{
    int64_t deadline_ms = lifecycle_of(engine, life)->deadline_ms;
    int64_t limit_ms =
        MIN(job_deadline_ms(engine, life), deadline_ms ? engine->now_ms + deadline_ms : NO_END);
    int64_t done_ms = life->left_ms == RUNS_TO_THE_END ? NO_END : start_ms + life->left_ms;

    life->ends_by_deadline = limit_ms < done_ms;
    life->ends_ms = MIN(done_ms, MAX(limit_ms, engine->now_ms));
    if (life->ends_ms != NO_END)
        life->departure =
            departures_add(engine->departures,
                           &(struct departure){life->ends_ms, life->pod, life->shape, life->held});
}

void life_admit(struct engine *engine, struct life *life)
{
    const struct shape *shape = engine->shapes[life->shape].source;
    const char *refusal = binding_refusal(engine, life->shape, &life->held);
    /* A pod of the starting state is running already. */
    bool was_running = shape->admitted && !shape->life.is_starting &&
                       !engine->outcomes->of_pod[life->pod].started &&
                       engine->now_ms == pod_at(engine->outcomes->pods, life->pod)->arrival_ms;

    if (!was_running && nodes_block_admission(engine, life)) {
        story_tell(story_of(engine, life->pod), engine->now_ms, "blocked",
                   "the kubelet waits for a hung device plugin");
        return;
    }
    if (refusal) {
        life_end(engine, life,
                 engine->outcomes->of_pod[life->pod].started ? POD_LOST : POD_REJECTED, refusal);
        return;
    }

    int64_t ready_ms =
        gpu_work_prepare(engine->gpu_work, &life->held, was_running ? AT_ONCE : engine->now_ms);
    int64_t startup_ms = was_running ? 0 : engine->scenario->delays_ms[DELAY_POD_STARTUP];

    ready_ms = MAX(ready_ms, engine->now_ms);
    life->admitted_ms = engine->now_ms;
    story_tell(story_of(engine, life->pod), engine->now_ms, "admitted", NULL);
    plan_departure(engine, life, ready_ms + startup_ms);
    if (shape->stall) {
        life_enter(engine, life, PHASE_STARTING, CAUSE_STARTUP);
        return;
    }
    life_enter(engine, life, startup_ms ? PHASE_PREPARING : PHASE_STARTING, CAUSE_RECONFIGURATION);
    if (ready_ms > engine->now_ms)
        life->step =
            agenda_add(engine->agenda, (struct task){.at_ms = ready_ms, TASK_POD_STEP, life->pod});
    else
        life_take_step(engine, life);
}

void life_take_step(struct engine *engine, struct life *life)
{
    life->step = NULL;
    if (life->phase == PHASE_PREPARING) {
        life_enter(engine, life, PHASE_STARTING, CAUSE_STARTUP);
        life->step = agenda_add(
            engine->agenda,
            (struct task){.at_ms = engine->now_ms + engine->scenario->delays_ms[DELAY_POD_STARTUP],
                          TASK_POD_STEP,
                          life->pod});
        return;
    }
    start(engine, life);
    if (life->left_ms == 0)
        life_end(engine, life, POD_FINISHED, NULL);
}

void life_depart(struct engine *engine, struct life *life)
{
    const char *stall = engine->shapes[life->shape].source->stall;

    life->ends_ms = NO_END;
    if (life->ends_by_deadline || stall) {
        life_end(engine, life, life->ends_by_deadline ? POD_DEADLINE_EXCEEDED : POD_DELETED,
                 life->ends_by_deadline ? "DeadlineExceeded" : stall);
        return;
    }
    if (life->phase != PHASE_RUNNING) /* Its duration is 0. */
        start(engine, life);
    life_end(engine, life, POD_FINISHED, NULL);
}

void life_give_up(struct engine *engine, struct life *life)
{
    bool deadline = engine->now_ms >= job_deadline_ms(engine, life);

    life->give_up = NULL;
    life_end(engine, life, deadline ? POD_DEADLINE_EXCEEDED : POD_TIMED_OUT,
             deadline ? "DeadlineExceeded" : "it had not started by its timeout");
}

static void count_disruption(struct disruption *disruption, enum pod_state state,
                             double gpu_ms_lost)
{
    disruption->preempted += state == POD_PREEMPTED;
    disruption->evicted += state == POD_EVICTED;
    disruption->lost += state == POD_LOST;
    disruption->deleted += state == POD_DELETED;
    disruption->gpu_ms_lost += gpu_ms_lost;
    disruption->gpu_ms_preempted += state == POD_PREEMPTED ? gpu_ms_lost : 0;
}

static void recreate(struct engine *engine, struct life *life, int64_t delay_ms)
{
    struct outcome *outcome = &engine->outcomes->of_pod[life->pod];
    uint32_t successor = lifecycle_of(engine, life)->successor;

    if (outcome->state == POD_RUNNING) {
        outcome->state = POD_RESTARTING;
        life->lost_ms = engine->now_ms;
        set_give_up(engine, life);
    }
    if (engine->outcomes->placements)
        engine->outcomes->placements[life->pod] = NOWHERE;
    if (successor && engine->shapes[successor - 1].can_run)
        life->shape = successor - 1;
    engine->result->disruption.recreated++;
    gang_expect_member(engine, engine->shapes[life->shape].gang);
    life->step =
        agenda_add(engine->agenda,
                   (struct task){.at_ms = engine->now_ms + delay_ms, TASK_RECREATE, life->pod});
}

/* With `for_good`, whatever its controller. */
static void disrupt_one(struct engine *engine, struct life *life, enum pod_state state,
                        const char *reason, int64_t delay_ms, bool for_good)
{
    enum controller controller =
        for_good ? CONTROLLER_NONE : lifecycle_controller(lifecycle_of(engine, life));
    int64_t ran_ms = life->phase == PHASE_RUNNING ? engine->now_ms - life->since_ms : 0;
    double gpus = (double)leave_node(engine, life) / MIG_GPU_UNITS;
    bool resumes = controller >= CONTROLLER_DEPLOYMENT;

    count_disruption(&engine->result->disruption, state, resumes ? 0 : gpus * (double)ran_ms);
    if (resumes && life->left_ms != RUNS_TO_THE_END)
        life->left_ms -= ran_ms;
    if (controller == CONTROLLER_NONE) {
        life->phase = PHASE_ENDING;
        life_end(engine, life, state, reason);
        return;
    }
    life_enter(engine, life, PHASE_APART, CAUSE_NODE_FAULT);
    story_tell(story_of(engine, life->pod), engine->now_ms, pod_state_names[state], reason);
    recreate(engine, life, delay_ms);
}

static bool has_bare_member(const struct engine *engine, const struct gang *gang)
{
    for (uint32_t i = 0; gang && i < gang->member_count; i++)
        if (engine->lives[gang->members[i]] &&
            lifecycle_controller(lifecycle_of(engine, engine->lives[gang->members[i]])) ==
                CONTROLLER_NONE)
            return true;
    return false;
}

void life_disrupt(struct engine *engine, struct life *life, enum pod_state state,
                  const char *reason, int64_t delay_ms)
{
    const struct gang *gang = engine->shapes[life->shape].gang;
    bool for_good = has_bare_member(engine, gang);

    if (for_good)
        gang_mark_dissolved(engine, gang, state);
    disrupt_one(engine, life, state, reason, delay_ms, for_good);
    for (uint32_t i = 0; gang && i < gang->member_count; i++) {
        struct life *member = engine->lives[gang->members[i]];

        if (member && member->phase >= PHASE_BLOCKED)
            disrupt_one(engine, member, state, "another member of its gang lost its place",
                        delay_ms, for_good);
    }
    backfill_forget_plans(engine->backfill);
}

static const char *why_it_does_not_run(const struct engine *engine, const struct life *life)
{
    const struct compiled_shape *shape = &engine->shapes[life->shape];

    if (life->phase == PHASE_BLOCKED)
        return "bound, but the kubelet waits for a hung device plugin";
    if (life->phase > PHASE_BLOCKED)
        return shape->source->stall ? shape->source->stall : "bound, and starting";
    if (life->cause == CAUSE_GATED)
        return shape->source->gate;
    if (life->step)
        return "its node has failed, and it has not been recreated yet";
    if (shape->follows)
        return "the minimum of its gang has not been placed";
    return shape->gang && shape->gang->lacking ? "its gang has fewer members than its minimum"
                                               : "the rest of its gang has not arrived";
}

void lives_close(struct engine *engine)
{
    for (uint32_t pod = 0; engine->life_count; pod++) {
        struct life *life = engine->lives[pod];

        if (!life)
            continue;
        engine->result->disruption.still_down +=
            outcomes_state(engine->outcomes, pod) == POD_RESTARTING;
        if (engine->outcomes->placements && life->phase != PHASE_RUNNING &&
            life->phase != PHASE_QUEUED)
            engine->outcomes->placements[pod].reason = why_it_does_not_run(engine, life);
        destroy(engine, life);
    }
}
