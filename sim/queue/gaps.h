/* Could pods of one kind start behind a reservation? The test is about room alone, so what it
 * denies a pod it denies all larger and longer ones, and one test can speak for many lines. It
 * denies only pods whose attempt would fail. */
#ifndef SIM_QUEUE_GAPS_H
#define SIM_QUEUE_GAPS_H

#include "sim/queue/reservation.h"

/* The nodes with room for one kind of pod or gang. They are looked for as far as a test needs. */
struct gaps {
    struct mig_pod least; /* No pod that is tested needs less. It has no peers. */
    uint32_t line;        /* Any of the kind. */
    uint32_t members;     /* So many such pods must start together; 0 for a lone one. */
    bool are_on_own_nodes;
    bool may_share;   /* Some pod of the kind may run past the reservation on its nodes. */
    bool is_foreseen; /* What comes of that is known without an attempt. */
    struct gap *found;
    uint32_t found_count;
    uint32_t capacity;
    uint32_t next_node;
};

/* For a new round, within which no node gains room. */
void gaps_begin(struct gaps *gaps, struct pod_size least);

/* `is_long` says that it would run past the reservation's time. */
bool gaps_may_take(struct gaps *gaps, struct engine *engine, struct reservation *reservation,
                   struct pod_size size, bool is_long);

#endif
