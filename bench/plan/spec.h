/* The scenario's `plan` key: which node groups may change, and the growths and spare nodes to plan
 * for. */
#ifndef BENCH_PLAN_SPEC_H
#define BENCH_PLAN_SPEC_H

#include "bench/gate/expectation.h"
#include "bench/plan/scenario_cache.h"
#include "bench/study/past.h"

#define MOST_VARIED 6

struct varied_group {
    const struct node_group *group;
    const char *path; /* Of its entry, for `--set`. */
    const char *key;  /* In that: its count, or the most to which it autoscales. */
    int64_t least;
    int64_t most;
    bool most_is_stated;
};

/* What makes one cluster cheaper than another. */
enum ranking {
    BY_LIST_PRICE, /* The varied groups' price per hour, and then their nodes. */
    BY_BILL,       /* The cost over the window, which is the same for all counts. */
    BY_BATCH_COST, /* The cost of work that arrives at once, until it is done. */
};

struct plan_spec {
    const struct scenario *scenario;
    struct past past; /* The caller may leave it empty. */
    struct seeds seeds;
    struct workers *workers;
    struct arena *arena; /* Owns the rest of the spec, and the plan. Not for the workers to use. */
    struct scenario_cache *cache;
    GArray *expectations;
    struct varied_group groups[MOST_VARIED];
    unsigned group_count;
    enum ranking ranking;
    double batch_hours; /* The longest duration in a batch. */
    GArray *growths;    /* Of double; empty to leave the scenario's as it is. */
    GArray *spares;     /* Of int64_t. */
    bool seeks_layout;  /* Plan the MIG layout of the one group, and not node counts. */
    bool seeks_quotas;  /* Or the split of the quotas. */
    bool seeks_sizes;   /* Or how to divide the GPUs of the one group. */
    bool seeks_scores;  /* Or the settings of the stock scheduler. */
    double training_share;
    const char *only_policy; /* Of counts: the one policy to plan for, interned; or NULL for all. */
    bool writes_files;       /* So what they hold need not be printed. */
    bool plays_all_whole;    /* No trial is stopped early, since a plot wants its figures. */
    bool is_naive; /* For tests: no first guess, and no policy takes the runs of another. */

    /* Called after each trial, from any thread. */
    void (*progress)(void *data);
    void *data;
};

/* The caller sets the scenario, seeds, workers, arena and progress, and this reads the rest. */
bool plan_spec_read(struct plan_spec *spec, GError **error);

bool plan_spec_autoscales(const struct plan_spec *spec); /* Does any group? */

/* The scenario as it is written, under its reference policy; NULL if it cannot run. The spec's
 * arena owns it. */
const struct run_set *plan_spec_replay_today(const struct plan_spec *spec);

/* How many trials of one policy take about a second together. */
unsigned plan_spec_cheap_trials(const struct plan_spec *spec, size_t pods);

#endif
