#include "bench/report/tables.h"

#include <math.h>

#include "bench/study/estimate.h"

#define MOST_ROWS 20
#define LEAST_MONEY 0.005
#define NOTABLY_LONGER 1.1

bool hides_gpu_waits(const struct run_set *set)
{
    for (guint policy = 0; run_set_has_mixed_pods(set) && policy < set->policies; policy++)
        if (mean_of(set, policy, GPU_P95) >
            NOTABLY_LONGER * mean_of(set, policy, "pending_seconds.p95"))
            return true;
    return false;
}

const char *const *headline_figures(const struct run_set *set)
{
    static const char *const of_replay[] = {GPU_P95,
                                            "pending_seconds.p95",
                                            "pending_seconds.mean",
                                            "pending_seconds.p99",
                                            "gpu.fragmentation",
                                            "gpu.allocation",
                                            NULL};
    static const char *const with_speeds[] = {GPU_P95,
                                              "pending_seconds.p95",
                                              "pending_seconds.mean",
                                              "pending_seconds.p99",
                                              "gpu.fragmentation",
                                              "gpu.allocation",
                                              "slowdown.mean",
                                              "completion_seconds.p95",
                                              NULL};
    static const char *const of_fill[] = {"gpu.allocation_at_end", "gpu.fragmentation", NULL};

    if (run_set_is_fill(set))
        return of_fill;
    return (any_pods_change_speed(set) ? with_speeds : of_replay) + !hides_gpu_waits(set);
}

struct phrase phrase_whose(struct figure figure)
{
    if (figure_is_of_gpu_pods(figure))
        return phrase_printf(" for the GPU pods");
    return figure.key ? phrase_printf(" for the %s %s", breakdown_noun(figure.breakdown),
                                      SHOWN(figure.key))
                      : (struct phrase){""};
}

struct phrase figure_title(struct figure figure)
{
    if (metric_is_in(figure.metric, "pending_seconds"))
        return phrase_printf("%s%s pending time", figure_is_of_gpu_pods(figure) ? "GPU pods' " : "",
                             metric_name(figure.metric));
    if (metric_is_in(figure.metric, "completion_seconds"))
        return phrase_printf("%s completion time", metric_name(figure.metric));
    if (metric_is_in(figure.metric, "slowdown"))
        return phrase_printf("%s slowdown", metric_name(figure.metric));
    if (!metric_is_in(figure.metric, "gpu") && !metric_is_in(figure.metric, "cost"))
        return figure_path(figure);

    struct phrase title =
        phrase_printf("%s%s",
                      metric_is_in(figure.metric, "gpu")                      ? "GPU "
                      : g_str_equal(metric_name(figure.metric), "node_hours") ? ""
                                                                              : "cost ",
                      metric_name(figure.metric));

    g_strdelimit(title.text, "_", ' ');
    return title;
}

const char *cause_path(enum cause cause)
{
    return g_intern_string(FORMATTED("pending_by_cause.%s", cause_names[cause]));
}

void table_add_policies(struct text_table *table, const struct run_set *set)
{
    for (guint policy = 0; policy < set->policies; policy++)
        text_table_cell(table, "%s", SHOWN(run_set_policy(set, policy)));
    text_table_end_row(table);
}

struct text_table *table_of_estimates(const struct run_set *set)
{
    struct text_table *table = text_table_create(1);

    text_table_cell(table, "policy");
    for (const char *const *path = headline_figures(set); *path; path++)
        text_table_cell(table, "%s", figure_title(figure_named(*path)).text);
    text_table_end_row(table);
    for (guint policy = 0; policy < set->policies; policy++) {
        text_table_cell(table, "%s", SHOWN(run_set_policy(set, policy)));
        for (const char *const *path = headline_figures(set); *path; path++)
            text_table_cell(table, "%s", phrase_figure(set, policy, figure_named(*path)).text);
        text_table_end_row(table);
    }
    return table;
}

static struct phrase phrase_difference(enum unit unit, double value)
{
    if (unit == UNIT_SHARE)
        return value == 0 ? phrase_printf("0")
                          : phrase_printf("%+.*f", (int)CLAMP(-floor(log10(fabs(value))) - 1, 2, 6),
                                          100 * value);
    return phrase_printf("%s%s", value > 0 ? "+" : "", phrase_amount(unit, value).text);
}

static void add_difference(struct text_table *table, const struct run_set *set, guint policy,
                           struct figure figure)
{
    enum unit unit = figure.metric->unit;
    struct difference difference = difference_of(set, policy, run_set_reference(set), figure);

