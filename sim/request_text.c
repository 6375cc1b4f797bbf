#include "sim/request_text.h"

#include "traces/input/message.h"

void append_wants(GString *text, const struct mig_request_spec *spec)
{
    for (size_t i = 0; i < spec->want_count; i++) {
        const struct mig_want *want = &spec->wants[i];

        g_string_append(text, i ? " and " : "");
        if (want->share)
            g_string_append_printf(text, "%g of an unsliced GPU",
                                   (double)want->share / MIG_FULL_SHARE);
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
