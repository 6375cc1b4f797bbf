/* One plot: its numbers as CSV, and the gnuplot script that draws them. */
#ifndef PLOTS_CHARTS_CHART_H
#define PLOTS_CHARTS_CHART_H

#include "sim/results/metric.h"
#include "sim/run/timeline.h"

enum chart_kind {
    CHART_BARS,   /* `x` is the number of a category, and `y` the length of the bar. */
    CHART_LINES,  /* Through many points. */
    CHART_CURVE,  /* Through a few, with their intervals. */
    CHART_POINTS, /* The same without the lines. */
    CHART_SLICES,
};

enum scale {
    SCALE_PLAIN,
    SCALE_WHOLE,
    SCALE_WAIT,    /* Seconds, on a scale that is logarithmic above one. */
    SCALE_MINUTES, /* Seconds, drawn in a larger unit. */
    SCALE_HOURS,
    SCALE_DAYS,
    SCALE_SHARE, /* Drawn in percent. */
    SCALE_RARE,  /* The same, logarithmic. */
};

struct axis {
    const char *title;  /* With its unit. */
    const char *column; /* Its name in the CSV. */
    enum scale scale;
};

struct chart_point {
    const char *policy; /* Interned. */
    double x;
    double y;
    double low; /* Both equal `y` if there is no interval. */
    double high;
    double price; /* Per hour, or 0. */
};

struct chart {
    enum chart_kind kind;
    struct axis x;
    struct axis y;
    enum unit unit;            /* Of the numbers beside bars. */
    const GPtrArray *policies; /* All of the report, whose order gives each its colour. */
    const char *series_column; /* In the CSV, if the series are not policies. */
    GPtrArray *categories;     /* Owned names for the whole values of x; may stay empty. */
    GArray *points;
    const double *target; /* A level of y, or NULL. */
    const char *shaded;   /* If the target is a quota: the policy whose use above it is shaded. */
    const struct timeline *timeline; /* For CHART_SLICES, instead of points. */
    double seconds_per_x;
};

/* A copy of `settings`, with no categories or points yet. */
struct chart *chart_create(struct chart settings);
void chart_destroy(struct chart *chart);

void chart_add(struct chart *chart, struct chart_point point);

/* Free both with g_free(). */
char *chart_csv(const struct chart *chart);
char *chart_script(const struct chart *chart);

#endif
