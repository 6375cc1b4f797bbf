#include "traces/pods/observation.h"

#include "traces/kube/objects.h"

#define DAY_MS INT64_C(86400000)

static void cut_at(struct trace *trace, int64_t from_ms)
{
    guint kept = 0;

    for (guint i = 0; i < trace->pods->len; i++) {
        struct pod pod = *pod_at(trace->pods, i);
        int64_t before_ms = MAX(from_ms - pod.arrival_ms, 0);

        if (pod.duration_ms != RUNS_TO_THE_END && before_ms && pod.duration_ms <= before_ms)
            continue;
        trace->begins_running |= before_ms > 0;
        pod.arrival_ms += before_ms;
        pod.duration_ms -= pod.duration_ms == RUNS_TO_THE_END ? 0 : before_ms;
        *pod_at(trace->pods, kept++) = pod;
    }
    g_array_set_size(trace->pods, kept);
}

static void warn_if_stretched(struct trace *trace, struct location at)
{
    guint count = trace->pods->len;

    pods_sort(trace->pods);

    int64_t first_ms = pod_at(trace->pods, 0)->arrival_ms;
    int64_t bulk_ms = pod_at(trace->pods, count / 5 + 1)->arrival_ms;
    int64_t last_ms = pod_at(trace->pods, count - 1)->arrival_ms;

    if (bulk_ms - first_ms < DAY_MS || bulk_ms - first_ms < last_ms - bulk_ms)
        return;

    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(bulk_ms / 1000);
    g_autofree char *text = g_date_time_format_iso8601(date);

    input_warn(trace->loader->warnings, at,
               "a few old pods stretch this history by %s, which dilutes the GPU figures; give the "
               "entry \"from: DATE\", "
               "the start of the recording. Most pods arrive from %s on",
               phrase_time((double)(bulk_ms - first_ms) / 1000).text, text);
}

bool observation_begin(struct trace *trace, const struct value *entry, GError **error)
{
    const struct value *from = value_get(entry, "from");
    int64_t from_ms = 0;

    if (from && !trace->dated)
        return INPUT_FAIL(error, from->at, "\"from\" is for a file whose pods have dates");
    if (!kube_get_time(entry, "from", &from_ms, error))
        return false;
    if (from)
        cut_at(trace, from_ms);
    else if (trace->dated && trace->intake && trace->pods->len > 2)
        warn_if_stretched(trace, entry->at);
    return true;
}
