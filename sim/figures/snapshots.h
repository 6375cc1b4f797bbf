/* A look at the cluster at evenly spaced instants of a run, and at its pods afterwards. */
#ifndef SIM_FIGURES_SNAPSHOTS_H
#define SIM_FIGURES_SNAPSHOTS_H

#include "sim/figures/gpu_usage.h"
#include "sim/figures/outcomes.h"

struct snapshots {
    unsigned count; /* One in the middle of each of so many equal parts. */
    void (*take)(void *data, const struct snapshot *snapshot);
    void *data;
    int64_t span_ms[2]; /* Zeros mean the run's window. */
    void (*conclude)(void *data, const struct outcomes *outcomes); /* May be NULL, like the next. */
    /* From now on a team holds so many more GPUs of its quota. */
    void (*note_quota)(void *data, const char *team, int64_t now_ms, double gpus);
};

struct snapshot_series {
    const struct snapshots *wanted;
    const struct gpu_usage *usage;
    const int64_t *window_ms;
    unsigned taken;
};

/* An observer's `on_clock`, whose state is the series. Call it with NO_END after the run. */
void snapshots_take_until(void *state, const struct engine *engine, int64_t to_ms);

#endif
