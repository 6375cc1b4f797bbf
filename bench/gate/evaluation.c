#include "bench/gate/evaluation.h"

#include <math.h>
#include <string.h>

#include "traces/model/intake.h"

enum kind {
    NEVER_FIT,
    REJECTED,
    ABANDONED,
    GATED,
    WAITING_FOR_EVER,
    PENDING_FROM_WARMUP, /* They are in no figure, and have waited through the whole window. */
    STILL_DOWN,
    AFTER_UNTIL,
    KINDS
};

static const struct {
    const char *fate;
    const char *figures[3]; /* A line on any of them allows for them. */
} kinds[KINDS] = {
    [NEVER_FIT] = {"can never fit", {"pods.never_fit"}},
    [REJECTED] = {"would be rejected", {"pods.rejected"}},
    [ABANDONED] = {"would end without having started", {"pods.abandoned", "disruption.timed_out"}},
    [GATED] = {"would wait for ever on any cluster",
               {"pods.gated", "pods.still_pending", "queue.waits_for_ever"}},
    [WAITING_FOR_EVER] = {"would wait for ever", {"pods.still_pending", "queue.waits_for_ever"}},
    [PENDING_FROM_WARMUP] = {"of the warm-up would still wait at \"until\"",
                             {"pods.still_pending"}},
    [STILL_DOWN] = {"would not start again", {"disruption.still_down"}},
    [AFTER_UNTIL] = {"would arrive after \"until\"", {"pods.submitted"}},
};

static uint64_t count_of(enum kind kind, const struct run_result *run,
                         const struct pod_figures *pods)
{
    bool are_all = pods == &run->pods;

    switch (kind) {
    case NEVER_FIT:
        return pods->never_fit;
    case REJECTED:
        return run->fill_curve ? 0 : pods->rejected; /* A fill is meant to overflow. */
    case ABANDONED:
        return pods->abandoned + are_all * run->abandoned_from_warmup;
    case GATED:
        return run->waits_for_ever ? pods->gated : 0;
    case WAITING_FOR_EVER:
        return run->waits_for_ever ? pods_left_waiting(pods) + are_all * run->pending_from_warmup
                                   : 0;
    case PENDING_FROM_WARMUP:
        return run->waits_for_ever ? 0 : are_all * run->pending_from_warmup;
    case STILL_DOWN:
        return are_all * (run->disruption.still_down - run->disruption.down_cut_off);
    default:
        return are_all * run->pods_after_end;
    }
}

static bool mentions(const struct expectation *line, enum kind kind, const struct run_result *run)
{
    struct phrase path = figure_path((struct figure){.metric = line->figure.metric});

    /* A line on time-outs says nothing of pods that were deleted or lost while they waited. */
    return expectation_applies(line, run->policy) &&
           (g_str_equal(path.text, kinds[kind].figures[0]) ||
            g_strcmp0(path.text, kinds[kind].figures[2]) == 0 ||
            (g_strcmp0(path.text, kinds[kind].figures[1]) == 0 &&
             (kind != ABANDONED || run->disruption.timed_out >= run->pods.abandoned)));
}

/* A line about one resource, team or size allows only for the pods under that key. */
static bool are_allowed(const GArray *expectations, enum kind kind, const struct run_result *run,
                        const struct pod_figures *pods)
{
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);
    uint64_t allowed[BREAKDOWNS + 1] = {0}; /* The last is for GPU_PODS, which holds other sizes. */

    for (guint i = 0; i < expectations->len; i++) {
        const struct expectation *line = expectation_at(expectations, i);

        if (!mentions(line, kind, run))
            continue;
        if (!line->figure.key || expectation_is_for_each(line))
            return true;

        uint64_t *sum =
            &allowed[figure_is_of_gpu_pods(line->figure) ? BREAKDOWNS : line->figure.breakdown];
        const struct pod_figures *own = run_pods_by(run, line->figure.breakdown, line->figure.key);

        if (own && g_hash_table_add(counted, (gpointer)own))
            *sum += count_of(kind, run, own);
        if (own == pods || *sum >= count_of(kind, run, &run->pods))
            return true;
    }
    return false;
}

static uint64_t count_not_allowed(const GArray *expectations, enum kind kind,
                                  const struct run_result *run, const struct pod_figures *pods)
{
    uint64_t count = count_of(kind, run, pods);

    return count && !are_allowed(expectations, kind, run, pods) ? count : 0;
}

/* Those among `pods` that no line allows for, as in "2 pods can never fit"; or an empty phrase. */
static struct phrase unserved_among(const GArray *expectations, const struct run_result *run,
                                    const struct pod_figures *pods)
{
    for (enum kind kind = 0; kind < KINDS; kind++) {
        uint64_t count = count_not_allowed(expectations, kind, run, pods);

        if (count)
            return phrase_printf("%s %s", COUNTED(count, "pod"), kinds[kind].fate);
    }
    return (struct phrase){""};
}

