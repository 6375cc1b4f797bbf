#include "traces/pods/total_row.h"

#include <string.h>

#include "traces/pods/shapes.h"

/* A total may be followed by an average, a minimum and the like. */
#define LAST_ROWS 5

static bool is_called_a_total(const struct loader *loader, const struct pod *pod)
{
    g_autofree char *name = g_utf8_make_valid(pod->name, -1);
    const char *gang = shapes_get(loader->shapes, pod->shape)->gang;
    size_t stem = strcspn(name, "-");

    /* A row of several instances has become NAME-0, NAME-1 and so on, of the gang NAME/N. */
    if (gang && strncmp(gang, name, stem) == 0 && gang[stem] == '/')
        name[stem] = '\0';
    return g_regex_match_simple(
        "^((grand|sub)[ _-]?)?(totals?|sum|average|totale|totaal|total général|summe|somme|suma|"
        "gesamt(summe|ergebnis)?|ergebnis|итого|合计|总计|合計|総計|합계)( ?:| [(a-z].*)?$",
        name, G_REGEX_CASELESS, 0);
}

/* A last row that alone has no name, and lasts as long as all the others together. */
static bool ends_with_unnamed_sum(const GArray *pods)
{
    if (pods->len < 3 || pod_at(pods, pods->len - 1)->serial == NO_SERIAL)
        return false;

    int64_t total_ms = pod_at(pods, pods->len - 1)->duration_ms;
    int64_t sum_ms = 0;

    for (guint i = 0; i + 1 < pods->len; i++) {
        sum_ms += MAX(pod_at(pods, i)->duration_ms, 0);
        if (pod_at(pods, i)->serial != NO_SERIAL || sum_ms > total_ms)
            return false;
    }
    return sum_ms && sum_ms == total_ms;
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
        if (is_called_a_total(trace->loader, pod_at(pods, i)))
            return refuse(trace, path,
                          phrase_printf("the row \"%s\"", SHOWN(pod_at(pods, i)->name)).text,
                          error);
    return !ends_with_unnamed_sum(pods) || refuse(trace, path, "the last row", error);
}
