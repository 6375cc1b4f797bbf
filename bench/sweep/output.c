#include "bench/sweep/output.h"

#include "bench/report/cost_table.h"
#include "bench/report/tables.h"
#include "bench/study/estimate.h"

#define MOST_ROWS 200
#define MOST_AXES 6
#define MOST_CATEGORIES 24

struct cell {
    const struct run_set *set;
    guint policy;
    double value;
};

static struct phrase phrase_cell(struct cell cell, enum unit unit)
{
    g_autofree char *settings = settings_text(cell.set->settings);

    return phrase_printf("%s (%s at %s)", phrase_amount(unit, cell.value).text,
                         SHOWN(run_set_policy(cell.set, cell.policy)), SHOWN(settings));
}

/* The range is that of the reference policy, so that it shows what the axes do. */
static void write_conclusion(const struct study *study, struct figure figure, struct page *page)
{
    struct cell least = {0};
    struct cell most = {0};
    guint doubtful = 0;
    bool is_cut_off = false;

    for (guint i = 0; i < study->sets->len; i++) {
        const struct run_set *set = study->sets->pdata[i];
        guint policy = run_set_reference(set);
        struct cell cell = {set, policy, estimate_of(set, policy, figure).mean};
        bool is_misleading = false;

        for (guint other = 0; other < set->policies; other++)
            is_misleading |= why_waits_mislead(set, other) != NULL;
        doubtful += is_misleading;
        if (why_waits_mislead(set, policy))
            continue;
        is_cut_off |= figure_is_cut_off(set, policy, figure);
        least = !least.set || cell.value < least.value ? cell : least;
        most = !most.set || cell.value > most.value ? cell : most;
    }

    g_autoptr(GString) text = g_string_new(NULL);

    if (least.set && least.value < most.value)
        g_string_printf(text, "Over %s, the %s runs from %s to %s. ",
                        COUNTED(study->sets->len, "point"), figure_title(figure).text,
                        phrase_cell(least, figure.metric->unit).text,
                        phrase_cell(most, figure.metric->unit).text);
    else if (least.set)
        g_string_printf(text, "Under %s the %s is %s throughout. ",
                        SHOWN(run_set_policy(least.set, least.policy)), figure_title(figure).text,
                        phrase_amount(figure.metric->unit, least.value).text);
    if (is_cut_off)
        g_string_append(text, "In some runs pods are still pending at the end, and count only with "
                              "their waits so far. ");
    if (doubtful)
        g_string_append_printf(text,
                               "%s the runs marked *, at %u of %s: their queue is still growing or "
                               "pods go unserved, so their waits understate the trouble.",
                               least.set ? "That leaves out" : "Nothing can be concluded from",
                               doubtful, COUNTED(study->sets->len, "point"));
    page_lead(page, g_strchomp(text->str));
}

static void add_row(struct text_table *table, const struct run_set *set, guint policy,
                    const char *const *paths, bool has_cost, bool has_price)
{
    double price = run_set_price_per_hour(set);

    FOR_EACH_CHILD(setting, set->settings) {
        g_autofree char *text = setting_text(setting);

        text_table_cell(table, "%s", SHOWN(text));
    }
    text_table_cell(table, "%s%s", SHOWN(run_set_policy(set, policy)),
                    why_waits_mislead(set, policy) ? " *" : "");
    for (; *paths; paths++)
        text_table_cell(table, "%s", phrase_figure(set, policy, figure_named(*paths)).text);
    if (has_cost)
        text_table_cell(table, "%s", phrase_cost(set, policy, "cost.per_month").text);
    if (has_price)
        text_table_cell(table, "%s", price > 0 ? phrase_mean_count(price).text : "-");
    text_table_end_row(table);
}

static const char *const *swept_figures(const struct study *study)
{
    static const char *const of_replay[] = {GPU_P95,
                                            "pending_seconds.p95",
                                            "pending_seconds.mean",
                                            "gpu.fragmentation",
                                            "gpu.allocation",
                                            NULL};

    if (run_set_is_fill(study->detailed))
        return headline_figures(study->detailed);
    for (guint i = 0; i < study->sets->len; i++)
        if (hides_gpu_waits(study->sets->pdata[i]))
            return of_replay;
    return of_replay + 1;
}

