/* A recorded trace in any supported format, recognised by its header. */
#ifndef TRACES_PODS_TRACE_H
#define TRACES_PODS_TRACE_H

#include "traces/input/table.h"
#include "traces/pods/pod.h"

enum date_order {
    DATES_DAY_FIRST,
    DATES_MONTH_FIRST,
    DATES_UNSTATED,
};

struct trace {
    struct loader *loader;
    enum date_order date_order;
    GArray *pods;
    bool dated; /* Arrivals count from 1970, until the workload has found its earliest. */
};

struct trace_format {
    struct table_layout layout;
    bool (*read)(struct table *table, struct trace *trace, GError **error);
};

extern const struct trace_format native_format;
extern const struct trace_format alibaba_2023_format;

/* Append the file's pods, in the file's order. */
bool trace_read(struct stream *stream, struct trace *trace, GError **error);

#endif
