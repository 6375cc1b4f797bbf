/* The pods of one line by age, for finding the oldest that runs no longer than a given time. */
#ifndef SIM_QUEUE_RUN_LENGTHS_H
#define SIM_QUEUE_RUN_LENGTHS_H

#include <stdbool.h>
#include <stdint.h>

#include "traces/input/arena.h"

struct run_lengths *run_lengths_create(struct arena *arena);

/* `order` must rise from call to call. INT64_MAX is a pod that never ends. */
void run_lengths_add(struct run_lengths *lengths, uint64_t order, uint32_t pod, int64_t length_ms);
void run_lengths_remove(struct run_lengths *lengths, uint64_t order);

int64_t run_lengths_shortest_ms(const struct run_lengths *lengths); /* A pod has been added. */

/* False if there is none. `most_ms` must be below INT64_MAX. */
bool run_lengths_first_within(const struct run_lengths *lengths, int64_t most_ms, uint32_t *pod);

#endif
