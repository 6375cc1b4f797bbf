/* The runs of one form of a scenario, and what can be said of them across seeds. */
#ifndef BENCH_POINT_H
#define BENCH_POINT_H

#include "bench/settings.h"
#include "bench/workers.h"
#include "sim/results/metric.h"
#include "sim/scenario/scenario.h"

struct point {
    const struct value *settings; /* Or NULL. */
    GArray *runs;                 /* By seed, and then by policy. */
    guint policies;
};

struct seeds {
    uint64_t first;
    unsigned count;
};

/* It takes over `runs`. */
struct point *point_create(const struct value *settings, GArray *runs, guint policies);
void point_destroy(void *point); /* Accepts NULL. */

#define ALL_POLICIES G_MAXUINT

struct point_plan {
    const struct scenario *scenario;
    const struct value *settings;
    struct seeds seeds;
    guint policy;      /* Its position in the scenario, or ALL_POLICIES. */
    int64_t before_ms; /* If not 0, only the pods that arrive before then. */
    struct workers *workers;
};

struct point *point_run(const struct point_plan *plan, GError **error);

static inline guint point_seeds(const struct point *point)
{
    return point->runs->len / point->policies;
}

static inline const struct run_result *point_run_of(const struct point *point, guint policy,
                                                    guint seed)
{
    return run_at(point->runs, (size_t)seed * point->policies + policy);
}

static inline const char *point_policy(const struct point *point, guint policy)
{
    return point_run_of(point, policy, 0)->policy;
}

/* The resources, teams or sizes that any run has, sorted and interned. */
GPtrArray *point_keys(const struct point *point, enum breakdown breakdown);

/* "resource", "team" or "size". */
static inline const char *breakdown_noun(enum breakdown breakdown)
{
    return breakdown_names[breakdown] + sizeof "by";
}

typedef struct point Point;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Point, point_destroy)

#endif
