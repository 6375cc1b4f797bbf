#ifndef SIM_QUEUE_FILLERS_PRIVATE_H
#define SIM_QUEUE_FILLERS_PRIVATE_H

#include "sim/engine/turns.h"
#include "sim/queue/gaps.h"
#include "sim/queue/run_lengths.h"

struct filler_line {
    struct run_lengths *lengths; /* Made when first needed. */
    struct pod_size size;
    uint64_t first_order; /* These two are of its first pod, when that last had a turn. */
    int64_t first_length_ms;
    uint32_t kind;
    uint32_t leaf;
    uint64_t insisted_in; /* A round. */
};

/* Of the waiting lines below a branch. */
struct tally {
    uint32_t count;
    uint64_t last_order;
    struct pod_size most;
};

/* Lines that differ only in CPU, memory, priority and peers. A gang counts as those of its members
 * that ask for the same devices as the first, each with the least CPU and memory of any. */
struct kind {
    struct gaps gaps;
    struct size_tree tree; /* Its other measure is the run length. Made when first needed. */
    uint32_t line_count;
    uint32_t position; /* In `busy`. */
    bool is_mixed;     /* Some gang has other members too. */
    enum mig_foresight foresight;

    /* If the policy draws its devices, the attempts that are left out have to be counted. */
    struct tally *counted; /* By branch, or NULL. */
    bool is_uncountable;   /* More than its size decides whether some pod is tried on a node. */

    bool looks_anywhere; /* In this round. Otherwise a line must have fitted one of the next. */
    struct pod_size *noted_room;
    uint32_t noted_count;
};

struct fillers {
    struct engine *engine;
    const struct waiting *waiting;
    struct reservation *reservation;
    struct filler_line *lines;
    struct kind *kinds;
    uint32_t *busy; /* The kinds that have a pod waiting. */
    uint32_t busy_count;
    uint32_t *positions; /* For run_lengths_create(). */
    bool counts_lines;   /* Some kind does. */

    uint64_t round;
    struct kind **taking_part;
    uint32_t part_count;
    uint32_t spent_count; /* So many of the first of them have no pod that may start. */
    GArray *noted_room;   /* Of struct pod_size. The kinds point into it. */
    uint64_t head;        /* Lines up to this place in the queue take no part. */
    uint64_t reached;     /* Pods up to this place have had their turn. */
    uint64_t version;     /* Of the reservation, when the turns were listed. */
    GArray *insisted;     /* Lines. */
    struct turns turns;   /* By place in the queue. The number is a line. */
    uint32_t failures;    /* Pods that were handed out since one last left. */
    uint32_t last_line;   /* Whose pod was last handed out, or NO_SHAPE. */
};

static inline const struct branch *kind_root(const struct kind *kind)
{
    return &kind->tree.branches[1];
}

static inline struct pod_size least_size_of(const struct branch *branch)
{
    return (struct pod_size){branch->least[MEASURE_CPU], branch->least[MEASURE_MEMORY]};
}

#endif
