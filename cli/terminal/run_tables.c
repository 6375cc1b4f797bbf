#include "cli/terminal/run_tables.h"

#include <math.h>
#include <stdio.h>

#include "bench/report/conclusion.h"
#include "bench/report/cost_table.h"
#include "bench/report/deployment.h"
#include "bench/report/quota_table.h"
#include "bench/report/recorded_waits.h"
#include "bench/report/tables.h"
#include "bench/study/estimate.h"
#include "cli/terminal/print.h"
#include "sim/figures/pod_figures.h"
#include "traces/input/field.h"
#include "traces/loader/inventory.h"
#include "traces/workload/workload.h"

enum showing {
    ALWAYS,
    IF_ANY,
    IF_SPEEDS_CHANGE,
    IF_HIDDEN,
};

static const struct column {
    const char *heading[2];
    const char *path;
    enum showing showing;
    bool is_detail;
} columns[] = {
    {{"pods", "started"}, "pods.started", ALWAYS, true},
    {{"still", "pending"}, "pods.still_pending", IF_ANY, false},
    {{"never", "fit"}, "pods.never_fit", IF_ANY, false},
    {{"", "rejected"}, "pods.rejected", IF_ANY, false},
    {{"", "abandoned"}, "pods.abandoned", IF_ANY, false},
    {{"short of", "devices"}, "pods.short_of_devices", IF_ANY, false},
    {{"pending", "mean"}, "pending_seconds.mean", ALWAYS, false},
    {{"pending", "p95"}, "pending_seconds.p95", ALWAYS, false},
    {{"GPU pods'", "p95"}, GPU_P95, IF_HIDDEN, false},
    {{"pending", "max"}, "pending_seconds.max", ALWAYS, true},
    {{"slowdown", "mean"}, "slowdown.mean", IF_SPEEDS_CHANGE, false},
    {{"completion", "p95"}, "completion_seconds.p95", IF_SPEEDS_CHANGE, false},
    {{"GPU", "allocation"}, "gpu.allocation", ALWAYS, false},
    {{"GPU", "fragmentation"}, "gpu.fragmentation", ALWAYS, false},
    {{"GPU", "stranded"}, "gpu.stranded", IF_ANY, true},
    {{"out of", "service"}, "gpu.out_of_service", IF_ANY, true},
    {{"free GPUs", "at end"}, "gpu.free_whole_at_end", ALWAYS, true},
};

#define FOR_EACH_COLUMN(column)                                                                    \
    for (const struct column *column = columns; (column) < columns + G_N_ELEMENTS(columns);        \
         (column)++)

static bool is_shown(const struct run_set *set, const struct column *column, bool is_brief)
{
    if (is_brief && column->is_detail)
        return false;
    if (column->showing == IF_SPEEDS_CHANGE)
        return any_pods_change_speed(set);
    if (column->showing == IF_HIDDEN)
        return hides_gpu_waits(set);
    if (run_set_is_fill(set) && figure_named(column->path).metric->unit == UNIT_SECONDS)
        return false;
    return column->showing == ALWAYS || any_policy_has(set, column->path);
}

static void add_figure(struct text_table *table, const struct run_set *set, guint policy,
                       struct figure figure)
{
    struct estimate estimate = estimate_of(set, policy, figure);

    if (figure.metric->unit == UNIT_SECONDS)
        text_table_cell(table, "%s", phrase_wait(set, policy, figure).text);
    else if (figure.metric->unit == UNIT_SHARE)
        text_table_cell(table, "%.*f%%", run_set_is_fill(set) ? 2 : 1, 100 * estimate.mean);
    else if (figure.metric->unit == UNIT_PLAIN)
        text_table_cell(table, "%.2f", estimate.mean);
    else
        text_table_cell(table, "%s", phrase_mean_count(estimate.mean).text);
}

static void add_recorded_row(struct text_table *table, const struct run_set *set,
                             const struct pod_figures *recorded, bool is_brief)
{
    text_table_cell(table, "(recorded)");
    FOR_EACH_COLUMN(column) {
        const struct metric *metric = figure_named(column->path).metric;
        bool is_recorded = column == columns || g_str_has_prefix(column->path, "pending_seconds");

        if (is_shown(set, column, is_brief))
            text_table_cell(
                table, "%s",
                is_recorded ? phrase_amount(metric->unit, metric_get(metric, recorded)).text : "");
    }
    text_table_end_row(table);
}

static void print_policies(const struct run_set *set, struct pod_figures recorded, bool is_brief)
{
    struct text_table *table = text_table_create(1);

    for (size_t row = 0; row < 2; row++) {
        text_table_cell(table, "%s", row ? "policy" : "");
        FOR_EACH_COLUMN(column)
            if (is_shown(set, column, is_brief))
                text_table_cell(table, "%s", column->heading[row]);
        text_table_end_row(table);
    }
    for (guint policy = 0; policy < set->policies; policy++) {
        text_table_cell(table, "%s", SHOWN(run_set_policy(set, policy)));
        FOR_EACH_COLUMN(column)
            if (is_shown(set, column, is_brief))
                add_figure(table, set, policy, figure_named(column->path));
        text_table_end_row(table);
    }
    if (recorded.started)
        add_recorded_row(table, set, &recorded, is_brief);
    print_table(table);
    if (any_policy_has(set, "pods.still_pending"))
        puts("+ at least: pods still pending count with their wait so far");
}

static void print_notes_on_waits(const struct past *past, const struct run_set *set)
{
    g_autofree char *unstarted = unstarted_pods(set);
    g_autofree char *trust = trust_in_model(past);

    if (unstarted)
        printf("\n%s\n", unstarted);
    if (trust)
        printf("\n%s\n", trust);
}

