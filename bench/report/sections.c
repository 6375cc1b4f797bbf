#include "bench/report/sections.h"

#include <math.h>

#include "bench/report/conclusion.h"
#include "bench/report/cost_table.h"
#include "bench/report/quota_table.h"
#include "bench/report/tables.h"
#include "traces/model/intake.h"

#define MOST_RESOURCES 16

/* A point without an interval or a price. */
static void add_point(struct chart *chart, const char *policy, double x, double y)
{
    chart_add(chart, (struct chart_point){policy, x, y, y, y, 0});
}

static void add_bars(struct report *report, const struct run_set *set, struct figure figure)
{
    struct chart *chart = chart_of_figure(CHART_BARS, (struct axis){0}, figure);
    g_autofree char *settings = settings_text(set->settings);
    /* A brief may repeat it, far from the heading that says so. */
    g_autofree char *caption =
        g_strconcat(figure_title(figure).text, *settings ? ", at " : "", settings, NULL);

    for (guint policy = 0; policy < set->policies; policy++) {
        g_ptr_array_add(chart->categories, g_strdup(run_set_policy(set, policy)));
        chart_add_estimate(chart, run_set_policy(set, policy), policy,
                           estimate_of(set, policy, figure), 0);
    }
    report_add_chart(report, comparison_plot(figure).text, caption, chart);
}

static void add_comparison(struct report *report, const struct run_set *set)
{
    const struct run_result *first = run_at(set->runs, 0);
    struct figure deciding = choose_policy(set).figure;
    g_autofree char *settings = settings_text(set->settings);

    page_heading(report->page,
                 *settings ? FORMATTED("The policies at %s", settings) : "The policies");
    page_paragraph(report->page, "%s%s on %s with %s. %s",
                   COUNTED((guint64)llround(mean_of(set, 0, "pods.submitted")), "pod"),
                   report->study->is_synthetic ? " (synthetic)" : "",
                   COUNTED(first->cluster.nodes, "node"), COUNTED(first->cluster.gpus, "GPU"),
                   run_set_seeds(set) > 1
                       ? FORMATTED("Means over %u seeds, with 95%% intervals.", run_set_seeds(set))
                       : "One seed, so there are no intervals.");
    page_table(report->page, table_of_estimates(set));
    add_bars(report, set, deciding);
    for (const char *const *path = headline_figures(set); *path; path++) {
        struct figure figure = figure_named(*path);

        if (!g_str_has_suffix(*path, "p99") &&
            (figure.metric != deciding.metric || figure.key != deciding.key))
            add_bars(report, set, figure);
    }
    if (run_set_seeds(set) < 2 || set->policies < 2)
        return;
    page_paragraph(report->page,
                   "A seed gives every policy the same pods, so differences are taken seed by "
                   "seed. One can be clear although the intervals above overlap.");
    page_table(report->page, table_of_differences(set));
}

static const struct timeline *timeline_of(const struct report *report, guint policy)
{
    return &g_array_index(report->study->timelines, struct timeline, policy);
}

static void add_distribution(struct report *report, const struct run_set *set)
{
    struct chart *chart = chart_create(
        (struct chart){.kind = CHART_LINES,
                       .x = {"pending time (log scale)", "pending_seconds", SCALE_WAIT},
                       .y = {"waited longer (% of pods)", "share_of_pods", SCALE_RARE}});

    for (guint policy = 0; policy < set->policies; policy++) {
        const double *shares = timeline_of(report, policy)->waited_over;

        for (unsigned step = 0; step < TIMELINE_WAITS && shares[step] > 0; step++)
            add_point(chart, run_set_policy(set, policy), timeline_wait_s(step), shares[step]);
    }
    report_add_chart(report, "pending-distribution",
                     "The distribution of pending time, in the first seed", chart);
}

static void add_causes(struct report *report, const struct run_set *set)
{
    struct chart *chart = chart_create((struct chart){
        .kind = CHART_BARS,
        .unit = UNIT_SECONDS,
        .x.column = "cause",
        .y = {"pending time, summed over all pods", "pending_seconds", SCALE_PLAIN}});
    g_autoptr(GPtrArray) meanings = g_ptr_array_new_with_free_func(g_free);

    for (enum cause cause = 0; cause < CAUSES; cause++) {
        if (!any_policy_has(set, cause_path(cause)))
            continue;
        for (guint policy = 0; policy < set->policies; policy++)
            chart_add_estimate(chart, run_set_policy(set, policy), meanings->len,
                               estimate_of(set, policy, figure_named(cause_path(cause))), 0);
        g_ptr_array_add(chart->categories, g_strdup(cause_names[cause]));
        g_ptr_array_add(meanings,
                        g_strdup_printf("%s: %s.", cause_names[cause], cause_meanings[cause]));
    }
    report_add_chart(report, "pending-by-cause", "Pending time by cause", chart);
    page_list(report->page, meanings);
}

