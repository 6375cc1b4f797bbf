#include "bench/report/conclusion.h"

#include <math.h>
#include <string.h>

#include "bench/report/tables.h"
#include "bench/study/estimate.h"

#define ROUNDING 1e-9
#define LEAST_SPEED_GAP 0.005
#define LEAST_WAIT_GAP 0.01

static bool differs(const struct run_set *set, const char *path, double share)
{
    double reference = mean_of(set, run_set_reference(set), path);

    for (guint policy = 0; policy < set->policies; policy++)
        if (!policy_is_random(run_set_policy(set, policy)) &&
            fabs(mean_of(set, policy, path) - reference) > share * reference)
            return true;
    return false;
}

double pods_unserved(const struct run_set *set, guint policy)
{
    uint64_t count = 0;

    for (guint seed = 0; !run_set_is_fill(set) && seed < run_set_seeds(set); seed++) {
        const struct run_result *run = run_set_at(set, policy, seed);

        count += pods_turned_away(&run->pods) +
                 (run->waits_for_ever ? pods_left_waiting(&run->pods) : 0);
    }
    return (double)count / run_set_seeds(set);
}

/* Lower is better. */
static double badness(const struct run_set *set, guint policy, struct figure figure)
{
    return estimate_of(set, policy, figure).mean * (figure.metric->traits & LOW_IS_WORSE ? -1 : 1);
}

static bool shorts_pods(const struct run_set *set, guint policy)
{
    return mean_of(set, policy, "pods.short_of_devices") > 0;
}

bool policy_beats(const struct run_set *set, guint policy, guint other, struct figure figure)
{
    if (pods_unserved(set, policy) != pods_unserved(set, other))
        return pods_unserved(set, policy) < pods_unserved(set, other);
    if (shorts_pods(set, policy) != shorts_pods(set, other))
        return shorts_pods(set, other);
    return badness(set, policy, figure) < badness(set, other, figure);
}

/* The figure of the bill, if it depends on the policy; or NULL. */
static const char *bill_path(const struct run_set *set)
{
    if (run_set_is_fill(set))
        return NULL;
    if (run_set_has_cost(set))
        return differs(set, "cost.per_month", ROUNDING) ? "cost.per_month" : NULL;
    /* Node hours grow with the window. */
    return differs(set, "cost.node_hours", ROUNDING) && !differs(set, "window_seconds.1", 0)
               ? "cost.node_hours"
               : NULL;
}

/* As a share of the reference's figure: the least difference that is worth a change. */
static double least_gap(struct figure figure)
{
    return metric_is_in(figure.metric, "pending_seconds") ? LEAST_WAIT_GAP : 0;
}

static bool is_clearly(enum verdict verdict, const struct run_set *set, guint policy,
                       struct choice choice)
{
    double own = badness(set, policy, choice.figure);
    double other = badness(set, choice.reference, choice.figure);

    if (fabs(own - other) < least_gap(choice.figure) * fabs(other))
        return false;
    if (run_set_seeds(set) > 1)
        return difference_of(set, policy, choice.reference, choice.figure).verdict == verdict;
    return (verdict == BETTER ? other - own : own - other) > ROUNDING * fabs(other);
}

/* The figure of completion times, if the policy decides how fast pods run; or NULL. A policy may
 * shorten the waits by crowding pods onto devices where they run slowly. */
static const char *completion_path(const struct run_set *set)
{
    return !run_set_is_fill(set) && differs(set, "slowdown.mean", LEAST_SPEED_GAP)
               ? "completion_seconds.mean"
               : NULL;
}

static bool is_worse_in(const struct run_set *set, guint policy, const char *path)
{
    return path && is_clearly(WORSE, set, policy,
                              (struct choice){.reference = run_set_reference(set),
                                              .figure = figure_named(path)});
}

static bool is_worth_a_change(const struct run_set *set, guint policy, struct choice choice)
{
    if (policy_is_random(run_set_policy(set, policy)))
        return false;
    if (pods_unserved(set, policy) < pods_unserved(set, choice.reference))
        return true;
    if (mean_of(set, policy, "pods.short_of_devices") >
            mean_of(set, choice.reference, "pods.short_of_devices") ||
        mean_of(set, policy, "queue.growing") > mean_of(set, choice.reference, "queue.growing"))
        return false;
    if (shorts_pods(set, choice.reference) && !shorts_pods(set, policy))
        return true;
    return is_clearly(BETTER, set, policy, choice) && !is_worse_in(set, policy, bill_path(set)) &&
           !is_worse_in(set, policy, completion_path(set));
}

static struct choice choose_by(const struct run_set *set, const char *path)
{
    struct choice choice = {run_set_reference(set), run_set_reference(set), figure_named(path),
                            !differs(set, path, 0)};

    for (guint policy = 0; policy < set->policies; policy++)
        if (is_worth_a_change(set, policy, choice) &&
            policy_beats(set, policy, choice.policy, choice.figure))
            choice.policy = policy;
    return choice;
}

/* In a replay no pod feels a share of the GPUs, such as fragmentation, except by its wait. */
static bool decides(const struct run_set *set, const char *path)
{
    struct figure figure = figure_named(path);

    return (figure.metric->unit != UNIT_SHARE || run_set_is_fill(set)) &&
           differs(set, path, least_gap(figure));
}

struct choice choose_policy(const struct run_set *set)
{
    const char *const *paths = headline_figures(set);
    const char *const *path = paths;
    const char *const weightier[] = {bill_path(set), completion_path(set)};

