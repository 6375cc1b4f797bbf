/* The result of `migsim plan`. Each kind of plan begins with this. */
#ifndef BENCH_PLAN_PLAN_H
#define BENCH_PLAN_PLAN_H

#include "bench/brief/brief.h"
#include "bench/plan/spec.h"

struct plan {
    const struct plan_spec *spec;
    struct study *study;
    const struct value *chosen;     /* The settings that the report shows in detail, */
    const struct scenario *changed; /* or else the scenario that it shows. */
    const char *failure;            /* Why the target is not met, or NULL. */
    struct phrase hidden_miss;      /* Of an answer; see find_hidden_miss(). */
    const char *speed_caveat;       /* See plan_test_speeds(); or NULL. */

    void (*describe)(const struct plan *plan, struct page *page);
    void (*draw)(const struct plan *plan, struct report *report);
    void (*write_json)(yajl_gen json, const void *plan);

    /* Fill in the recommendation, the proposed side and the plot, and today's side if it has been
     * replayed. A plan that is made again under other assumptions has `replan`, and also gives its
     * finding and unit. The others are replayed with `chosen`. */
    void (*brief)(const struct plan *plan, struct brief *brief);
    struct plan *(*replan)(const struct plan_spec *spec, GError **error);
};

/* The spec's arena owns the plan. */
struct plan *plan_counts(const struct plan_spec *spec, GError **error);
struct plan *plan_layout(const struct plan_spec *spec, GError **error);
struct plan *plan_sizes(const struct plan_spec *spec, GError **error);
struct plan *plan_quotas(const struct plan_spec *spec, GError **error);
struct plan *plan_scoring(const struct plan_spec *given, GError **error);

#endif
