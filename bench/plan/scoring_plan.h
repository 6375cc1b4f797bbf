/* The plan of the stock scheduler's scores, for those who will run nothing new. The settings are
 * chosen on the early pods, and set against least-loss on the rest. */
#ifndef BENCH_PLAN_SCORING_PLAN_H
#define BENCH_PLAN_SCORING_PLAN_H

#include "bench/plan/plan.h"
#include "bench/plan/scoring_configs.h"

/* The policies of the plan's run sets, in their order. */
enum contender {
    STOCK,
    CONFIGURED,
    NODE_ONLY,
    FULL,
    CONTENDERS
};

struct scoring_plan {
    struct plan plan;
    GArray *configs;
    const struct scoring_config *best;
    struct figure figure; /* In which the gain is measured. */
    int64_t split_ms;     /* The first arrival that is held out; 0 if none is. */
    struct run_set *whole;
    struct run_set *checked;   /* Of the held-out pods, or else the same as `whole`. */
    struct run_set *own_whole; /* These two are under the scenario's own config, or NULL. */
    struct run_set *own_checked;
    GPtrArray *misses;
};

void scoring_plan_describe(const struct plan *base, struct page *page);
void scoring_plan_draw(const struct plan *base, struct report *report);
void scoring_plan_brief(const struct plan *base, struct brief *brief);
void scoring_plan_write_json(yajl_gen json, const void *base);

#endif
