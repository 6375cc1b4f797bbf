/* A queue's admitted workloads in the order in which they would be evicted, and what those of each
 * priority hold together. */
#ifndef SIM_KUEUE_ADMITTED_H
#define SIM_KUEUE_ADMITTED_H

#include "sim/kueue/workload.h"

/* The workloads of one priority, with the first victim last. A new one nearly always belongs there,
 * so it is appended, and one that leaves only makes a gap. */
struct tier {
    int32_t priority;
    uint32_t count;
    uint32_t length; /* With the gaps. */
    uint32_t capacity;
    uint32_t sorted;  /* So many places are in order. */
    uint32_t settled; /* So many come before all the others. */
    int64_t latest_second;
    struct kueue_workload **places; /* NULL in a gap. */
    uint64_t *holders;              /* A bit for each place, at [place / 64 * pair count + pair]. */
    int64_t held[];                 /* By pair. */
};

struct admitted {
    struct tier **tiers; /* By rising priority. None is empty. */
    uint32_t tier_count;
    uint32_t workloads;
    uint32_t pair_count;
    GPtrArray *made;   /* It holds `tiers`, and after them the spare ones. */
    GPtrArray *lifted; /* Scratch space. */
    struct arena *arena;
};

struct admitted *admitted_create(struct arena *arena, uint32_t pair_count);

/* Its priority and time of admission stay as they are until it is removed. */
void admitted_add(struct admitted *admitted, struct kueue_workload *workload);
void admitted_remove(struct admitted *admitted, struct kueue_workload *workload);

/* Count its usage in with a `sign` of 1 after it is added, and out with -1 before it changes or is
 * removed. */
void admitted_count(const struct admitted *admitted, const struct kueue_workload *workload,
                    int sign);

/* Start loading what its removal will touch. */
void admitted_prefetch(const struct admitted *admitted, const struct kueue_workload *workload);

/* The first workload of a tier that holds some of these pairs, and the next such; or NULL. */
struct kueue_workload *admitted_first(struct admitted *admitted, struct tier *tier,
                                      struct usage pairs);
struct kueue_workload *admitted_next(const struct admitted *admitted,
                                     const struct kueue_workload *workload, struct usage pairs);

/* The order of victims: lower priority, then later admission, then the UID. */
bool workload_goes_first(const struct kueue_workload *a, const struct kueue_workload *b);

#endif
