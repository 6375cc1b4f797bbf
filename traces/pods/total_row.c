#include "traces/pods/total_row.h"

#include <string.h>

#include "traces/pods/shapes.h"

/* A total may be followed by an average, a minimum and the like. */
#define LAST_ROWS 5

#define TOTAL                                                                                      \
    "^((grand|sub)[ _-]?)?(totals?|sum|average|totale|totaal|total général|summe|somme|suma|"    \
    "gesamt(summe|ergebnis)?|ergebnis|итого|合计|总计|合計|総計|합계)"

/* Does the row last as long as all those above it together or, as the first, all those below? */
static bool sums_the_durations(const GArray *pods, guint row)
{
    int64_t total_ms = pod_at(pods, row)->duration_ms;
    int64_t sum_ms = 0;
    guint others = row ? row : pods->len - 1;

    for (guint i = 0; i < others && sum_ms <= total_ms; i++)
        sum_ms += MAX(pod_at(pods, i + !row)->duration_ms, 0);
    return others > 1 && sum_ms && sum_ms == total_ms;
}

/* Rows that were skipped would be in a total too, and a total may have no duration at all. */
static bool could_be_the_sum(const GArray *pods, guint row)
{
    int64_t left_ms = pod_at(pods, row)->duration_ms;

    if (left_ms == RUNS_TO_THE_END)
        return true;
    for (guint i = 0; i < row && left_ms >= 0; i++)
        left_ms -= MAX(pod_at(pods, i)->duration_ms, 0);
    return left_ms >= 0;
}

/* A pod may well be called "sum" or "average pooling", so such a name alone is not enough. */
static bool is_named_total(const struct trace *trace, guint row)
{
    const GArray *pods = trace->pods;
    g_autofree char *name = g_utf8_make_valid(pod_at(pods, row)->name, -1);
    const char *gang = shapes_get(trace->loader->shapes, pod_at(pods, row)->shape)->gang;
    size_t stem = strcspn(name, "-");

    /* A row of several instances has become NAME-0, NAME-1 and so on, of the gang NAME/N. */
    if (gang && strncmp(gang, name, stem) == 0 && gang[stem] == '/')
        name[stem] = '\0';
    if (!g_regex_match_simple(TOTAL "($|[ :(])", name, G_REGEX_CASELESS, 0))
        return false;
    return sums_the_durations(pods, row) ||
           (g_regex_match_simple(TOTAL " ?(:|\\(.*)?$", name, G_REGEX_CASELESS, 0) &&
            (!g_ascii_islower(*name) ||
             (row && row + 1 == pods->len && could_be_the_sum(pods, row))));
}

/* A last row that alone has no name, and lasts as long as all the others together. */
static bool ends_with_unnamed_sum(const GArray *pods)
{
    for (guint i = pods->len; i-- > 0;)
        if ((pod_at(pods, i)->serial != NO_SERIAL) != (i + 1 == pods->len))
            return false;
    return pods->len && sums_the_durations(pods, pods->len - 1);
}

static bool refuse(const struct trace *trace, const char *path, const char *row, GError **error)
{
    return loader_refuse_unless_ignored(
        trace->loader, (struct location){path, 0}, "totals-check",
        phrase_printf("%s looks like a total of the others; remove it", row).text,
        "such a row is replayed as a pod", error);
}

bool total_row_refuse(const struct trace *trace, const char *path, GError **error)
{
    const GArray *pods = trace->pods;

    for (guint i = 0; i < pods->len; i = MAX(i + 1, pods->len - MIN(pods->len, LAST_ROWS)))
        if (is_named_total(trace, i))
            return refuse(trace, path,
                          phrase_printf("the row \"%s\"", SHOWN(pod_at(pods, i)->name)).text,
                          error);
    return !ends_with_unnamed_sum(pods) || refuse(trace, path, "the last row", error);
}
