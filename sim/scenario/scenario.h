/* A scenario file, read and checked. Once loaded it does not change, so threads may share it. */
#ifndef SIM_SCENARIO_SCENARIO_H
#define SIM_SCENARIO_SCENARIO_H

#include "sim/registry.h"
#include "sim/scenario/defragment.h"
#include "sim/scenario/delays.h"
#include "sim/scenario/events.h"
#include "sim/scenario/factors.h"
#include "sim/scenario/policy_choice.h"
#include "traces/kube/scheduler_config.h"

#define SCENARIO_VERSION 1
#define NO_END INT64_MAX
#define MOST_FILL 100
#define STOCK_POLICY "kube-default"

#define NUMBER_QUEUE(name) QUEUE_##name,
enum queue_number {
    FOR_EACH_QUEUE(NUMBER_QUEUE)
};

struct scenario {
    struct loader *loader; /* Has the nodes, the shapes and the warnings. */
    const struct value *tree;
    const char *name;
    const char *currency; /* Interned, or NULL. */
    struct workload *workload;
    double fill_to; /* 0 for a replay. */
    GArray *events; /* Of struct event. */
    int64_t delays_ms[DELAYS];
    enum queue_number queue;
    bool ignores_speed; /* Every pod runs for its duration, wherever it lands. */
    bool preempts;
    struct defragment defragment;
    struct scheduler_config kube;
    int64_t until_ms; /* Or NO_END. */
    int64_t warmup_ms;
    GArray *policies;           /* Of struct policy_choice. */
    char **chosen_policies;     /* Those of the options, or NULL. */
    bool compares;              /* Likewise. */
    struct pod_factors factors; /* scenario_vary() applies them to the shapes, and hands them on. */

    /* Only tests set these two, for a naive twin of the run. */
    bool takes_no_shortcuts;             /* The fast paths of sim/ are off. */
    const struct queue_kind *twin_queue; /* In place of `queue`. */
};

static inline const struct event *event_at(const struct scenario *scenario, guint index)
{
    return &g_array_index(scenario->events, struct event, index);
}

/* Both lists are NULL-terminated, or NULL. */
struct scenario_options {
    char **overrides; /* PATH=VALUE */
    char **policies;  /* Replace the scenario's. */
    bool compares;    /* Where no policy is named, run STOCK_POLICY too, to compare with. */
    bool keeps_files; /* Keep what was parsed, so that scenario_vary() need not parse it. */
    const struct scenario *earlier; /* Set by scenario_vary(): whose traces may be used. */
};

/* `options` may be NULL. */
struct scenario *scenario_load(const char *path, const struct scenario_options *options,
                               GError **error);

/* Load it again with changes: a map from `--set` paths to values. `base` and `settings` must
 * outlive it. */
struct scenario *scenario_vary(const struct scenario *base, const struct value *settings,
                               GError **error);

/* Its relative paths start at the current directory. */
struct scenario *scenario_from_text(const char *text, GError **error);

/* Load a scenario, or take a trace as the only entry of one that has no cluster. */
struct scenario *scenario_load_any(const char *path, const struct scenario_options *options,
                                   GError **error);

/* The files of a cluster as it stands. Each list is NULL-terminated, or NULL. */
struct state_files {
    char **objects;
    char **trials; /* Manifests. Their pods arrive after 1 ms, 2 ms and so on, file by file. */
    char **ignored;
    const char *team_label; /* May be NULL, like the next. */
    GHashTable *copies;     /* From a name in the lists to the path to read in its place. */
    bool has_all_claims;    /* Every ResourceClaim and template is known to be among the objects. */
};

/* The scenario that such files amount to, with every pod that exists arriving at 0. */
struct scenario *scenario_of_state(const struct state_files *files, GError **error);

/* Then it cannot be varied. */
bool scenario_reads_a_pipe(const struct scenario *scenario);

double scenario_growth(const struct scenario *scenario); /* 1 if it has none. */

void scenario_destroy(struct scenario *scenario); /* Accepts NULL. */

typedef struct scenario Scenario;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scenario, scenario_destroy)

#endif
