/* The GPU quotas of a run, and which teams have a part in each. quota_use.c keeps them up. */
#ifndef SIM_FIGURES_QUOTA_BOOKS_H
#define SIM_FIGURES_QUOTA_BOOKS_H

#include "sim/engine/seams.h"
#include "sim/figures/lending.h"

/* The GPUs that a team holds of its quotas, or all teams together. */
struct holder {
    const char *name;
    struct quota_figures figures;
    double gpus;
    int64_t since_ms;
    double window_gpu_ms;
    bool is_limited; /* Its quota is a ResourceQuota. */
};

/* A ClusterQueue's or cohort's quota of one flavor and resource, or one limit of a namespace. */
struct quota {
    struct account account;
    double nominal;
    double weight;            /* GPUs in one unit. */
    GHashTable *stakes;       /* By struct holder; NULL if there are none. */
    struct stake *last_stake; /* That was looked up. Most quotas have only one. */
};

/* One team's part in one quota. */
struct stake {
    struct quota *quota;
    struct holder *team;
    double used;
    double borrowed_ms; /* The account's integral when `used` last changed. */
};

struct quota_books {
    const struct quotas *quotas;
    const int64_t *window_ms;
    const struct snapshots *snapshots; /* May be NULL. */
    struct arena *arena;
    struct holder all;
    GPtrArray *team_list;
    GHashTable *teams;           /* By interned name. */
    struct holder **by_category; /* NULL where a team has no quota. */
    GPtrArray *every_quota;
    GPtrArray *stakes;
    double *weights;         /* By pair, which is flavor * resources + resource. */
    struct quota ***by_pair; /* And then by node. NULL where a pair is no GPU, or is not listed. */
    struct quota **by_limit; /* NULL where it is no GPU, or another limit is tighter. */
    const struct shape_quota *
        *charged; /* By pod, what it holds of those. NULL if there are none. */
};

static inline size_t pair_of(const struct quota_books *books, uint32_t flavor, uint32_t resource)
{
    return (size_t)flavor * books->quotas->resources->len + resource;
}

/* Nothing is in use yet. The engine's arena owns them. */
struct quota_books *quota_books_open(struct engine *engine);

#endif