    /* Nodes of a fixed number cost the same under every policy. */
    if (difference.estimate.seeds < 2 ||
        (unit == UNIT_MONEY && fabs(difference.estimate.mean) < LEAST_MONEY))
        return;
    text_table_row(table,
                   KEYS(SHOWN(run_set_policy(set, policy)), figure_title(figure).text,
                        verdict_names[difference.verdict],
                        FORMATTED("%s%s", phrase_difference(unit, difference.estimate.mean).text,
                                  unit == UNIT_SHARE ? " points" : ""),
                        FORMATTED("%s to %s", phrase_difference(unit, difference.estimate.low).text,
                                  phrase_difference(unit, difference.estimate.high).text)));
}

struct text_table *table_of_differences(const struct run_set *set)
{
    struct text_table *table = text_table_create(3);
    guint reference = run_set_reference(set);

    text_table_row(table, KEYS(FORMATTED("against %s", SHOWN(run_set_policy(set, reference))),
                               "figure", "verdict", "difference", "95% interval"));
    for (guint policy = 0; policy < set->policies; policy++) {
        if (policy == reference)
            continue;
        for (const char *const *path = headline_figures(set); *path; path++)
            add_difference(table, set, policy, figure_named(*path));
        add_difference(table, set, policy, figure_named("cost.per_month"));
    }
    return table;
}

char *unstarted_pods(const struct run_set *set)
{
    static const char *const fates[][2] = {{"pods.still_pending", "still Pending at the end"},
                                           {"pods.never_fit", "can never fit"},
                                           {"pods.rejected", "rejected"},
                                           {"pods.abandoned", "ended while waiting"}};
    guint worst = 0;

    for (guint policy = 1; policy < set->policies; policy++)
        if (mean_of(set, policy, "pods.started") < mean_of(set, worst, "pods.started"))
            worst = policy;

    g_autoptr(GString) counts = g_string_new(NULL);
    double from_warmup = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(fates); i++) {
        double count = mean_of(set, worst, fates[i][0]);

        if (count > 0)
            g_string_append_printf(counts, "%s%s %s", counts->len ? ", " : "",
                                   phrase_mean_count(count).text, fates[i][1]);
    }
    for (guint seed = 0; seed < run_set_seeds(set); seed++)
        from_warmup += (double)run_set_at(set, worst, seed)->pending_from_warmup;
    if (from_warmup > 0)
        g_string_append_printf(
            counts, "%s%s of the warm-up still Pending at the end, and in no figure",
            counts->len ? ", " : "", phrase_mean_count(from_warmup / run_set_seeds(set)).text);
    return counts->len ? g_strdup_printf("Not every pod starts under %s: %s.",
                                         SHOWN(run_set_policy(set, worst)), counts->str)
                       : NULL;
}

struct row {
    const char *key;
    double unstarted; /* Both under the policy that is worst for it. */
    double p95_s;
};

struct columns {
    struct figure submitted;
    struct figure started;
    struct figure pending;
    struct figure p95;
    struct figure gpu_hours;
};

struct phrase phrase_wait(const struct run_set *set, guint policy, struct figure figure)
{
    struct estimate estimate = estimate_of(set, policy, figure);

    return phrase_printf("%s%s", estimate.seeds ? phrase_time(estimate.mean).text : "-",
                         figure_is_cut_off(set, policy, figure) ? "+" : "");
}

static struct figure figure_by(enum breakdown breakdown, const char *path)
{
    return (struct figure){.metric = figure_named(path).metric, .breakdown = breakdown};
}

static double mean_under(const struct run_set *set, guint policy, struct figure figure,
                         const char *key)
{
    figure.key = key;
    return estimate_of(set, policy, figure).mean;
}

static int worst_first(const void *a, const void *b)
{
    const struct row *first = a;
    const struct row *second = b;

    if (first->unstarted != second->unstarted)
        return first->unstarted > second->unstarted ? -1 : 1;
    return (first->p95_s < second->p95_s) - (first->p95_s > second->p95_s);
}

static struct columns columns_by(enum breakdown breakdown)
{
    return (struct columns){figure_by(breakdown, "pods.submitted"),
                            figure_by(breakdown, "pods.started"),
                            figure_by(breakdown, "pods.still_pending"),
                            figure_by(breakdown, "pending_seconds.p95"),
                            {.metric = TEAM_GPU_HOURS, .breakdown = breakdown}};
}

/* Under the policies from `first` up to `end`. */
static GArray *rows_of(const struct run_set *set, guint first, guint end,
                       const struct columns *columns)
{
    g_autoptr(GPtrArray) keys = run_set_keys(set, columns->p95.breakdown);
    GArray *rows = g_array_new(false, false, sizeof(struct row));

    for (guint i = 0; i < keys->len; i++) {
        struct row row = {.key = keys->pdata[i]};

        for (guint policy = first; policy < end; policy++) {
            row.p95_s = fmax(row.p95_s, mean_under(set, policy, columns->p95, row.key));
            row.unstarted =
                fmax(row.unstarted, mean_under(set, policy, columns->submitted, row.key) -
                                        mean_under(set, policy, columns->started, row.key));
        }
        g_array_append_val(rows, row);
    }
    return rows;
}

