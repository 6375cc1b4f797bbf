/* The result as tidy tables. Each setting of a point is a column. */
#include "bench/estimate.h"
#include "bench/study.h"
#include "traces/input/table.h"

typedef void rows_f(GString *csv, const char *lead, const struct point *point);

static char *tabulate(const struct study *study, const char *columns, rows_f *append_rows)
{
    GString *csv = g_string_new(NULL);
    const struct value *keys =
        study->points->len ? ((const struct point *)study->points->pdata[0])->settings : NULL;

    FOR_EACH_CHILD(setting, keys) {
        csv_append_text(csv, setting->name);
        g_string_append_c(csv, ',');
    }
    g_string_append_printf(csv, "%s\n", columns);
    for (guint i = 0; i < study->points->len; i++) {
        const struct point *point = study->points->pdata[i];
        g_autoptr(GString) lead = g_string_new(NULL);

        FOR_EACH_CHILD(setting, point->settings) {
            g_autofree char *text = setting_text(setting);

            csv_append_text(lead, text);
            g_string_append_c(lead, ',');
        }
        append_rows(csv, lead->str, point);
    }
    return g_string_free(csv, false);
}

static char *tabulate_metrics(const struct study *study, const char *first_columns, unsigned traits,
                              rows_f *append_rows)
{
    g_autoptr(GString) columns = g_string_new(first_columns);

    FOR_EACH_METRIC(metric)
        if ((metric->traits & traits) == traits)
            g_string_append_printf(columns, ",%s",
                                   figure_path((struct figure){.metric = metric}).text);
    return tabulate(study, columns->str, append_rows);
}

static void append_run(GString *csv, const char *lead, const struct run_result *run,
                       const char *resource)
{
    g_string_append(csv, lead);
    csv_append_text(csv, run->policy);
    g_string_append_printf(csv, ",%" G_GUINT64_FORMAT "%s", run->seed, resource ? "," : "");
    csv_append_text(csv, resource ? resource : "");
    FOR_EACH_METRIC(metric) {
        if (resource && !(metric->traits & OF_PODS))
            continue;
        g_string_append_c(csv, ',');
        g_string_append(
            csv, phrase_exact(
                     figure_or_zero((struct figure){.metric = metric, .resource = resource}, run))
                     .text);
    }
    g_string_append_c(csv, '\n');
}

static void append_runs(GString *csv, const char *lead, const struct point *point)
{
    for (guint i = 0; i < point->runs->len; i++)
        append_run(csv, lead, run_at(point->runs, i), NULL);
}

static void append_resources(GString *csv, const char *lead, const struct point *point)
{
    for (guint i = 0; i < point->runs->len; i++) {
        const struct run_result *run = run_at(point->runs, i);

        for (guint j = 0; j < run->by_resource->len; j++)
            append_run(csv, lead, run,
                       g_array_index(run->by_resource, struct pod_figures, j).resource);
    }
}

static void append_estimate(GString *csv, struct estimate estimate)
{
    g_string_append_printf(csv, ",%s,%s,%s", estimate.seeds ? phrase_exact(estimate.mean).text : "",
                           estimate.seeds > 1 ? phrase_exact(estimate.low).text : "",
                           estimate.seeds > 1 ? phrase_exact(estimate.high).text : "");
}

static void append_summaries(GString *csv, const char *lead, const struct point *point)
{
    for (guint policy = 0; policy < point->policies; policy++) {
        FOR_EACH_METRIC(metric) {
            struct figure figure = {.metric = metric};
            struct estimate estimate = estimate_of(point, policy, figure);
            struct difference difference =
                policy ? difference_of(point, policy, 0, figure) : (struct difference){0};

            g_string_append(csv, lead);
            csv_append_text(csv, point_policy(point, policy));
            g_string_append_printf(csv, ",%s,%u", figure_path(figure).text, estimate.seeds);
            append_estimate(csv, estimate);
            append_estimate(csv, difference.estimate);
            g_string_append_printf(csv, ",%s\n",
                                   difference.estimate.seeds > 1 ? verdict_names[difference.verdict]
                                                                 : "");
        }
    }
}

char *study_runs_csv(const struct study *study)
{
    return tabulate_metrics(study, "policy,seed", 0, append_runs);
}

char *study_resources_csv(const struct study *study)
{
    return tabulate_metrics(study, "policy,seed,resource", OF_PODS, append_resources);
}

char *study_summary_csv(const struct study *study)
{
    return tabulate(study,
                    "policy,figure,seeds,mean,ci95_low,ci95_high,difference,difference_ci95_low,"
                    "difference_ci95_high,verdict",
                    append_summaries);
}
