#include "traces/workload/formats.h"

#include <string.h>

#include "traces/history/dates.h"

/* One line registers a format. Those that recognise a stream are asked in this order. */
#define FOR_EACH_FORMAT(DO)                                                                        \
    DO(native_format)                                                                              \
    DO(alibaba_2020_format)                                                                        \
    DO(alibaba_2023_format)                                                                        \
    DO(alibaba_2025_format)                                                                        \
    DO(alibaba_2026_format)                                                                        \
    DO(helios_format)                                                                              \
    DO(philly_format)                                                                              \
    DO(slurm_format)                                                                               \
    DO(philly_log_format)                                                                          \
    DO(swf_format)                                                                                 \
    DO(kube_format)

#define DECLARE_FORMAT(name) extern const struct trace_format name;
FOR_EACH_FORMAT(DECLARE_FORMAT)

#define ADDRESS_OF(name) &(name),
static const struct trace_format *const formats[] = {FOR_EACH_FORMAT(ADDRESS_OF)};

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
        FORMATTED("%s looks like a total of the others; remove it", row),
        "such a row is replayed as a pod", error);
}

/* A spreadsheet's row of totals would be replayed as one more pod. Look for it among the first and
 * the last pods, in the file's order. */
static bool refuse_total_row(const struct trace *trace, const char *path, GError **error)
{
    const GArray *pods = trace->pods;

    for (guint i = 0; i < pods->len; i = MAX(i + 1, pods->len - MIN(pods->len, LAST_ROWS)))
        if (is_named_total(trace, i))
            return refuse(trace, path, FORMATTED("the row \"%s\"", SHOWN(pod_at(pods, i)->name)),
                          error);
    return !ends_with_unnamed_sum(pods) || refuse(trace, path, "the last row", error);
}

static bool read_table(struct stream *stream, struct trace *trace, GError **error)
{
    const struct table_layout *layouts[G_N_ELEMENTS(formats)];
    const struct trace_format *tables[G_N_ELEMENTS(formats)];
    size_t count = 0;
    size_t which = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        tables[count] = formats[i];
        layouts[count] = &formats[i]->layout;
        count += formats[i]->read != NULL;
    }

    g_autoptr(Table) table =
        loader_open_table(trace->loader, stream, layouts, count, &which, error);

    if (!table)
        return false;

    struct location header = table_location(table);

    if (value_get(trace->loader->entry, "job_table") && tables[which] != &alibaba_2020_format)
        return INPUT_FAIL(error, header, "job_table goes with %s, but this is %s",
                          alibaba_2020_format.layout.name, tables[which]->layout.name);
    if (!tables[which]->read(table, trace, error))
        return false;
    trace->intake->format = tables[which]->is_history ? tables[which]->layout.name : NULL;
    trace->intake->read = table_row_count(table);
    if (!trace->intake->read)
        input_warn(trace->loader->warnings, header, "there are no pods below the header");
    return refuse_total_row(trace, header.path, error);
}

static bool read_any(struct stream *stream, struct trace *trace, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (formats[i]->recognises && formats[i]->recognises(stream)) {
            trace->sees_single_nodes = formats[i] == &kube_format;
            return formats[i]->read_stream(stream, trace, error);
        }
    }
    return read_table(stream, trace, error);
}

static bool read_from(struct trace *trace, GError **error)
{
    const struct value *entry = trace->loader->entry;
    struct timestamp date;

    if (!value_get_date_ms(entry, "from", &trace->from_ms, error))
        return false;
    if (trace->zone && timestamp_parse(value_text(entry, "from", ""), &date) && !date.has_zone)
        trace->from_ms = MAX(time_zone_to_utc_ms(trace->zone, trace->from_ms, 0), 0);
    return true;
}

bool trace_read(struct stream *stream, struct trace *trace, GError **error)
{
    GPtrArray *intakes = trace->loader->intakes;

    trace->intake = intake_create(trace->loader->arena, stream->path);
    g_ptr_array_add(intakes, trace->intake);

    bool read = time_zone_read(trace->loader->entry, &trace->zone, error) &&
                read_from(trace, error) && read_any(stream, trace, error);

    trace->has_offset |= trace->zone && g_time_zone_get_offset(trace->zone, 0) != 0;
    g_clear_pointer(&trace->zone, g_time_zone_unref);
    if (!read)
        return false;
    trace->intake->pods = trace->pods->len;
    if (trace->intake->format && trace->intake->read && !trace->pods->len &&
        !trace->gets_more_pods && !trace->loader->is_snapshot)
        input_warn(trace->loader->warnings, (struct location){stream->path, 0},
                   "every row was skipped, so this history gives no pod");
    if (!trace->intake->format)
        g_ptr_array_remove(intakes, g_steal_pointer(&trace->intake));
    for (guint i = 0; trace->default_duration_ms != RUNS_TO_THE_END && i < trace->pods->len; i++)
        if (pod_at(trace->pods, i)->duration_ms == RUNS_TO_THE_END)
            pod_at(trace->pods, i)->duration_ms = trace->default_duration_ms;
    return true;
}
