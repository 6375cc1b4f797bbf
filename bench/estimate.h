/* Means over seeds with 95% intervals, and differences between policies paired by seed. An interval
 * is Student's, less the part that the figure cannot reach; the true mean is never in that part. */
#ifndef BENCH_ESTIMATE_H
#define BENCH_ESTIMATE_H

#include "bench/point.h"

struct estimate {
    unsigned seeds; /* Those that have the figure. With fewer than two there is no interval. */
    double mean;
    double low;
    double high;
};

/* A run in which no pod of the figure's has a pending time is left out of that time's mean. */
struct estimate estimate_of(const struct point *point, guint policy, struct figure figure);
double mean_of(const struct point *point, guint policy, const char *path);

enum verdict {
    NO_CLEAR_DIFFERENCE,
    BETTER,
    WORSE,
    HIGHER, /* Of a figure that is neither good nor bad. */
    LOWER,
    NOT_COMPARABLE, /* Waits, where the two did not serve the same pods. */
};

extern const char *const verdict_names[];

struct difference {
    struct estimate estimate;
    enum verdict verdict;
};

/* `policy` less `reference`. */
struct difference difference_of(const struct point *point, guint policy, guint reference,
                                struct figure figure);

/* The one figure that is unknown, and not nothing, when it is 0. */
bool metric_is_price(const struct metric *metric);

/* Is it a pending time of pods of which some are still pending, and so only a lower bound? */
bool figure_is_cut_off(const struct point *point, guint policy, struct figure figure);

/* "42 s +/- 3 s", or "4 s (0 s to 11 s)" if the range cut it; "-" if no seed has the figure. A
 * lower bound has a sign for "at least" before it. */
struct phrase phrase_figure(const struct point *point, guint policy, struct figure figure);

#endif
