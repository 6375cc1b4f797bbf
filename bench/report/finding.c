#include "bench/report/finding.h"

#include "bench/caveats.h"
#include "bench/estimate.h"
#include "bench/report/tables.h"

static bool differs(const struct point *point, const char *path)
{
    for (guint policy = 1; policy < point->policies; policy++)
        if (mean_of(point, policy, path) != mean_of(point, 0, path))
            return true;
    return false;
}

/* A policy that leaves pods unserved cannot win by the waits of the rest. */
static double unserved(const struct point *point, guint policy)
{
    if (run_at(point->runs, 0)->fill_curve)
        return 0;
    return mean_of(point, policy, "pods.rejected") + mean_of(point, policy, "pods.abandoned") +
           (mean_of(point, policy, "queue.waits_for_ever") > 0
                ? mean_of(point, policy, "pods.still_pending")
                : 0);
}

/* Lower is better. */
static double badness(const struct point *point, guint policy, struct figure figure)
{
    return estimate_of(point, policy, figure).mean *
           (figure.metric->traits & LOW_IS_WORSE ? -1 : 1);
}

static guint find_best(const struct point *point, struct figure figure)
{
    guint best = 0;

    for (guint policy = 1; policy < point->policies; policy++)
        if (unserved(point, policy) != unserved(point, best)
                ? unserved(point, policy) < unserved(point, best)
                : badness(point, policy, figure) < badness(point, best, figure))
            best = policy;
    return best;
}

static void append_name(GString *names, const char *name)
{
    g_string_replace(names, " and ", ", ", 0);
    g_string_append_printf(names, "%s%s", names->len ? " and " : "", SHOWN(name));
}

static void append_ranking(GString *text, const struct point *point, struct figure figure,
                           guint best)
{
    g_autoptr(GString) level = g_string_new(NULL);
    guint worst = best;

    for (guint policy = 0; policy < point->policies; policy++) {
        if (policy == best || unserved(point, policy) > unserved(point, best))
            continue;
        if (point_seeds(point) > 1 ? difference_of(point, policy, best, figure).verdict != WORSE
                                   : badness(point, policy, figure) == badness(point, best, figure))
            append_name(level, point_policy(point, policy));
        else if (badness(point, policy, figure) > badness(point, worst, figure))
            worst = policy;
    }
    if (worst == best && level->len) {
        g_string_append_printf(text, "In %s, %s (%s) shows no clear difference from %s.",
                               figure_title(figure).text, SHOWN(point_policy(point, best)),
                               phrase_figure(point, best, figure).text, level->str);
        return;
    }
    if (worst == best) {
        g_string_append_printf(text, "%s serves the most pods, and its %s is %s.",
                               SHOWN(point_policy(point, best)), figure_title(figure).text,
                               phrase_figure(point, best, figure).text);
        return;
    }
    g_string_append_printf(
        text, "%s has the %s %s: %s, against %s under %s.", SHOWN(point_policy(point, best)),
        figure.metric->traits & LOW_IS_WORSE ? "highest" : "lowest", figure_title(figure).text,
        phrase_figure(point, best, figure).text, phrase_figure(point, worst, figure).text,
        SHOWN(point_policy(point, worst)));
    if (level->len)
        g_string_append_printf(text,
                               point_seeds(point) > 1 ? " There is no clear difference from %s."
                                                      : " It ties with %s.",
                               level->str);
}

static void append_caveats(GString *text, const struct point *point, guint best)
{
    g_autoptr(GString) failing = g_string_new(NULL);
    const char *caveat = caveat_on_waits(point, best);

    for (guint policy = 0; policy < point->policies; policy++)
        if (unserved(point, policy) > unserved(point, best))
            append_name(failing, point_policy(point, policy));
    if (failing->len)
        g_string_append_printf(text, " More pods go unserved under %s.", failing->str);
    if (caveat)
        g_string_append_printf(text, " But %s, so the waits understate the trouble.", caveat);
    else if (mean_of(point, best, "pods.still_pending") > 0)
        g_string_append(text, " But some pods are still pending at the end, and count only with "
                              "their waits so far.");
    if (mean_of(point, best, "pods.short_of_devices") > 0)
        g_string_append_printf(text, " Under %s, some pods see fewer devices than they ask for.",
                               SHOWN(point_policy(point, best)));
}

char *finding_of(const struct point *point)
{
    GString *text = g_string_new(NULL);
    const char *const *paths = headline_figures(point);
    const char *const *path = paths;

    while (*path && !differs(point, *path))
        path++;

    struct figure foremost = figure_named(*paths);
    struct figure figure = figure_named(*path ? *path : *paths);
    guint best = find_best(point, figure);

    if (path != paths)
        g_string_append_printf(text, "Under %s the %s is %s.%s",
                               point->policies > 1 ? "every policy" : SHOWN(point_policy(point, 0)),
                               figure_title(foremost).text, phrase_figure(point, 0, foremost).text,
                               *path ? " " : "");
    if (*path)
        append_ranking(text, point, figure, best);
    append_caveats(text, point, best);
    if (*path && point_seeds(point) == 1)
        g_string_append(text, " This is one seed; --seeds 10 would tell how much is chance.");
    return g_string_free(text, false);
}
