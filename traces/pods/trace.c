#include "traces/pods/trace.h"

static const struct trace_format *const formats[] = {
    &native_format,
    &alibaba_2023_format,
};

bool trace_read(struct stream *stream, struct trace *trace, GError **error)
{
    const struct table_layout *layouts[G_N_ELEMENTS(formats)];
    size_t which = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        layouts[i] = &formats[i]->layout;

    g_autoptr(Table) table =
        table_open(stream, layouts, G_N_ELEMENTS(formats), &which, trace->loader->warnings, error);

    if (!table)
        return false;

    struct location header = table_location(table);

    if (!formats[which]->read(table, trace, error))
        return false;
    if (!trace->pods->len)
        input_warn(trace->loader->warnings, header, "there are no pods below the header");
    return true;
}
