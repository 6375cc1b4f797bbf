/* Random quotas with workloads for them, and playing those through a scheduler. */
#ifndef SIM_TESTS_QUOTA_SETUPS_H
#define SIM_TESTS_QUOTA_SETUPS_H

#include "sim/kueue/kueue.h"
#include "traces/input/arena.h"

#define SETUP_FLAVORS 3
#define SETUP_RESOURCES 3
#define SETUP_SETS 2
#define SETUP_GROUPS 2

struct setup_style {
    bool is_fair;
    bool has_levels; /* Cohorts within cohorts. */
    /* Several pod sets and resource groups, barred flavors, uncovered resources, inactive and lone
     * queues, weights of 0, deletions and events at one instant. */
    bool has_oddities;
    unsigned workloads;
};

struct trial_workload {
    const struct workload_spec *spec;
    int64_t arrival_ms;
    int64_t duration_ms;
    int64_t deletion_ms; /* Or NO_LIMIT. */
    uint32_t number;

    /* What has become of it. */
    bool is_admitted;
    bool is_gone;
    int64_t next_ms;
    uint32_t flavors[SETUP_SETS][SETUP_GROUPS];
    uint64_t history; /* A hash of its admissions and evictions. */
    void *handle;
};

struct quota_setup {
    struct arena *arena;
    struct quotas quotas;
    struct trial_workload *workloads; /* By arrival. */
    uint32_t workload_count;
    unsigned evictions;
};

/* Both schedulers, as far as a trial needs them. `settle` returns false if it would never end. */
struct trial_scheduler {
    void (*submit)(void *state, struct trial_workload *workload);
    void (*finish)(void *state, struct trial_workload *workload);
    bool (*settle)(void *state, int64_t now_ms);
};

struct quota_setup *quota_setup_create(uint32_t seed, struct setup_style style);
void quota_setup_destroy(struct quota_setup *setup);

/* The time at which the scheduler would not settle, or NO_LIMIT. It ends before `until_ms`. */
int64_t play_setup(struct quota_setup *setup, const struct trial_scheduler *scheduler, void *state,
                   int64_t until_ms);

/* A scheduler tells these. Before an admission it fills in the flavors. */
void trial_admit(struct trial_workload *workload, int64_t now_ms);
void trial_evict(struct quota_setup *setup, struct trial_workload *workload,
                 const struct trial_workload *preemptor, int64_t now_ms);

typedef struct quota_setup QuotaSetup;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QuotaSetup, quota_setup_destroy)

#endif
