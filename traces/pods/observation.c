#include "traces/pods/observation.h"
#include "traces/pods/shapes.h"

#define DAY_MS INT64_C(86400000)
#define FEWEST_PODS 5
#define MOST_STRAYS 4 /* At each end. The window of the averages leaves out no more. */

/* The pods of a job on several nodes come from one row, whereas each Kubernetes pod is an object.
 */
static void skip_pod(const struct trace *trace, const struct pod *pod, const char **last_gang)
{
    struct intake *intake = trace->intake;
    const char *gang = shapes_get(trace->loader->shapes, pod->shape)->gang;
    bool is_same_row =
        gang && g_strcmp0(gang, *last_gang) == 0 && !g_str_equal(intake->unit, "object");

    if (!is_same_row && intake->skipped < intake->read)
        intake_skip(intake, "ended before \"from\"");
    intake->pods--;
    *last_gang = gang;
}

static void cut_at(struct trace *trace, int64_t from_ms)
{
    const char *last_gang = NULL;
    guint kept = 0;

    for (guint i = 0; i < trace->pods->len; i++) {
        struct pod pod = *pod_at(trace->pods, i);
        int64_t before_ms = MAX(from_ms - pod.arrival_ms, 0);

        if (pod.duration_ms != RUNS_TO_THE_END && before_ms && pod.duration_ms <= before_ms) {
            if (trace->intake)
                skip_pod(trace, &pod, &last_gang);
            continue;
        }
        trace->begins_running |= before_ms > 0;
        pod.arrival_ms += before_ms;
        pod.duration_ms -= pod.duration_ms == RUNS_TO_THE_END ? 0 : before_ms;
        *pod_at(trace->pods, kept++) = pod;
    }
    g_array_set_size(trace->pods, kept);
}

/* The very first pods do not count, since the window of the averages leaves strays out. */
static bool check_stretch(struct trace *trace, struct location at, GError **error)
{
    guint count = trace->pods->len;
    guint strays = CLAMP(count / 8, 1, MOST_STRAYS);

    pods_sort(trace->pods);

    int64_t first_ms = pod_at(trace->pods, strays)->arrival_ms;
    int64_t bulk_ms = pod_at(trace->pods, count / 5 + 1)->arrival_ms;
    int64_t last_ms = pod_at(trace->pods, count - 1 - strays)->arrival_ms;

    if (bulk_ms - first_ms < DAY_MS || bulk_ms - first_ms < last_ms - bulk_ms)
        return true;
    /* A pod that ended before the others came was seen, so the recording had begun by then. */
    for (guint i = 0; i < count && pod_at(trace->pods, i)->arrival_ms < bulk_ms; i++) {
        const struct pod *pod = pod_at(trace->pods, i);

        if (i >= strays && pod->duration_ms != RUNS_TO_THE_END &&
            2 * (pod->arrival_ms + pod->duration_ms - first_ms) < bulk_ms - first_ms)
            return true;
    }

    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(bulk_ms / 1000);
    g_autofree char *text = g_date_time_format_iso8601(date);

    return INPUT_FAIL(
        error, at,
        "a few old pods stretch this history by %s, and averages over that time would "
        "mean nothing. Give the entry the start of the recording, such as \"from: "
        "%s\", from when on most pods arrive",
        phrase_time((double)(bulk_ms - first_ms) / 1000).text, text);
}

bool observation_begin(struct trace *trace, const struct value *entry, GError **error)
{
    const struct value *from = value_get(entry, "from");

    if (from && !trace->dated)
        return INPUT_FAIL(error, from->at, "\"from\" is for a file whose pods have dates");
    if (trace->dated && trace->from_ms)
        cut_at(trace, trace->from_ms);
    return trace->from_ms || !trace->dated || !trace->intake || trace->pods->len < FEWEST_PODS ||
           !trace->loader->nodes->len || check_stretch(trace, entry->at, error);
}
