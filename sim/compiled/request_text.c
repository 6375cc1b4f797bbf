#include "sim/compiled/request_text.h"

#include "migpolicy/parts.h"
#include "traces/input/message.h"

static void append_part(GString *text, const struct mig_want *want)
{
    const struct mig_want_details *details = want->details;

    if (details && details->memory_mib)
        g_string_append_printf(text, "%u MiB", details->memory_mib);
    else
        g_string_append_printf(text, "%g", (double)want->share / MIG_FULL_SHARE);
    if (details && details->cores)
        g_string_append_printf(text, " and %u%% of the cores", details->cores);
    if (want->count > 1)
        g_string_append_printf(text, " of each of %u unsliced GPUs", want->count);
    else
        g_string_append(text, " of an unsliced GPU");
}

void append_wants(GString *text, const struct mig_request_spec *spec)
{
    for (size_t i = 0; i < spec->want_count; i++) {
        const struct mig_want *want = &spec->wants[i];

        g_string_append(text, i ? " and " : "");
        if (want->share)
            append_part(text, want);
        else
            g_string_append_printf(text, "%u %s", want->count, SHOWN(want->resource));
    }
}

void append_requests(GString *text, const struct mig_pod *pod)
{
    const struct mig_request_spec *spec = mig_request_spec(pod->request);
    gsize start = text->len;

    append_wants(text, spec);
    if (pod->cpu_milli)
        g_string_append_printf(text, "%s%.10g CPU", text->len > start ? ", " : "",
                               (double)pod->cpu_milli / 1000);
    if (pod->memory_bytes)
        g_string_append_printf(text, "%s%.6g GiB of memory", text->len > start ? ", " : "",
                               (double)pod->memory_bytes / (1 << 30));
    for (size_t i = 0; i < spec->counter_count; i++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT " %s", text->len > start ? ", " : "",
                               spec->counters[i].amount, SHOWN(spec->counters[i].resource));
    if (text->len == start)
        g_string_append(text, "no requests");
}
