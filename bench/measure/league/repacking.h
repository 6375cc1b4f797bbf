/* The fewest GPUs that could hold some instances if they were placed afresh, found with GLPK.
 * It bounds a snapshot. No schedule that leaves running pods in place need be able to reach it. */
#ifndef BENCH_MEASURE_LEAGUE_REPACKING_H
#define BENCH_MEASURE_LEAGUE_REPACKING_H

#include "migpolicy/geometry.h"

/* `counts` is by profile. Returns -1 if the solver fails. */
int repacking_fewest_gpus(const struct mig_geometry *geometry,
                          const unsigned counts[MIG_MAX_PROFILES]);

#endif
