#include "bench/study/export.h"

#include <math.h>

#include "bench/study/estimate.h"
#include "sim/figures/pod_figures.h"
#include "traces/input/table.h"

struct subject {
    const struct run_set *set;
    guint policy;
    enum breakdown breakdown;
    const char *key;
};

static void write_estimate(yajl_gen json, struct estimate estimate)
{
    json_real(json, "mean", estimate.mean);
    if (estimate.seeds > 1)
        json_reals(json, "ci95", (double[]){estimate.low, estimate.high}, 2);
    else
        json_null(json, "ci95");
}

static void write_summed(yajl_gen json, struct figure figure, const void *data)
{
    const struct subject *subject = data;
    const struct metric *metric = figure.metric;
    struct estimate estimate = estimate_of(subject->set, subject->policy, figure);
    guint reference = run_set_reference(subject->set);
    struct difference difference = difference_of(subject->set, subject->policy, reference, figure);

    if (!estimate.seeds ||
        (metric->traits & LEFT_OUT_IF_ZERO && estimate.mean == 0 && difference.estimate.mean == 0))
        return;
    json_open_map(json, metric_name(metric));
    write_estimate(json, estimate);
    if (subject->policy != reference && difference.estimate.seeds) {
        json_open_map(json, "difference");
        write_estimate(json, difference.estimate);
        json_text(json, "verdict", verdict_names[difference.verdict]);
        json_close_map(json);
    }
    json_close_map(json);
}

static void write_figure(yajl_gen json, G_GNUC_UNUSED const char *key, const struct metric *metric,
                         const void *data)
{
    const struct subject *subject = data;

    write_summed(
        json,
        (struct figure){.metric = metric, .key = subject->key, .breakdown = subject->breakdown},
        data);
}

void json_pending_means(yajl_gen json, const struct run_set *set, guint policy)
{
    json_open_map(json, "pending_seconds");
    FOR_EACH_METRIC(metric)
        if (metric_is_in(metric, "pending_seconds"))
            json_real(json, metric_name(metric),
                      estimate_of(set, policy, (struct figure){.metric = metric}).mean);
    json_close_map(json);
}

static void write_summary(yajl_gen json, const struct run_set *set, guint policy)
{
    json_open_map(json, NULL);
    if (set->settings)
        json_typed_value(json, "point", set->settings);
    json_text(json, "policy", run_set_policy(set, policy));
    json_count(json, "seeds", run_set_seeds(set));
    if (policy != run_set_reference(set))
        json_text(json, "compared_with", run_set_policy(set, run_set_reference(set)));
    json_metrics(json, 0, run_set_has_quota(set, NULL), write_figure,
                 &(struct subject){.set = set, .policy = policy});
    json_cost(json, run_set_at(set, policy, 0), write_summed,
              &(struct subject){.set = set, .policy = policy});
    if (run_set_has_mixed_pods(set)) {
        json_open_map(json, GPU_PODS);
        json_metrics_by(json, BY_SIZE, false, write_figure,
                        &(struct subject){set, policy, BY_SIZE, figure_of_gpu_pods(NULL).key});
        json_close_map(json);
    }
    FOR_EACH_BREAKDOWN(breakdown) {
        g_autoptr(GPtrArray) keys = run_set_keys(set, breakdown);

        json_open_map(json, breakdown_names[breakdown]);
        for (guint i = 0; i < keys->len; i++) {
            json_open_map(json, keys->pdata[i]);
            json_metrics_by(
                json, breakdown, breakdown == BY_TEAM && run_set_has_quota(set, keys->pdata[i]),
                write_figure, &(struct subject){set, policy, breakdown, keys->pdata[i]});
            json_close_map(json);
        }
        json_close_map(json);
    }
    json_close_map(json);
}

char *study_json(const struct study *study, void (*more)(yajl_gen json, const void *data),
                 const void *data)
{
    struct run_set *const *sets = (struct run_set *const *)study->sets->pdata;
    yajl_gen json = json_begin();

    json_open_map(json, NULL);
    json_count(json, "version", RESULT_VERSION);
    json_text(json, "name", study->name);
    if (study->sets->len && run_set_currency(*sets))
        json_text(json, "currency", run_set_currency(*sets));
    json_texts(json, "warnings", study->warnings);
    if (study->intakes)
        json_histories(json, study->intakes);
    if (more)
        more(json, data);
    json_open_list(json, "runs");
    for (guint at = 0; at < study->sets->len; at++) {
        for (guint i = 0; i < sets[at]->runs->len; i++) {
            json_open_map(json, NULL);
            if (sets[at]->settings)
                json_typed_value(json, "point", sets[at]->settings);
            json_run(json, run_at(sets[at]->runs, i));
            json_close_map(json);
        }
    }
    json_close_list(json);
    if (study->sets->len && run_set_seeds(*sets) > 1) {
        json_open_list(json, "summary");
        for (guint at = 0; at < study->sets->len; at++)
            for (guint policy = 0; policy < sets[at]->policies; policy++)
                write_summary(json, sets[at], policy);
        json_close_list(json);
    }
    json_close_map(json);
    return json_finish(json);
}

