/* A plan of node counts: an answer for each growth, policy and number of spare nodes. */
#ifndef BENCH_PLAN_COUNT_PLAN_H
#define BENCH_PLAN_COUNT_PLAN_H

#include "bench/plan/count_search.h"
#include "bench/plan/plan.h"

struct count_plan {
    struct plan plan;
    GPtrArray *trials; /* By growth, and then by policy. */
    GArray *answers;   /* Likewise, and then by spare nodes. */
    const struct demand *demand;
    unsigned cheap_trials;
    const struct answer *headline; /* The cheapest answer for the first growth and spare. */
    const struct run_set *today; /* The scenario as written, under its reference policy; or NULL. */
    GPtrArray *todays_misses;
};

static inline struct answer *answer_at(const struct count_plan *count_plan, size_t index)
{
    return &g_array_index(count_plan->answers, struct answer, index);
}

/* That of a policy for the first growth and spare; NULL if it is not planned for. */
const struct answer *first_answer(const struct count_plan *count_plan, guint policy);

static inline const struct answer *reference_answer(const struct count_plan *count_plan)
{
    return first_answer(count_plan, scenario_reference(count_plan->plan.spec->scenario));
}

const char *answer_policy(const struct answer *answer);

/* Why no counts meet the target. Free it with g_free(). */
char *answer_explain_failure(const struct answer *answer);

/* The failure that is told for this one. Growth copies the pods that can never fit, so if they are
 * to blame it is the one with most of them, whose line for `expect` will do for all. */
const struct answer *answer_to_tell(const struct count_plan *count_plan,
                                    const struct answer *answer);

/* "Under best-fit, even with ...", of the headline, which must have failed. */
const char *count_plan_explain_failure(const struct count_plan *count_plan);

/* How much of the headline's policy can be had, or NULL. Free it with g_free(). */
char *count_plan_deployment(const struct count_plan *count_plan);

void count_plan_describe(const struct plan *plan, struct page *page);
void count_plan_brief(const struct plan *plan, struct brief *brief);
void count_plan_draw(const struct plan *plan, struct report *report);
void count_plan_write_json(yajl_gen json, const void *plan);

#endif
