#include "bench/report/recorded_waits.h"

#include <math.h>

#include "bench/study/estimate.h"
#include "sim/figures/pod_figures.h"
#include "traces/model/intake.h"

#define NO_QUEUE_S 60 /* A scheduler's own latency explains a wait below this. */
#define CLOSE_FACTOR 1.25
#define ROUGH_FACTOR 2
#define MOST_UNSCHEDULED 0.05 /* With a larger share of such pods, the real p95 is unknown. */
#define MOST_PODS_FACTOR 1.1  /* Of the history's; with more, the replay is of another workload. */

struct gap {
    double recorded_s;
    double simulated_s;
};

static bool is_queueing(struct gap gap)
{
    return fmax(gap.recorded_s, gap.simulated_s) >= NO_QUEUE_S;
}

/* The longer wait over the shorter; 1 where both are too short to tell. */
static double factor_of(struct gap gap)
{
    return is_queueing(gap) ? fmax(gap.recorded_s, gap.simulated_s) /
                                  fmax(fmin(gap.recorded_s, gap.simulated_s), 0.001)
                            : 1;
}

static struct phrase phrase_verdict(struct gap mean, struct gap p95, bool has_quotas)
{
    /* Trying other quotas on a history is meant to change its waits. */
    const char *proviso = has_quotas ? "if these are the quotas that the cluster had, " : "";
    struct gap widest = factor_of(mean) > factor_of(p95) ? mean : p95;
    const char *side = widest.simulated_s < widest.recorded_s ? "short" : "long";
    double factor = factor_of(widest);

    if (!is_queueing(mean) && !is_queueing(p95))
        return phrase_printf("trust the model at this load, but hardly a pod queued, so the "
                             "history does not test it at a higher one");
    if (factor <= CLOSE_FACTOR)
        return phrase_printf("trust the model's waits on this cluster to about %.0f%%",
                             fmax(5 * ceil(20 * (factor - 1) - 1e-9), 5));
    if (factor <= ROUGH_FACTOR)
        return phrase_printf("%strust the model's waits on this cluster only roughly: they are too "
                             "%s by a factor of up to %.1f",
                             proviso, side, ceil(10 * factor - 1e-9) / 10);
    return phrase_printf(
        "%sdo not trust the model's waits on this cluster: they are far too %s. %s", proviso, side,
        widest.simulated_s < widest.recorded_s
            ? "Look for what it lacks, such as quotas, start-up times or pods outside the history"
            : "Check that the scenario has all the nodes and sharing that the cluster had");
}

struct history_pods {
    double all;
    double never_scheduled;
    double compared; /* Those with a recorded wait, and those never scheduled. */
};

static struct history_pods count_pods(const GPtrArray *intakes, uint64_t with_wait)
{
    struct history_pods pods = {0};

    for (guint i = 0; i < intakes->len; i++) {
        pods.all += (double)((const struct intake *)intakes->pdata[i])->pods;
        pods.never_scheduled += (double)((const struct intake *)intakes->pdata[i])->never_scheduled;
    }
    pods.compared = (double)with_wait + pods.never_scheduled;
    return pods;
}

/* What makes the replay depart from the history on purpose, or NULL. */
static const char *alteration_of(const struct scenario *scenario, const struct run_result *run,
                                 struct history_pods pods, double submitted)
{
    if (value_get(scenario->tree, "growth"))
        return "\"growth\"";
    FOR_EACH_ITEM(entry, value_get(scenario->tree, "workload"))
        if (value_get(entry, "speedup") || value_get(entry, "as_mig"))
            return value_get(entry, "speedup") ? "\"speedup\"" : "\"as_mig\"";
    if (scenario->warmup_ms && submitted < pods.compared)
        return "\"warmup\"";
    if (run->pods_after_end)
        return "\"until\"";
    if (submitted <= MOST_PODS_FACTOR * pods.all)
        return NULL;
    return value_get(scenario->tree, "resample") ? "\"resample\"" : "the rest of the workload";
}

