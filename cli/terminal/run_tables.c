#include "cli/terminal/run_tables.h"

#include <math.h>
#include <stdio.h>

#include "bench/report/recorded_waits.h"
#include "bench/report/tables.h"
#include "bench/study/estimate.h"
#include "cli/terminal/print.h"
#include "sim/figures/pod_figures.h"
#include "sim/results/result.h"
#include "traces/input/field.h"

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

static bool is_fill(const struct run_set *set)
{
    return run_at(set->runs, 0)->fill_curve != NULL;
}

static bool has_any(const struct run_set *set, const char *path)
{
    for (guint policy = 0; policy < set->policies; policy++)
        if (mean_of(set, policy, path) > 0)
            return true;
    return false;
}

static bool is_shown(const struct run_set *set, const struct column *column)
{
    if (is_fill(set) && figure_named(column->path).metric->unit == UNIT_SECONDS)
        return false;
    return !column->only_if_any || has_any(set, column->path);
}

static void add_figure(struct text_table *table, const struct run_set *set, guint policy,
                       struct figure figure)
{
    struct estimate estimate = estimate_of(set, policy, figure);

    if (figure.metric->unit == UNIT_SECONDS)
        text_table_cell(table, "%s", phrase_wait(set, policy, figure).text);
    else if (figure.metric->unit == UNIT_SHARE)
        text_table_cell(table, "%.*f%%", is_fill(set) ? 2 : 1, 100 * estimate.mean);
    else
        text_table_cell(table, "%s", phrase_mean_count(estimate.mean).text);
}

static void add_recorded_row(struct text_table *table, const struct run_set *set,
                             const struct pod_figures *recorded)
{
    text_table_cell(table, "(recorded)");
    FOR_EACH_COLUMN(column) {
        const struct metric *metric = figure_named(column->path).metric;
        bool is_recorded = column == columns || metric->unit == UNIT_SECONDS;

        if (is_shown(set, column))
            text_table_cell(
                table, "%s",
                is_recorded ? phrase_amount(metric->unit, metric_get(metric, recorded)).text : "");
    }
    text_table_end_row(table);
}

static void print_policies(const struct run_set *set, struct pod_figures recorded)
{
    struct text_table *table = text_table_create(1);

    for (size_t row = 0; row < 2; row++) {
        text_table_cell(table, "%s", row ? "policy" : "");
        FOR_EACH_COLUMN(column)
            if (is_shown(set, column))
                text_table_cell(table, "%s", column->heading[row]);
        text_table_end_row(table);
    }
    for (guint policy = 0; policy < set->policies; policy++) {
        text_table_cell(table, "%s", SHOWN(run_set_policy(set, policy)));
        FOR_EACH_COLUMN(column)
            if (is_shown(set, column))
                add_figure(table, set, policy, figure_named(column->path));
        text_table_end_row(table);
    }
    if (recorded.started)
        add_recorded_row(table, set, &recorded);
    print_table(table);
    if (has_any(set, "pods.still_pending"))
        puts("+ at least: pods still pending count with their wait so far");
}

static void print_notes_on_waits(const struct scenario *scenario, const struct run_set *set)
{
    g_autofree char *unstarted = unstarted_pods(set);
    g_autofree char *trust = trust_in_model(scenario, set);

    if (unstarted)
        printf("\n%s\n", unstarted);
    if (trust)
        printf("\n%s\n", trust);
}

