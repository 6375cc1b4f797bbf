/* What a queue's head would get as things stand: its flavors, and its victims if it needs any. */
#ifndef SIM_KUEUE_NOMINATION_H
#define SIM_KUEUE_NOMINATION_H

#include "sim/kueue/state.h"

enum head_mode {
    MODE_NO_FIT,
    MODE_PREEMPT,
    MODE_FIT
};

/* Start it zeroed. It may be used again, and nomination_clear() frees its arrays. */
struct nomination {
    struct kueue_workload *workload;
    struct cluster_queue *queue;
    enum head_mode mode;
    uint32_t level; /* Of borrowing. */
    struct usage usage;
    struct usage shortage;
    uint32_t *places; /* Of its flavors in their groups. These two are by choice of its line. */
    uint32_t *cursor;
    bool has_cursor;
    uint32_t capacity;

    struct kueue_workload **victims;
    uint32_t victim_count;
    uint32_t victim_capacity;
};

void nominate(struct kueue *kueue, struct kueue_workload *head, struct nomination *nomination);

/* The same for a head that is known to fail, as far as a cycle needs it. */
void nominate_hopeless(struct kueue *kueue, struct kueue_workload *head,
                       struct nomination *nomination);

void nomination_clear(struct nomination *nomination);

#endif
