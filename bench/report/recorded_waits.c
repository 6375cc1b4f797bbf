#include "bench/report/recorded_waits.h"

#include <math.h>

#include "bench/study/estimate.h"
#include "sim/figures/pod_figures.h"
#include "traces/model/intake.h"

#define NO_QUEUE_S 60 /* A scheduler's own latency explains a wait below this. */
#define CLOSE_FACTOR 1.25
#define ROUGH_FACTOR 2
#define MOST_UNSCHEDULED 0.05 /* With a larger share of such pods, the real p95 is unknown. */
/* Jobs that had not ended hold their devices for good, so a few of the last pods may never start.
 */
#define MOST_UNSTARTED 0.01
#define MOST_PODS_FACTOR 1.1 /* Of the history's; with more, the replay is of another workload. */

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
    double with_wait;
    double never_scheduled;
    double compared; /* The last two together. */
};

static struct history_pods count_pods(const GPtrArray *intakes, uint64_t with_wait)
{
    struct history_pods pods = {.with_wait = (double)with_wait};

    for (guint i = 0; i < intakes->len; i++) {
        pods.all += (double)((const struct intake *)intakes->pdata[i])->pods;
        pods.never_scheduled += (double)((const struct intake *)intakes->pdata[i])->never_scheduled;
    }
    pods.compared = pods.with_wait + pods.never_scheduled;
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
    if (scenario->warmup_ms && (double)run->replayed.submitted < pods.with_wait)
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
    if (value_get(scenario->tree, "resample"))
        g_string_append(text, " With \"resample\", part of the gap is chance.");
    else if (submitted != pods.with_wait)
        g_string_append_printf(text, " Both are of the %s with a recorded wait, of %s.",
                               COUNTED((guint64)pods.with_wait, "pod"),
                               COUNTED((guint64)llround(submitted), ""));
    if (pods.never_scheduled > 0)
        g_string_append_printf(text, " They leave out %s that the real cluster never scheduled.",
                               COUNTED((guint64)pods.never_scheduled, "pod"));
}

/* The mean over the seeds of a figure of the pods that have a recorded wait. */
static double replayed_mean(const struct run_set *set, guint policy, const char *path)
{
    double sum = 0;

    for (guint seed = 0; seed < run_set_seeds(set); seed++)
        sum += metric_get(figure_named(path).metric, &run_set_at(set, policy, seed)->replayed);
    return sum / run_set_seeds(set);
}

struct comparison {
    const char *policy;
    struct gap mean;
    struct gap p95;
    struct history_pods pods;
    double submitted;
    double unstarted; /* How many more pods the replay leaves so than the cluster did. */
    const char *alteration;
};

/* False if there is nothing to compare. */
static bool compare(const struct past *past, struct comparison *out)
{
    if (!past->set)
        return false;

    const struct scenario *scenario = past->scenario;
    const struct run_set *set = past->set;
    const GPtrArray *intakes = scenario->loader->intakes;
    struct pod_figures recorded = pod_figures_recorded(intakes);
    guint policy = set->policies > 1 ? policy_or_first(scenario, POLICY_OF_HISTORIES) : 0;
    struct history_pods pods = count_pods(intakes, recorded.started);
    double submitted = mean_of(set, policy, "pods.submitted");

    *out =
        (struct comparison){run_set_policy(set, policy),
                            {recorded.mean_s, replayed_mean(set, policy, "pending_seconds.mean")},
                            {recorded.p95_s, replayed_mean(set, policy, "pending_seconds.p95")},
                            pods,
                            submitted,
                            submitted - mean_of(set, policy, "pods.started") - pods.never_scheduled,
                            alteration_of(scenario, run_set_at(set, policy, 0), pods, submitted)};
    return true;
}

/* "leaves 3 pods more unstarted", or nothing if the same pods start. */
static struct phrase phrase_other_starts(const struct comparison *found)
{
    if (found->unstarted > MOST_UNSTARTED * found->pods.compared)
        return phrase_printf("leaves %s more unstarted",
                             COUNTED((guint64)ceil(found->unstarted - 1e-6), "pod"));
    if (-found->unstarted > MOST_UNSCHEDULED * found->pods.compared)
        return phrase_printf("starts %s more", COUNTED((guint64)llround(-found->unstarted), "pod"));
    return (struct phrase){""};
}

/* Quotas hold pods back, so leaving them out explains only a replay that is too quick. */
static bool is_for_want_of_quotas(const struct past *past, const struct comparison *found)
{
    struct gap widest = factor_of(found->mean) > factor_of(found->p95) ? found->mean : found->p95;
    bool starts_others = *phrase_other_starts(found).text;

    if (!past->scenario->loader->lacks_quotas || (starts_others && found->unstarted > 0))
        return false;
    return factor_of(widest) > CLOSE_FACTOR ? widest.simulated_s < widest.recorded_s
                                            : starts_others;
}

/* "Under kube-default", or what else the replay is of. */
static struct phrase phrase_replay(const struct past *past, const struct comparison *found)
{
    return past->change ? phrase_printf("Without %s, under %s", past->change, SHOWN(found->policy))
                        : phrase_printf("Under %s", SHOWN(found->policy));
}

