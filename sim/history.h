/* What became of each pod in one run. The engine writes it; figures and logs are read from it. */
#ifndef SIM_HISTORY_H
#define SIM_HISTORY_H

#include "sim/scenario.h"
#include "sim/testbed.h"

#define NOT_STARTED INT64_C(-1)
#define REFUSED_ON_NODE INT64_C(-2)

enum pod_state {
    POD_FINISHED,
    POD_RUNNING,
    POD_PENDING,
    POD_NEVER_FIT,
    POD_REJECTED,
};

struct placement {
    uint32_t node;
    uint32_t device_count;
    size_t first_device;
};

struct history {
    const struct scenario *scenario;
    const struct testbed *testbed; /* In its final state, once the run is over. */
    struct mig_scheduler *scheduler;
    const GArray *pods;
    uint32_t submitted; /* The first so many pods arrived before the end. */
    int64_t end_ms;
    int64_t *start_ms;
    uint32_t *short_of_devices;   /* Per shape. */
    uint32_t first_in_queue;      /* The shape that a fifo queue stopped at. */
    struct placement *placements; /* Per pod, or NULL if no log is wanted. */
    /* From a pod's number to what the policy said of it, if it has not been tried again since. */
    GHashTable *last_words;
    GArray *devices; /* Of struct mig_device. */
};

static inline enum pod_state history_state(const struct history *history, uint32_t index)
{
    const struct pod *pod = pod_at(history->pods, index);
    const struct compiled_shape *shape = &history->testbed->shapes[pod->shape];
    int64_t start_ms = history->start_ms[index];

    if (start_ms >= 0)
        return pod->duration_ms != RUNS_TO_THE_END && start_ms + pod->duration_ms <= history->end_ms
                   ? POD_FINISHED
                   : POD_RUNNING;
    if (start_ms == REFUSED_ON_NODE || shape->source->rejection)
        return POD_REJECTED;
    return shape->can_run ? POD_PENDING : POD_NEVER_FIT;
}

#endif
