/* The Philly jobs as ElasticFlow extracted them: a date, a duration and a number of whole GPUs. */
#include "traces/history/arrivals.h"

enum {
    TIMESTAMP,
    DURATION,
    NUM_GPUS,
    GPU_TIME,
    VIRTUAL_CLUSTER
};

struct reader {
    struct trace *trace;
    struct arrival_column arrivals;
};

static bool read_row(struct table *table, void *data, GError **error)
{
    struct reader *reader = data;
    struct trace *trace = reader->trace;
    struct shape_draft draft = {0};
    struct pod pod = {.name = ""};
    int64_t gpus = 0;

    if (!arrival_column_read(&reader->arrivals, table, TIMESTAMP, trace, &pod.arrival_ms, error) ||
        !table_time_ms(table, DURATION, &pod.duration_ms, error) ||
        !table_integer(table, NUM_GPUS, 0, MIG_MAX_DEVICE_COUNT, &gpus, error) ||
        !shape_draft_add(&draft, (struct resource_name){RESOURCE_DEVICE, MIG_GPU_RESOURCE}, gpus,
                         table_location(table), error))
        return false;
    draft.shape.team = unless_empty(table_text(table, VIRTUAL_CLUSTER));
    draft.shape.life.splits = gpus > 1;
    pod.shape = shape_draft_finish(&draft, trace->loader);
    return pods_add(trace->loader, trace->pods, pod, table_location(table), error);
}

static bool read_trace(struct table *table, struct trace *trace, GError **error)
{
    struct reader reader = {.trace = trace};

    return arrival_column_finish(&reader.arrivals, table_read(table, read_row, &reader, error),
                                 table, trace, error);
}

const struct trace_format philly_format = {
    .layout = {.name = "a Philly job list",
               .columns = KEYS("timestamp", "duration", "num_gpus", "gpu_time", "cluster"),
               .required = 1U << TIMESTAMP | 1U << DURATION | 1U << NUM_GPUS,
               .omissible = 1U << GPU_TIME | 1U << VIRTUAL_CLUSTER},
    .read = read_trace,
    .is_history = true,
};
