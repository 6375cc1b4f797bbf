/* The plan that compares whole GPUs, MIG and time-slicing. Each way is a plan of node counts. */
#ifndef BENCH_PLAN_SIZING_PLAN_H
#define BENCH_PLAN_SIZING_PLAN_H

#include "bench/plan/count_plan.h"

struct way {
    const char *name;
    const char *title;      /* As part of a sentence. */
    int64_t replicas;       /* Or 0. */
    struct value *settings; /* `cluster` and `right_size`, with the counts once they are found. */
    const char *obstacle;   /* Why it has no answer, or NULL. */
    const struct count_plan *counts;
    const struct run_set *set; /* Of the answer, under its policy alone. */
};

struct sizing_plan {
    struct plan plan;
    double slowdown;
    GArray *ways;           /* Whole GPUs come first. */
    const struct way *best; /* NULL if none has an answer. */
};

static inline struct way *way_at(const struct sizing_plan *plan, guint index)
{
    return &g_array_index(plan->ways, struct way, index);
}

double way_cost_per_month(const struct way *way);

void sizing_plan_describe(const struct plan *base, struct page *page);
void sizing_plan_brief(const struct plan *base, struct brief *brief);
void sizing_plan_draw(const struct plan *base, struct report *report);
void sizing_plan_write_json(yajl_gen json, const void *base);

#endif
