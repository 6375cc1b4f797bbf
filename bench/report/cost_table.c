#include "bench/report/cost_table.h"

#include <math.h>

#include "bench/report/tables.h"
#include "bench/study/estimate.h"

#define MOST_ROWS 12

struct row {
    struct figure figure;
    double amount; /* Under the reference policy. */
};

struct phrase cost_heading(const struct run_set *set, const char *rest)
{
    return phrase_printf("%s %s", run_set_currency(set) ? run_set_currency(set) : "cost", rest);
}

struct phrase phrase_cost(const struct run_set *set, guint policy, const char *path)
{
    return run_set_has_cost(set) ? phrase_money(mean_of(set, policy, path), NULL)
                                 : phrase_printf("-");
}

/* A figure of the window, at that rate for a month. */
static double monthly(const struct run_set *set, guint policy, struct figure figure)
{
    double sum = 0;

    for (guint seed = 0; seed < run_set_seeds(set); seed++) {
        const struct run_result *run = run_set_at(set, policy, seed);

        if (run->cost.total > 0)
            sum += figure_or_zero(figure, run) / run->cost.total * run->cost.per_month;
    }
    return sum / run_set_seeds(set);
}

static void add_row(struct text_table *table, const struct run_set *set, const char *name,
                    struct figure figure)
{
    bool is_monthly = figure.metric == figure_named("cost.per_month").metric;

    text_table_cell(table, "%s", name);
    for (guint policy = 0; policy < set->policies; policy++)
        text_table_cell(table, "%s",
                        phrase_money(round(is_monthly ? estimate_of(set, policy, figure).mean
                                                      : monthly(set, policy, figure)),
                                     NULL)
                            .text);
    text_table_end_row(table);
}

static int dearest_first(const void *a, const void *b)
{
    const struct row *first = a;
    const struct row *second = b;

    return (first->amount < second->amount) - (first->amount > second->amount);
}

/* Returns whether some were left out. */
static bool add_rows(struct text_table *table, const struct run_set *set, GArray *rows)
{
    if (rows->len > MOST_ROWS)
        g_array_sort(rows, dearest_first);
    for (guint i = 0; rows->len > 1 && i < MIN(rows->len, MOST_ROWS); i++) {
        struct figure figure = g_array_index(rows, struct row, i).figure;

        add_row(table, set,
                figure.group ? FORMATTED("group %s", SHOWN(figure.group))
                             : FORMATTED("team %s", SHOWN(figure.key)),
                figure);
    }
    return rows->len > MOST_ROWS;
}

static void append_row(GArray *rows, const struct run_set *set, struct figure figure)
{
    struct row row = {figure, estimate_of(set, run_set_reference(set), figure).mean};

    g_array_append_val(rows, row);
}

void cost_describe(const struct run_set *set, struct page *page)
{
    if (!run_set_has_cost(set))
        return;

    const GArray *costs = run_at(set->runs, 0)->cost_by_group;
    bool has_window = any_policy_has(set, "cost.total");
    g_autoptr(GPtrArray) keys = run_set_keys(set, BY_TEAM);
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(struct row));
    g_autoptr(GArray) teams = g_array_new(false, false, sizeof(struct row));
    struct text_table *table = text_table_create(1);
    struct figure figure = figure_named("cost.per_month");

    text_table_cell(table, "%s", cost_heading(set, "per month").text);
    table_add_policies(table, set);
    add_row(table, set, "in all", figure);
    for (guint i = 0; costs && i < costs->len; i++) {
        figure.group = g_array_index(costs, struct cost_figures, i).group;
        append_row(groups, set, figure);
    }
    for (guint i = 0; has_window && i < keys->len; i++)
        append_row(teams, set, (struct figure){TEAM_COST, keys->pdata[i], .breakdown = BY_TEAM});

    bool is_cut = add_rows(table, set, groups);

    is_cut |= add_rows(table, set, teams);
    if (has_window)
        add_row(table, set, "idle", figure_named("cost.idle"));
    page_table(page, table);
    if (is_cut)
        page_paragraph(page, "Only the %d dearest groups and teams are shown; the JSON has all.",
                       MOST_ROWS);
}
