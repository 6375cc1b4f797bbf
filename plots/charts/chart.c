#include "plots/charts/chart.h"

#include <math.h>

#include "plots/embedded.h"
#include "traces/input/table.h"

#define LONGEST_NAME 28
#define KEY_ROW_HEIGHT 23
#define GPU_STRIDE (TIMELINE_ROWS + 1)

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

static const struct chart_point *point_at(const struct chart *chart, guint index)
{
    return &g_array_index(chart->points, struct chart_point, index);
}

/* A row for each GPU and instant, and a column for each eighth of the GPU. */
static void append_slices(GString *csv, const struct timeline *timeline)
{
    static const char *const uses[SLICE_USES] = {"free",  "eighth", "quarter",  "half",
                                                 "whole", "share",  "unusable", "absent"};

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

    g_string_append_printf(csv, "%s%s", chart->series_column ? chart->series_column : "policy",
                           names_x ? "," : "");
    csv_append_text(csv, names_x ? chart->x.column : "");
    g_string_append_c(csv, ',');
    csv_append_text(csv, chart->y.column);
    g_string_append(csv, chart->kind == CHART_LINES ? "" : ",ci95_low,ci95_high");
    g_string_append(csv, is_curve ? ",price_per_hour" : "");
    g_string_append(csv, chart->shaded ? ",quota_gpus" : "");
    for (guint i = 0; i < chart->points->len; i++) {
        const struct chart_point *point = point_at(chart, i);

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
        if (chart->shaded)
            g_string_append_printf(csv, ",%.9g", *chart->target);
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

/* The colours of Okabe and Ito, and then of Paul Tol's muted scheme. Lines also differ by their
 * dashes. */
static const char *const policy_colours[] = {"#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00",
                                             "#56B4E9", "#000000", "#332288", "#999933", "#882255",
                                             "#44AA99", "#DDCC77", "#117733", "#AA4499", "#88CCEE",
                                             "#CC6677", "#F0E442", "#777777"};

static const char *const scale_names[] = {"plain", "whole", "wait",  "minutes",
                                          "hours", "days",  "share", "rare"};

/* Users' text reaches a script only as octal escapes, since gnuplot runs whatever stands between
 * backticks. */
static void append_string(GString *script, const char *raw, glong longest, bool is_tic)
{
    struct phrase text = phrase_printable(raw);
    bool is_cut = g_utf8_strlen(text.text, -1) > longest;

    if (is_cut)
        *g_utf8_offset_to_pointer(text.text, longest - 2) = '\0';
    g_string_append_c(script, '"');
    for (const char *at = text.text; *at; at++) {
        /* gnuplot takes a digit for part of the escape before it, reads a tic's label as a format,
         * and leaves ">" as it is in XML. */
        if (g_ascii_isalpha(*at))
            g_string_append_c(script, *at);
        else if (*at == '>' && at > text.text && at[-1] == ']')
            g_string_append(script, "\\040\\076");
        else
            g_string_append_printf(script, *at == '%' && is_tic ? "\\045\\045" : "\\%03o",
                                   (unsigned char)*at);
    }
    g_string_append(script, is_cut ? "..\"" : "\"");
}

static void set_array(GString *script, const char *name, const char *const *texts, guint count,
                      bool are_tics)
{
    g_string_append_printf(script, "array %s[%u]\n", name, MAX(count, 1));
    for (guint i = 0; i < count; i++) {
        g_string_append_printf(script, "%s[%u] = ", name, i + 1);
        append_string(script, texts[i], LONGEST_NAME, are_tics);
        g_string_append_c(script, '\n');
    }
}

static void set_axis(GString *script, char letter, struct axis axis)
{
    g_string_append_printf(script, "%c_scale = \"%s\"\n%c_title = ", letter,
                           scale_names[axis.scale], letter);
    append_string(script, axis.title ? axis.title : "", 2L * LONGEST_NAME, false);
    g_string_append_c(script, '\n');
}

/* Lay out the plot's key, and return its height. */
static guint set_key(GString *script, guint entries, glong longest)
{
    guint columns = (guint)MAX(1, 54 / (longest + 7));
    guint rows = (entries + columns - 1) / columns;

    g_string_append_printf(script, "key_rows = %u\nkey_height = %u\n", rows, KEY_ROW_HEIGHT * rows);
    return KEY_ROW_HEIGHT * rows;
}

/* The policies that have points, and the height that their key needs. */
static GPtrArray *set_series(GString *script, const struct chart *chart, guint *key_height)
{
    g_autoptr(GPtrArray) colours = g_ptr_array_new();
    GPtrArray *series = g_ptr_array_new();
    bool has_price = point_at(chart, chart->points->len - 1)->price > 0;
    glong longest = 0;

    for (guint policy = 0; policy < chart->policies->len; policy++) {
        guint at = 0;

        while (at < chart->points->len &&
               point_at(chart, at)->policy != chart->policies->pdata[policy])
            at++;
        if (at == chart->points->len)
            continue;
        g_ptr_array_add(series, chart->policies->pdata[policy]);
        g_ptr_array_add(colours, (gpointer)policy_colours[policy % G_N_ELEMENTS(policy_colours)]);
        longest = MAX(longest,
                      MIN(g_utf8_strlen(SHOWN(chart->policies->pdata[policy]), -1), LONGEST_NAME));
    }
    g_string_append_printf(script, "series = %u\n", series->len);
    set_array(script, "names", (const void *)series->pdata, series->len, false);
    set_array(script, "colours", (const void *)colours->pdata, colours->len, false);
    *key_height = set_key(script, series->len + has_price, MAX(longest, has_price ? 13 : 0));
    return series;
}

static void set_bars(GString *script, const struct chart *chart)
{
    guint key_height = 0;
    g_autoptr(GPtrArray) series = set_series(script, chart, &key_height);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    guint bars = chart->x.column ? series->len : 1;
    guint stride = bars + (bars > 1);
    guint rows = chart->categories->len * stride - (bars > 1);
    double largest = 0;

    g_string_append(script, "$data << END\n");
    for (guint i = 0; i < chart->points->len; i++) {
        const struct chart_point *point = point_at(chart, i);
        guint number = 0;

        g_ptr_array_find(series, point->policy, &number);
        g_ptr_array_add(texts, g_strdup(phrase_amount(chart->unit, point->y).text));
        g_string_append_printf(script, "%u %g %.9g %.9g %.9g %g %u\n", number + 1, point->x,
                               point->y, fmax(point->low, 0), point->high,
                               point->x * stride + (bars > 1 ? number : 0), i + 1);
        largest = fmax(largest, point->high);
    }
    g_string_append_printf(script,
                           "END\nbars = %u\nstride = %u\nrows = %u\nlargest = %.9e\nheight = %u\n",
                           bars, stride, rows, largest > 0 ? largest : 1,
                           90 + (bars > 1 ? key_height + 15 * rows : 26 * rows));
    set_array(script, "texts", (const void *)texts->pdata, texts->len, false);
    set_axis(script, 'x', chart->y);
    set_axis(script, 'y', (struct axis){0});
}

static int by_x(const void *a, const void *b)
{
    double first = ((const struct chart_point *)a)->x;
    double second = ((const struct chart_point *)b)->x;

    return THREE_WAY(first, second);
}

static void set_lines(GString *script, const struct chart *chart)
{
    guint key_height = 0;
    g_autoptr(GPtrArray) series = set_series(script, chart, &key_height);
    g_autoptr(GArray) sorted = g_array_copy(chart->points);
    g_autoptr(GString) cost = g_string_new(NULL);
    const struct chart_point *points = (const void *)sorted->data;
    double largest = 0;
    double smallest = 0.1;
    guint shaded = 0;

    g_array_sort(sorted, by_x);
    g_string_append(script, "$data << END\n");
    for (guint number = 0; number < series->len; number++) {
        for (const struct chart_point *point = points; point < points + sorted->len; point++)
            if (point->policy == series->pdata[number])
                g_string_append_printf(script, "%u %.9g %.9g %.9g %.9g\n", number + 1, point->x,
                                       point->y, point->low, point->high);
        g_string_append(script, "\n\n");
    }
    for (const struct chart_point *point = points; point < points + sorted->len; point++) {
        largest = fmax(largest, point->high);
        smallest = point->y > 0 ? fmin(smallest, point->y) : smallest;
        if (point->price > 0 && chart->kind == CHART_CURVE)
            g_string_append_printf(cost, "%.9g %.9g\n", point->x, point->price);
    }

    double widening = points->x == points[sorted->len - 1].x;

    g_string_append_printf(script,
                           "END\n$cost << END\n%sEND\nhas_cost = %d\nmarks = %d\njoined = "
                           "%d\ntarget = %.9e\nlargest = %.9e\n"
                           "smallest = %.9e\nx_first = %.9e\nx_last = %.9e\nheight = %u\n",
                           cost->str, cost->len > 0, chart->kind != CHART_LINES,
                           chart->kind != CHART_POINTS, chart->target ? *chart->target : -1,
                           largest > 0 ? largest : 1, smallest, points->x - widening,
                           points[sorted->len - 1].x + widening, 320 + key_height);
    g_ptr_array_find(series, chart->shaded, &shaded);
    g_string_append_printf(script, "is_quota = %d\nshaded = %u\n", chart->shaded != NULL,
                           shaded + 1);
    set_axis(script, 'x', chart->x);
    set_axis(script, 'y', chart->y);
}

static void set_slices(GString *script, const struct chart *chart)
{
    /* From light to dark by size, and unlike any policy's colour. */
    static const char *const colours[SLICE_USES] = {"#f1f3f6", "#fde725", "#5ec962", "#2c728e",
                                                    "#3b1c59", "#c9b3e0", "#d7191c", "#b4bac4"};
    static const char *const names[SLICE_USES] = {"free",  "1/8 GPU", "1/4 GPU",  "1/2 GPU",
                                                  "whole", "a share", "unusable", "absent"};
    const struct timeline *timeline = chart->timeline;
    const char *labels[TIMELINE_GPUS];

    g_string_append(script, "$data << END\n");
    for (unsigned gpu = 0; gpu < timeline->gpu_count; gpu++) {
        labels[gpu] = timeline->gpus[gpu].name;
        for (unsigned cell = 0; cell < GPU_STRIDE * TIMELINE_STEPS; cell++) {
            g_string_append_c(script, cell < TIMELINE_ROWS * TIMELINE_STEPS
                                          ? timeline->gpus[gpu].slices[cell]
                                          : '0' + SLICE_USES);
            g_string_append_c(script, (cell + 1) % TIMELINE_STEPS ? ' ' : '\n');
        }
    }
    g_string_append_printf(
        script,
        "END\nseries = %d\ncategories = %u\nstride = %d\nrows = %u\nsteps = %d\nx_first = "
        "%.15e\nx_last = %.15e\nheight = %u\n",
        SLICE_USES, timeline->gpu_count, GPU_STRIDE, timeline->gpu_count * GPU_STRIDE,
        TIMELINE_STEPS, timeline->span_s[0] / chart->seconds_per_x,
        timeline->span_s[1] / chart->seconds_per_x,
        130 + timeline->gpu_count * GPU_STRIDE * (timeline->gpu_count > 8 ? 2 : 4));
    set_key(script, SLICE_USES, 6);
    set_array(script, "names", names, SLICE_USES, false);
    set_array(script, "colours", colours, SLICE_USES, false);
    set_array(script, "labels", labels, timeline->gpu_count, true);
    set_axis(script, 'x', chart->x);
    set_axis(script, 'y', chart->y);
}

char *chart_script(const struct chart *chart)
{
    GString *script = g_string_new(NULL);

    g_string_append_printf(script, "categories = %u\n", chart->categories->len);
    if (chart->kind == CHART_SLICES) {
        set_slices(script, chart);
    } else {
        set_array(script, "labels", (const void *)chart->categories->pdata, chart->categories->len,
                  true);
        (chart->kind == CHART_BARS ? set_bars : set_lines)(script, chart);
    }
    g_string_append(script, embedded_common_gp);
    g_string_append(script, chart->kind == CHART_SLICES ? embedded_slices_gp
                            : chart->kind == CHART_BARS ? embedded_bars_gp
                                                        : embedded_lines_gp);
    return g_string_free(script, false);
}
