/* `migsim plan`: what either kind of plan gives the command. */
#ifndef BENCH_PLAN_PLAN_H
#define BENCH_PLAN_PLAN_H

#include "bench/plan/brief.h"
#include "bench/report/report.h"

struct plan {
    const struct brief *brief;
    struct study *study;
    const struct value *chosen; /* The settings that the report looks at closely. */
    const char *failure;        /* Why the target is not met, or NULL. */

    void (*describe)(const struct plan *plan, struct page *page);
    void (*draw)(const struct plan *plan, struct report *report);
    void (*write_json)(yajl_gen json, const void *plan);
    void (*destroy)(struct plan *plan);
};

struct plan *plan_counts(const struct brief *brief, GError **error);
struct plan *plan_layout(const struct brief *brief, GError **error);

#endif
