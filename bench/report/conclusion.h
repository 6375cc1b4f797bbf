/* Which policy to choose, and what it gains over the reference. */
#ifndef BENCH_REPORT_CONCLUSION_H
#define BENCH_REPORT_CONCLUSION_H

#include "bench/study/run_set.h"

struct choice {
    guint policy; /* The reference, unless another is clearly better. */
    guint reference;
    struct figure
        figure;    /* What decides: the bill, completion times, or the foremost that differs. */
    bool is_level; /* They differ in none. */
};

struct choice choose_policy(const struct run_set *set);

/* A policy that leaves pods unserved cannot win by the waits of the rest. */
double pods_unserved(const struct run_set *set, guint policy);

/* What the chosen policy does: "cuts the p95 pending time from 3 min to 20 s". */
struct phrase phrase_change(const struct run_set *set, struct choice choice, struct figure figure);

/* By the pods that it serves, by whether each gets all its devices, and then by the figure's mean.
 */
bool policy_beats(const struct run_set *set, guint policy, guint other, struct figure figure);

/* One sentence, and then any reservations. Free it with g_free(). */
char *conclusion_of(const struct run_set *set);

#endif
