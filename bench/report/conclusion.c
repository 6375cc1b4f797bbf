#include "bench/report/conclusion.h"

#include "bench/report/tables.h"
#include "bench/study/estimate.h"

static bool differs(const struct run_set *set, const char *path)
{
    for (guint policy = 1; policy < set->policies; policy++)
        if (mean_of(set, policy, path) != mean_of(set, 0, path))
            return true;
    return false;
}

/* A policy that leaves pods unserved cannot win by the waits of the rest. */
static double unserved(const struct run_set *set, guint policy)
{
    if (run_set_is_fill(set))
        return 0;
    return mean_of(set, policy, "pods.rejected") + mean_of(set, policy, "pods.abandoned") +
           (mean_of(set, policy, "queue.waits_for_ever") > 0
                ? mean_of(set, policy, "pods.still_pending")
                : 0);
}

/* Lower is better. */
static double cost_of(const struct run_set *set, guint policy, struct figure figure)
{
    return estimate_of(set, policy, figure).mean * (figure.metric->traits & LOW_IS_WORSE ? -1 : 1);
}

static guint find_best(const struct run_set *set, struct figure figure)
{
    guint best = 0;

    for (guint policy = 1; policy < set->policies; policy++)
        if (unserved(set, policy) != unserved(set, best)
                ? unserved(set, policy) < unserved(set, best)
                : cost_of(set, policy, figure) < cost_of(set, best, figure))
            best = policy;
    return best;
}

static void append_name(GString *names, const char *name)
{
    g_string_replace(names, " and ", ", ", 0);
    g_string_append_printf(names, "%s%s", names->len ? " and " : "", SHOWN(name));
}

static void append_ranking(GString *text, const struct run_set *set, struct figure figure,
                           guint best)
{
    g_autoptr(GString) level = g_string_new(NULL);
    guint worst = best;

    for (guint policy = 0; policy < set->policies; policy++) {
        if (policy == best || unserved(set, policy) > unserved(set, best))
            continue;
        if (run_set_seeds(set) > 1 ? difference_of(set, policy, best, figure).verdict != WORSE
                                   : cost_of(set, policy, figure) == cost_of(set, best, figure))
            append_name(level, run_set_policy(set, policy));
        else if (cost_of(set, policy, figure) > cost_of(set, worst, figure))
            worst = policy;
    }
    if (worst == best && level->len) {
        g_string_append_printf(text, "In %s, %s (%s) shows no clear difference from %s.",
                               figure_title(figure).text, SHOWN(run_set_policy(set, best)),
                               phrase_figure(set, best, figure).text, level->str);
        return;
    }
    if (worst == best) {
        g_string_append_printf(text, "%s serves the most pods, and its %s is %s.",
                               SHOWN(run_set_policy(set, best)), figure_title(figure).text,
                               phrase_figure(set, best, figure).text);
        return;
    }
    g_string_append_printf(
        text, "%s has the %s %s: %s, against %s under %s.", SHOWN(run_set_policy(set, best)),
        figure.metric->traits & LOW_IS_WORSE ? "highest" : "lowest", figure_title(figure).text,
        phrase_figure(set, best, figure).text, phrase_figure(set, worst, figure).text,
        SHOWN(run_set_policy(set, worst)));
    if (level->len)
        g_string_append_printf(text,
                               run_set_seeds(set) > 1 ? " There is no clear difference from %s."
                                                      : " It ties with %s.",
                               level->str);
}

static void append_reservations(GString *text, const struct run_set *set, guint best)
{
    g_autoptr(GString) failing = g_string_new(NULL);
    const char *reason = why_waits_mislead(set, best);

    for (guint policy = 0; policy < set->policies; policy++)
        if (unserved(set, policy) > unserved(set, best))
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
    const char *const *paths = headline_figures(set);
    const char *const *path = paths;

    while (*path && !differs(set, *path))
        path++;

    struct figure foremost = figure_named(*paths);
    struct figure figure = figure_named(*path ? *path : *paths);
    guint best = find_best(set, figure);

    if (path != paths)
        g_string_append_printf(text, "Under %s the %s is %s.%s",
                               set->policies > 1 ? "every policy" : SHOWN(run_set_policy(set, 0)),
                               figure_title(foremost).text, phrase_figure(set, 0, foremost).text,
                               *path ? " " : "");
    if (*path)
        append_ranking(text, set, figure, best);
    append_reservations(text, set, best);
    if (*path && run_set_seeds(set) == 1)
        g_string_append(text, " This is one seed; --seeds 10 would tell how much is chance.");
    return g_string_free(text, false);
}
