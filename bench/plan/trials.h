/* A trial replays one policy and growth on given node counts, and evaluates the expect lines. Each
 * is run only once, unless it was stopped early and its figures are wanted after all. */
#ifndef BENCH_PLAN_TRIALS_H
#define BENCH_PLAN_TRIALS_H

#include "bench/plan/spec.h"

#define SAME_PRICE 1e-9

/* The nodes of each varied group. */
struct counts {
    int64_t of[MOST_VARIED];
};

int64_t counts_total(struct counts counts);
struct counts counts_of_today(const struct plan_spec *spec);
double counts_price(const struct plan_spec *spec, struct counts counts); /* For ranking only. */
bool is_cheaper(const struct plan_spec *spec, struct counts a, struct counts b); /* By that. */

struct trial {
    struct counts counts;
    struct value *settings;
    struct run_set *set; /* NULL if the scenario cannot have these counts, or `was_stopped`. */
    GPtrArray *misses;   /* Texts; none if the trial passes. */
    bool is_enough;      /* More nodes would mend none of the misses. */
    bool was_stopped;    /* Before its end, since it was sure to miss. It has no figures. */
};

/* The mean over the seeds: of the whole batch, or else per hour. Every node must have a price. */
double trial_bill(const struct plan_spec *spec, const struct trial *trial);

/* By the spec's ranking. */
bool trial_is_cheaper(const struct plan_spec *spec, const struct trial *a, const struct trial *b);

struct trials {
    const struct plan_spec *spec;
    guint policy;
    const double *growth;          /* Or NULL. */
    const struct trials *original; /* Whose runs it takes, as in same_policy.h; or NULL. */
    struct arena *arena;
    GArray *wait_limits; /* What the policy's lines allow at most. */
    GPtrArray *all;
    GHashTable *by_counts;
    GError *error; /* Once it is set, every trial fails. */
};

struct trials *trials_create(const struct plan_spec *spec, guint policy, const double *growth);
void trials_destroy(void *trials);

/* Is their trial of today's counts the scenario as it is written, which the plan shows? */
bool trials_are_of_today(const struct trials *trials);

const struct trial *trial_at(struct trials *trials, struct counts counts);
const struct trial *whole_trial_at(struct trials *trials, struct counts counts); /* Not stopped. */
const struct trial *trial_if_run(const struct trials *trials, struct counts counts); /* Or NULL. */

/* The worst trial of these counts, with up to `spare` of the nodes down. */
const struct trial *trial_with_spares(struct trials *trials, struct counts counts, int64_t spare);

/* Add a text to `misses` for each failure of the policy at `position`. Returns true if more nodes
 * would mend none of them. `lines` is the subset of `expectations` to evaluate. */
bool find_misses(const GArray *expectations, const GArray *lines, const struct run_set *set,
                 guint position, GPtrArray *misses);

#endif
