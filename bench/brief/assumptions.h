/* What a scenario takes for granted, and the change by which each such thing is put to the test.
 * docs/reports.md lists them. */
#ifndef BENCH_BRIEF_ASSUMPTIONS_H
#define BENCH_BRIEF_ASSUMPTIONS_H

#include "bench/study/run_set.h"

struct assumption {
    const char *name;   /* For scripts: "load". */
    const char *change; /* For people: "20% more pods arrive". */
    struct value *settings;
    struct pod_factors factors;
    double growth; /* The factor on the load that `settings` has, or 0. */
    bool takes_other_seeds;
    bool takes_reference_policy;
};

/* Of struct assumption: those that apply. None does if an input is a pipe, which cannot be read
 * again. `policy` is the name of the one that is recommended, or NULL to leave the policy alone. */
GArray *assumptions_of(const struct scenario *scenario, const char *policy, bool counts_money,
                       struct arena *arena);

/* The one of them that sets `speed: false`; NULL if no pod could meet a model of another speed. */
const struct assumption *assumption_of_equal_speeds(const struct scenario *scenario,
                                                    struct arena *arena);

/* The scenario under the change, and under `settings` too unless that is NULL. */
struct scenario *assumption_apply(const struct assumption *assumption, const struct scenario *base,
                                  const struct value *settings, struct arena *arena,
                                  GError **error);

struct seeds assumption_seeds(const struct assumption *assumption, struct seeds seeds);

struct phrase phrase_name(const char *name); /* Short enough for a cell of the brief. */

#endif
