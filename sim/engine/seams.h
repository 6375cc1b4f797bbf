/* The four ways to add to the engine without changing it. sim/registry.h lists what is added. */
#ifndef SIM_ENGINE_SEAMS_H
#define SIM_ENGINE_SEAMS_H

#include "sim/engine/state.h"
#include "sim/registry.h"
#include "sim/results/result.h"

/* What can happen to a pod, in the order of life_cycle.c. */
enum step {
    STEP_REFUSED, /* On arrival: it is rejected, or can never fit. It has no other step. */
    STEP_SUBMITTED,
    STEP_TAKES_QUOTA, /* Its workload is admitted. sim/quota/admission.h says what it has got. */
    STEP_FREES_QUOTA, /* It has ended, or its workload is evicted. It still has what it had got. */
    STEP_QUEUED,
    STEP_LEFT_WAITING, /* It has arrived, and was not bound at once. */
    STEP_PREEMPTS,     /* Its `victim`. */
    STEP_DISPLACES,    /* Its `victim` is about to be moved for it. */
    STEP_DEQUEUED,
    STEP_BOUND,
    STEP_BLOCKED, /* Its kubelet is stuck. */
    STEP_ACCEPTED,
    STEP_WAITED,   /* A wait outside the queue ends, which had its `cause` from `since_ms` on. */
    STEP_STARTED,  /* `has_started` and `is_down` are still as before. */
    STEP_DUE_NEXT, /* No other is likely to leave its node before it. Only a hint for caches. */
    STEP_RELEASED,
    STEP_DISRUPTED, /* It is preempted, evicted, lost, deleted or moved. Its phase is as before. */
    STEP_REPLACED,  /* Its controller will recreate it. `is_down` is still as before. */
    STEP_RESUBMITTED,
    STEP_ENDED,
    STEP_OUTLASTS_RUN,
    STEPS
};

typedef void step_f(void *state, const struct engine *engine, const struct pod_record *pod);

/* Is told of what happens. Any member may be NULL. An observer only looks, unless it belongs to an
 * agent or a stage of admission: that may schedule tasks, and at a pod's end it may end others. */
struct observer {
    step_f *on[STEPS];
    /* A node has changed other than by a pod's coming or going. */
    void (*on_node)(void *state, const struct engine *engine, uint32_t node);
    /* The present state lasts until `to_ms`, which may be now. Called before each event. */
    void (*on_clock)(void *state, const struct engine *engine, int64_t to_ms);
};

/* One number of the result, never below 0, which an observer works out. */
struct figure_kind {
    size_t state_size; /* The state starts as so many zero bytes. */
    struct observer observer;
    double (*value)(const void *state); /* After the run. */
};

/* With `whole_line`, all queued pods that ask for the same are meant. */
typedef void declined_f(void *data, const struct pod_record *pod, bool whole_line);

/* The order in which admitted pods are tried. A gang is in the queue as one pod, its leader. */
struct queue_kind {
    const char *summary; /* A sentence for the report. */
    void *(*create)(struct engine *engine);
    void (*add)(void *queue, struct pod_record *pod);
    void (*remove)(void *queue, struct pod_record *pod); /* It has been placed, or has ended. */
    /* Call attempt_pod() for the pods whose turn it is. One that is placed is removed meanwhile.
     * It may have preempted others, and that room brings no new call, so start from the front. */
    void (*serve)(void *queue);

    /* The rest is optional. */

    void (*destroy)(void *queue); /* For what is not in the engine's arena. */

    /* Take an admitted pod: try it at once, or pod_enqueue() it. By default it is queued, and the
     * queue is served. `follows_gang` says that its gang has been placed this very moment. */
    void (*submit)(void *queue, struct pod_record *pod, bool follows_gang);
    void (*note_room)(void *queue, uint32_t node); /* Before `serve`: this node has gained some. */
    /* Likewise: this line minds its peers, and may now fit a node that has gained none. */
    void (*note_peers)(void *queue, uint32_t line);
    /* Name the pods that the policy, and not the queue, holds back if they fit. */
    void (*list_declined)(void *queue, declined_f *visit, void *data);
    const char *holds_back; /* For the pod log, after "it fits, but". */
    bool passes_over;       /* No pod holds up another, so one that fits waits for the policy. */
    bool is_strict;         /* The first pod holds up all others. */
};

