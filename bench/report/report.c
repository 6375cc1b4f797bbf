#include "bench/report/report.h"

#include "bench/report/tables.h"
#include "bench/study/export.h"
#include "plots/charts/gnuplot.h"

/* A curve of waits that differ by more than this factor gets a logarithmic axis. */
#define WIDEST_PLAIN_SPREAD 30

struct drawing {
    const char *name;
    const char *caption;
    const char *script;
    size_t place;
    char *svg;
};

static void add_policies(GPtrArray *policies, const struct run_set *set)
{
    for (guint i = 0; i < set->policies; i++)
        if (!g_ptr_array_find(policies, run_set_policy(set, i), NULL))
            g_ptr_array_add(policies, (gpointer)run_set_policy(set, i));
}

struct report *report_begin(const struct study *study)
{
    struct report *report = ARENA_NEW(study->arena, struct report, 1);

    *report = (struct report){.study = study,
                              .page = page_create(PAGE_HTML, study->name),
                              .policies = arena_pointers(study->arena),
                              .names = arena_list(study->arena, g_free),
                              .texts = arena_list(study->arena, g_free),
                              .drawings = arena_array(study->arena, sizeof(struct drawing))};
    add_policies(report->policies, study->detailed);
    for (guint i = 0; i < study->sets->len; i++)
        add_policies(report->policies, study->sets->pdata[i]);
    report_add_file(report, "result.csv", study_runs_csv(study));
    FOR_EACH_BREAKDOWN(breakdown)
        report_add_file(report, FORMATTED("%s.csv", breakdown_names[breakdown]),
                        study_breakdown_csv(study, breakdown));
    report_add_file(report, "summary.csv", study_summary_csv(study));
    return report;
}

void report_add_file(struct report *report, const char *name, char *text)
{
    g_ptr_array_add(report->names, g_strdup(name));
    g_ptr_array_add(report->texts, text);
}

struct chart *chart_of_figure(enum chart_kind kind, struct axis x, struct figure figure)
{
    enum unit unit = figure.metric->unit;
    struct phrase title =
        phrase_printf("%s%s", figure_title(figure).text, unit == UNIT_SHARE ? " (%)" : "");

    return chart_create(
        (struct chart){.kind = kind,
                       .x = x,
                       .unit = unit,
                       .y = {g_intern_string(title.text), g_intern_string(figure_path(figure).text),
                             unit == UNIT_SHARE ? SCALE_SHARE : SCALE_PLAIN}});
}

void chart_add_estimate(struct chart *chart, const char *policy, double x, struct estimate estimate,
                        double price)
{
    if (estimate.seeds)
        chart_add(chart, (struct chart_point){policy, x, estimate.mean, estimate.low, estimate.high,
                                              price});
}

static void choose_scale_of_waits(struct chart *chart)
{
    static const char *const units[] = {[SCALE_PLAIN] = "seconds",
                                        [SCALE_WAIT] = "log scale",
                                        [SCALE_MINUTES] = "minutes",
                                        [SCALE_HOURS] = "hours",
                                        [SCALE_DAYS] = "days"};
    double least = G_MAXDOUBLE;
    double most = 0;

    for (guint i = 0; i < chart->points->len; i++) {
        double wait_s = g_array_index(chart->points, struct chart_point, i).y;

        least = MIN(least, MAX(wait_s, 10));
        most = MAX(most, wait_s);
    }
    chart->y.scale = chart->kind != CHART_BARS && most > WIDEST_PLAIN_SPREAD * least ? SCALE_WAIT
                     : most > 4 * 86400                                              ? SCALE_DAYS
                     : most > 4 * 3600                                               ? SCALE_HOURS
                     : most > 4 * 60                                                 ? SCALE_MINUTES
                                                                                     : SCALE_PLAIN;
    chart->y.title = g_intern_string(FORMATTED("%s (%s)", chart->y.title, units[chart->y.scale]));
}

void report_add_chart(struct report *report, const char *name, const char *caption,
                      struct chart *chart)
{
    struct arena *arena = report->study->arena;

    chart->policies = report->policies;
    if (chart->unit == UNIT_SECONDS)
        choose_scale_of_waits(chart);
    if (chart->points->len || (chart->timeline && chart->timeline->gpu_count)) {
        struct drawing drawing = {.name = arena_text(arena, name),
                                  .caption = arena_text(arena, caption),
                                  .script = arena_own(arena, chart_script(chart), g_free),
                                  .place = page_place_figure(report->page)};

        g_array_append_val(report->drawings, drawing);
        report_add_file(report, FORMATTED("%s.csv", name), chart_csv(chart));
    }
    chart_destroy(chart);
}

void report_repeat_chart(struct report *report, const char *name)
{
    report->repeated = name;
    report->repeated_place = page_place_figure(report->page);
}

static bool draw(void *drawings, size_t item, GError **error)
{
    struct drawing *drawing = (struct drawing *)drawings + item;

    drawing->svg = gnuplot_draw(drawing->script, error);
    return drawing->svg;
}

static void add_drawings(struct report *report, struct workers *workers)
{
    g_autoptr(GError) error = NULL;
    const struct drawing *repeated = NULL;

    if (!workers_for(workers, report->drawings->len, draw, report->drawings->data, &error))
        report->plot_error = arena_text(report->study->arena, error->message);
    for (guint i = report->drawings->len; i--;) {
        struct drawing *drawing = &g_array_index(report->drawings, struct drawing, i);

        page_fill_figure(report->page, drawing->place, drawing->name, drawing->caption,
                         drawing->svg);
        if (drawing->svg)
            report_add_file(report, FORMATTED("%s.svg", drawing->name), drawing->svg);
        if (drawing->svg && report->repeated &&
            (g_str_equal(drawing->name, report->repeated) || (!i && !repeated)))
            repeated = drawing;
    }
    if (repeated)
        page_fill_figure(report->page, report->repeated_place, NULL, repeated->caption,
                         repeated->svg);
}

static void add_provenance(const struct report *report)
{
    g_autoptr(GString) inputs = g_string_new(NULL);

    for (guint i = 0; i < report->study->inputs->len; i++)
        g_string_append_printf(inputs, "%s\n", (const char *)report->study->inputs->pdata[i]);
    page_heading(report->page, "To reproduce");
    page_paragraph(report->page, "With migsim " MIGSIM_VERSION ", in the scenario's folder:");
    page_code(report->page, report->study->command);
    page_paragraph(report->page, "The SHA-256 hashes of the inputs:");
    page_code(report->page, inputs->str);
}

void report_finish(struct report *report, struct workers *workers)
{
    add_drawings(report, workers);
    page_heading(report->page, "Warnings");
    page_list(report->page, report->study->warnings);
    if (report->plot_error)
        page_paragraph(report->page, "Plots are missing: %s.", report->plot_error);
    else if (!report->study->warnings->len)
        page_paragraph(report->page, "None.");
    page_heading(report->page, "Assumptions");
    page_list(report->page, report->study->assumptions);
    add_provenance(report);
    report_add_file(report, REPORT_PAGE, page_finish(g_steal_pointer(&report->page)));
}
