/* For how long some alike pods, of each size, have had room together. Behind a queue that holds
 * pods back, that begins and ends for thousands of sizes at each event. But the sizes that have
 * room lie below a staircase, and few of its steps change at a time. A node has a seat for its j-th
 * pod of any size up to a j-th of what is free, and the staircase is where the seats become too
 * few. */
#ifndef SIM_CAUSES_FIT_CLOCKS_H
#define SIM_CAUSES_FIT_CLOCKS_H

#include "sim/supply/demand.h"

/* For demands that differ from `like` only in these sizes. It sorts them, and needs them no longer.
 */
struct fit_clocks *fit_clocks_create(struct arena *arena, const struct pod_demand *like,
                                     struct pod_size *sizes, uint32_t count);

/* Returns false, and counts nothing, unless the sizes without room are sure to lack CPU or memory.
 */
bool fit_clocks_advance(struct fit_clocks *clocks, double elapsed_ms);

double fit_clocks_read(const struct fit_clocks *clocks, struct pod_size size); /* One of them. */

#endif