static void print_keys(const struct run_set *set)
{
    struct page *page = page_create(PAGE_TEXT, NULL);

    if (any_policy_has(set, "pods.waited"))
        breakdown_describe(set, BY_RESOURCE, page);
    breakdown_describe(set, BY_TEAM, page);
    quotas_describe(set, page);
    cost_describe(set, page);
    if (page->text->len)
        putchar('\n');
    print_page(page);
}

static void print_intervals(const struct run_set *set)
{
    puts("\nwith 95% intervals");
    print_table(table_of_estimates(set));
    if (set->policies < 2)
        return;
    putchar('\n');
    print_table(table_of_differences(set));
}

/* A row of a table that has a column for each policy. */
struct row {
    const char *name;
    const char *path;
};

static const struct row disruptions[] = {
    {"pods preempted", "disruption.preempted"},
    {"pods evicted", "disruption.evicted"},
    {"pods moved", "disruption.moved"},
    {"pods lost", "disruption.lost"},
    {"pods deleted", "disruption.deleted"},
    {"pods past their deadline", "disruption.deadline_exceeded"},
    {"pods timed out", "disruption.timed_out"},
    {"pods recreated", "disruption.recreated"},
    {"their time down", "disruption.down_seconds"},
    {"GPU time lost", "disruption.gpu_seconds_lost"},
};

static struct phrase phrase_cell(const struct run_set *set, guint policy, const char *path)
{
    const struct metric *metric = figure_named(path).metric;
    double value = mean_of(set, policy, path);

    if (value <= 0)
        return phrase_printf("-");
    if (!metric_is_in(metric, "pending_by_cause"))
        return metric->unit == UNIT_SECONDS ? phrase_time(value) : phrase_mean_count(value);

    double sum = 0;

    for (enum cause cause = 0; cause < CAUSES; cause++)
        sum += mean_of(set, policy, cause_path(cause));

    double percent = 100 * value / sum;

    return percent < 0.05 ? phrase_printf("<0.1%%") : phrase_printf("%.1f%%", percent);
}

/* Rows that are 0 under every policy are left out, and so is a table that has no others. */
static void print_by_policy(const struct run_set *set, const char *title, const struct row *rows,
                            size_t count)
{
    struct text_table *table = NULL;

    for (const struct row *row = rows; row < rows + count; row++) {
        if (!any_policy_has(set, row->path))
            continue;
        if (!table) {
            table = text_table_create(1);
            text_table_cell(table, "%s", title);
            table_add_policies(table, set);
        }
        text_table_cell(table, "%s", row->name);
        for (guint policy = 0; policy < set->policies; policy++)
            text_table_cell(table, "%s", phrase_cell(set, policy, row->path).text);
        text_table_end_row(table);
    }
    if (!table)
        return;
    putchar('\n');
    print_table(table);
}

static void print_causes(const struct run_set *set)
{
    struct row rows[CAUSES];

    for (enum cause cause = 0; cause < CAUSES; cause++)
        rows[cause] = (struct row){cause_names[cause], cause_path(cause)};
    print_by_policy(set, "pending time by cause", rows, CAUSES);
}

static void print_title(const struct scenario *scenario, const struct run_set *set)
{
    guint64 first_seed = run_at(set->runs, 0)->seed;

    printf("%s\n%s%s%s on %s%s with %s; ", SHOWN(scenario->name),
           COUNTED((guint64)llround(mean_of(set, 0, "pods.submitted")), "pod"),
           workload_is_synthetic(scenario->workload) ? " (synthetic)" : "",
           scenario->warmup_ms ? " after the warm-up" : "",
           inventory_has_autoscaling(scenario->loader) ? "up to " : "",
           COUNTED(scenario->loader->nodes->len, "node"),
           COUNTED(scenario->loader->gpu_count, "GPU"));
    if (run_set_seeds(set) == 1)
        printf("seed %" G_GUINT64_FORMAT "\n\n", first_seed);
    else
        printf("means over seeds %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT "\n\n", first_seed,
               first_seed + run_set_seeds(set) - 1);
}

static void print_details(const struct past *past, const struct run_set *set)
{
    if (!run_set_is_fill(set)) {
        print_notes_on_waits(past, set);
        print_causes(set);
        print_by_policy(set, "disruption", disruptions, G_N_ELEMENTS(disruptions));
        print_keys(set);
    }
    if (run_set_seeds(set) > 1)
        print_intervals(set);
}

void run_tables_print(const struct scenario *scenario, const struct run_set *set,
                      const struct past *past, const char *on_quota, bool is_brief)
{
    g_autofree char *conclusion = conclusion_of(set);
    g_autofree char *doubt = doubt_in_model(past);
    g_autofree char *what_if = what_if_of(past);
    g_autofree char *deployment = deployment_of_run(scenario, set);

    print_title(scenario, set);
    print_policies(set,
                   run_set_is_fill(set) ? (struct pod_figures){0}
                                        : pod_figures_recorded(scenario->loader->intakes),
                   is_brief);
    if (run_set_is_fill(set))
        printf("filled with pods for %g%% of the GPUs; one that had no place is rejected\n",
               100 * scenario->fill_to);
    if (!is_brief)
        print_details(past, set);
    if (what_if)
        printf("\n%s\n", what_if);
    if (is_brief || set->policies > 1)
        printf("\n%s%s%s\n", doubt ? doubt : "", doubt ? "\n" : "", conclusion);
    if (deployment)
        puts(deployment);
    if (on_quota)
        printf("\n%s\n", on_quota);
}