static void add_resources(struct report *report, const struct run_set *set)
{
    g_autoptr(GPtrArray) resources = run_set_keys(set, BY_RESOURCE);
    struct figure figure =
        figure_named(mean_of(set, 0, "pending_seconds.p95") > 0 ? "pending_seconds.p95"
                                                                : "pending_seconds.mean");
    struct phrase caption =
        phrase_printf("%s by resource%s", figure_title(figure).text,
                      resources->len > MOST_RESOURCES ? "; by_resource.csv has more" : "");
    struct chart *chart = chart_of_figure(CHART_BARS, (struct axis){.column = "resource"}, figure);

    for (guint i = 0; i < MIN(resources->len, MOST_RESOURCES); i++) {
        figure.key = resources->pdata[i];
        g_ptr_array_add(
            chart->categories,
            g_strdup(figure.key +
                     (g_str_has_prefix(figure.key, "nvidia.com/") ? sizeof "nvidia.com" : 0)));
        for (guint policy = 0; policy < set->policies; policy++)
            chart_add_estimate(chart, run_set_policy(set, policy), i,
                               estimate_of(set, policy, figure), 0);
    }
    report_add_chart(report, "pending-by-resource", caption.text, chart);
}

static bool intakes_skipped_work(const GPtrArray *intakes)
{
    for (guint i = 0; intakes && i < intakes->len; i++)
        if (((const struct intake *)intakes->pdata[i])->skipped_work)
            return true;
    return false;
}

static void add_waits(struct report *report, const struct run_set *set)
{
    g_autofree char *unstarted = unstarted_pods(set);
    bool has_waits = any_policy_has(set, "pods.waited");

    page_heading(report->page, "Who waits, and why");
    if (unstarted)
        page_paragraph(report->page, "%s", unstarted);
    else if (!has_waits)
        page_paragraph(report->page, "Every pod in the figures starts at once.");
    if (intakes_skipped_work(report->study->intakes))
        page_paragraph(report->page, "Some work could not be replayed; see the warnings.");
    breakdown_describe(set, BY_TEAM, report->page);
    if (!has_waits)
        return;
    add_distribution(report, set);
    add_resources(report, set);
    add_causes(report, set);
}

static struct chart over_time(const struct timeline *timeline, enum chart_kind kind)
{
    static const struct {
        struct axis axis;
        double seconds;
    } units[] = {{{"time (days)", "days", SCALE_PLAIN}, 86400},
                 {{"time (hours)", "hours", SCALE_PLAIN}, 3600},
                 {{"time (minutes)", "minutes", SCALE_PLAIN}, 60},
                 {{"time (seconds)", "seconds", SCALE_PLAIN}, 1}};
    size_t unit = 0;

    while (unit + 1 < G_N_ELEMENTS(units) &&
           timeline->span_s[1] - timeline->span_s[0] < 3 * units[unit].seconds)
        unit++;
    return (struct chart){
        .kind = kind, .x = units[unit].axis, .seconds_per_x = units[unit].seconds};
}

static bool changes_size(struct report *report, const struct run_set *set)
{
    for (guint policy = 0; policy < set->policies; policy++) {
        const double *gpus = timeline_of(report, policy)->present_gpus;

        for (unsigned step = 1; step < TIMELINE_STEPS; step++)
            if (gpus[step] != gpus[0])
                return true;
    }
    return false;
}

static void add_time_series(struct report *report, const struct run_set *set)
{
    static const struct {
        const char *name;
        const char *caption;
        struct axis axis;
        size_t offset;
    } series[] = {{"allocation-over-time",
                   "GPU allocation",
                   {"held (% of GPUs)", "allocation", SCALE_SHARE},
                   offsetof(struct timeline, allocation)},
                  {"fragmentation-over-time",
                   "GPU fragmentation",
                   {"fragmented (% of GPUs)", "fragmentation", SCALE_SHARE},
                   offsetof(struct timeline, fragmentation)},
                  {"queue-over-time",
                   "Queue length",
                   {"pending (pods)", "pending_pods", SCALE_PLAIN},
                   offsetof(struct timeline, pending)},
                  {"gpus-over-time",
                   "Size of the cluster",
                   {"in the cluster (GPUs)", "gpus", SCALE_PLAIN},
                   offsetof(struct timeline, present_gpus)}};
    size_t count = G_N_ELEMENTS(series) - !changes_size(report, set);

    page_heading(report->page, "Over time");
    page_paragraph(report->page, "The first seed, as means over %d equal steps.", TIMELINE_STEPS);
    for (size_t i = 0; i < count; i++) {
        struct chart *chart = chart_create(over_time(timeline_of(report, 0), CHART_LINES));

        chart->y = series[i].axis;
        for (guint policy = 0; policy < set->policies; policy++) {
            const struct timeline *timeline = timeline_of(report, policy);
            const double *values = G_STRUCT_MEMBER_P(timeline, series[i].offset);

            for (unsigned step = 0; step < TIMELINE_STEPS; step++)
                add_point(chart, run_set_policy(set, policy),
                          timeline_time_s(timeline, step) / chart->seconds_per_x, values[step]);
        }
        report_add_chart(report, series[i].name, series[i].caption, chart);
    }
}

