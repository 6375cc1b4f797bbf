/* A plan of node counts: an answer for each growth, policy and number of spare nodes. */
#ifndef BENCH_PLAN_SIZING_H
#define BENCH_PLAN_SIZING_H

#include "bench/plan/plan.h"
#include "bench/plan/search.h"

struct sizing {
    struct plan plan;
    GPtrArray *trials; /* By growth, and then by policy. */
    GArray *answers;   /* Likewise, and then by spare nodes. */
    unsigned cheap_trials;
    const struct answer *headline; /* The cheapest at the first growth and spare. */
};

static inline struct answer *sizing_answer(const struct sizing *sizing, size_t index)
{
    return &g_array_index(sizing->answers, struct answer, index);
}

const char *answer_policy(const struct answer *answer);

/* For an answer that was not found. Free it with g_free(). */
char *answer_explain_failure(const struct answer *answer);

void sizing_describe(const struct plan *plan, struct page *page);
void sizing_draw(const struct plan *plan, struct report *report);
void sizing_write_json(yajl_gen json, const void *plan);

#endif