static void print_keys(const struct run_set *set)
{
    struct page *page = page_create(PAGE_TEXT, NULL);

    if (has_any(set, "pods.waited"))
        resources_describe(set, page);
    teams_describe(set, page);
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

enum {
    DISRUPTION_COUNTS = 7,
    MOST_ROWS = CAUSES
};

/* One policy in the table of causes or of disruptions, as means over the seeds. */
struct policy_column {
    const char *policy;
    double values[MOST_ROWS];
    double sum;
};

typedef void values_f(const struct run_result *run, double *values);
typedef struct phrase cell_f(const struct policy_column *column, size_t row);

static void causes_of(const struct run_result *run, double *values)
{
    for (enum cause cause = 0; cause < CAUSES; cause++)
        values[cause] = run->pods.by_cause_s[cause];
}

static struct phrase cause_cell(const struct policy_column *column, size_t row)
{
    double percent = 100 * column->values[row] / column->sum;

    return percent < 0.05 ? phrase_printf("<0.1%%") : phrase_printf("%.1f%%", percent);
}

static void disruptions_of(const struct run_result *run, double *values)
{
    const struct disruption *own = &run->disruption;
    const uint64_t counts[DISRUPTION_COUNTS] = {
        own->preempted,         own->evicted,   own->lost,     own->deleted,
        own->deadline_exceeded, own->timed_out, own->recreated};

    for (size_t row = 0; row < DISRUPTION_COUNTS; row++)
        values[row] = (double)counts[row];
    values[DISRUPTION_COUNTS] = run->figures.down_seconds;
    values[DISRUPTION_COUNTS + 1] = run->figures.gpu_seconds_lost;
}

static struct phrase disruption_cell(const struct policy_column *column, size_t row)
{
    return row < DISRUPTION_COUNTS ? phrase_mean_count(column->values[row])
                                   : phrase_time(column->values[row]);
}

static struct policy_column *average_by_policy(const GArray *runs, guint policy_count,
                                               values_f *values_of)
{
    struct policy_column *policies = g_new0(struct policy_column, policy_count);

    for (guint i = 0; i < runs->len; i++) {
        struct policy_column *column = &policies[i % policy_count];
        double values[MOST_ROWS] = {0};

        column->policy = g_array_index(runs, struct run_result, i).policy;
        values_of(&g_array_index(runs, struct run_result, i), values);
        for (size_t row = 0; row < MOST_ROWS; row++) {
            column->values[row] += values[row] * policy_count / runs->len;
            column->sum += values[row] * policy_count / runs->len;
        }
    }
    return policies;
}

/* Does any policy have a value in `row`? MOST_ROWS stands for any row. */
static bool row_has_value(const struct policy_column *policies, guint count, size_t row)
{
    for (guint i = 0; i < count; i++)
        if ((row < MOST_ROWS ? policies[i].values[row] : policies[i].sum) > 0)
            return true;
    return false;
}

static void print_by_policy(const char *title, const char *const *names,
                            const struct policy_column *policies, guint count, cell_f *cell)
{
    if (!row_has_value(policies, count, MOST_ROWS))
        return;

    struct text_table *table = text_table_create(1);

    text_table_cell(table, "%s", title);
    for (guint i = 0; i < count; i++)
        text_table_cell(table, "%s", SHOWN(policies[i].policy));
    text_table_end_row(table);
    for (size_t row = 0; row < MOST_ROWS; row++) {
        if (!row_has_value(policies, count, row))
            continue;
        text_table_cell(table, "%s", names[row]);
        for (guint i = 0; i < count; i++)
            text_table_cell(table, "%s",
                            policies[i].values[row] > 0 ? cell(&policies[i], row).text : "-");
        text_table_end_row(table);
    }
    putchar('\n');
    print_table(table);
}

/* Pending time by cause, and disruptions. A table with nothing to show is left out. */
static void print_causes_and_disruptions(const GArray *runs, guint policy_count)
{
    static const char *const disruption_names[MOST_ROWS] = {"pods preempted",
                                                            "pods evicted",
                                                            "pods lost",
                                                            "pods deleted",
                                                            "pods past their deadline",
                                                            "pods timed out",
                                                            "pods recreated",
                                                            "their time down",
                                                            "GPU time lost"};
    g_autofree struct policy_column *causes = average_by_policy(runs, policy_count, causes_of);
    g_autofree struct policy_column *disruptions =
        average_by_policy(runs, policy_count, disruptions_of);

    print_by_policy("pending time by cause", cause_names, causes, policy_count, cause_cell);
    print_by_policy("disruption", disruption_names, disruptions, policy_count, disruption_cell);
}

void run_tables_print(const struct scenario *scenario, const struct run_set *set)
{
    guint64 first_seed = run_at(set->runs, 0)->seed;

    printf("%s\n%s%s%s on %s with %s; ", SHOWN(scenario->name),
           COUNTED((guint64)llround(mean_of(set, 0, "pods.submitted")), "pod"),
           workload_is_synthetic(scenario->workload) ? " (synthetic)" : "",
           scenario->warmup_ms ? " after the warm-up" : "",
           COUNTED(scenario->loader->nodes->len, "node"),
           COUNTED(scenario->loader->gpu_count, "GPU"));
    if (run_set_seeds(set) == 1)
        printf("seed %" G_GUINT64_FORMAT "\n\n", first_seed);
    else
        printf("means over seeds %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT "\n\n", first_seed,
               first_seed + run_set_seeds(set) - 1);
    if (is_fill(set)) {
        print_policies(set, (struct pod_figures){0});
        printf("filled with pods for %g%% of the GPUs; one that had no place is rejected\n",
               100 * scenario->fill_to);
    } else {
        print_policies(set, pod_figures_recorded(scenario->loader->intakes));
        print_notes_on_waits(scenario, set);
        print_causes_and_disruptions(set->runs, set->policies);
        print_keys(set);
    }
    if (run_set_seeds(set) > 1)
        print_intervals(set);
}