typedef void rows_f(GString *csv, const char *lead, const struct run_set *set, const void *data);

static char *tabulate(const struct study *study, const char *columns, rows_f *append_rows,
                      const void *data)
{
    GString *csv = g_string_new(NULL);
    const struct value *keys =
        study->sets->len ? ((const struct run_set *)study->sets->pdata[0])->settings : NULL;

    FOR_EACH_CHILD(setting, keys) {
        csv_append_text(csv, setting->name);
        g_string_append_c(csv, ',');
    }
    g_string_append_printf(csv, "%s\n", columns);
    for (guint i = 0; i < study->sets->len; i++) {
        const struct run_set *set = study->sets->pdata[i];
        g_autoptr(GString) lead = g_string_new(NULL);

        FOR_EACH_CHILD(setting, set->settings) {
            g_autofree char *text = setting_text(setting);

            csv_append_text(lead, text);
            g_string_append_c(lead, ',');
        }
        append_rows(csv, lead->str, set, data);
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
    if (metric_is_price(metric) ? value > 0 : !isnan(value))
        g_string_append(csv, phrase_exact(value).text);
}

static void append_runs(GString *csv, const char *lead, const struct run_set *set,
                        G_GNUC_UNUSED const void *data)
{
    for (guint i = 0; i < set->runs->len; i++) {
        const struct run_result *run = run_at(set->runs, i);

        begin_row(csv, lead, run);
        FOR_EACH_METRIC(metric)
            append_number(
                csv, metric,
                metric_get(metric, metric->traits & OF_PODS ? (const void *)&run->pods : run));
        g_string_append_c(csv, '\n');
    }
}

static void append_keys(GString *csv, const char *lead, const struct run_set *set, const void *data)
{
    enum breakdown breakdown = *(const enum breakdown *)data;

    for (guint i = 0; i < set->runs->len; i++) {
        const struct run_result *run = run_at(set->runs, i);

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

static void append_summary(GString *csv, const char *lead, const struct run_set *set, guint policy,
                           struct figure figure)
{
    struct estimate estimate = estimate_of(set, policy, figure);
    guint reference = run_set_reference(set);
    struct difference difference = policy != reference
                                       ? difference_of(set, policy, reference, figure)
                                       : (struct difference){0};

    if ((figure.metric->traits & OF_QUOTA || figure.metric->unit == UNIT_MONEY) && !estimate.seeds)
        return;
    g_string_append(csv, lead);
    csv_append_text(csv, run_set_policy(set, policy));
    g_string_append_c(csv, ',');
    csv_append_text(csv, figure_path(figure).text);
    g_string_append_printf(csv, ",%u", estimate.seeds);
    append_estimate(csv, estimate);
    append_estimate(csv, difference.estimate);
    g_string_append_printf(csv, ",%s\n",
                           difference.estimate.seeds > 1 ? verdict_names[difference.verdict] : "");
}

static void append_group_summaries(GString *csv, const char *lead, const struct run_set *set,
                                   guint policy)
{
    const GArray *groups = run_set_at(set, policy, 0)->cost_by_group;

    for (guint i = 0; groups && groups->len > 1 && i < groups->len; i++)
        FOR_EACH_METRIC(metric)
            if (metric->traits & OF_COST)
                append_summary(
                    csv, lead, set, policy,
                    (struct figure){.metric = metric,
                                    .group = g_array_index(groups, struct cost_figures, i).group});
}

static void append_summaries(GString *csv, const char *lead, const struct run_set *set,
                             G_GNUC_UNUSED const void *data)
{
    for (guint policy = 0; policy < set->policies; policy++) {
        FOR_EACH_METRIC(metric)
            append_summary(csv, lead, set, policy, (struct figure){.metric = metric});
        append_group_summaries(csv, lead, set, policy);
        FOR_EACH_BREAKDOWN(breakdown) {
            g_autoptr(GPtrArray) keys = run_set_keys(set, breakdown);

            /* With one key, its figures are those of all pods. */
            for (guint i = 0; keys->len > 1 && i < keys->len; i++)
                FOR_EACH_METRIC_BY(metric, breakdown)
                    append_summary(csv, lead, set, policy,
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
