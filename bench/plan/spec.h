/* The scenario's `plan` key: which node groups may change, and the growths and spare nodes to plan
 * for. */
#ifndef BENCH_PLAN_SPEC_H
#define BENCH_PLAN_SPEC_H

#include "bench/gate/expectation.h"
#include "bench/plan/scenario_cache.h"

#define MOST_VARIED 6
#define MOST_SPARE 64

struct varied_group {
    const struct node_group *group;
    const char *path; /* Of its entry, for `--set`. */
    int64_t least;
    int64_t most;
    bool most_is_stated;
};

struct plan_spec {
    const struct scenario *scenario;
    struct seeds seeds;
    struct workers *workers;
    struct scenario_cache *cache;
    GArray *expectations;
    struct varied_group groups[MOST_VARIED];
    unsigned group_count;
    GArray *growths;   /* Of double; empty to leave the scenario's as it is. */
    GArray *spares;    /* Of int64_t. */
    bool seeks_layout; /* Plan the MIG layout of the one group, and not node counts. */
    double training_share;

    /* Called after each trial, from any thread. */
    void (*progress)(void *data);
    void *data;
};

/* The caller sets the scenario, seeds, workers and progress, and this reads the rest. Clear the
 * spec even after a failure. */
bool plan_spec_read(struct plan_spec *spec, GError **error);
void plan_spec_clear(struct plan_spec *spec);

/* How many trials of one policy take about a second together. */
unsigned plan_spec_cheap_trials(const struct plan_spec *spec, size_t pods);

typedef struct plan_spec PlanSpec;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlanSpec, plan_spec_clear)

#endif
