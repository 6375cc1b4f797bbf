/* The result as tidy tables. Each setting of a point is a column. */
#include "bench/estimate.h"
#include "bench/study.h"
#include "traces/input/table.h"

typedef void rows_f(GString *csv, const char *lead, const struct point *point, const void *data);

static char *tabulate(const struct study *study, const char *columns, rows_f *append_rows,
                      const void *data)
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
        append_rows(csv, lead->str, point, data);
    }
    return g_string_free(csv, false);
}

static void append_heading(GString *columns, const struct metric *metric)
{
    g_string_append_printf(columns, ",%s", figure_path((struct figure){.metric = metric}).text);
}

static void begin_row(GString *csv, const char *lead, const struct run_result *run)
{
    g_string_append(csv, lead);
    csv_append_text(csv, run->policy);
    g_string_append_printf(csv, ",%" G_GUINT64_FORMAT, run->seed);
}

static void append_number(GString *csv, const struct metric *metric, double value)
{
    g_string_append_c(csv, ',');
    if (value > 0 || !metric_is_price(metric))
        g_string_append(csv, phrase_exact(value).text);
}

static void append_runs(GString *csv, const char *lead, const struct point *point,
                        G_GNUC_UNUSED const void *data)
{
    for (guint i = 0; i < point->runs->len; i++) {
        const struct run_result *run = run_at(point->runs, i);

        begin_row(csv, lead, run);
        FOR_EACH_METRIC(metric)
            append_number(csv, metric, figure_or_zero((struct figure){.metric = metric}, run));
        g_string_append_c(csv, '\n');
    }
}

static void append_keys(GString *csv, const char *lead, const struct point *point, const void *data)
{
    enum breakdown breakdown = *(const enum breakdown *)data;

    for (guint i = 0; i < point->runs->len; i++) {
        const struct run_result *run = run_at(point->runs, i);

        for (guint j = 0; j < run->by[breakdown]->len; j++) {
            const struct pod_figures *pods =
                &g_array_index(run->by[breakdown], struct pod_figures, j);

            begin_row(csv, lead, run);
            g_string_append_c(csv, ',');
            csv_append_text(csv, pods->key);
            FOR_EACH_METRIC_BY(metric, breakdown)
                append_number(csv, metric, metric_get(metric, pods));
            g_string_append_c(csv, '\n');
        }
    }
}

static void append_estimate(GString *csv, struct estimate estimate)
{
    g_string_append_printf(csv, ",%s,%s,%s", estimate.seeds ? phrase_exact(estimate.mean).text : "",
                           estimate.seeds > 1 ? phrase_exact(estimate.low).text : "",
                           estimate.seeds > 1 ? phrase_exact(estimate.high).text : "");
}

static void append_summary(GString *csv, const char *lead, const struct point *point, guint policy,
                           struct figure figure)
{
    struct estimate estimate = estimate_of(point, policy, figure);
    struct difference difference =
        policy ? difference_of(point, policy, 0, figure) : (struct difference){0};

    g_string_append(csv, lead);
    csv_append_text(csv, point_policy(point, policy));
    g_string_append_c(csv, ',');
    csv_append_text(csv, figure_path(figure).text);
    g_string_append_printf(csv, ",%u", estimate.seeds);
    append_estimate(csv, estimate);
    append_estimate(csv, difference.estimate);
    g_string_append_printf(csv, ",%s\n",
                           difference.estimate.seeds > 1 ? verdict_names[difference.verdict] : "");
}

static void append_summaries(GString *csv, const char *lead, const struct point *point,
                             G_GNUC_UNUSED const void *data)
{
    for (guint policy = 0; policy < point->policies; policy++) {
        FOR_EACH_METRIC(metric)
            append_summary(csv, lead, point, policy, (struct figure){.metric = metric});
        FOR_EACH_BREAKDOWN(breakdown) {
            g_autoptr(GPtrArray) keys = point_keys(point, breakdown);

            /* With one key, its figures are those of all pods. */
            for (guint i = 0; keys->len > 1 && i < keys->len; i++)
                FOR_EACH_METRIC_BY(metric, breakdown)
                    append_summary(csv, lead, point, policy,
                                   (struct figure){.metric = metric,
                                                   .key = keys->pdata[i],
                                                   .breakdown = breakdown});
        }
    }
}

char *study_runs_csv(const struct study *study)
{
    g_autoptr(GString) columns = g_string_new("policy,seed");

    FOR_EACH_METRIC(metric)
        append_heading(columns, metric);
    return tabulate(study, columns->str, append_runs, NULL);
}

char *study_breakdown_csv(const struct study *study, enum breakdown breakdown)
{
    g_autoptr(GString) columns = g_string_new("policy,seed,");

    g_string_append(columns, breakdown_noun(breakdown));
    FOR_EACH_METRIC_BY(metric, breakdown)
        append_heading(columns, metric);
    return tabulate(study, columns->str, append_keys, &breakdown);
}

char *study_summary_csv(const struct study *study)
{
    return tabulate(study,
                    "policy,figure,seeds,mean,ci95_low,ci95_high,difference,difference_ci95_low,"
                    "difference_ci95_high,verdict",
                    append_summaries, NULL);
}
