/* A clock for each of many pod sizes. Advancing those up to some CPU and memory, and reading one,
 * each take about log² steps: it is a wavelet tree over CPU, with Fenwick trees over memory. */
#ifndef SIM_CAUSES_SIZE_CLOCKS_H
#define SIM_CAUSES_SIZE_CLOCKS_H

#include "sim/supply/request_supply.h"

/* It sorts the sizes, and needs them no longer. */
struct size_clocks *size_clocks_create(struct arena *arena, struct pod_size *sizes, uint32_t count);

/* Those with more CPU than `above_cpu_milli`, and no more of anything than `most`. */
void size_clocks_advance(struct size_clocks *clocks, int64_t above_cpu_milli, struct pod_size most,
                         double ms);

double size_clocks_read(const struct size_clocks *clocks, struct pod_size size); /* One of them. */

#endif
