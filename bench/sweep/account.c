#include "bench/sweep/account.h"

#include "bench/caveats.h"
#include "bench/report/tables.h"

#define MOST_ROWS 200
#define MOST_AXES 6
#define MOST_CATEGORIES 24

struct cell {
    const struct point *point;
    guint policy;
    double value;
};

static struct phrase phrase_cell(struct cell cell, enum unit unit)
{
    g_autofree char *settings = settings_text(cell.point->settings);

    return phrase_printf("%s (%s at %s)", phrase_amount(unit, cell.value).text,
                         SHOWN(point_policy(cell.point, cell.policy)), SHOWN(settings));
}

static void write_finding(const struct study *study, struct figure figure, struct page *page)
{
    struct cell least = {0};
    struct cell most = {0};
    guint doubtful = 0;
    bool is_cut_off = false;

    for (guint i = 0; i < study->points->len; i++) {
        const struct point *point = study->points->pdata[i];
        bool has_caveat = false;

        for (guint policy = 0; policy < point->policies; policy++) {
            struct cell cell = {point, policy, estimate_of(point, policy, figure).mean};

            if (caveat_on_waits(point, policy)) {
                has_caveat = true;
                continue;
            }
            is_cut_off |= figure_is_cut_off(point, policy, figure);
            least = !least.point || cell.value < least.value ? cell : least;
            most = !most.point || cell.value > most.value ? cell : most;
        }
        doubtful += has_caveat;
    }

    g_autoptr(GString) text = g_string_new(NULL);

    if (least.point && least.value < most.value)
        g_string_printf(text, "Over %s, the %s runs from %s to %s. ",
                        COUNTED(study->points->len, "point"), figure_title(figure).text,
                        phrase_cell(least, figure.metric->unit).text,
                        phrase_cell(most, figure.metric->unit).text);
    else if (least.point)
        g_string_printf(text, "The %s is %s throughout. ", figure_title(figure).text,
                        phrase_amount(figure.metric->unit, least.value).text);
    if (is_cut_off)
        g_string_append(text, "In some runs pods are still pending at the end, and count only with "
                              "their waits so far. ");
    if (doubtful)
        g_string_append_printf(text,
                               "%s the runs marked *, at %u of %s: their queue is still growing or "
                               "pods go unserved, so their waits understate the trouble.",
                               least.point ? "That leaves out" : "Nothing can be concluded from",
                               doubtful, COUNTED(study->points->len, "point"));
    page_lead(page, g_strchomp(text->str));
}

static void add_row(struct text_table *table, const struct point *point, guint policy,
                    const char *const *paths, bool has_price)
{
    double price = mean_of(point, policy, "cluster.price_per_hour");

    FOR_EACH_CHILD(setting, point->settings) {
        g_autofree char *text = setting_text(setting);

        text_table_cell(table, "%s", SHOWN(text));
    }
    text_table_cell(table, "%s%s", SHOWN(point_policy(point, policy)),
                    caveat_on_waits(point, policy) ? " *" : "");
    for (; *paths; paths++)
        text_table_cell(table, "%s", phrase_figure(point, policy, figure_named(*paths)).text);
    if (has_price)
        text_table_cell(table, "%s", price > 0 ? phrase_mean_count(price).text : "-");
    text_table_end_row(table);
}

static const char *const *swept_figures(const struct point *point)
{
    static const char *const of_replay[] = {"pending_seconds.p95", "pending_seconds.mean",
                                            "gpu.fragmentation", "gpu.allocation", NULL};

    return run_at(point->runs, 0)->fill_curve ? headline_figures(point) : of_replay;
}

