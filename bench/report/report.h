/* The files of `--out`: the result, its tables, and a page with plots. */
#ifndef BENCH_REPORT_REPORT_H
#define BENCH_REPORT_REPORT_H

#include "bench/study/estimate.h"
#include "bench/study/study.h"
#include "plots/charts/chart.h"
#include "plots/pages/page.h"

#define REPORT_PAGE "report.html"

struct report {
    const struct study *study;
    struct page *page;
    GPtrArray *policies;
    GPtrArray *names; /* Of the files, the page last. */
    GPtrArray *texts;
    GArray *drawings;     /* The plots, which are drawn together at the end. */
    const char *repeated; /* The name of the plot that is also shown before the others, or NULL. */
    size_t repeated_place;
    const char *plot_error; /* Why there are no plots, or NULL. */
};

/* Call study_show_in_detail() first. Between begin and finish, a command adds its own sections to
 * the page. The study owns the report. */
struct report *report_begin(const struct study *study);
void report_finish(struct report *report, struct workers *workers);

void report_add_file(struct report *report, const char *name, char *text); /* Takes the text. */

/* Add NAME.csv and NAME.svg, unless the chart is empty. Frees the chart. */
void report_add_chart(struct report *report, const char *name, const char *caption,
                      struct chart *chart);

/* Keep a place, before any chart is added, in which to show the chart of this name once more;
 * or the first chart, if that one turns out to be empty. */
void report_repeat_chart(struct report *report, const char *name);

/* An empty chart with the figure on its y axis. */
struct chart *chart_of_figure(enum chart_kind kind, struct axis x, struct figure figure);
void chart_add_estimate(struct chart *chart, const char *policy, double x, struct estimate estimate,
                        double price);

#endif
