/* The pods of one line by age, for finding the oldest that runs no longer than a given time. */
#ifndef SIM_QUEUE_RUN_LENGTHS_H
#define SIM_QUEUE_RUN_LENGTHS_H

#include <stdbool.h>
#include <stdint.h>

#include "traces/input/arena.h"

struct run_length {
    uint64_t order;
    uint32_t pod;
};

/* `positions` has room for every pod. All lines may share it, and it need not be zeroed. */
struct run_lengths *run_lengths_create(struct arena *arena, uint32_t *positions);

/* It must be the youngest. A length of INT64_MAX is that of a pod that never ends. */
void run_lengths_add(struct run_lengths *lengths, struct run_length pod, int64_t length_ms);
void run_lengths_remove(struct run_lengths *lengths, uint32_t pod);

int64_t run_lengths_of(const struct run_lengths *lengths, uint32_t pod);
int64_t run_lengths_shortest_ms(const struct run_lengths *lengths);

/* NULL if there is none. `most_ms` must be below INT64_MAX. */
const struct run_length *run_lengths_first_within(const struct run_lengths *lengths,
                                                  int64_t most_ms);

#endif
