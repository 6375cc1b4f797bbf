/* What is due at a set time, other than arrivals and finishes. */
#ifndef SIM_ENGINE_AGENDA_H
#define SIM_ENGINE_AGENDA_H

#include <glib.h>
#include <stdint.h>

/* The order within one instant. The waiting pods are tried just before TASK_GIVE_UP. */
enum task_kind {
    TASK_POD_STEP,
    TASK_REFRESH_NODE,
    TASK_EVENT,
    TASK_GIVE_UP,
    TASK_FOLLOW_GANG,
    TASK_RECREATE,
    TASK_GIVE_UP_LATE, /* After the arrivals, for a pod that is one of them. */
};

struct task {
    int64_t at_ms;
    enum task_kind kind;
    uint32_t subject;  /* A pod, a node or an event. */
    uint32_t position; /* In an event's list of nodes. */
    uint32_t round;    /* How often the event has struck that node before. */
};

/* Tasks come by time, kind, subject and position. */
GSequence *agenda_create(void);
GSequenceIter *agenda_add(GSequence *agenda, struct task task);

/* Remove the task and clear the handle, which may be NULL already. */
void agenda_cancel(GSequenceIter **handle);

/* The first task; one at INT64_MAX if there is none. */
struct task agenda_peek(GSequence *agenda);
void agenda_drop_first(GSequence *agenda);

#endif
