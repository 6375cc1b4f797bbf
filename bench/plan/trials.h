/* Runs of one policy and growth on clusters of different sizes, each made once and judged. */
#ifndef BENCH_PLAN_TRIALS_H
#define BENCH_PLAN_TRIALS_H

#include "bench/plan/brief.h"

/* The nodes of each varied group. */
struct counts {
    int64_t of[MOST_VARIED];
};

int64_t counts_total(struct counts counts);
double counts_price(const struct brief *brief, struct counts counts); /* Only to rank them by. */

struct trial {
    struct counts counts;
    struct value *settings;
    struct point *point; /* NULL if the scenario cannot have these counts. */
    GPtrArray *misses;   /* Texts; none if the trial passes. */
    bool is_enough;      /* More nodes would mend none of them. */
};

struct trials {
    const struct brief *brief;
    guint policy;
    const double *growth; /* Or NULL. */
    struct arena *arena;
    GPtrArray *all;
    GHashTable *by_counts;
    GError *error; /* Once it is set, every trial fails. */
};

struct trials *trials_create(const struct brief *brief, guint policy, const double *growth);
void trials_destroy(void *trials);

const struct trial *trial_at(struct trials *trials, struct counts counts);

/* The trial that speaks worst of these counts, with up to `spare` of the nodes down. */
const struct trial *trial_with_spares(struct trials *trials, struct counts counts, int64_t spare);

/* Add to `misses` what a policy's runs fail in, and return whether more nodes would mend none of
 * it. The policy is the point's `position`th. `lines` are those of the `expectations` to judge. */
bool find_misses(const GArray *expectations, const GArray *lines, const struct point *point,
                 guint position, GPtrArray *misses);

#endif
