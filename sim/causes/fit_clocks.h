/* For how long a lone pod of each size has had room. Behind a queue that holds pods back, that
 * begins and ends for thousands of sizes at each event. But the sizes that have room lie below a
 * staircase whose corners are the largest offers, and few of its steps change at a time. */
#ifndef SIM_CAUSES_FIT_CLOCKS_H
#define SIM_CAUSES_FIT_CLOCKS_H

#include "sim/supply/request_supply.h"

/* It sorts the sizes, and needs them no longer. */
struct fit_clocks *fit_clocks_create(struct arena *arena, struct request_supply *supply,
                                     struct pod_size *sizes, uint32_t count);

/* Returns false, and counts nothing, unless the sizes without room are sure to lack CPU or memory.
 */
bool fit_clocks_advance(struct fit_clocks *clocks, double elapsed_ms);

double fit_clocks_read(const struct fit_clocks *clocks, struct pod_size size); /* One of them. */

#endif
