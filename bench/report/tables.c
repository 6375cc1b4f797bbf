#include "bench/report/tables.h"

#include <math.h>

#include "bench/estimate.h"

const char *const *headline_figures(const struct point *point)
{
    static const char *const of_replay[] = {"pending_seconds.p95", "pending_seconds.mean",
                                            "pending_seconds.p99", "gpu.fragmentation",
                                            "gpu.allocation",      NULL};
    static const char *const of_fill[] = {"gpu.allocation_at_end", "gpu.fragmentation", NULL};

    return run_at(point->runs, 0)->fill_curve ? of_fill : of_replay;
}

struct phrase figure_title(struct figure figure)
{
    if (metric_is_in(figure.metric, "pending_seconds"))
        return phrase_printf("%s pending time", metric_name(figure.metric));
    if (!metric_is_in(figure.metric, "gpu"))
        return figure_path(figure);

    struct phrase title = phrase_printf("GPU %s", metric_name(figure.metric));

    g_strdelimit(title.text, "_", ' ');
    return title;
}

struct text_table *table_of_estimates(const struct point *point)
{
    struct text_table *table = text_table_create(1);

    text_table_cell(table, "policy");
    for (const char *const *path = headline_figures(point); *path; path++)
        text_table_cell(table, "%s", figure_title(figure_named(*path)).text);
    text_table_end_row(table);
    for (guint policy = 0; policy < point->policies; policy++) {
        text_table_cell(table, "%s", SHOWN(point_policy(point, policy)));
        for (const char *const *path = headline_figures(point); *path; path++)
            text_table_cell(table, "%s", phrase_figure(point, policy, figure_named(*path)).text);
        text_table_end_row(table);
    }
    return table;
}

static struct phrase phrase_difference(enum unit unit, double value)
{
    if (unit == UNIT_SHARE)
        return value == 0 ? phrase_printf("0")
                          : phrase_printf("%+.*f", (int)CLAMP(-floor(log10(fabs(value))) - 1, 2, 6),
                                          100 * value);
    return phrase_printf("%s%s", value > 0 ? "+" : "", phrase_amount(unit, value).text);
}

struct text_table *table_of_differences(const struct point *point)
{
    struct text_table *table = text_table_create(3);

    text_table_row(table, KEYS(phrase_printf("against %s", SHOWN(point_policy(point, 0))).text,
                               "figure", "verdict", "difference", "95% interval"));
    for (guint policy = 1; policy < point->policies; policy++) {
        for (const char *const *path = headline_figures(point); *path; path++) {
            struct figure figure = figure_named(*path);
            enum unit unit = figure.metric->unit;
            struct difference difference = difference_of(point, policy, 0, figure);

            if (difference.estimate.seeds < 2)
                continue;
            text_table_row(
                table,
                KEYS(SHOWN(point_policy(point, policy)), figure_title(figure).text,
                     verdict_names[difference.verdict],
                     phrase_printf("%s%s", phrase_difference(unit, difference.estimate.mean).text,
                                   unit == UNIT_SHARE ? " points" : "")
                         .text,
                     phrase_printf("%s to %s",
                                   phrase_difference(unit, difference.estimate.low).text,
                                   phrase_difference(unit, difference.estimate.high).text)
                         .text));
        }
    }
    return table;
}

char *unstarted_pods(const struct point *point)
{
    static const char *const fates[][2] = {{"pods.still_pending", "still Pending at the end"},
                                           {"pods.never_fit", "can never fit"},
                                           {"pods.rejected", "rejected"},
                                           {"pods.abandoned", "ended while waiting"}};
    guint worst = 0;

    for (guint policy = 1; policy < point->policies; policy++)
        if (mean_of(point, policy, "pods.started") < mean_of(point, worst, "pods.started"))
            worst = policy;

    g_autoptr(GString) counts = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(fates); i++) {
        double count = mean_of(point, worst, fates[i][0]);

        if (count > 0)
            g_string_append_printf(counts, "%s%s %s", counts->len ? ", " : "",
                                   phrase_mean_count(count).text, fates[i][1]);
    }
    return counts->len ? g_strdup_printf("Not every pod starts under %s: %s.",
                                         SHOWN(point_policy(point, worst)), counts->str)
                       : NULL;
}