/* A stage that a pod must pass before it is queued. */
struct admission {
    void *(*create)(struct engine *engine); /* NULL if the run has no work for it. */
    void (*destroy)(void *state);           /* May be NULL. */
    /* False holds the pod, until the stage calls pod_admit() for it. That begins again with the
     * first stage, and so does a pod that is recreated. */
    bool (*admit)(void *state, struct engine *engine, struct pod_record *pod);
};

/* Acts on the cluster when a task or an observer of its own wakes it. */
struct agent {
    void *(*create)(struct engine *engine); /* NULL if the run has no work for it. */
    void (*conclude)(void *state, struct run_result *result); /* These two may be NULL. */
    void (*destroy)(void *state);
};

#define DECLARE_QUEUE(name) extern const struct queue_kind queue_##name;
#define DECLARE_ADMISSION(name) extern const struct admission admission_##name;
#define DECLARE_AGENT(name) extern const struct agent agent_##name;
#define DECLARE_FIGURE(group, name, unit, traits) extern const struct figure_kind figure_##name;
FOR_EACH_QUEUE(DECLARE_QUEUE)
FOR_EACH_ADMISSION(DECLARE_ADMISSION)
FOR_EACH_AGENT(DECLARE_AGENT)
FOR_EACH_FIGURE(DECLARE_FIGURE)

#define NUMBER_ADMISSION(name) ADMISSION_##name,
enum admission_number {
    FOR_EACH_ADMISSION(NUMBER_ADMISSION) ADMISSIONS
};

/* The state of a stage of admission, as its `create` returned it. */
void *engine_stage(const struct engine *engine, enum admission_number stage);

/* For a stage of admission that has steps of its own. */
void engine_tell(const struct engine *engine, enum step step, const struct pod_record *pod);

const struct queue_kind *queue_of(const struct scenario *scenario);

/* Observers are told in the order in which they were added. */
void engine_watch(struct engine *engine, const struct observer *observer, void *state);

/* For an agent that has changed a node's service, layout or node_record. */
void engine_note_node(struct engine *engine, uint32_t node);

/* Have the queue served at this instant. */
void engine_wake_queue(struct engine *engine);

/* When the next pod leaves its node by itself, or NO_END. */
int64_t engine_next_departure_ms(const struct engine *engine);
const struct pod_record *engine_next_departure(const struct engine *engine); /* Or NULL. */

/* Show `visit` the pods that will, the earliest first, for as long as it returns true. */
void engine_preview_departures(const struct engine *engine,
                               bool (*visit)(void *data, struct pod_record *pod), void *data);

/* The queue's `list_declined`, if it has one. */
void engine_list_declined(const struct engine *engine, declined_f *visit, void *data);

/* The order of tasks within one instant. Finishes come before them all, the queue is served just
 * before TASK_MOVE, and arrivals come just before TASK_GIVE_UP_ON_ARRIVAL. */
enum task_kind {
    TASK_POD_STEP,
    TASK_NODE,
    TASK_EVENT,
    TASK_MOVE,
    TASK_ADMIT,
    TASK_GIVE_UP,
    TASK_FOLLOW_GANG,
    TASK_RECREATE,
    TASK_GIVE_UP_ON_ARRIVAL,
    TASK_SCALE,
};

/* Tasks are done by time, kind, subject and position. */
struct timed_task {
    int64_t at_ms;
    enum task_kind kind;
    uint32_t subject; /* A pod, a node or an event. */
    void (*run)(struct engine *engine, struct timed_task task);
    void *state;
    uint32_t position; /* These two are for the caller's own use. */
    uint32_t round;
};

/* The handle is good until the task is run or cancelled. */
GSequenceIter *engine_schedule(struct engine *engine, struct timed_task task);

/* The one task of this instant that is too frequent for the sorted list: Kueue's next cycle. It is
 * done last of its kind, and takes the place of one that is not yet done. */
void engine_prompt(struct engine *engine, struct timed_task task);

/* Clears the handle, which may be NULL already. */
void engine_cancel(struct engine *engine, GSequenceIter **handle);

#endif
