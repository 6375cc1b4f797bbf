/* The service instances of Alibaba's 2025 trace. An empty time lies outside the trace: an instance
 * without a creation was there at 0, and one without a deletion runs to the end. */
#include <math.h>

#include "traces/history/dates.h"
#include "traces/loader/inventory.h"

#define RDMA_RESOURCE "rdma/percent"
#define DISK_RESOURCE "ephemeral-storage"

enum {
    NAME,
    CPU,
    GPUS,
    MEMORY_GIB,
    CREATED,
    SCHEDULED,
    DELETED,
    APPLICATION,
    RDMA_PERCENT,
    DISK_GIB,
    MOST_PER_NODE
};

struct reader {
    struct trace *trace;
    bool counts_rdma;
    bool counts_disk;
    size_t limited_instances;
};

static bool some_node_limits(const struct loader *loader, const char *resource)
{
    for (guint i = 0; i < loader->nodes->len; i++) {
        const struct mig_counter *counter = node_find_counter(inventory_node(loader, i), resource);

        if (counter && counter->amount != MIG_NO_LIMIT)
            return true;
    }
    return false;
}

static bool read_counter(struct table *table, unsigned column, const char *resource, double unit,
                         struct shape_draft *draft, GError **error)
{
    struct field field;
    double amount = 0;

    return is_unrecorded(table_text(table, column)) ||
           (table_number(table, column, &field, error) &&
            field_real(field, 0, 1 << 20, &amount, error) &&
            shape_draft_add(draft, (struct resource_name){RESOURCE_COUNTER, resource},
                            llround(amount * unit), field.at, error));
}

static bool read_row(struct table *table, void *data, GError **error)
{
    struct reader *reader = data;
    struct trace *trace = reader->trace;
    struct shape_draft draft = {.shape.team = unless_empty(table_text(table, APPLICATION))};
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
        (reader->counts_rdma &&
         !read_counter(table, RDMA_PERCENT, RDMA_RESOURCE, 1, &draft, error)) ||
        (reader->counts_disk &&
         !read_counter(table, DISK_GIB, DISK_RESOURCE, 1 << 30, &draft, error)) ||
        !recorded_seconds_read(table, CREATED, &times.created_ms, error) ||
        !recorded_seconds_read(table, SCHEDULED, &times.scheduled_ms, error) ||
        !recorded_seconds_read(table, DELETED, &times.ended_ms, error))
        return false;
    if (times.ended_ms != NOT_RECORDED &&
        times.ended_ms < MAX(times.created_ms, times.scheduled_ms))
        return FIELD_FAIL(table_cell(table, DELETED), error,
                          "a time at or after the creation and scheduling");
    reader->limited_instances += g_ascii_isdigit(*table_text(table, MOST_PER_NODE)) != 0;
    return trace_add_recorded(trace, table_text(table, NAME),
                              shape_draft_finish(&draft, trace->loader), times, error);
}

static bool read_trace(struct table *table, struct trace *trace, GError **error)
{
    struct reader reader = {trace, some_node_limits(trace->loader, RDMA_RESOURCE),
                            some_node_limits(trace->loader, DISK_RESOURCE), 0};

    if (!table_read(table, read_row, &reader, error))
        return false;
    if (reader.limited_instances)
        input_warn(trace->loader->warnings, (struct location){table_location(table).path, 0},
                   "max_instance_per_node is not modelled, so %s may "
                   "pack more tightly than in the trace",
                   COUNTED(reader.limited_instances, "instance"));
    return true;
}

const struct trace_format alibaba_2025_format = {
    .layout = {.name = "an Alibaba 2025 instance list",
               .columns = KEYS("instance_sn", "cpu_request", "gpu_request", "memory_request",
                               "creation_time", "scheduled_time", "deletion_time", "app_name",
                               "rdma_request", "disk_request", "max_instance_per_node"),
               .open_ended = true,
               .required = (2U << DELETED) - 1},
    .read = read_trace,
    .is_history = true,
};
