/* A run set: the runs of one scenario under its policies and a range of seeds. They are replayed on
 * several threads, and neither the results nor their order depend on how many. */
#ifndef BENCH_STUDY_RUN_SET_H
#define BENCH_STUDY_RUN_SET_H

#include "bench/study/workers.h"
#include "sim/results/metric.h"
#include "sim/scenario/scenario.h"
#include "traces/input/value.h"
#include "traces/native/writer.h"

struct run_set {
    const struct value *settings; /* What `--set` would take to make its scenario, or NULL. */
    GArray *runs;                 /* By seed, and then by policy. */
    guint policies;
};

struct seeds {
    uint64_t first;
    unsigned count;
};

/* It takes over `runs`. */
struct run_set *run_set_create(const struct value *settings, GArray *runs, guint policies);
void run_set_destroy(void *set); /* Accepts NULL. */

#define ALL_POLICIES G_MAXUINT

static inline const struct policy_choice *policy_at(const struct scenario *scenario,
                                                    size_t position)
{
    return &g_array_index(scenario->policies, struct policy_choice, position);
}

/* The position of the policy with this name, or of the reference if the scenario lacks it. */
guint policy_or_first(const struct scenario *scenario, const char *name);

/* The position of the policy that the others are compared with: what people run. That is the first.
 * But nobody places pods at random, so such a policy gives way to STOCK_POLICY, or to the next. */
guint scenario_reference(const struct scenario *scenario);
guint run_set_reference(const struct run_set *set);
bool policy_is_random(const char *policy);

/* What to replay. */
struct run_spec {
    const struct scenario *scenario;
    const struct value *settings;
    struct seeds seeds;
    guint policy;              /* Its position in the scenario, or ALL_POLICIES. */
    int64_t before_ms;         /* If not 0, only the pods that arrive before then. */
    const GArray *wait_limits; /* See sim/run/wait_limits.h. May be NULL. */
    struct workers *workers;

    /* Both may be NULL. They are called on any thread, but never two at once. */
    text_sink_f *pod_log;
    void (*progress)(void *data, double share_done);
    void *data;
};

struct run_set *run_set_replay(const struct run_spec *spec, GError **error);

static inline guint run_set_seeds(const struct run_set *set)
{
    return set->runs->len / set->policies;
}

static inline const struct run_result *run_set_at(const struct run_set *set, guint policy,
                                                  guint seed)
{
    return run_at(set->runs, (size_t)seed * set->policies + policy);
}

static inline const char *run_set_policy(const struct run_set *set, guint policy)
{
    return run_set_at(set, policy, 0)->policy;
}

static inline bool run_set_is_fill(const struct run_set *set)
{
    return run_at(set->runs, 0)->fill_curve != NULL;
}

static inline const char *run_set_currency(const struct run_set *set) /* May be NULL. */
{
    return run_at(set->runs, 0)->currency;
}

/* Is the money of its cost known? */
static inline bool run_set_has_cost(const struct run_set *set)
{
    return !isnan(run_at(set->runs, 0)->cost.total);
}

/* 0 if it is unknown, or says too little since the cluster autoscales. */
static inline double run_set_price_per_hour(const struct run_set *set)
{
    const struct cluster_figures *cluster = &run_at(set->runs, 0)->cluster;

    return cluster->peak_nodes > cluster->nodes ? 0 : cluster->price_per_hour;
}

/* The resources, teams or sizes that occur in any run, sorted and interned. */
GPtrArray *run_set_keys(const struct run_set *set, enum breakdown breakdown);

/* Has the team a quota in any run? With NULL: has any team? */
bool run_set_has_quota(const struct run_set *set, const char *team);

/* Has any run both pods that ask for GPUs and pods that do not? */
bool run_set_has_mixed_pods(const struct run_set *set);

/* Was this result stored by migsim 0.1.0, whose runs have no figures by team? */
static inline bool run_set_is_from_first_release(const struct run_set *set)
{
    return run_at(set->runs, 0)->pods.submitted && !run_at(set->runs, 0)->by[BY_TEAM]->len;
}

/* "resource", "team" or "size". */
static inline const char *breakdown_noun(enum breakdown breakdown)
{
    return breakdown_names[breakdown] + sizeof "by";
}

/* Add a path to a map of settings. `yaml` must be valid. */
void settings_add(struct value *settings, const char *path, const char *yaml, struct arena *arena);

/* One value as a line of YAML, and a whole map of settings as "path=value, ...". Free with
 * g_free(). */
char *setting_text(const struct value *value);
char *settings_text(const struct value *settings);

typedef struct run_set RunSet;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunSet, run_set_destroy)

#endif
