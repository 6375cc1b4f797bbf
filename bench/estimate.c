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

bool metric_is_price(const struct metric *metric)
{
    return g_str_equal(metric_name(metric), "price_per_hour");
}

static bool observe(struct figure figure, const struct run_result *run, double *out)
{
    if (!figure_get(figure, run, out))
        return (figure.metric->unit == UNIT_COUNT || figure.metric == TEAM_GPU_HOURS) &&
               (*out = 0, true);
    if (metric_is_price(figure.metric))
        return *out > 0;
    return !metric_is_in(figure.metric, "pending_seconds") ||
           pods_with_wait(run_pods_by(run, figure.breakdown, figure.key));
}

/* The most that a figure can be in a run. None is ever below 0. */
static double limit_in(struct figure figure, const struct run_result *run)
{
    const struct metric *metric = figure.metric;
    const struct pod_figures *pods = run_pods_by(run, figure.breakdown, figure.key);

    if (metric->unit == UNIT_SHARE || metric->unit == UNIT_TRUTH)
        return 1;
    if (metric->storage == AS_FILL_POINT)
        return 100;
    if (metric_is_in(metric, "pods") && !g_str_equal(metric->name, "submitted"))
        return pods ? (double)pods->submitted : 0;
    return metric_is_in(metric, "gpu") ? (double)run->cluster.gpus : INFINITY;
}

/* Where the limit itself varies with the seed, so may its mean. */
static double limit_of(const struct point *point, guint policy, struct figure figure)
{
    if (isinf(limit_in(figure, point_run_of(point, policy, 0))))
        return INFINITY;

    g_autofree double *limits = g_new(double, point_seeds(point));

    for (guint seed = 0; seed < point_seeds(point); seed++)
        limits[seed] = limit_in(figure, point_run_of(point, policy, seed));
    return estimate_from(limits, point_seeds(point)).high;
}

static struct estimate within(struct estimate estimate, double least, double most)
{
    estimate.low = fmin(fmax(estimate.low, least), estimate.mean);
    estimate.high = fmax(fmin(estimate.high, most), estimate.mean);
    return estimate;
}

struct estimate estimate_of(const struct point *point, guint policy, struct figure figure)
{
    g_autofree double *values = g_new(double, point_seeds(point));
    unsigned count = 0;

    for (guint seed = 0; seed < point_seeds(point); seed++)
        count += observe(figure, point_run_of(point, policy, seed), &values[count]);
    return within(estimate_from(values, count), 0, limit_of(point, policy, figure));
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

static uint64_t pending_in_all(const struct point *point, guint policy, struct figure figure)
{
    uint64_t count = 0;

    for (guint seed = 0; seed < point_seeds(point); seed++) {
        const struct pod_figures *pods =
            run_pods_by(point_run_of(point, policy, seed), figure.breakdown, figure.key);

        count += pods ? pods->still_pending : 0;
    }
    return count;
}

bool figure_is_cut_off(const struct point *point, guint policy, struct figure figure)
{
    return metric_is_in(figure.metric, "pending_seconds") && pending_in_all(point, policy, figure);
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

    struct estimate estimate =
        within(estimate_from(values, count), -limit_of(point, reference, figure),
               limit_of(point, policy, figure));
    uint64_t pending[2] = {pending_in_all(point, policy, figure),
                           pending_in_all(point, reference, figure)};
    unsigned traits = figure.metric->traits;
    bool is_higher = estimate.mean > 0;
    bool is_clear = count > 1 && (estimate.low > 0 || estimate.high < 0);

    if (metric_is_in(figure.metric, "pending_seconds") &&
        (flattered[is_higher] ||
         (is_clear ? pending[is_higher] > pending[!is_higher] : flattered[!is_higher])))
        return (struct difference){estimate, NOT_COMPARABLE};
    if (!is_clear)
        return (struct difference){estimate, NO_CLEAR_DIFFERENCE};
    if (!(traits & (HIGH_IS_WORSE | LOW_IS_WORSE)))
        return (struct difference){estimate, is_higher ? HIGHER : LOWER};
    return (struct difference){estimate, is_higher == !!(traits & HIGH_IS_WORSE) ? WORSE : BETTER};
}

struct phrase phrase_figure(const struct point *point, guint policy, struct figure figure)
{
    struct estimate estimate = estimate_of(point, policy, figure);
    enum unit unit = figure.metric->unit;
    double above = estimate.high - estimate.mean;
    struct phrase mean =
        phrase_printf("%s%s", figure_is_cut_off(point, policy, figure) ? "\xE2\x89\xA5 " : "",
                      phrase_amount(unit, estimate.mean).text);

    if (estimate.seeds < 2)
        return estimate.seeds ? mean : phrase_printf("-");
    if (fabs(estimate.mean - estimate.low - above) > 1e-9 * estimate.high)
        return phrase_printf("%s (%s to %s)", mean.text, phrase_amount(unit, estimate.low).text,
                             phrase_amount(unit, estimate.high).text);
    return phrase_printf("%s \xC2\xB1 %s", mean.text, phrase_amount(unit, above).text);
}