static int in_order(const void *a, const void *b, void *breakdown)
{
    return breakdown_compare(*(enum breakdown *)breakdown, ((const struct row *)a)->key,
                             ((const struct row *)b)->key);
}

GPtrArray *keys_that_fare_worst(const struct run_set *set, guint policy, enum breakdown breakdown,
                                guint most, guint *all)
{
    struct columns columns = columns_by(breakdown);
    g_autoptr(GArray) rows = rows_of(set, policy, policy + 1, &columns);
    GPtrArray *keys = g_ptr_array_new();

    *all = rows->len;
    /* Of sizes that fare alike, the largest say most. */
    for (guint i = 0; breakdown == BY_SIZE && i < rows->len / 2; i++) {
        struct row *ends[] = {&g_array_index(rows, struct row, i),
                              &g_array_index(rows, struct row, rows->len - 1 - i)};
        struct row first = *ends[0];

        *ends[0] = *ends[1];
        *ends[1] = first;
    }
    g_array_sort(rows, worst_first);
    g_array_sort_with_data(g_array_set_size(rows, MIN(rows->len, most)), in_order, &breakdown);
    for (guint i = 0; i < rows->len; i++)
        g_ptr_array_add(keys, (gpointer)g_array_index(rows, struct row, i).key);
    return keys;
}

struct phrase phrase_wait_by(const struct run_set *set, guint policy, enum breakdown breakdown,
                             const char *key)
{
    struct columns columns = columns_by(breakdown);
    double unserved = mean_under(set, policy, columns.submitted, key) -
                      mean_under(set, policy, columns.started, key) -
                      mean_under(set, policy, columns.pending, key);

    columns.p95.key = key;
    return phrase_printf(
        "%s%s", phrase_wait(set, policy, columns.p95).text,
        unserved > 1e-6 ? FORMATTED(" (%s not served)", phrase_mean_count(unserved).text) : "");
}

bool pods_change_speed(const struct run_set *set, guint policy)
{
    double slowdown = mean_of(set, policy, "slowdown.mean");

    return slowdown > 0 && fabs(slowdown - 1) >= 0.005;
}

bool any_pods_change_speed(const struct run_set *set)
{
    for (guint policy = 0; policy < set->policies; policy++)
        if (pods_change_speed(set, policy))
            return true;
    return false;
}

struct phrase comparison_plot(struct figure figure)
{
    const struct metric *metric = figure.metric;
    bool is_short = metric_is_in(metric, "pending_seconds") || metric_is_in(metric, "gpu");
    struct phrase name =
        phrase_printf("compare-%s%s%s%s", figure_is_of_gpu_pods(figure) ? "gpu-pods-" : "",
                      is_short ? "" : metric->group, is_short ? "" : "-", metric_name(metric));

    g_strdelimit(name.text, "_", '-');
    return name;
}

static void add_row(struct text_table *table, const struct run_set *set,
                    const struct columns *columns, const char *key)
{
    text_table_cell(table, "%s", SHOWN(key));
    text_table_cell(table, "%s",
                    phrase_mean_count(mean_under(set, 0, columns->submitted, key)).text);
    if (columns->p95.breakdown == BY_TEAM)
        text_table_cell(
            table, "%s",
            phrase_mean_count(mean_under(set, run_set_reference(set), columns->gpu_hours, key))
                .text);
    for (guint policy = 0; policy < set->policies; policy++)
        text_table_cell(table, "%s", phrase_wait_by(set, policy, columns->p95.breakdown, key).text);
    text_table_end_row(table);
}

void breakdown_describe(const struct run_set *set, enum breakdown breakdown, struct page *page)
{
    struct columns columns = columns_by(breakdown);
    g_autoptr(GArray) rows = rows_of(set, 0, set->policies, &columns);

    if (rows->len < 2)
        return;
    if (rows->len > MOST_ROWS)
        g_array_sort(rows, worst_first);

    struct text_table *table = text_table_create(1);

    text_table_cell(table, "pending p95 by %s", breakdown_noun(breakdown));
    text_table_cell(table, "pods");
    if (breakdown == BY_TEAM)
        text_table_cell(table, "GPU hours");
    table_add_policies(table, set);
    for (guint i = 0; i < MIN(rows->len, MOST_ROWS); i++)
        add_row(table, set, &columns, g_array_index(rows, struct row, i).key);
    page_table(page, table);
    if (breakdown == BY_TEAM && set->policies > 1)
        page_paragraph(page, "The GPU hours are those under %s.",
                       SHOWN(run_set_policy(set, run_set_reference(set))));
    if (rows->len > MOST_ROWS)
        page_paragraph(
            page, "These are the %d of %s that fare worst; the JSON and %s.csv have all.",
            MOST_ROWS, COUNTED(rows->len, breakdown_noun(breakdown)), breakdown_names[breakdown]);
}
