/* The scenario's `sweep`: every combination of some values, the last key changing fastest. */
#ifndef BENCH_SWEEP_GRID_H
#define BENCH_SWEEP_GRID_H

#include "sim/scenario/scenario.h"

#define MOST_PARTS 1000000

struct grid {
    const struct value *axes; /* A map from paths to lists. */
    size_t point_count;
};

bool grid_read(const struct scenario *scenario, struct grid *out, GError **error);

/* A map from each path to its value at a point. */
const struct value *grid_settings(const struct grid *grid, size_t point, struct arena *arena);

/* The point that has the middle value of every axis. */
size_t grid_middle(const struct grid *grid);

/* Point 0, and the points that differ from it on one axis, as size_t. Together they have every
 * value of every axis. */
GArray *grid_cross(const struct grid *grid, struct arena *arena);

#endif
