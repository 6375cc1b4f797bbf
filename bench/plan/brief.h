/* The scenario's `plan`: what may be changed, and for which futures. */
#ifndef BENCH_PLAN_BRIEF_H
#define BENCH_PLAN_BRIEF_H

#include "bench/gate/expectation.h"
#include "bench/plan/variants.h"
#include "traces/nodes/inventory.h"

#define MOST_VARIED 6
#define MOST_SPARE 64

struct varied_group {
    const struct node_group *group;
    const char *path; /* Of its entry, for `--set`. */
    int64_t least;
    int64_t most;
    bool most_is_stated;
};

struct brief {
    const struct scenario *scenario;
    struct seeds seeds;
    struct workers *workers;
    struct variants *variants;
    GArray *expectations;
    struct varied_group groups[MOST_VARIED];
    unsigned group_count;
    GArray *growths;   /* Of double; empty to leave the scenario's as it is. */
    GArray *spares;    /* Of int64_t. */
    bool seeks_layout; /* Of the one group. */
    double training_share;

    /* Called after each trial, from any thread. */
    void (*progress)(void *data);
    void *data;
};

/* Fill in the rest of a brief that has its scenario. Clear it whatever the outcome. */
bool brief_read(struct brief *brief, GError **error);
void brief_clear(struct brief *brief);

/* How many trials of one policy take about a second together. */
unsigned brief_cheap_trials(const struct brief *brief, size_t pods);

typedef struct brief Brief;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Brief, brief_clear)

#endif
