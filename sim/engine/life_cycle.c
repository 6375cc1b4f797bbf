/* Reads from top to bottom in the order of a pod's life. */
#include "sim/engine/life_cycle.h"

#include <string.h>

#include "sim/engine/gpu_work.h"
#include "sim/engine/node_pods_private.h"
#include "sim/engine/pace_private.h"
#include "sim/engine/pod_names.h"
#include "sim/engine/seams_private.h"

#define PODS_AHEAD 8

static inline void enter(struct engine *engine, struct pod_record *pod, enum phase phase,
                         enum cause cause)
{
    if (pod->since_ms != engine->now_ms && pod->cause != NO_CAUSE)
        notify(engine, STEP_WAITED, pod);
    pod->phase = phase;
    pod->cause = cause;
    pod->since_ms = engine->now_ms;
}

static void schedule_step(struct engine *engine, struct pod_record *pod, int64_t at_ms,
                          enum task_kind kind, void (*run)(struct engine *, struct timed_task))
{
    pod->next_step =
        engine_schedule(engine, (struct timed_task){at_ms, kind, pod->number, .run = run});
}

static struct pod_record *take_step(struct engine *engine, struct timed_task task)
{
    engine->records[task.subject]->next_step = NULL;
    return engine->records[task.subject];
}

/* 1. Submitted */

static void give_up(struct engine *engine, struct timed_task task)
{
    struct pod_record *pod = engine->records[task.subject];

    pod->give_up = NULL;
    if (engine->now_ms >= job_deadline_ms(engine, pod))
        pod_end(engine, pod, POD_DEADLINE_EXCEEDED, "DeadlineExceeded");
    else
        pod_end(engine, pod, POD_TIMED_OUT, "it had not started by its timeout");
}

static inline void plan_to_give_up(struct engine *engine, struct pod_record *pod)
{
    int64_t at_ms = job_deadline_ms(engine, pod);

    if (rules_of(engine, pod)->has_timeout && !pod->has_started)
        at_ms = MIN(at_ms, engine->now_ms + rules_of(engine, pod)->timeout_ms);
    if (at_ms != NO_END)
        pod->give_up = engine_schedule(
            engine,
            (struct timed_task){MAX(at_ms, engine->now_ms),
                                at_ms <= engine->now_ms ? TASK_GIVE_UP_ON_ARRIVAL : TASK_GIVE_UP,
                                pod->number, .run = give_up});
}

/* The API server rejects it, or no node could ever take it. A gate may yet change its needs. */
static bool refuse(struct engine *engine, uint32_t number)
{
    const struct compiled_shape *shape = &engine->shapes[pod_at(engine->pods, number)->shape];
    bool is_rejected = (shape->source->rejection && !shape->source->life.name_is_taken) ||
                       !pod_names_claim(private_of(engine)->names, number);

    if (!is_rejected && (shape->can_run || shape->traits->gate))
        return false;
    notify(engine, STEP_REFUSED,
           &(struct pod_record){number, pod_at(engine->pods, number)->shape,
                                .end = is_rejected ? POD_REJECTED : POD_NEVER_FIT});
    return true;
}

void pod_submit(struct engine *engine)
{
    struct engine_private *own = private_of(engine);
    uint32_t number = engine->arrived++;
    const struct pod *given = pod_at(engine->pods, number);

    /* The processor does not see that the pods are read in order, since so much lies between. */
    __builtin_prefetch(pod_at(engine->pods, MIN(number + PODS_AHEAD, engine->submitted)));
    if ((own->names || !engine->shapes[given->shape].can_run) && refuse(engine, number))
        return;

    struct pod_record *pod =
        own->spare_records ? own->spare_records : ARENA_NEW(engine->arena, struct pod_record, 1);

    own->spare_records = pod->next_on_node;
    own->record_count++;
    engine->records[number] = pod;
    /* The rest is set when it is needed, or is as the last pod's end left it. */
    pod->number = number;
    pod->shape = given->shape;
    pod->phase = PHASE_SUBMITTED;
    pod->cause = CAUSE_QUEUE;
    pod->since_ms = engine->now_ms;
    pod->left_ms = given->duration_ms;
    pod->has_started = pod->is_down = pod->is_restored = pod->has_joined = pod->is_uneven = false;
    pod->ends_ms = NO_END;
    plan_to_give_up(engine, pod);
    notify(engine, STEP_SUBMITTED, pod);
    pod_admit(engine, pod);
    if (engine->records[number] && !pod_is_bound(pod))
        notify(engine, STEP_LEFT_WAITING, pod);
}