static void append_reservations(GString *text, const struct scenario *scenario,
                                struct history_pods pods, double submitted)
{
    if (pods.never_scheduled > 0)
        g_string_append_printf(
            text, " The recorded waits leave out %s that the real cluster never scheduled.",
            COUNTED((guint64)pods.never_scheduled, "pod"));
    if (value_get(scenario->tree, "resample"))
        g_string_append(text, " With \"resample\", part of the gap is chance.");
    else if (submitted != pods.compared)
        g_string_append_printf(
            text, " The replay counts %s and the history %s, so the two are not quite alike.",
            COUNTED((guint64)llround(submitted), "pod"), COUNTED((guint64)pods.compared, ""));
}

char *trust_in_model(const struct scenario *scenario, const struct run_set *set)
{
    const GPtrArray *intakes = scenario->loader->intakes;
    struct pod_figures recorded = pod_figures_recorded(intakes);

    if (!recorded.started || scenario->fill_to > 0)
        return NULL;

    guint policy = set->policies > 1 ? policy_or_first(scenario, POLICY_OF_HISTORIES) : 0;
    struct gap mean = {recorded.mean_s, mean_of(set, policy, "pending_seconds.mean")};
    struct gap p95 = {recorded.p95_s, mean_of(set, policy, "pending_seconds.p95")};
    struct history_pods pods = count_pods(intakes, recorded.started);
    double submitted = mean_of(set, policy, "pods.submitted");
    double unstarted = submitted - mean_of(set, policy, "pods.started") - pods.never_scheduled;
    const char *alteration = alteration_of(scenario, run_set_at(set, policy, 0), pods, submitted);
    GString *text = g_string_new(NULL);

    g_string_printf(text,
                    "Under %s the simulated waits are %s on average and %s at p95, against a "
                    "recorded %s and %s",
                    SHOWN(run_set_policy(set, policy)), phrase_time(mean.simulated_s).text,
                    phrase_time(p95.simulated_s).text, phrase_time(mean.recorded_s).text,
                    phrase_time(p95.recorded_s).text);
    if (alteration)
        g_string_append_printf(text,
                               "; but %s changes the pods, so run without it to see how far to "
                               "trust the model.",
                               alteration);
    else if (unstarted > 1e-6)
        g_string_append_printf(text,
                               "; but the replay leaves %s more unstarted than the real cluster "
                               "did, so do not trust its waits until that is explained.",
                               COUNTED((guint64)ceil(unstarted - 1e-6), "pod"));
    else if (-unstarted > MOST_UNSCHEDULED * pods.compared)
        g_string_append_printf(text,
                               "; but the replay starts %s more than the real cluster did, so do "
                               "not trust its waits until that is explained.",
                               COUNTED((guint64)llround(-unstarted), "pod"));
    else
        g_string_append_printf(text, ", so %s.",
                               phrase_verdict(mean, p95, scenario->loader->quotas != NULL).text);
    if (!alteration)
        append_reservations(text, scenario, pods, submitted);
    return g_string_free(text, false);
}

void recorded_describe(const struct scenario *scenario, const struct run_set *set,
                       struct page *page)
{
    g_autofree char *trust = trust_in_model(scenario, set);

    if (!trust)
        return;

    const char *const *paths = KEYS("pods.started", "pending_seconds.mean", "pending_seconds.p50",
                                    "pending_seconds.p95", "pending_seconds.max");
    struct pod_figures recorded = pod_figures_recorded(scenario->loader->intakes);
    struct text_table *table = text_table_create(1);

    text_table_row(table, KEYS("waits", "pods started", "mean", "p50", "p95", "max"));
    for (guint row = 0; row <= set->policies; row++) {
        text_table_cell(table, "%s", row ? SHOWN(run_set_policy(set, row - 1)) : "(recorded)");
        for (const char *const *path = paths; *path; path++) {
            struct figure figure = figure_named(*path);

            text_table_cell(
                table, "%s",
                (row ? phrase_figure(set, row - 1, figure)
                     : phrase_amount(figure.metric->unit, metric_get(figure.metric, &recorded)))
                    .text);
        }
        text_table_end_row(table);
    }
    page_heading(page, "The history, and its replay on the scenario's own cluster");
    page_table(page, table);
    page_paragraph(page, "%s", trust);
}
