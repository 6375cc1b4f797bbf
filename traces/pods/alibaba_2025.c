/* The service instances of Alibaba's 2025 trace. An empty time lies outside the trace: an instance
 * without a creation was there at 0, and one without a deletion runs to the end. */
#include "traces/pods/shape_draft.h"
#include "traces/pods/trace.h"

enum {
    NAME,
    CPU,
    GPUS,
    MEMORY_GIB,
    CREATED,
    SCHEDULED,
    DELETED
};

static bool read_time(struct table *table, unsigned column, int64_t *ms, GError **error)
{
    *ms = NOT_RECORDED;
    return !*table_text(table, column) || table_time_ms(table, column, ms, error);
}

static bool read_row(struct table *table, void *data, GError **error)
{
    struct trace *trace = data;
    struct shape_draft draft = {0};
    struct recorded_times times;
    struct field cpu;
    struct field gpus;
    struct field memory;

    if (!table_number(table, CPU, &cpu, error) || !table_number(table, GPUS, &gpus, error) ||
        !table_number(table, MEMORY_GIB, &memory, error))
        return false;

    if (!field_real(memory, 0, 1 << 20, &(double){0}, error))
        return false;

    g_autofree char *with_unit = g_strconcat(memory.text, "Gi", NULL);

    memory.text = with_unit;
    if (!shape_draft_request(&draft, trace->loader, "cpu", cpu, error) ||
        !shape_draft_request(&draft, trace->loader, "gpu", gpus, error) ||
        !shape_draft_request(&draft, trace->loader, "memory", memory, error) ||
        !read_time(table, CREATED, &times.created_ms, error) ||
        !read_time(table, SCHEDULED, &times.scheduled_ms, error) ||
        !read_time(table, DELETED, &times.ended_ms, error))
        return false;
    if (times.ended_ms != NOT_RECORDED &&
        times.ended_ms < MAX(times.created_ms, times.scheduled_ms))
        return FIELD_FAIL(table_cell(table, DELETED), error,
                          "a time at or after the creation and scheduling");
    return trace_add_recorded(trace, table_text(table, NAME),
                              shape_draft_finish(&draft, trace->loader), times, error);
}

static bool read_trace(struct table *table, struct trace *trace, GError **error)
{
    input_warn(trace->loader->warnings, table_location(table),
               "RDMA, disk and max_instance_per_node are not modelled, so instances pack more "
               "tightly than they did");
    return table_read(table, read_row, trace, error);
}

const struct trace_format alibaba_2025_format = {
    .layout = {.name = "an Alibaba 2025 instance list",
               .columns = KEYS("instance_sn", "cpu_request", "gpu_request", "memory_request",
                               "creation_time", "scheduled_time", "deletion_time"),
               .open_ended = true,
               .required = (2U << DELETED) - 1},
    .read = read_trace,
    .is_history = true,
};
