/* The result document, with the summary over seeds. */
#include "bench/estimate.h"
#include "bench/study.h"
#include "sim/results/result_json.h"

struct subject {
    const struct point *point;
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

static void write_figure(yajl_gen json, const char *key, const struct metric *metric,
                         const void *data)
{
    const struct subject *subject = data;
    struct figure figure = {.metric = metric, .key = subject->key, .breakdown = subject->breakdown};
    struct estimate estimate = estimate_of(subject->point, subject->policy, figure);
    struct difference difference = difference_of(subject->point, subject->policy, 0, figure);

    if (!estimate.seeds ||
        (metric->traits & LEFT_OUT_IF_ZERO && estimate.mean == 0 && difference.estimate.mean == 0))
        return;
    json_open_map(json, key);
    write_estimate(json, estimate);
    if (subject->policy && difference.estimate.seeds) {
        json_open_map(json, "difference");
        write_estimate(json, difference.estimate);
        json_text(json, "verdict", verdict_names[difference.verdict]);
        json_close_map(json);
    }
    json_close_map(json);
}

void json_pending_means(yajl_gen json, const struct point *point, guint policy)
{
    json_open_map(json, "pending_seconds");
    FOR_EACH_METRIC(metric)
        if (metric_is_in(metric, "pending_seconds"))
            json_real(json, metric_name(metric),
                      estimate_of(point, policy, (struct figure){.metric = metric}).mean);
    json_close_map(json);
}

static void write_summary(yajl_gen json, const struct point *point, guint policy)
{
    json_open_map(json, NULL);
    if (point->settings)
        json_typed_value(json, "point", point->settings);
    json_text(json, "policy", point_policy(point, policy));
    json_count(json, "seeds", point_seeds(point));
    if (policy)
        json_text(json, "compared_with", point_policy(point, 0));
    json_metrics(json, 0, write_figure, &(struct subject){.point = point, .policy = policy});
    FOR_EACH_BREAKDOWN(breakdown) {
        g_autoptr(GPtrArray) keys = point_keys(point, breakdown);

        json_open_map(json, breakdown_names[breakdown]);
        for (guint i = 0; i < keys->len; i++) {
            json_open_map(json, keys->pdata[i]);
            json_metrics_by(json, breakdown, write_figure,
                            &(struct subject){point, policy, breakdown, keys->pdata[i]});
            json_close_map(json);
        }
        json_close_map(json);
    }
    json_close_map(json);
}

char *study_json(const struct study *study, void (*more)(yajl_gen json, const void *data),
                 const void *data)
{
    struct point *const *points = (struct point *const *)study->points->pdata;
    yajl_gen json = json_begin();

    json_open_map(json, NULL);
    json_count(json, "version", RESULT_VERSION);
    json_text(json, "name", study->name);
    json_texts(json, "warnings", study->warnings);
    if (study->intakes)
        json_histories(json, study->intakes);
    if (more)
        more(json, data);
    json_open_list(json, "runs");
    for (guint at = 0; at < study->points->len; at++) {
        for (guint i = 0; i < points[at]->runs->len; i++) {
            json_open_map(json, NULL);
            if (points[at]->settings)
                json_typed_value(json, "point", points[at]->settings);
            json_run(json, run_at(points[at]->runs, i));
            json_close_map(json);
        }
    }
    json_close_list(json);
    if (study->points->len && point_seeds(*points) > 1) {
        json_open_list(json, "summary");
        for (guint at = 0; at < study->points->len; at++)
            for (guint policy = 0; policy < points[at]->policies; policy++)
                write_summary(json, points[at], policy);
        json_close_list(json);
    }
    json_close_map(json);
    return json_finish(json);
}