char *trust_in_model(const struct past *past)
{
    const struct scenario *scenario = past->scenario;
    struct comparison found;

    if (!compare(past, &found))
        return NULL;

    struct phrase starts = phrase_other_starts(&found);
    GString *text = g_string_new(NULL);

    g_string_printf(text,
                    "%s the simulated waits are %s on average and %s at p95, against a "
                    "recorded %s and %s",
                    phrase_replay(past, &found).text, phrase_time(found.mean.simulated_s).text,
                    phrase_time(found.p95.simulated_s).text,
                    phrase_time(found.mean.recorded_s).text,
                    phrase_time(found.p95.recorded_s).text);
    if (found.alteration)
        g_string_append_printf(text,
                               "; but %s changes the pods, so run without it to see how far to "
                               "trust the model.",
                               found.alteration);
    else if (is_for_want_of_quotas(past, &found))
        g_string_append(text, "; but those include the waits for Kueue, so add its quotas to see "
                              "how far to trust the model.");
    else if (*starts.text)
        g_string_append_printf(text,
                               "; but the replay %s than the real cluster did, so do not trust its "
                               "waits until that is explained.",
                               starts.text);
    else
        g_string_append_printf(
            text, ", so %s.",
            phrase_verdict(found.mean, found.p95, scenario->loader->quotas != NULL).text);
    if (!found.alteration && !*starts.text && found.unstarted > 1e-6)
        g_string_append_printf(text, " The replay leaves %s more unstarted.",
                               COUNTED((guint64)ceil(found.unstarted - 1e-6), "pod"));
    if (!found.alteration)
        append_reservations(text, scenario, found.pods, found.submitted);
    return g_string_free(text, false);
}

char *doubt_in_model(const struct past *past)
{
    struct comparison found;

    if (!compare(past, &found) || found.alteration || is_for_want_of_quotas(past, &found))
        return NULL;

    bool is_by_mean = factor_of(found.p95) <= ROUGH_FACTOR;
    struct gap gap = is_by_mean ? found.mean : found.p95;
    struct phrase starts = phrase_other_starts(&found);

    if (!*starts.text && factor_of(gap) <= ROUGH_FACTOR)
        return NULL;
    return g_strdup_printf(
        "Do not act on this yet: the replay is far from the history. %s %s. Find the cause first. "
        "%s",
        phrase_replay(past, &found).text,
        factor_of(gap) > ROUGH_FACTOR
            ? FORMATTED("its %s wait is %s, against a recorded %s", is_by_mean ? "mean" : "p95",
                        phrase_time(gap.simulated_s).text, phrase_time(gap.recorded_s).text)
            : FORMATTED("it %s than the real cluster did", starts.text),
        past->change ? "If the change corrects the scenario, make it in the file."
                     : "If you changed the cluster or its quotas on purpose, do that with --set.");
}

char *what_if_of(const struct past *past)
{
    bool lacks_quotas = past->scenario->loader->lacks_quotas;

    if (past->change)
        return g_strdup_printf(
            "This is a what-if: it differs from the recorded cluster by %s%s.%s", past->change,
            lacks_quotas ? ", and leaves out the quotas that jobs waited for" : "",
            past->set ? "" : " Run the scenario unchanged to see how far to trust the model.");
    return g_strdup(lacks_quotas ? "This is a what-if: it leaves out the quotas that the history's "
                                   "jobs waited for, so its waits hold only if those are raised."
                                 : NULL);
}

void doubt_describe(const char *doubt, struct page *page)
{
    if (!doubt)
        return;
    page_open(page, "div", "doubt");
    page_lead(page, doubt);
    page_close(page, "div");
}

void past_describe_caveats(const struct past *past, struct page *page)
{
    g_autofree char *doubt = doubt_in_model(past);
    g_autofree char *what_if = what_if_of(past);

    doubt_describe(doubt, page);
    if (what_if)
        page_paragraph(page, "%s", what_if);
}

void recorded_describe(const struct past *past, struct page *page)
{
    const struct run_set *set = past->set;
    g_autofree char *trust = trust_in_model(past);

    if (!trust)
        return;

    const char *const *paths = KEYS("pods.started", "pending_seconds.mean", "pending_seconds.p50",
                                    "pending_seconds.p95", "pending_seconds.max");
    struct pod_figures recorded = pod_figures_recorded(past->scenario->loader->intakes);
    struct text_table *table = text_table_create(1);

    text_table_row(table, KEYS("waits", "pods started", "mean", "p50", "p95", "max"));
    for (guint row = 0; row <= set->policies; row++) {
        text_table_cell(table, "%s", row ? SHOWN(run_set_policy(set, row - 1)) : "(recorded)");
        for (const char *const *path = paths; *path; path++) {
            const struct metric *metric = figure_named(*path).metric;
            double value = row ? replayed_mean(set, row - 1, *path) : metric_get(metric, &recorded);
            bool is_cut_off = row && metric->unit == UNIT_SECONDS &&
                              replayed_mean(set, row - 1, "pods.still_pending") > 0;

            text_table_cell(table, "%s%s", phrase_amount(metric->unit, value).text,
                            is_cut_off ? "+" : "");
        }
        text_table_end_row(table);
    }
    page_heading(page, past->change ? "The history, and its replay without the change"
                                    : "The history, and its replay on the scenario's own cluster");
    page_table(page, table);
    page_paragraph(page, "%s", trust);
}