void find_unserved(const GArray *expectations, const struct run_set *set, guint policy,
                   GPtrArray *misses)
{
    for (enum kind kind = 0; kind < KINDS; kind++) {
        const struct run_result *worst = NULL;
        uint64_t most = 0;

        for (guint seed = 0; seed < run_set_seeds(set); seed++) {
            const struct run_result *run = run_set_at(set, policy, seed);
            uint64_t count = count_not_allowed(expectations, kind, run, &run->pods);

            worst = count > most ? run : worst;
            most = MAX(most, count);
        }
        if (!worst)
            continue;

        const char *example = kind == NEVER_FIT          ? worst->never_fit_example
                              : kind == REJECTED         ? worst->rejected_example
                              : kind == GATED            ? worst->gated_example
                              : kind == WAITING_FOR_EVER ? worst->pending_example
                                                         : NULL;
        uint64_t bound = MAX(most, kind == WAITING_FOR_EVER ? worst->pods.still_pending
                                   : kind == STILL_DOWN     ? worst->disruption.still_down
                                                            : 0);

        g_ptr_array_add(
            misses,
            g_strdup_printf(
                "%s %s, and no line of \"expect\" allows for that, as \"%s <= %" G_GUINT64_FORMAT
                "\" would%s%s%s",
                COUNTED(most, "pod"), kinds[kind].fate, kinds[kind].figures[0], bound,
                kind == GATED ? "; " GATED_ADVICE : "", example ? "; first " : "",
                example ? example : ""));
    }
}

bool refuse_skipped_work(const struct scenario *scenario, GError **error)
{
    const GPtrArray *intakes = scenario->loader->intakes;

    for (guint i = 0; i < intakes->len; i++) {
        const struct intake *intake = intakes->pdata[i];

        if (!intake->skipped_work)
            continue;

        g_autofree char *summary = intake_describe(intake);
        g_autofree char *problem = g_strconcat(
            "some work was skipped, so the rest cannot pass for the whole. ", summary, NULL);

        if (!loader_refuse_unless_ignored(scenario->loader, (struct location){0}, "skipped",
                                          problem, "only the pods that were replayed are judged",
                                          error))
            return false;
    }
    return true;
}

struct line_on_run {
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
static struct phrase why_unusable(const struct line_on_run *subject, const struct pod_figures *pods)
{
    const struct metric *metric = subject->line->figure.metric;

    if (!pods && figure_is_of_gpu_pods(subject->line->figure))
        return phrase_printf("no pod asks for a GPU");
    if (!pods)
        return phrase_printf("no pod falls under this %s",
                             breakdown_noun(subject->line->figure.breakdown));
    if (metric->traits & OF_QUOTA && isnan(metric_get(metric, pods)))
        return phrase_printf("it has no nominal quota");
    if (!is_of_waiting(metric))
        return (struct phrase){""};
    return pods_with_wait(pods)
               ? unserved_among(subject->expectations, subject->run, pods)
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

static struct evaluation evaluate_key(const struct line_on_run *subject, const char *key)
{
    const struct expectation *line = subject->line;
    const struct run_result *run = subject->run;
    struct figure figure = line->figure;

    figure.key = key;

    const struct pod_figures *pods = run_pods_by(run, figure.breakdown, key);
    struct evaluation evaluation = {.value = figure_or_zero(figure, run),
                                    .found = why_unusable(subject, pods)};
    double value = evaluation.value;

    if (!pods || *evaluation.found.text)
        return evaluation;

    double ceiling = ceiling_of(figure.metric, run, pods, value);
    bool is_too_low = value < line->bound || (value == line->bound && line->accepted & IS_ABOVE);

    evaluation.met = holds_between(line, value, ceiling);
    evaluation.wants_fewer_nodes = !holds_between(line, value, value) &&
                                   line->accepted != (IS_BELOW | IS_ABOVE) &&
                                   is_too_low == !(figure.metric->traits & RISES_WITH_NODES);
    evaluation.found = phrase_against(figure.metric->unit, value, line->bound);
    if (ceiling > value)
        evaluation.found =
            phrase_printf("%s so far, with %s", evaluation.found.text,
                          figure.metric->traits & OF_PODS
                              ? FORMATTED("%s still pending", COUNTED(pods->still_pending, "pod"))
                              : "pods still down");
    else if (pods->abandoned && is_of_waiting(figure.metric))
        evaluation.found = phrase_printf("%s, cut short for %s that never started",
                                         evaluation.found.text, COUNTED(pods->abandoned, "pod"));
    if (!evaluation.met && ceiling > value && pods->gated)
        evaluation.found = phrase_printf("%s; no node would help %s, and " GATED_ADVICE,
                                         evaluation.found.text, COUNTED(pods->gated, "gated pod"));
    return evaluation;
}

static bool is_worse(const struct expectation *line, const struct evaluation *a,
                     const struct evaluation *b)
{
    if (a->met != b->met)
        return b->met;
    return line->accepted & IS_ABOVE ? a->value < b->value : a->value > b->value;
}

static struct evaluation evaluate_each_key(const struct line_on_run *subject)
{
    struct figure figure = subject->line->figure;
    const GArray *all = subject->run->by[figure.breakdown];
    struct evaluation worst = {.found = {"none of the pods can run"}};
    const char *worst_key = NULL;
    guint misses = 0;