void sweep_describe(const struct study *study, struct page *page)
{
    const char *const *paths = swept_figures(study->focus);
    struct text_table *table = text_table_create((unsigned)study->focus->settings->count + 1);
    bool has_price = false;
    guint shown = 0;

    for (guint i = 0; i < study->points->len; i++)
        has_price |= mean_of(study->points->pdata[i], 0, "cluster.price_per_hour") > 0;
    write_finding(study, figure_named(*paths), page);
    FOR_EACH_CHILD(setting, study->focus->settings)
        text_table_cell(table, "%s", SHOWN(setting->name));
    text_table_cell(table, "policy");
    for (const char *const *path = paths; *path; path++)
        text_table_cell(table, "%s", figure_title(figure_named(*path)).text);
    text_table_row(table, has_price ? KEYS("price per hour") : KEYS(NULL));
    for (guint rows = 0; shown < study->points->len && rows < MOST_ROWS; shown++) {
        const struct point *point = study->points->pdata[shown];

        for (guint policy = 0; policy < point->policies; policy++, rows++)
            add_row(table, point, policy, paths, has_price);
    }
    page_table(page, table);
    if (shown < study->points->len)
        page_paragraph(page, "summary.csv has these and %s.",
                       COUNTED(study->points->len - shown, "more point"));
}

/* The point's value on an axis, if it has the focus's value on every other; or NULL. */
static const struct value *value_along(const struct point *point, const struct point *focus,
                                       const struct value *axis)
{
    const struct value *own = point->settings->first;
    const struct value *found = NULL;

    for (const struct value *other = focus->settings->first; own && other;
         own = own->next, other = other->next) {
        g_autofree char *own_text = setting_text(own);
        g_autofree char *other_text = setting_text(other);

        if (other == axis)
            found = own;
        else if (!g_str_equal(own_text, other_text))
            return NULL;
    }
    return found;
}

static bool read_number(const struct value *value, double *out)
{
    return field_real(value_field(value), -G_MAXDOUBLE, G_MAXDOUBLE, out, NULL);
}

static struct chart *chart_along(const struct study *study, const struct value *axis,
                                 struct figure figure)
{
    bool counts_nodes =
        g_str_has_prefix(axis->name, "cluster.") && g_str_has_suffix(axis->name, ".count");
    bool is_numeric = true;
    double x = 0;

    for (guint i = 0; i < study->points->len; i++) {
        const struct value *value = value_along(study->points->pdata[i], study->focus, axis);

        is_numeric &= !value || read_number(value, &x);
    }

    struct chart *chart = chart_of_figure(
        is_numeric ? CHART_CURVE : CHART_POINTS,
        (struct axis){counts_nodes
                          ? g_intern_string(phrase_printf("%s (nodes)", SHOWN(axis->name)).text)
                          : axis->name,
                      axis->name, counts_nodes ? SCALE_WHOLE : SCALE_PLAIN},
        figure);

    for (guint i = 0; i < study->points->len && chart->categories->len < MOST_CATEGORIES; i++) {
        const struct point *point = study->points->pdata[i];
        const struct value *value = value_along(point, study->focus, axis);

        if (!value)
            continue;
        x = chart->categories->len;
        if (is_numeric)
            read_number(value, &x);
        else
            g_ptr_array_add(chart->categories, setting_text(value));
        for (guint policy = 0; policy < point->policies; policy++)
            chart_add_estimate(chart, point_policy(point, policy), x,
                               estimate_of(point, policy, figure),
                               counts_nodes && figure.metric->unit == UNIT_SECONDS
                                   ? run_at(point->runs, 0)->cluster.price_per_hour
                                   : 0);
    }
    return chart;
}

void sweep_draw(struct report *report)
{
    const struct study *study = report->study;
    unsigned number = 0;

    page_heading(report->page, "Along each axis");
    if (study->focus->settings->count > 1)
        page_paragraph(report->page,
                       "The other axes stay at their middle values, which the next section names.");
    for (const struct value *axis = study->focus->settings->first; axis && number++ < MOST_AXES;
         axis = axis->next) {
        for (const char *const *path = swept_figures(study->focus); *path; path++) {
            struct figure figure = figure_named(*path);
            struct phrase name = phrase_printf("axis-%u-%s", number, metric_name(figure.metric));

            report_add_chart(
                report, g_strdelimit(name.text, "_", '-'),
                phrase_printf("%s against %s", figure_title(figure).text, SHOWN(axis->name)).text,
                chart_along(study, axis, figure));
        }
    }
}
