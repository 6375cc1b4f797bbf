/* The inside of a running engine, and what its files offer each other. */
#ifndef SIM_ENGINE_STATE_H
#define SIM_ENGINE_STATE_H

#include "migpolicy/migpolicy.h"
#include "sim/causes/causes.h"
#include "sim/engine/agenda.h"
#include "sim/engine/departures.h"
#include "sim/explain/story.h"
#include "sim/figures/gpu_usage.h"
#include "sim/queue/waiting.h"

enum phase {
    PHASE_APART, /* Not in the queue yet: it is gated, waits for its gang, or is being recreated. */
    PHASE_QUEUED,
    PHASE_ENDING,  /* Taken off its node, and about to be freed. */
    PHASE_BLOCKED, /* From here on it is bound. */
    PHASE_PREPARING,
    PHASE_STARTING,
    PHASE_RUNNING,
};

/* A pod from its arrival to its end, in a run where something can disturb it. */
struct life {
    uint32_t pod;
    uint32_t shape;
    enum phase phase;
    enum cause cause; /* Of the present phase, unless it is queued or runs. */
    int64_t since_ms;
    int64_t left_ms; /* Of its duration, or RUNS_TO_THE_END. */
    int64_t lost_ms;
    struct mig_decision held;
    int64_t admitted_ms;
    int64_t start_order;
    int64_t ends_ms; /* NO_END unless it has a departure. */
    uint32_t departure;
    bool ends_by_deadline;
    GSequenceIter *step;
    GSequenceIter *give_up;
    GList link; /* Among its node's residents. */
};

#define FOR_EACH_LINK(link, queue)                                                                 \
    for (GList *link = (queue)->head; (link) != NULL; (link) = (link)->next)

struct engine {
    struct outcomes *outcomes;
    struct run_result *result;
    const struct scenario *scenario;
    struct mig_cluster *cluster;
    const struct compiled_shape *shapes;
    struct mig_scheduler *scheduler;
    struct departures *departures;
    struct waiting *waiting;
    struct gpu_usage *usage;
    struct causes *causes;
    GSequence *agenda;
    int64_t now_ms;
    int64_t retry_ms; /* When the policy wants to see declined pods again, or NO_END. */
    bool must_serve;  /* Something has happened that the waiting pods should hear of. */
    unsigned snapshots_taken;
    uint32_t arrived;
    uint32_t handled; /* Pods that have been bound, or never joined the queue. */
    gint *progress;
    GError *error;

    /* A run in which pods only wait, start and finish needs none of the rest. */
    struct life **lives; /* By pod. */
    size_t life_count;
    int64_t bindings;
    int64_t strikes_until_ms; /* When random events stop. */
    GQueue *residents;        /* By node, in the order of binding. */
    struct nodes *nodes;
    struct gpu_work *gpu_work;
    struct names *names;
    struct gang_state *gangs;
    struct preemption *preemption; /* These two only where they apply. */
    struct backfill *backfill;
};

static inline uint32_t shape_now(const struct engine *engine, uint32_t pod)
{
    return engine->lives ? engine->lives[pod]->shape : pod_at(engine->outcomes->pods, pod)->shape;
}

/* Does the pod's present wait belong to its pending time? */
static inline bool wait_is_counted(const struct engine *engine, uint32_t pod)
{
    const struct outcomes *outcomes = engine->outcomes;

    return !outcomes->of_pod[pod].started && pod >= outcomes->warmed_up &&
           !(outcomes->uncounted && outcomes->uncounted[pod]);
}

/* The story to tell, if it is this pod's; else NULL. */
static inline struct story *story_of(const struct engine *engine, uint32_t pod)
{
    struct story *story = engine->outcomes->story;

    return story && story->pod == pod ? story : NULL;
}

#endif
