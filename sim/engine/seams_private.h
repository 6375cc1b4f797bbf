/* The rest of a running engine, which only the files of sim/engine see. */
#ifndef SIM_ENGINE_SEAMS_PRIVATE_H
#define SIM_ENGINE_SEAMS_PRIVATE_H

#include "sim/engine/departures.h"
#include "sim/engine/seams.h"
#include "sim/supply/supplies.h"

#define MOST_OBSERVERS 31

/* Each list of these ends with one whose function is NULL. */
struct listener {
    union {
        step_f *on_step;
        void (*on_node)(void *state, const struct engine *engine, uint32_t node);
        void (*on_clock)(void *state, const struct engine *engine, int64_t to_ms);
    };
    void *state;
};

struct engine_private {
    struct engine engine;
    const struct queue_kind *queue_kind;
    void *queue;
    bool must_serve;
    bool was_woken;    /* By engine_wake_queue(), since the last serving began. */
    int64_t retry_ms;  /* When the policy wants to see declined pods again, or NO_END. */
    uint32_t last_fit; /* Where attempt_could_succeed() looks first. */
    uint64_t bindings;

    struct departures *departures;
    GSequence *tasks;
    struct timed_task prompt_task; /* Its `run` is NULL if there is none. */
    int64_t next_listed_ms;        /* Of `tasks` alone. */
    int64_t next_task_ms;

    struct pod_record *spare_records; /* Linked by `next_on_node`. */
    size_t record_count;

    void *admissions[ADMISSIONS];
    struct pod_names *names;
    struct gpu_work *gpu_work;     /* NULL if instances take no time. */
    struct preemption *preemption; /* NULL if no pod could preempt another. */

    size_t observer_count;
    struct listener on_node[MOST_OBSERVERS + 1];
    struct listener on_clock[MOST_OBSERVERS + 1];
    struct listener on_step[STEPS][MOST_OBSERVERS + 1];
};

extern const struct admission *const admissions[ADMISSIONS];

static inline struct engine_private *private_of(const struct engine *engine)
{
    return (struct engine_private *)engine;
}

static inline void notify(const struct engine *engine, enum step step, const struct pod_record *pod)
{
    for (const struct listener *each = private_of(engine)->on_step[step]; each->on_step; each++)
        each->on_step(each->state, engine, pod);
}

/* Stop the run, since the library would not carry out what the policy decided. */
void fail_on_pod(struct engine *engine, const struct pod_record *pod, const char *lead,
                 enum mig_status status);

/* Let the queue know, if any pod waits in it. */
static inline void note_room(struct engine *engine, uint32_t node)
{
    struct engine_private *own = private_of(engine);

    if (!engine->queued)
        return;
    if (own->queue_kind->note_room)
        own->queue_kind->note_room(own->queue, node);
    own->must_serve = true;
}

#endif
