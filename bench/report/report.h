/* The files of `--out`: the result, its tables, and a page with plots. */
#ifndef BENCH_REPORT_REPORT_H
#define BENCH_REPORT_REPORT_H

#include "bench/estimate.h"
#include "bench/study.h"
#include "plots/chart.h"
#include "plots/page.h"

#define REPORT_PAGE "report.html"

struct report {
    const struct study *study;
    struct page *page;
    GPtrArray *policies;
    GPtrArray *names; /* Of the files, the page last. */
    GPtrArray *texts;
    GArray *drawings; /* The plots, which are drawn together at the end. */
    GError *undrawn;  /* Why there are no plots, or NULL. */
};

/* The study must have a focus. A command adds its finding to the page, and then finishes. */
struct report *report_begin(const struct study *study);
void report_finish(struct report *report, struct workers *workers);
void report_destroy(struct report *report); /* Accepts NULL. */

void report_add_file(struct report *report, const char *name, char *text); /* Takes the text. */

/* Add NAME.csv and NAME.svg, unless the chart is empty. Frees the chart. */
void report_add_chart(struct report *report, const char *name, const char *caption,
                      struct chart *chart);

/* A chart of a figure that is `y` of its points. */
struct chart *chart_of_figure(enum chart_kind kind, struct axis x, struct figure figure);
void chart_add_estimate(struct chart *chart, const char *policy, double x, struct estimate estimate,
                        double price);

/* The sections on the study's focus. */
void report_add_focus(struct report *report);

typedef struct report Report;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_destroy)

#endif
