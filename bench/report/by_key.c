#include "bench/report/by_key.h"

#include <math.h>

#include "bench/estimate.h"

#define MOST_ROWS 20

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

struct phrase phrase_wait(const struct point *point, guint policy, struct figure figure)
{
    struct estimate estimate = estimate_of(point, policy, figure);

    return phrase_printf("%s%s", estimate.seeds ? phrase_time(estimate.mean).text : "-",
                         figure_is_cut_off(point, policy, figure) ? "+" : "");
}

static struct figure figure_by(enum breakdown breakdown, const char *path)
{
    return (struct figure){.metric = figure_named(path).metric, .breakdown = breakdown};
}

static double mean_under(const struct point *point, guint policy, struct figure figure,
                         const char *key)
{
    figure.key = key;
    return estimate_of(point, policy, figure).mean;
}

static int worst_first(const void *a, const void *b)
{
    const struct row *first = a;
    const struct row *second = b;

    if (first->unstarted != second->unstarted)
        return first->unstarted > second->unstarted ? -1 : 1;
    return (first->p95_s < second->p95_s) - (first->p95_s > second->p95_s);
}

static GArray *rows_of(const struct point *point, const struct columns *columns)
{
    g_autoptr(GPtrArray) keys = point_keys(point, columns->p95.breakdown);
    GArray *rows = g_array_new(false, false, sizeof(struct row));

    for (guint i = 0; i < keys->len; i++) {
        struct row row = {.key = keys->pdata[i]};

        for (guint policy = 0; policy < point->policies; policy++) {
            row.p95_s = fmax(row.p95_s, mean_under(point, policy, columns->p95, row.key));
            row.unstarted =
                fmax(row.unstarted, mean_under(point, policy, columns->submitted, row.key) -
                                        mean_under(point, policy, columns->started, row.key));
        }
        g_array_append_val(rows, row);
    }
    if (rows->len > MOST_ROWS)
        g_array_sort(rows, worst_first);
    return rows;
}

static void add_row(struct text_table *table, const struct point *point,
                    const struct columns *columns, const char *key)
{
    struct figure p95 = columns->p95;

    p95.key = key;
    text_table_cell(table, "%s", SHOWN(key));
    text_table_cell(table, "%s",
                    phrase_mean_count(mean_under(point, 0, columns->submitted, key)).text);
    if (p95.breakdown == BY_TEAM)
        text_table_cell(table, "%s",
                        phrase_mean_count(mean_under(point, 0, columns->gpu_hours, key)).text);
    for (guint policy = 0; policy < point->policies; policy++) {
        double unserved = mean_under(point, policy, columns->submitted, key) -
                          mean_under(point, policy, columns->started, key) -
                          mean_under(point, policy, columns->pending, key);

        text_table_cell(
            table, "%s%s", phrase_wait(point, policy, p95).text,
            unserved > 1e-6
                ? phrase_printf(" (%s not served)", phrase_mean_count(unserved).text).text
                : "");
    }
    text_table_end_row(table);
}

static void describe(const struct point *point, enum breakdown breakdown, struct page *page)
{
    struct columns columns = {figure_by(breakdown, "pods.submitted"),
                              figure_by(breakdown, "pods.started"),
                              figure_by(breakdown, "pods.still_pending"),
                              figure_by(breakdown, "pending_seconds.p95"),
                              {.metric = TEAM_GPU_HOURS, .breakdown = breakdown}};
    g_autoptr(GArray) rows = rows_of(point, &columns);

    if (rows->len < 2)
        return;

    struct text_table *table = text_table_create(1);

    text_table_cell(table, "pending p95 by %s", breakdown_noun(breakdown));
    text_table_cell(table, "pods");
    if (breakdown == BY_TEAM)
        text_table_cell(table, "GPU hours");
    for (guint policy = 0; policy < point->policies; policy++)
        text_table_cell(table, "%s", SHOWN(point_policy(point, policy)));
    text_table_end_row(table);
    for (guint i = 0; i < MIN(rows->len, MOST_ROWS); i++)
        add_row(table, point, &columns, g_array_index(rows, struct row, i).key);
    page_table(page, table);
    if (breakdown == BY_TEAM && point->policies > 1)
        page_paragraph(page, "The GPU hours are those under %s.", SHOWN(point_policy(point, 0)));
    if (rows->len > MOST_ROWS)
        page_paragraph(
            page, "These are the %d of %s that fare worst; the JSON and %s.csv have all.",
            MOST_ROWS, COUNTED(rows->len, breakdown_noun(breakdown)), breakdown_names[breakdown]);
}

void teams_describe(const struct point *point, struct page *page)
{
    describe(point, BY_TEAM, page);
}

void resources_describe(const struct point *point, struct page *page)
{
    describe(point, BY_RESOURCE, page);
}