    for (size_t i = 0; i < G_N_ELEMENTS(weightier); i++) {
        struct choice choice = weightier[i] ? choose_by(set, weightier[i]) : (struct choice){0};

        if (choice.policy != choice.reference)
            return choice;
    }
    while (*path && !decides(set, *path))
        path++;
    return choose_by(set, *path ? *path : *paths);
}

static void append_name(GString *names, const char *name)
{
    g_string_replace(names, " and ", ", ", 0);
    g_string_append_printf(names, "%s%s", names->len ? " and " : "", SHOWN(name));
}

static struct phrase phrase_mean(const struct run_set *set, guint policy, struct figure figure)
{
    if (!estimate_of(set, policy, figure).seeds)
        return phrase_printf("unknown");
    return phrase_printf(
        "%s%s", figure_is_cut_off(set, policy, figure) ? "at least " : "",
        phrase_amount(figure.metric->unit, estimate_of(set, policy, figure).mean).text);
}

struct phrase phrase_change(const struct run_set *set, struct choice choice, struct figure figure)
{
    struct phrase before = phrase_mean(set, choice.reference, figure);
    struct phrase after = phrase_mean(set, choice.policy, figure);
    double today = estimate_of(set, choice.reference, figure).mean;
    double fall = today - estimate_of(set, choice.policy, figure).mean;

    if (figure.metric->unit == UNIT_MONEY)
        return phrase_printf(
            "%s %s a month%s", fall >= 0 ? "saves" : "adds",
            phrase_money(fabs(fall), run_set_currency(set)).text,
            today > 0 ? FORMATTED(" (%s)", phrase_amount(UNIT_SHARE, fabs(fall) / today).text)
                      : "");
    if (g_str_equal(before.text, after.text))
        return phrase_printf("leaves the %s %s%s", figure_title(figure).text,
                             figure_is_cut_off(set, choice.policy, figure) ? ""
                             : fall != 0                                   ? "at about "
                                                                           : "at ",
                             after.text);
    return phrase_printf("%s the %s from %s to %s", fall > 0 ? "cuts" : "raises",
                         figure_title(figure).text, before.text, after.text);
}

/* The foremost figure is always told, since a gain elsewhere may be paid for in it. */
static void append_gain(GString *text, const struct run_set *set, struct choice choice)
{
    double more_served = pods_unserved(set, choice.reference) - pods_unserved(set, choice.policy);
    struct figure foremost = figure_named(*headline_figures(set));
    struct phrase first = phrase_change(set, choice, choice.figure);
    struct phrase second = phrase_change(set, choice, foremost);
    size_t verb = strcspn(first.text, " ") + 1; /* It is not said twice. */

    g_string_append_printf(text, "Choose %s: against %s, it ",
                           SHOWN(run_set_policy(set, choice.policy)),
                           SHOWN(run_set_policy(set, choice.reference)));
    if (more_served > 0)
        g_string_append_printf(text, "serves %s more of the pods, and ",
                               phrase_mean_count(more_served).text);
    else if (shorts_pods(set, choice.reference) && !shorts_pods(set, choice.policy))
        g_string_append(text, "leaves no pod short of devices, and ");
    g_string_append(text, first.text);
    if (choice.figure.metric != foremost.metric || choice.figure.key != foremost.key)
        g_string_append_printf(text, " and %s",
                               second.text + (strncmp(first.text, second.text, verb) ? 0 : verb));
    g_string_append_c(text, '.');
}

static bool is_same_for_all(const struct run_set *set, struct figure figure)
{
    for (guint policy = 1; policy < set->policies; policy++)
        if (badness(set, policy, figure) != badness(set, 0, figure))
            return false;
    return true;
}

static void append_choice(GString *text, const struct run_set *set, struct choice choice)
{
    struct phrase reference = phrase_printable(run_set_policy(set, choice.reference));
    struct phrase value = phrase_mean(set, choice.reference, choice.figure);

    if (choice.policy != choice.reference)
        append_gain(text, set, choice);
    else if (is_same_for_all(set, choice.figure))
        g_string_append_printf(text, "Under %s the %s is %s.",
                               set->policies > 1 ? "every policy" : reference.text,
                               figure_title(choice.figure).text, value.text);
    else
        g_string_append_printf(text,
                               "Keep %s: its %s is %s, and no other policy is worth a change.",
                               reference.text, figure_title(choice.figure).text, value.text);
}

static void append_reservations(GString *text, const struct run_set *set, guint best)
{
    g_autoptr(GString) failing = g_string_new(NULL);
    const char *reason = why_waits_mislead(set, best);

    for (guint policy = 0; policy < set->policies; policy++)
        if (pods_unserved(set, policy) > pods_unserved(set, best) &&
            !policy_is_random(run_set_policy(set, policy)))
            append_name(failing, run_set_policy(set, policy));
    if (failing->len)
        g_string_append_printf(text, " More pods go unserved under %s.", failing->str);
    if (reason)
        g_string_append_printf(text, " But %s, so the waits understate the trouble.", reason);
    else if (mean_of(set, best, "pods.still_pending") > 0)
        g_string_append(text, " But some pods are still pending at the end, and count only with "
                              "their waits so far.");
    if (mean_of(set, best, "pods.short_of_devices") > 0)
        g_string_append_printf(text, " Under %s, some pods see fewer devices than they ask for.",
                               SHOWN(run_set_policy(set, best)));
}

char *conclusion_of(const struct run_set *set)
{
    GString *text = g_string_new(NULL);
    struct choice choice = choose_policy(set);

    append_choice(text, set, choice);
    append_reservations(text, set, choice.policy);
    if (!choice.is_level && run_set_seeds(set) == 1)
        g_string_append(text, " This is one seed; --seeds 10 would tell how much is chance.");
    return g_string_free(text, false);
}
