#include "cli/comparison_table.h"

#include <math.h>
#include <stdio.h>

#include "bench/estimate.h"
#include "bench/report/by_key.h"
#include "bench/report/recorded.h"
#include "bench/report/tables.h"
#include "cli/breakdown_tables.h"
#include "cli/command.h"
#include "cli/study_command.h"
#include "sim/figures/pod_figures.h"

static const struct column {
    const char *heading[2];
    const char *path;
    bool only_if_any;
} columns[] = {
    {{"pods", "started"}, "pods.started", false},
    {{"still", "pending"}, "pods.still_pending", true},
    {{"never", "fit"}, "pods.never_fit", true},
    {{"", "rejected"}, "pods.rejected", true},
    {{"", "abandoned"}, "pods.abandoned", true},
    {{"short of", "devices"}, "pods.short_of_devices", true},
    {{"pending", "mean"}, "pending_seconds.mean", false},
    {{"pending", "p95"}, "pending_seconds.p95", false},
    {{"pending", "max"}, "pending_seconds.max", false},
    {{"GPU", "allocation"}, "gpu.allocation", false},
    {{"GPU", "fragmentation"}, "gpu.fragmentation", false},
    {{"GPU", "stranded"}, "gpu.stranded", true},
    {{"out of", "service"}, "gpu.out_of_service", true},
    {{"free GPUs", "at end"}, "gpu.free_whole_at_end", false},
};

#define FOR_EACH_COLUMN(column)                                                                    \
    for (const struct column *column = columns; (column) < columns + G_N_ELEMENTS(columns);        \
         (column)++)

static bool is_fill(const struct point *point)
{
    return run_at(point->runs, 0)->fill_curve != NULL;
}

static bool has_any(const struct point *point, const char *path)
{
    for (guint policy = 0; policy < point->policies; policy++)
        if (mean_of(point, policy, path) > 0)
            return true;
    return false;
}

static bool is_shown(const struct point *point, const struct column *column)
{
    if (is_fill(point) && figure_named(column->path).metric->unit == UNIT_SECONDS)
        return false;
    return !column->only_if_any || has_any(point, column->path);
}

static void add_figure(struct text_table *table, const struct point *point, guint policy,
                       struct figure figure)
{
    struct estimate estimate = estimate_of(point, policy, figure);

    if (figure.metric->unit == UNIT_SECONDS)
        text_table_cell(table, "%s", phrase_wait(point, policy, figure).text);
    else if (figure.metric->unit == UNIT_SHARE)
        text_table_cell(table, "%.*f%%", is_fill(point) ? 2 : 1, 100 * estimate.mean);
    else
        text_table_cell(table, "%s", phrase_mean_count(estimate.mean).text);
}

static void add_recorded_row(struct text_table *table, const struct point *point,
                             const struct pod_figures *recorded)
{
    text_table_cell(table, "(recorded)");
    FOR_EACH_COLUMN(column) {
        const struct metric *metric = figure_named(column->path).metric;
        bool is_recorded = column == columns || metric->unit == UNIT_SECONDS;

        if (is_shown(point, column))
            text_table_cell(
                table, "%s",
                is_recorded ? phrase_amount(metric->unit, metric_get(metric, recorded)).text : "");
    }
    text_table_end_row(table);
}

static void print_policies(const struct point *point, struct pod_figures recorded)
{
    struct text_table *table = text_table_create(1);

    for (size_t row = 0; row < 2; row++) {
        text_table_cell(table, "%s", row ? "policy" : "");
        FOR_EACH_COLUMN(column)
            if (is_shown(point, column))
                text_table_cell(table, "%s", column->heading[row]);
        text_table_end_row(table);
    }
    for (guint policy = 0; policy < point->policies; policy++) {
        text_table_cell(table, "%s", SHOWN(point_policy(point, policy)));
        FOR_EACH_COLUMN(column)
            if (is_shown(point, column))
                add_figure(table, point, policy, figure_named(column->path));
        text_table_end_row(table);
    }
    if (recorded.started)
        add_recorded_row(table, point, &recorded);
    print_table(table);
    if (has_any(point, "pods.still_pending"))
        puts("+ at least: pods still pending count with their wait so far");
}

static void print_remarks_on_waits(const struct scenario *scenario, const struct point *point)
{
    g_autofree char *unstarted = unstarted_pods(point);
    g_autofree char *trust = trust_in_model(scenario, point);

    if (unstarted)
        printf("\n%s\n", unstarted);
    if (trust)
        printf("\n%s\n", trust);
}

static void print_keys(const struct point *point)
{
    struct page *page = page_create(PAGE_TEXT, NULL);

    if (has_any(point, "pods.waited"))
        resources_describe(point, page);
    teams_describe(point, page);
    if (page->text->len)
        putchar('\n');
    print_page(page);
}

static void print_intervals(const struct point *point)
{
    puts("\nwith 95% intervals");
    print_table(table_of_estimates(point));
    if (point->policies < 2)
        return;
    putchar('\n');
    print_table(table_of_differences(point));
}

void comparison_table_print(const struct scenario *scenario, const struct point *point)
{
    guint64 first_seed = run_at(point->runs, 0)->seed;

    printf("%s\n%s%s%s on %s with %s; ", SHOWN(scenario->name),
           COUNTED((guint64)llround(mean_of(point, 0, "pods.submitted")), "pod"),
           workload_is_synthetic(scenario->workload) ? " (synthetic)" : "",
           scenario->warmup_ms ? " after the warm-up" : "",
           COUNTED(scenario->loader->nodes->len, "node"),
           COUNTED(scenario->loader->gpu_count, "GPU"));
    if (point_seeds(point) == 1)
        printf("seed %" G_GUINT64_FORMAT "\n\n", first_seed);
    else
        printf("means over seeds %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT "\n\n", first_seed,
               first_seed + point_seeds(point) - 1);
    if (is_fill(point)) {
        print_policies(point, (struct pod_figures){0});
        printf("filled with pods for %g%% of the GPUs; one that had no place is rejected\n",
               100 * scenario->fill_to);
    } else {
        print_policies(point, pod_figures_recorded(scenario->loader->intakes));
        print_remarks_on_waits(scenario, point);
        breakdown_tables_print(point->runs, point->policies);
        print_keys(point);
    }
    if (point_seeds(point) > 1)
        print_intervals(point);
}
