#include "plots/chart.h"

#include "traces/input/table.h"

struct chart *chart_create(struct chart settings)
{
    settings.categories = g_ptr_array_new_with_free_func(g_free);
    settings.points = g_array_new(false, false, sizeof(struct chart_point));
    return g_memdup2(&settings, sizeof settings);
}

void chart_destroy(struct chart *chart)
{
    g_ptr_array_unref(chart->categories);
    g_array_unref(chart->points);
    g_free(chart);
}

void chart_add(struct chart *chart, struct chart_point point)
{
    g_array_append_val(chart->points, point);
}

/* A row for each GPU and instant, and a column for each eighth of the GPU. */
static void append_slices(GString *csv, const struct timeline *timeline)
{
    static const char *const uses[SLICE_USES] = {"free",  "eighth", "quarter", "half",
                                                 "whole", "share",  "unusable"};

    g_string_append(csv, "gpu,seconds");
    for (unsigned row = 0; row < TIMELINE_ROWS; row++)
        g_string_append_printf(csv, ",slice_%u", row);
    for (unsigned i = 0; i < timeline->gpu_count * TIMELINE_STEPS; i++) {
        const struct drawn_gpu *gpu = &timeline->gpus[i / TIMELINE_STEPS];
        unsigned step = i % TIMELINE_STEPS;

        g_string_append_c(csv, '\n');
        csv_append_text(csv, gpu->name);
        g_string_append_printf(csv, ",%.3f", timeline_time_s(timeline, step));
        for (unsigned row = 0; row < TIMELINE_ROWS; row++)
            g_string_append_printf(csv, ",%s",
                                   uses[gpu->slices[row * TIMELINE_STEPS + step] - '0']);
    }
}

static void append_points(GString *csv, const struct chart *chart)
{
    bool is_curve = chart->kind == CHART_CURVE || chart->kind == CHART_POINTS;
    bool names_x = chart->x.column != NULL;

    g_string_append(csv, names_x ? "policy," : "policy");
    csv_append_text(csv, names_x ? chart->x.column : "");
    g_string_append_c(csv, ',');
    csv_append_text(csv, chart->y.column);
    g_string_append(csv, chart->kind == CHART_LINES ? "" : ",ci95_low,ci95_high");
    g_string_append(csv, is_curve ? ",price_per_hour" : "");
    for (guint i = 0; i < chart->points->len; i++) {
        const struct chart_point *point = &g_array_index(chart->points, struct chart_point, i);

        g_string_append_c(csv, '\n');
        csv_append_text(csv, point->policy);
        g_string_append(csv, names_x ? "," : "");
        if (names_x && chart->categories->len)
            csv_append_text(csv, chart->categories->pdata[(guint)point->x]);
        else if (names_x)
            g_string_append_printf(csv, "%.9g", point->x);
        g_string_append_printf(csv, ",%.9g", point->y);
        if (chart->kind != CHART_LINES && point->high > point->low)
            g_string_append_printf(csv, ",%.9g,%.9g", point->low, point->high);
        else if (chart->kind != CHART_LINES)
            g_string_append(csv, ",,");
        if (is_curve)
            g_string_append_printf(csv, point->price > 0 ? ",%.9g" : ",", point->price);
    }
}

char *chart_csv(const struct chart *chart)
{
    GString *csv = g_string_new(NULL);

    if (chart->kind == CHART_SLICES)
        append_slices(csv, chart->timeline);
    else
        append_points(csv, chart);
    return g_string_free(g_string_append_c(csv, '\n'), false);
}
