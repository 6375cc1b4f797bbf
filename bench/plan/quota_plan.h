/* A plan of quotas: the split of today's total that meets the target. */
#ifndef BENCH_PLAN_QUOTA_PLAN_H
#define BENCH_PLAN_QUOTA_PLAN_H

#include "bench/plan/plan.h"
#include "bench/plan/split_search.h"

#define KUEUE_FILE "kueue.yaml"

struct quota_plan {
    struct plan plan;
    const struct splits *splits;
    const struct split_trial *today; /* These two are on all pods. */
    const struct split_trial *planned;
    bool is_exhaustive;
    int64_t held_out_ms;                /* The first arrival that it was not chosen on, or 0. */
    const struct split_trial *held_out; /* NULL if it is not checked. */
    GPtrArray *failed_checks;           /* Texts on the splits that were chosen before it. */
    const struct split_trial *shortage; /* If `planned` misses; see split_shortage.h. */
    guint trials;
    const char *objects; /* For Kueue, in YAML. */
};

/* What would meet the target, as a sentence or two. Free it with g_free(). */
char *quota_plan_explain_shortage(const struct quota_plan *plan);

void quota_plan_describe(const struct plan *base, struct page *page);
void quota_plan_brief(const struct plan *base, struct brief *brief);
void quota_plan_draw(const struct plan *base, struct report *report);
void quota_plan_write_json(yajl_gen json, const void *base);

#endif
