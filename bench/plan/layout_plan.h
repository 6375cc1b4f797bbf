/* A plan of a fixed MIG layout: chosen on the early pods, and checked on the rest. */
#ifndef BENCH_PLAN_LAYOUT_PLAN_H
#define BENCH_PLAN_LAYOUT_PLAN_H

#include "bench/plan/layouts.h"
#include "bench/plan/plan.h"

enum contender {
    PLANNED,
    TODAY,
    DYNAMIC,
    CONTENDERS
};

extern const char *const contender_names[CONTENDERS];

enum portion {
    TRAINING,
    HELD_OUT,
    WHOLE,
    PORTIONS
};

struct layout_plan {
    struct plan plan;
    struct layouts *layouts;
    GBytes *best;
    guint policy;     /* Under which it was chosen. */
    int64_t split_ms; /* The first arrival that is held out; 0 if none is. */
    guint tried;
    struct point *points[CONTENDERS][PORTIONS]; /* Without a split, only of the whole. */
    GPtrArray *misses;                          /* Of the planned layout. */
};

void layout_plan_describe(const struct plan *base, struct page *page);
void layout_plan_draw(const struct plan *base, struct report *report);
void layout_plan_write_json(yajl_gen json, const void *base);

#endif
