/* A workload, and the line in which it waits with the others of its shape. */
#ifndef SIM_KUEUE_WORKLOAD_H
#define SIM_KUEUE_WORKLOAD_H

#include "policies/support/prefetch.h"
#include "sim/kueue/books.h"
#include "sim/kueue/terms.h"

enum workload_state {
    WORKLOAD_OUTSIDE,
    WORKLOAD_WAITING,
    WORKLOAD_ADMITTED
};

/* What orders workloads in their queue. */
struct queue_key {
    int64_t queued_ms;
    uint64_t sequence; /* Of its submission. */
    int32_t priority;
    bool is_sticky;
};

struct kueue_workload {
    struct shape_line *line;
    struct cluster_queue *queue; /* Its line's, nearer at hand. */
    struct queue_key key;
    bool has_cursor;
    bool is_victim; /* In the cycle that is running. */
    enum workload_state state;
    struct kueue_workload *previous;
    struct kueue_workload *next;

    struct tier *tier; /* These two are for admitted.h. */
    uint32_t place;
    uint32_t capacity; /* Of each of its three arrays. */
    int64_t admitted_ms;
    struct usage usage;
    uint32_t *flavors; /* By choice of its line. */
    uint64_t mark;     /* What it adds to the hash of the admitted workloads. */

    uint32_t *cursor; /* By choice: the place of the flavor at which the next scan starts. */
    uint64_t cursor_cycle;
    uint64_t cursor_generation;

    const char *name;
    uint32_t serial;
    void *tag;
};

/* What one pod set asks of one resource group, for which it gets one flavor. */
struct flavor_choice {
    uint32_t set;
    uint32_t group;
    const struct resource_group *given;
    uint32_t first_cell;   /* Of the group, in its queue. */
    const uint32_t *pairs; /* Laid out like the group's quotas. */
    const bool *barred_flavors;
    const struct quota_amount *requests; /* By place of the resource in the group. */
    uint32_t request_count;
};

/* What orders heads before their priority and age do. The lower comes first. */
struct standing {
    uint32_t level; /* Under fair sharing, 1 if the node would borrow what the head asks for. */
    double share;
};

enum line_place {
    LINE_EMPTY,
    LINE_IN_ORDER,
    LINE_EARLY,
    LINE_LATE
};

/* What a walk of the tree reads comes first, to be in few cache lines. */
struct shape_line {
    struct shape_line *left;
    struct shape_line *right;
    uint32_t size;   /* Of its subtree. */
    uint32_t before; /* The size of the left one. */
    uint32_t lot;    /* A parent's is not below its children's. */

    /* See hopeless.h. Both arrays are by cell of the queue. */
    bool is_watching;
    bool has_unwatched; /* This and the next two are of its subtree. */
    bool knows_least;
    int64_t *least;
    int64_t *watched;

    struct queue_key key; /* Of its first workload. */
    struct kueue_workload *first;
    struct cluster_queue *queue;

    /* If it has one flavor for everything, and asks for no more than its queue's own quota: what it
     * would hold. Such a line never ends as NoFit. Otherwise the count is 0. */
    struct usage fixed_usage;
    struct standing standing;     /* With that usage, among the queue's siblings, */
    uint64_t standing_generation; /* while its queue has this generation. */

    struct kueue_workload *last;
    struct kueue_workload *latest; /* That was added, if it is still there. */
    const struct workload_spec *spec;
    const struct flavor_choice *choices; /* By rising pod set. */
    uint32_t choice_count;
    uint32_t request_count; /* Of all the choices. */
    uint32_t open_choices;  /* Those among several flavors. */
    uint32_t uncovered_set; /* The first with a resource that no group covers, or the set count. */
    enum line_place place;
    uint64_t parked_until; /* While it is empty, it is parked before the wake of this number. */
};

/* Its choices and their requests follow it. */
static inline void line_prefetch(const struct shape_line *line)
{
    prefetch_bytes(line, sizeof *line + 2 * sizeof(struct flavor_choice));
}

static inline bool choice_bars(const struct flavor_choice *choice, uint32_t place)
{
    return choice->barred_flavors && choice->barred_flavors[choice->given->flavors[place]];
}

static inline bool key_outranks(const struct queue_key *a, const struct queue_key *b)
{
    if (a->priority != b->priority)
        return a->priority > b->priority;
    return a->queued_ms != b->queued_ms ? a->queued_ms < b->queued_ms : a->sequence < b->sequence;
}

/* The order within a ClusterQueue. */
static inline bool key_precedes(const struct queue_key *a, const struct queue_key *b)
{
    return a->is_sticky != b->is_sticky ? a->is_sticky : key_outranks(a, b);
}

/* Kubernetes records times in whole seconds. */
static inline int64_t whole_second(int64_t ms)
{
    return (ms >= 0 ? ms : ms - 999) / 1000;
}

static inline uint64_t stir(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

#endif