    for (guint i = 0; i < all->len; i++) {
        const struct pod_figures *pods = &g_array_index(all, struct pod_figures, i);

        /* These pods have no wait to evaluate. find_unserved() deals with them. */
        if (is_of_waiting(figure.metric) && !pods_with_wait(pods) &&
            !*unserved_among(subject->expectations, subject->run, pods).text)
            continue;
        if (figure.metric->traits & OF_QUOTA && isnan(metric_get(figure.metric, pods)))
            continue;

        struct evaluation own = evaluate_key(subject, pods->key);

        misses += !own.met;
        if (!worst_key || is_worse(subject->line, &own, &worst)) {
            worst = own;
            worst_key = pods->key;
        }
    }
    if (worst_key)
        worst.found =
            phrase_printf("%s for %s, the worst of %s%s", worst.found.text, SHOWN(worst_key),
                          COUNTED(all->len, breakdown_noun(figure.breakdown)),
                          misses > 1 ? FORMATTED(", of which %u miss", misses) : "");
    return worst;
}

struct evaluation expectation_evaluate(const GArray *expectations, const struct expectation *line,
                                       const struct run_set *set, guint policy)
{
    struct evaluation worst = {0};
    guint worst_seed = 0;
    guint misses = 0;

    for (guint seed = 0; seed < run_set_seeds(set); seed++) {
        struct line_on_run subject = {expectations, line, run_set_at(set, policy, seed)};
        struct evaluation own = expectation_is_for_each(line)
                                    ? evaluate_each_key(&subject)
                                    : evaluate_key(&subject, line->figure.key);

        misses += !own.met;
        if (!seed || is_worse(line, &own, &worst)) {
            worst = own;
            worst_seed = seed;
        }
    }
    if (run_set_seeds(set) > 1)
        worst.found = phrase_printf(
            "%s at seed %" G_GUINT64_FORMAT ", the worst%s", worst.found.text,
            run_set_at(set, policy, worst_seed)->seed,
            misses ? FORMATTED("; %u of %u seeds miss", misses, run_set_seeds(set)) : "");
    return worst;
}

/* A bound on the waits of all pods, or of each team's, that pods which never wait can help to meet.
 */
static bool can_be_diluted(const struct expectation *line)
{
    const struct metric *metric = line->figure.metric;

    return (!line->figure.key ||
            (expectation_is_for_each(line) && line->figure.breakdown == BY_TEAM)) &&
           metric_is_in(metric, "pending_seconds") && !(line->accepted & IS_ABOVE) &&
           !g_str_equal(metric->name, "max") && !g_str_equal(metric->name, "total");
}

static bool bounds_gpu_waits(const GArray *expectations, const char *policy)
{
    for (guint i = 0; i < expectations->len; i++) {
        const struct expectation *line = expectation_at(expectations, i);

        if (expectation_applies(line, policy) && figure_is_of_gpu_pods(line->figure) &&
            is_of_waiting(line->figure.metric))
            return true;
    }
    return false;
}

static struct phrase hidden_miss_of(const GArray *expectations, const struct expectation *line,
                                    const struct run_set *set, guint policy)
{
    const char *name = run_set_policy(set, policy);
    struct expectation narrow = *line;

    narrow.figure = figure_of_gpu_pods(line->figure.metric);
    if (!expectation_applies(line, name) || bounds_gpu_waits(expectations, name) ||
        !expectation_evaluate(expectations, line, set, policy).met)
        return (struct phrase){""};

    struct evaluation own = expectation_evaluate(expectations, &narrow, set, policy);

    if (holds_between(line, own.value, own.value))
        return (struct phrase){""};
    return phrase_printf(
        "%s is met only thanks to pods without GPUs. For those that ask for GPUs, the %s wait "
        "is %s under %s. To judge by them, expect %s %s",
        line->text, narrow.figure.metric->name, phrase_time(own.value).text, SHOWN(name),
        figure_path(narrow.figure).text, strchr(line->text, ' ') + 1);
}

struct phrase find_hidden_miss(const GArray *expectations, const struct run_set *set)
{
    struct phrase miss = {""};

    for (guint i = 0; run_set_has_mixed_pods(set) && i < expectations->len; i++)
        for (guint policy = 0; !*miss.text && policy < set->policies; policy++)
            if (can_be_diluted(expectation_at(expectations, i)))
                miss = hidden_miss_of(expectations, expectation_at(expectations, i), set, policy);
    return miss;
}
