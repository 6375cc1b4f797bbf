#include "bench/estimate.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

const char *const verdict_names[] = {
    [NO_CLEAR_DIFFERENCE] = "no clear difference",
    [BETTER] = "better",
    [WORSE] = "worse",
    [HIGHER] = "higher",
    [LOWER] = "lower",
    [NOT_COMPARABLE] = "not comparable",
};

/* Not GSL's mean and variance, which use long double and so differ between processors. */
static struct estimate estimate_from(const double *values, unsigned count)
{
    double offsets = 0;
    double squares = 0;

    if (!count)
        return (struct estimate){0};
    for (unsigned i = 0; i < count; i++)
        offsets += values[i] - *values;

    double mean = *values + offsets / count;

    for (unsigned i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);

    double half = squares > 0
                      ? gsl_cdf_tdist_Pinv(0.975, count - 1) * sqrt(squares / (count - 1) / count)
                      : 0;

    return (struct estimate){count, mean, mean - half, mean + half};
}

static bool observe(struct figure figure, const struct run_result *run, double *out)
{
    if (!figure_get(figure, run, out))
        return figure.metric->unit == UNIT_COUNT && (*out = 0, true);
    return !metric_is_in(figure.metric, "pending_seconds") ||
           pods_with_wait(run_pods_of(run, figure.resource));
}

struct estimate estimate_of(const struct point *point, guint policy, struct figure figure)
{
    g_autofree double *values = g_new(double, point_seeds(point));
    unsigned count = 0;

    for (guint seed = 0; seed < point_seeds(point); seed++)
        count += observe(figure, point_run_of(point, policy, seed), &values[count]);
    return estimate_from(values, count);
}

double mean_of(const struct point *point, guint policy, const char *path)
{
    return estimate_of(point, policy, figure_named(path)).mean;
}

/* Waits that were cut short, or never counted, flatter a run. */
static bool flatters(const struct run_result *run, const struct run_result *other)
{
    return run->waits_for_ever ||
           run->pods.rejected + run->pods.abandoned > other->pods.rejected + other->pods.abandoned;
}

struct difference difference_of(const struct point *point, guint policy, guint reference,
                                struct figure figure)
{
    g_autofree double *values = g_new(double, point_seeds(point));
    bool flattered[2] = {false, false};
    unsigned count = 0;

    for (guint seed = 0; seed < point_seeds(point); seed++) {
        const struct run_result *own = point_run_of(point, policy, seed);
        const struct run_result *other = point_run_of(point, reference, seed);
        double value = 0;

        if (observe(figure, own, &values[count]) && observe(figure, other, &value))
            values[count++] -= value;
        flattered[0] |= flatters(own, other);
        flattered[1] |= flatters(other, own);
    }

    struct estimate estimate = estimate_from(values, count);
    unsigned traits = figure.metric->traits;
    bool is_higher = estimate.mean > 0;
    bool is_clear = count > 1 && (estimate.low > 0 || estimate.high < 0);

    if (metric_is_in(figure.metric, "pending_seconds") &&
        (flattered[is_higher] || (!is_clear && flattered[!is_higher])))
        return (struct difference){estimate, NOT_COMPARABLE};
    if (!is_clear)
        return (struct difference){estimate, NO_CLEAR_DIFFERENCE};
    if (!(traits & (HIGH_IS_WORSE | LOW_IS_WORSE)))
        return (struct difference){estimate, is_higher ? HIGHER : LOWER};
    return (struct difference){estimate, is_higher == !!(traits & HIGH_IS_WORSE) ? WORSE : BETTER};
}

struct phrase phrase_estimate(enum unit unit, struct estimate estimate)
{
    if (estimate.seeds < 2)
        return estimate.seeds ? phrase_amount(unit, estimate.mean) : phrase_printf("-");
    return phrase_printf("%s \xC2\xB1 %s", phrase_amount(unit, estimate.mean).text,
                         phrase_amount(unit, estimate.high - estimate.mean).text);
}
