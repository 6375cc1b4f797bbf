/* A queue's admitted workloads in the order in which they would be evicted, and what those of each
 * priority hold together. */
#ifndef SIM_KUEUE_ADMITTED_H
#define SIM_KUEUE_ADMITTED_H

#include "sim/kueue/workload.h"

/* The workloads of one priority, in a treap. A new one mostly comes first, and is added at once. */
struct tier {
    int32_t priority;
    struct kueue_workload *root;
    struct kueue_workload *first;
    int64_t held[]; /* By pair. */
};

struct admitted {
    struct tier **tiers; /* By rising priority. None is empty. */
    uint32_t tier_count;
    uint32_t workloads;
    GPtrArray *made; /* It holds `tiers`, and after them the spare ones. */
    uint32_t pair_count;
    struct arena *arena;
};

struct admitted *admitted_create(struct arena *arena, uint32_t pair_count);

/* Its priority, usage and time of admission stay as they are until it is removed. */
void admitted_add(struct admitted *admitted, struct kueue_workload *workload);
void admitted_remove(struct admitted *admitted, struct kueue_workload *workload);

/* A set of pairs, in which several may share a bit. The highest bit is left free. */
static inline uint64_t pair_bits(struct usage usage)
{
    uint64_t bits = 0;

    for (uint32_t i = 0; i < usage.count; i++)
        bits |= UINT64_C(1) << usage.amounts[i].index % 63;
    return bits;
}

/* The next of its tier that has one of these bits, or NULL. */
struct kueue_workload *admitted_next(const struct kueue_workload *workload, uint64_t pairs);

/* The order of victims: lower priority, then later admission, then the UID. */
bool workload_goes_first(const struct kueue_workload *a, const struct kueue_workload *b);

#endif
