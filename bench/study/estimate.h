/* Means over seeds with 95% intervals, and differences between policies paired by seed. An interval
 * is Student's, cut to the range that the figure can have. The true mean lies in that range, so the
 * cut loses no coverage. */
#ifndef BENCH_STUDY_ESTIMATE_H
#define BENCH_STUDY_ESTIMATE_H

#include "bench/study/run_set.h"

struct estimate {
    unsigned seeds; /* The seeds that have the figure. With fewer than two there is no interval. */
    double mean;
    double low;
    double high;
};

/* The mean of a pending time leaves out the runs in which none of the figure's pods has one. */
struct estimate estimate_of(const struct run_set *set, guint policy, struct figure figure);
double mean_of(const struct run_set *set, guint policy, const char *path);
bool any_policy_has(const struct run_set *set, const char *path); /* A mean above 0. */

enum verdict {
    NO_CLEAR_DIFFERENCE,
    BETTER,
    WORSE,
    HIGHER, /* Of a figure that is neither good nor bad. */
    LOWER,
    NOT_COMPARABLE, /* For waits, if the two policies did not serve the same pods. */
};

extern const char *const verdict_names[];

struct difference {
    struct estimate estimate;
    enum verdict verdict;
};

/* The figure under `policy` minus that under `reference`. */
struct difference difference_of(const struct run_set *set, guint policy, guint reference,
                                struct figure figure);

/* The price is special: 0 means that it is unknown. */
bool metric_is_price(const struct metric *metric);

/* True for a pending time that is only a lower bound, because some of its pods still wait. */
bool figure_is_cut_off(const struct run_set *set, guint policy, struct figure figure);

/* "42 s +/- 3 s", or "4 s (0 s to 11 s)" if the range cut it; "-" if no seed has the figure. A
 * lower bound has a sign for "at least" before it. */
struct phrase phrase_figure(const struct run_set *set, guint policy, struct figure figure);

/* Why a policy's waits look better than they are, as in "the queue is still growing"; or NULL. */
const char *why_waits_mislead(const struct run_set *set, guint policy);

#endif
