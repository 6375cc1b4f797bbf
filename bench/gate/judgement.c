#include "bench/gate/judgement.h"

#include <math.h>

#include "bench/gate/unserved.h"

struct hearing {
    const GArray *expectations;
    const struct expectation *line;
    const struct run_result *run;
};

static bool is_of_waiting(const struct metric *metric)
{
    return metric_is_in(metric, "pending_seconds") || metric_is_in(metric, "pending_by_cause");
}

/* The most that a figure could come to, if the pods that are waiting at the end went on waiting. */
static double ceiling_of(const struct metric *metric, const struct run_result *run,
                         const struct pod_figures *pods, double value)
{
    const char *name = metric_name(metric);

    if (g_str_equal(name, "down_seconds") && run->disruption.still_down)
        return INFINITY;
    if (g_str_equal(name, "waited"))
        return fmax(value, (double)pods->still_pending);
    if (!pods->still_pending || !is_of_waiting(metric))
        return value;
    return g_str_equal(name, "p50")   ? pods->p50_at_most_s
           : g_str_equal(name, "p95") ? pods->p95_at_most_s
           : g_str_equal(name, "p99") ? pods->p99_at_most_s
                                      : INFINITY;
}

static bool holds_between(const struct expectation *line, double least, double most)
{
    unsigned outcomes = (least < line->bound) * IS_BELOW | (most > line->bound) * IS_ABOVE |
                        (least <= line->bound && most >= line->bound) * IS_EQUAL;

    return !(outcomes & ~line->accepted);
}

/* Why the figure cannot be trusted, or an empty phrase. */
static struct phrase objection(const struct hearing *hearing, const struct pod_figures *pods)
{
    const struct metric *metric = hearing->line->figure.metric;

    if (!pods)
        return phrase_printf("no pod falls under this %s",
                             breakdown_noun(hearing->line->figure.breakdown));
    if (!is_of_waiting(metric))
        return (struct phrase){""};
    return pods_with_wait(pods)
               ? unserved_among(hearing->expectations, hearing->run, pods)
               : phrase_printf("none of these pods can run, so none has a pending time");
}

/* Rounded for people, unless that would hide which side of the bound it is on. */
static struct phrase phrase_against(enum unit unit, double value, double bound)
{
    struct phrase rounded = phrase_amount(unit, value);

    if (value != bound && g_str_equal(rounded.text, phrase_amount(unit, bound).text))
        return phrase_printf("%.12g", value);
    return unit == UNIT_SECONDS && value >= 120
               ? phrase_printf("%.10g s (%s)", round(value * 10) / 10, rounded.text)
               : rounded;
}

static struct judgement judge_key(const struct hearing *hearing, const char *key)
{
    const struct expectation *line = hearing->line;
    const struct run_result *run = hearing->run;
    struct figure figure = line->figure;

    figure.key = key;

    const struct pod_figures *pods = run_pods_by(run, figure.breakdown, key);
    struct judgement judgement = {.value = figure_or_zero(figure, run),
                                  .found = objection(hearing, pods)};
    double value = judgement.value;

    if (!pods || *judgement.found.text)
        return judgement;

    double ceiling = ceiling_of(figure.metric, run, pods, value);
    bool is_too_low = value < line->bound || (value == line->bound && line->accepted & IS_ABOVE);

    judgement.met = holds_between(line, value, ceiling);
    judgement.wants_fewer_nodes = !holds_between(line, value, value) &&
                                  line->accepted != (IS_BELOW | IS_ABOVE) &&
                                  is_too_low == !(figure.metric->traits & RISES_WITH_NODES);
    judgement.found = phrase_against(figure.metric->unit, value, line->bound);
    if (ceiling > value)
        judgement.found = phrase_printf(
            "%s so far, with %s", judgement.found.text,
            figure.metric->traits & OF_PODS
                ? phrase_printf("%s still pending", COUNTED(pods->still_pending, "pod")).text
                : "pods still down");
    return judgement;
}

static bool is_worse(const struct expectation *line, const struct judgement *a,
                     const struct judgement *b)
{
    if (a->met != b->met)
        return b->met;
    return line->accepted & IS_ABOVE ? a->value < b->value : a->value > b->value;
}

static struct judgement judge_each_key(const struct hearing *hearing)
{
    struct figure figure = hearing->line->figure;
    const GArray *all = hearing->run->by[figure.breakdown];
    struct judgement worst = {.found = {"none of the pods can run"}};
    const char *worst_key = NULL;
    guint misses = 0;

    for (guint i = 0; i < all->len; i++) {
        const struct pod_figures *pods = &g_array_index(all, struct pod_figures, i);

        /* With no wait to judge, these are left to the rule on pods that are not served. */
        if (is_of_waiting(figure.metric) && !pods_with_wait(pods) &&
            !*unserved_among(hearing->expectations, hearing->run, pods).text)
            continue;

        struct judgement own = judge_key(hearing, pods->key);

        misses += !own.met;
        if (!worst_key || is_worse(hearing->line, &own, &worst)) {
            worst = own;
            worst_key = pods->key;
        }
    }
    if (worst_key)
        worst.found =
            phrase_printf("%s for %s, the worst of %s%s", worst.found.text, SHOWN(worst_key),
                          COUNTED(all->len, breakdown_noun(figure.breakdown)),
                          misses > 1 ? phrase_printf(", of which %u miss", misses).text : "");
    return worst;
}

struct judgement expectation_judge(const GArray *expectations, const struct expectation *line,
                                   const struct point *point, guint policy)
{
    struct judgement worst = {0};
    guint worst_seed = 0;
    guint misses = 0;

    for (guint seed = 0; seed < point_seeds(point); seed++) {
        struct hearing hearing = {expectations, line, point_run_of(point, policy, seed)};
        struct judgement own = expectation_is_for_each(line)
                                   ? judge_each_key(&hearing)
                                   : judge_key(&hearing, line->figure.key);

        misses += !own.met;
        if (!seed || is_worse(line, &own, &worst)) {
            worst = own;
            worst_seed = seed;
        }
    }
    if (point_seeds(point) > 1)
        worst.found = phrase_printf(
            "%s at seed %" G_GUINT64_FORMAT ", the worst%s", worst.found.text,
            point_run_of(point, policy, worst_seed)->seed,
            misses ? phrase_printf("; %u of %u seeds miss", misses, point_seeds(point)).text : "");
    return worst;
}
