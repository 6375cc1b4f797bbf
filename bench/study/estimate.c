#include "bench/study/estimate.h"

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

/* GSL's mean and variance are avoided, since they use long double and differ between processors. */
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

/* False if the run has no value for the figure. */
static bool observe(struct figure figure, const struct run_result *run, double *out)
{
    if (!figure_get(figure, run, out)) {
        *out = 0; /* A key without pods has counts of 0, but no waits. */
        return figure.key && !(figure.metric->traits & OF_QUOTA) &&
               (figure.metric->unit == UNIT_COUNT || figure.metric == TEAM_GPU_HOURS ||
                (figure.metric == TEAM_COST && !isnan(run->cost.total)));
    }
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

    if (metric->traits & OF_QUOTA) /* A team that borrows uses more than all its quota. */
        return INFINITY;
    if (metric->unit == UNIT_SHARE || metric->unit == UNIT_TRUTH)
        return 1;
    if (metric->storage == AS_FILL_POINT)
        return 100;
    if (metric_is_in(metric, "pods") && !g_str_equal(metric->name, "submitted"))
        return pods ? (double)pods->submitted : 0;
    return metric_is_in(metric, "gpu") ? (double)run->cluster.gpus : INFINITY;
}

/* The limit may vary with the seed, so take the upper end of its own interval. */
static double limit_of(const struct run_set *set, guint policy, struct figure figure)
{
    if (isinf(limit_in(figure, run_set_at(set, policy, 0))))
        return INFINITY;

    g_autofree double *limits = g_new(double, run_set_seeds(set));

    for (guint seed = 0; seed < run_set_seeds(set); seed++)
        limits[seed] = limit_in(figure, run_set_at(set, policy, seed));
    return estimate_from(limits, run_set_seeds(set)).high;
}

static struct estimate within(struct estimate estimate, double least, double most)
{
    estimate.low = fmin(fmax(estimate.low, least), estimate.mean);
    estimate.high = fmax(fmin(estimate.high, most), estimate.mean);
    return estimate;
}

struct estimate estimate_of(const struct run_set *set, guint policy, struct figure figure)
{
    g_autofree double *values = g_new(double, run_set_seeds(set));
    unsigned count = 0;

    for (guint seed = 0; seed < run_set_seeds(set); seed++)
        count += observe(figure, run_set_at(set, policy, seed), &values[count]);
    return within(estimate_from(values, count), 0, limit_of(set, policy, figure));
}

double mean_of(const struct run_set *set, guint policy, const char *path)
{
    return estimate_of(set, policy, figure_named(path)).mean;
}

/* A run's waits look too short if more of them than in `other` were cut off or never counted. */
static bool understates_waits(const struct run_result *run, const struct run_result *other)
{
    bool are_excused = run->pods.still_pending && !pods_left_waiting(&run->pods);

    return (run->waits_for_ever && (!are_excused || run->pending_from_warmup)) ||
           pods_turned_away(&run->pods) > pods_turned_away(&other->pods);
}

static uint64_t pending_in_all(const struct run_set *set, guint policy, struct figure figure,
                               bool only_open)
{
    uint64_t count = 0;

    for (guint seed = 0; seed < run_set_seeds(set); seed++) {
        const struct pod_figures *pods =
            run_pods_by(run_set_at(set, policy, seed), figure.breakdown, figure.key);

        if (pods)
            count += only_open ? pods_with_open_wait(pods) : pods->still_pending;
    }
    return count;
}

bool figure_is_cut_off(const struct run_set *set, guint policy, struct figure figure)
{
    return metric_is_in(figure.metric, "pending_seconds") &&
           pending_in_all(set, policy, figure, false);
}

struct difference difference_of(const struct run_set *set, guint policy, guint reference,
                                struct figure figure)
{
    g_autofree double *values = g_new(double, run_set_seeds(set));
    bool understated[2] = {false, false};
    unsigned count = 0;

    for (guint seed = 0; seed < run_set_seeds(set); seed++) {
        const struct run_result *own = run_set_at(set, policy, seed);
        const struct run_result *other = run_set_at(set, reference, seed);
        double value = 0;

        if (observe(figure, own, &values[count]) && observe(figure, other, &value))
            values[count++] -= value;
        understated[0] |= understates_waits(own, other);
        understated[1] |= understates_waits(other, own);
    }

    struct estimate estimate =
        within(estimate_from(values, count), -limit_of(set, reference, figure),
               limit_of(set, policy, figure));
    uint64_t pending[2] = {pending_in_all(set, policy, figure, true),
                           pending_in_all(set, reference, figure, true)};
    unsigned traits = figure.metric->traits;
    bool is_higher = estimate.mean > 0;
    bool is_clear = count > 1 && (estimate.low > 0 || estimate.high < 0);

    if (metric_is_in(figure.metric, "pending_seconds") &&
        (understated[is_higher] ||
         (is_clear ? pending[is_higher] > pending[!is_higher] : understated[!is_higher])))
        return (struct difference){estimate, NOT_COMPARABLE};
    if (!is_clear)
        return (struct difference){estimate, NO_CLEAR_DIFFERENCE};
    if (!(traits & (HIGH_IS_WORSE | LOW_IS_WORSE)))
        return (struct difference){estimate, is_higher ? HIGHER : LOWER};
    return (struct difference){estimate, is_higher == !!(traits & HIGH_IS_WORSE) ? WORSE : BETTER};
}

struct phrase phrase_figure(const struct run_set *set, guint policy, struct figure figure)
{
    struct estimate estimate = estimate_of(set, policy, figure);
    enum unit unit = figure.metric->unit;
    double above = estimate.high - estimate.mean;
    struct phrase mean =
        phrase_printf("%s%s", figure_is_cut_off(set, policy, figure) ? "\xE2\x89\xA5 " : "",
                      phrase_amount(unit, estimate.mean).text);

    if (estimate.seeds < 2)
        return estimate.seeds ? mean : phrase_printf("-");
    if (fabs(estimate.mean - estimate.low - above) > 1e-9 * estimate.high)
        return phrase_printf("%s (%s to %s)", mean.text, phrase_amount(unit, estimate.low).text,
                             phrase_amount(unit, estimate.high).text);
    return phrase_printf("%s \xC2\xB1 %s", mean.text, phrase_amount(unit, above).text);
}

static const struct understatement {
    const char *path; /* Of a figure that is 0 if all is well. */
    const char *text;
} understatements[] = {
    {"pods.never_fit", "some pods can never fit"},
    {"queue.waits_for_ever", "some pods would wait for ever"},
    {"queue.growing", "the queue is still growing"},
    {"pods.rejected", "some pods would be rejected"},
    {"pods.abandoned", "some pods would end without having started"},
    {"disruption.still_down", "some pods would not start again"},
};

const char *why_waits_mislead(const struct run_set *set, guint policy)
{
    double cut_off = mean_of(set, policy, "pods.cut_off");
    bool all_are_cut_off = cut_off > 0 && cut_off == mean_of(set, policy, "pods.still_pending");

    for (size_t i = 0; !run_set_is_fill(set) && i < G_N_ELEMENTS(understatements); i++)
        if (mean_of(set, policy, understatements[i].path) > 0 &&
            !(all_are_cut_off && g_str_equal(understatements[i].path, "queue.waits_for_ever")))
            return understatements[i].text;
    return NULL;
}

bool any_policy_has(const struct run_set *set, const char *path)
{
    for (guint policy = 0; policy < set->policies; policy++)
        if (mean_of(set, policy, path) > 0)
            return true;
    return false;
}
