/* The scenario's `events`, read and aimed at their nodes. */
#ifndef SIM_SCENARIO_EVENTS_H
#define SIM_SCENARIO_EVENTS_H

#include "traces/loader/loader.h"

#define FOR_GOOD INT64_MAX

enum action {
    HANG_PLUGIN,
    STOP_PLUGIN,
    FAIL_NODE,
    FAIL_GPU,
    CORDON,
    DRAIN,
    UNCORDON,
    RECOVER,
    ADD_NODES,
    SET_MIG,
    DELETE_POD,
};

extern const char *const action_names[];

/* What a change of layout does about pods on the GPUs that it has to rebuild. */
enum if_busy {
    BUSY_FAIL,
    BUSY_WAIT,
    BUSY_EVICT,
};

struct event {
    struct location at;
    enum action action;
    int64_t at_ms;
    int64_t for_ms; /* Or FOR_GOOD. */
    int64_t every_ms;
    int64_t batch;
    int64_t mtbf_ms; /* 0 unless it occurs at random. */
    uint32_t *nodes;
    size_t node_count;
    bool only_mig;
    bool evicts;
    const struct value *gpus; /* NULL for one drawn at random. */
    const struct value *pods; /* One name, or a list. */
    enum if_busy if_busy;
    const struct mig_node_spec *layouts; /* One for each of `nodes`. */
};

/* When the event first reaches the node at this position of its list. */
static inline int64_t event_reaches_ms(const struct event *event, size_t position)
{
    return event->at_ms + (int64_t)position / event->batch * event->every_ms;
}

/* Appends to `events`, of struct event, and may add nodes. `list` may be NULL. */
bool events_read(struct loader *loader, const struct value *list, GArray *events, GError **error);

/* Once the pods are known: append a cordon for each node that closed during a history. */
void events_add_closings(struct loader *loader, GArray *events);

/* Once the pods are known: refuse a layout whose product label would change where one may run. */
bool event_check_labels(const struct loader *loader, const struct event *event, GError **error);

#endif