void sweep_describe(const struct study *study, struct page *page)
{
    const char *const *paths = swept_figures(study);
    struct text_table *table = text_table_create((unsigned)study->detailed->settings->count + 1);
    bool has_cost = false;
    bool has_price = false;
    guint shown = 0;

    for (guint i = 0; i < study->sets->len; i++) {
        has_cost |= run_set_has_cost(study->sets->pdata[i]);
        has_price |= run_set_price_per_hour(study->sets->pdata[i]) > 0;
    }
    write_conclusion(study, figure_named(*paths), page);
    FOR_EACH_CHILD(setting, study->detailed->settings)
        text_table_cell(table, "%s", SHOWN(setting->name));
    text_table_cell(table, "policy");
    for (const char *const *path = paths; *path; path++)
        text_table_cell(table, "%s", figure_title(figure_named(*path)).text);
    if (has_cost)
        text_table_cell(table, "%s", cost_heading(study->detailed, "per month").text);
    text_table_row(table, has_price ? KEYS("price per hour") : KEYS(NULL));
    for (guint rows = 0; shown < study->sets->len && rows < MOST_ROWS; shown++) {
        const struct run_set *set = study->sets->pdata[shown];

        for (guint policy = 0; policy < set->policies; policy++, rows++)
            add_row(table, set, policy, paths, has_cost, has_price);
    }
    page_table(page, table);
    if (shown < study->sets->len)
        page_paragraph(page, "summary.csv has these and %s.",
                       COUNTED(study->sets->len - shown, "more point"));
}

/* A point's value on `axis`; NULL unless it agrees with `detailed` on every other axis. */
static const struct value *value_along(const struct run_set *set, const struct run_set *detailed,
                                       const struct value *axis)
{
    const struct value *own = set->settings->first;
    const struct value *found = NULL;

    for (const struct value *other = detailed->settings->first; own && other;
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

    for (guint i = 0; i < study->sets->len; i++) {
        const struct value *value = value_along(study->sets->pdata[i], study->detailed, axis);

        is_numeric &= !value || read_number(value, &x);
    }

    struct chart *chart = chart_of_figure(
        is_numeric ? CHART_CURVE : CHART_POINTS,
        (struct axis){counts_nodes ? g_intern_string(FORMATTED("%s (nodes)", SHOWN(axis->name)))
                                   : axis->name,
                      axis->name, counts_nodes ? SCALE_WHOLE : SCALE_PLAIN},
        figure);

    for (guint i = 0; i < study->sets->len && chart->categories->len < MOST_CATEGORIES; i++) {
        const struct run_set *set = study->sets->pdata[i];
        const struct value *value = value_along(set, study->detailed, axis);

        if (!value)
            continue;
        x = chart->categories->len;
        if (is_numeric)
            read_number(value, &x);
        else
            g_ptr_array_add(chart->categories, setting_text(value));
        for (guint policy = 0; policy < set->policies; policy++)
            chart_add_estimate(
                chart, run_set_policy(set, policy), x, estimate_of(set, policy, figure),
                counts_nodes && figure.metric->unit == UNIT_SECONDS ? run_set_price_per_hour(set)
                                                                    : 0);
    }
    return chart;
}

static void draw_along(struct report *report, const struct value *axis, unsigned number,
                       const char *path)
{
    struct figure figure = figure_named(path);
    struct phrase name = phrase_printf("axis-%u-%s%s", number, figure.key ? "gpu-pods-" : "",
                                       metric_name(figure.metric));

    report_add_chart(report, g_strdelimit(name.text, "_", '-'),
                     FORMATTED("%s against %s", figure_title(figure).text, SHOWN(axis->name)),
                     chart_along(report->study, axis, figure));
}

void sweep_draw(struct report *report)
{
    const struct study *study = report->study;
    unsigned number = 0;

    page_heading(report->page, "Along each axis");
    if (study->detailed->settings->count > 1)
        page_paragraph(report->page,
                       "The other axes stay at their middle values, which the next section names.");
    for (const struct value *axis = study->detailed->settings->first; axis && number++ < MOST_AXES;
         axis = axis->next) {
        for (const char *const *path = swept_figures(study); *path; path++)
            draw_along(report, axis, number, *path);
        if (run_set_has_cost(study->detailed))
            draw_along(report, axis, number, "cost.per_month");
    }
}