static void add_quota_use(struct report *report, const struct run_set *set, unsigned number)
{
    const char *team = timeline_of(report, 0)->teams[number].name;
    const struct pod_figures *figures = run_pods_by(run_at(set->runs, 0), BY_TEAM, team);

    if (!figures) /* The part of a sweep may have been edited. */
        return;

    struct chart *chart = chart_create(over_time(timeline_of(report, 0), CHART_LINES));

    chart->y = (struct axis){"quota in use (GPUs)", "used_gpus", SCALE_PLAIN};
    chart->target = &figures->quota.gpus;
    chart->shaded = run_set_policy(set, run_set_reference(set));
    for (guint policy = 0; policy < set->policies; policy++) {
        const struct timeline *timeline = timeline_of(report, policy);

        for (unsigned step = 0; step < TIMELINE_STEPS; step++)
            add_point(chart, run_set_policy(set, policy),
                      timeline_time_s(timeline, step) / chart->seconds_per_x,
                      timeline->teams[number].gpus[step]);
    }
    report_add_chart(report, FORMATTED("quota-%u", number + 1),
                     FORMATTED("%s: use against quota", SHOWN(team)), chart);
}

static void add_quotas(struct report *report, const struct run_set *set)
{
    unsigned drawn = timeline_of(report, 0)->team_count;

    if (!run_set_has_quota(set, NULL))
        return;
    page_heading(report->page, "Teams and their quotas");
    quotas_describe(set, report->page);
    page_paragraph(report->page,
                   "The plots show the first seed, as means over %d equal steps. Use above the "
                   "quota is borrowed, and is shaded%s.%s",
                   TIMELINE_STEPS,
                   set->policies > 1
                       ? FORMATTED(" for %s", SHOWN(run_set_policy(set, run_set_reference(set))))
                       : "",
                   drawn == TIMELINE_TEAMS && run_at(set->runs, 0)->by[BY_TEAM]->len > drawn
                       ? FORMATTED(" These %u teams wait longest.", drawn)
                       : "");
    for (unsigned i = 0; i < drawn; i++)
        add_quota_use(report, set, i);
}

static void add_slices(struct report *report, const struct run_set *set)
{
    guint drawn = timeline_of(report, 0)->gpu_count;

    if (!drawn)
        return;
    page_heading(report->page, "Each GPU's slices");
    page_paragraph(
        report->page,
        "A band is one GPU, with its lowest memory slice on top, at %d instants of the first seed. "
        "Where small instances are scattered over many bands, no GPU is left whole.%s",
        TIMELINE_STEPS,
        drawn < run_at(set->runs, 0)->cluster.gpus
            ? FORMATTED(" These %u GPUs are evenly spaced through the cluster.", drawn)
            : "");
    for (guint policy = 0; policy < set->policies; policy++) {
        struct chart *chart = chart_create(over_time(timeline_of(report, policy), CHART_SLICES));

        chart->timeline = timeline_of(report, policy);
        chart->y.title = "node/GPU";
        report_add_chart(report, FORMATTED("slices-%u", policy + 1), run_set_policy(set, policy),
                         chart);
    }
}

static void add_fill_curve(struct report *report, const struct run_set *set)
{
    struct chart *chart =
        chart_create((struct chart){.kind = CHART_LINES,
                                    .x = {"offered (% of GPUs)", "offered", SCALE_SHARE},
                                    .y = {"idle (% of GPUs)", "idle", SCALE_SHARE}});

    /* Allocation itself would be nearly the diagonal under every policy. */
    for (guint policy = 0; policy < set->policies; policy++) {
        for (unsigned percent = 0; percent < run_set_at(set, policy, 0)->fill_curve->len;
             percent++) {
            double allocated =
                mean_of(set, policy, FORMATTED("fill.allocation_percent.%u", percent));
            double idle = MAX(MIN(percent, 100) - allocated, 0) / 100;

            add_point(chart, run_set_policy(set, policy), percent / 100.0, idle);
        }
    }
    page_heading(report->page, "As the cluster fills");
    report_add_chart(report, "fill-curve", "Capacity that is asked for, but stays idle", chart);
}

static void add_cost(struct report *report, const struct run_set *set)
{
    if (!run_set_has_cost(set))
        return;
    page_heading(report->page, "What it costs");
    cost_describe(set, report->page);
    page_paragraph(report->page,
                   "A month is %d hours at the rate of the replay. A team pays for the share of "
                   "each node's GPUs that its pods hold, and the rest is idle.",
                   HOURS_PER_MONTH);
}

void report_add_sections(struct report *report)
{
    const struct run_set *set = report->study->detailed;

    add_comparison(report, set);
    if (run_set_is_fill(set))
        add_fill_curve(report, set);
    if (!report->study->timelines->len)
        return;
    add_waits(report, set);
    add_quotas(report, set);
    add_cost(report, set);
    add_time_series(report, set);
    add_slices(report, set);
}