/* 2. Admitted, and queued */

void pod_admit(struct engine *engine, struct pod_record *pod)
{
    void **states = private_of(engine)->admissions;

#define ASK_STAGE(name)                                                                            \
    if (states[ADMISSION_##name] &&                                                                \
        !admission_##name.admit(states[ADMISSION_##name], engine, pod))                            \
        return;
    FOR_EACH_ADMISSION(ASK_STAGE)
    pod_offer_to_queue(engine, pod, false);
}

static void admit_now(struct engine *engine, struct timed_task task)
{
    struct pod_record *pod = take_step(engine, task);

    if (task.kind == TASK_RECREATE)
        notify(engine, STEP_RESUBMITTED, pod);
    pod_admit(engine, pod);
}

void pod_admit_later(struct engine *engine, struct pod_record *pod, int64_t at_ms,
                     enum task_kind kind)
{
    schedule_step(engine, pod, at_ms, kind, admit_now);
}

void pod_hold(struct engine *engine, struct pod_record *pod, enum cause cause)
{
    enter(engine, pod, PHASE_SUBMITTED, cause);
}

void pod_offer_to_queue(struct engine *engine, struct pod_record *pod, bool follows_gang)
{
    struct engine_private *own = private_of(engine);

    if (own->queue_kind->submit) {
        own->queue_kind->submit(own->queue, pod, follows_gang);
    } else {
        pod_enqueue(engine, pod);
        engine_wake_queue(engine);
    }
}

static inline void move_one(struct engine *engine, struct pod_record *pod, bool joins)
{
    enter(engine, pod, joins ? PHASE_QUEUED : PHASE_SUBMITTED, NO_CAUSE);
    engine->queued = joins ? engine->queued + 1 : engine->queued - 1;
    notify(engine, joins ? STEP_QUEUED : STEP_DEQUEUED, pod);
}

static inline void move(struct engine *engine, struct pod_record *pod, bool joins)
{
    struct engine_private *own = private_of(engine);
    const struct gang *gang = shape_of(engine, pod)->gang;

    if (gang) {
        FOR_EACH_MEMBER(member, engine, gang)
            move_one(engine, member, joins);
    } else {
        move_one(engine, pod, joins);
    }
    (joins ? own->queue_kind->add : own->queue_kind->remove)(own->queue,
                                                             gang ? pod_leader(engine, pod) : pod);
}

void pod_enqueue(struct engine *engine, struct pod_record *pod)
{
    move(engine, pod, true);
}

void pod_dequeue(struct engine *engine, struct pod_record *pod)
{
    move(engine, pod, false);
}

/* 3. Bound */

void pod_bind(struct engine *engine, struct pod_record *pod)
{
    node_pods_add(engine, pod);
    pod->accepted_ms = NO_END;
    pod->bind_order = private_of(engine)->bindings++;
    enter(engine, pod, PHASE_BOUND, CAUSE_NODE_FAULT); /* Only a hung plugin keeps it here. */
    node_changes_add(&engine->supplies->changes, pod->held.node);
    notify(engine, STEP_BOUND, pod);
}

/* A claim goes to the DRA driver. Its device class has no slash, and a resource has. */
static bool asks_device_plugin(const struct mig_request_spec *request)
{
    for (size_t i = 0; i < request->want_count; i++)
        if (strchr(request->wants[i].resource, '/'))
            return true;
    return false;
}

bool pod_will_be_refused(const struct engine *engine, const struct pod_record *pod)
{
    return mig_admission_refuses(engine->cluster, &shape_of(engine, pod)->pod, &pod->held);
}

static void run(struct engine *engine, struct pod_record *pod);

static void finish_starting(struct engine *engine, struct timed_task task)
{
    run(engine, take_step(engine, task));
}

static int64_t startup_ms_of(const struct engine *engine, const struct pod_record *pod)
{
    return pod->is_restored ? engine->scenario->defragment.checkpoint_ms
                            : engine->scenario->delays_ms[DELAY_POD_STARTUP];
}

static void start_containers(struct engine *engine, struct pod_record *pod)
{
    enter(engine, pod, PHASE_STARTING, CAUSE_STARTUP);
    schedule_step(engine, pod, engine->now_ms + startup_ms_of(engine, pod), TASK_POD_STEP,
                  finish_starting);
}

static void finish_preparing(struct engine *engine, struct timed_task task)
{
    start_containers(engine, take_step(engine, task));
}

void pod_hand_to_kubelet(struct engine *engine, struct pod_record *pod)
{
    const struct shape_traits *shape = shape_of(engine, pod)->traits;
    struct node_record *node = &engine->nodes[pod->held.node];
    struct gpu_work *gpu_work = private_of(engine)->gpu_work;
    /* A pod of the starting state is running already. */
    bool was_running = shape->admitted && !shape->life.is_starting && !pod->has_started &&
                       engine->now_ms == pod_at(engine->pods, pod->number)->arrival_ms;

    if (node->plugin_hangs && !was_running)
        node->kubelet_is_stuck |=
            asks_device_plugin(mig_request_spec(shape_of(engine, pod)->pod.request));
    if (node->kubelet_is_stuck && !was_running) {
        notify(engine, STEP_BLOCKED, pod);
        return;
    }
    if (pod_will_be_refused(engine, pod)) {
        pod_end(engine, pod, pod->has_started ? POD_LOST : POD_REJECTED, ADMISSION_ERROR);
        return;
    }

    int64_t ready_ms =
        gpu_work ? gpu_work_prepare(gpu_work, &pod->held, was_running ? AT_ONCE : engine->now_ms)
                 : 0;
    int64_t startup_ms = was_running ? 0 : startup_ms_of(engine, pod);

    pod->accepted_ms = engine->now_ms;
    notify(engine, STEP_ACCEPTED, pod);
    pod->starts_ms = MAX(ready_ms, engine->now_ms) + startup_ms;
    pace_plan_end(engine, pod, pod->starts_ms);
    if (pod->ends_ms != NO_END)
        departures_add(private_of(engine)->departures, pod);
    if (shape->stall) {
        enter(engine, pod, PHASE_STARTING, CAUSE_STARTUP);
    } else if (ready_ms > engine->now_ms) {
        enter(engine, pod, PHASE_PREPARING, CAUSE_RECONFIGURATION);
        schedule_step(engine, pod, ready_ms, TASK_POD_STEP,
                      startup_ms ? finish_preparing : finish_starting);
    } else if (startup_ms) {
        start_containers(engine, pod);
    } else {
        run(engine, pod);
    }
}

/* 4. Running */

static inline void cancel_tasks(struct engine *engine, struct pod_record *pod)
{
    if (pod->next_step)
        engine_cancel(engine, &pod->next_step);
    if (pod->give_up)
        engine_cancel(engine, &pod->give_up);
}

static void run(struct engine *engine, struct pod_record *pod)
{
    enter(engine, pod, PHASE_RUNNING, NO_CAUSE);
    cancel_tasks(engine, pod);
    notify(engine, STEP_STARTED, pod);
    pod->has_started = true;
    pod->is_down = false;
    if (pod->left_ms == 0) /* It has finished before the next pod is tried. */
        pod_end(engine, pod, POD_FINISHED, NULL);
}

void pod_depart(struct engine *engine, struct pod_record *pod)
{
    pod->ends_ms = NO_END;
    if (pod->ends_by_deadline)
        pod_end(engine, pod, POD_DEADLINE_EXCEEDED, "DeadlineExceeded");
    else if (pod->phase == PHASE_RUNNING)
        pod_end(engine, pod, POD_FINISHED, NULL);
    else if (shape_of(engine, pod)->traits->stall)
        pod_end(engine, pod, POD_DELETED, shape_of(engine, pod)->traits->stall);
    else
        run(engine, pod); /* Its duration is 0, so it is due just as it starts. */
}

/* 5. Ended, or recreated */

static inline void release(struct engine *engine, struct pod_record *pod)
{
    struct engine_private *own = private_of(engine);
    const struct mig_pod *asked = &shape_of(engine, pod)->pod;
    const struct mig_node_status *status = mig_node_status(engine->cluster, pod->held.node);

    if (pod->ends_ms != NO_END)
        departures_cancel(own->departures, pod);
    pod->ends_ms = NO_END;
    node_pods_remove(engine, pod);
    pod->held_units = status->held_units;
    if (pod->is_uneven && pod->phase == PHASE_RUNNING)
        pod->ran_ms += engine->now_ms - pod->since_ms;

    enum mig_status result = mig_cluster_release(engine->cluster, asked, &pod->held);

    if (result != MIG_OK)
        fail_on_pod(engine, pod, "cannot release", result);
    pod->held_units -= status->held_units;
    mig_scheduler_observe(engine->scheduler, MIG_POD_RELEASED, asked, &pod->held);
    if (own->gpu_work)
        gpu_work_clean_up(own->gpu_work, &pod->held, engine->now_ms);
    node_changes_add(&engine->supplies->changes, pod->held.node);
    notify(engine, STEP_RELEASED, pod);
    note_room(engine, pod->held.node);
}

static void withdraw(struct engine *engine, struct pod_record *pod)
{
    pod_dequeue(engine, pod);
    private_of(engine)->must_serve |= !private_of(engine)->queue_kind->passes_over;
}

void pod_end(struct engine *engine, struct pod_record *pod, enum pod_state end, const char *reason)
{
    struct engine_private *own = private_of(engine);

    if (pod_is_bound(pod))
        release(engine, pod);
    else if (pod->phase == PHASE_QUEUED)
        withdraw(engine, pod);
    enter(engine, pod, PHASE_SUBMITTED, NO_CAUSE);
    cancel_tasks(engine, pod);
    engine->unplanned_changes += end != POD_FINISHED;
    if (end == POD_PREEMPTED || end == POD_EVICTED || end == POD_LOST || end == POD_DELETED)
        pod_names_release(own->names, pod->number); /* A pod that completes keeps its name. */
    engine->records[pod->number] = NULL;
    own->record_count--;
    pod->end = end;
    pod->reason = reason;
    notify(engine, STEP_ENDED, pod);
    pod->next_on_node = own->spare_records;
    own->spare_records = pod;
}

enum controller pod_recreated_by(const struct engine *engine, const struct pod_record *pod)
{
    return lifecycle_controller(rules_of(engine, pod));
}

static void recreate(struct engine *engine, struct pod_record *pod, int64_t delay_ms)
{
    uint32_t successor = rules_of(engine, pod)->successor;

    notify(engine, STEP_REPLACED, pod);
    if (pod->has_started && !pod->is_down)
        plan_to_give_up(engine, pod);
    pod->is_down = pod->has_started;
    pod->has_joined = false;
    if (successor && engine->shapes[successor - 1].can_run)
        pod->shape = successor - 1;
    if (pod->end != POD_MOVED)
        pod_admit_later(engine, pod, engine->now_ms + delay_ms, TASK_RECREATE);
}

void pod_lose_place(struct engine *engine, struct pod_record *pod, struct loss loss)
{
    enum controller controller = loss.for_good ? CONTROLLER_NONE : pod_recreated_by(engine, pod);

    pace_make_uneven(pod);
    if (pod_is_bound(pod))
        release(engine, pod);
    pod->end = loss.end;
    pod->reason = loss.reason;
    pod->is_restored = loss.end == POD_MOVED &&
                       engine->scenario->defragment.checkpoint_ms != NO_CHECKPOINT &&
                       (pod->phase == PHASE_RUNNING || pod->is_restored);
    pod->keeps_work = pod->is_restored || controller == CONTROLLER_DEPLOYMENT ||
                      controller == CONTROLLER_DAEMON_SET;
    notify(engine, STEP_DISRUPTED, pod);
    pace_stop(engine, pod);
    engine_cancel(engine, &pod->next_step);
    if (pod->phase == PHASE_QUEUED)
        withdraw(engine, pod);
    pod_hold(engine, pod, CAUSE_NODE_FAULT); /* Only a lost node delays its recreation. */
    engine->unplanned_changes++;
    if (controller == CONTROLLER_NONE)
        pod_end(engine, pod, loss.end, loss.reason);
    else
        recreate(engine, pod, loss.delay_ms);
}

void pod_leave_for(struct engine *engine, struct pod_record *pod, struct pod_record *waiting,
                   const char *reason)
{
    waiting->victim = pod->number;
    notify(engine, STEP_DISPLACES, waiting);
    pod_lose_place(engine, pod, (struct loss){.end = POD_MOVED, .reason = reason});
}

void pod_outlast_run(struct engine *engine, struct pod_record *pod)
{
    notify(engine, STEP_OUTLASTS_RUN, pod);
    enter(engine, pod, pod->phase, NO_CAUSE);
}
