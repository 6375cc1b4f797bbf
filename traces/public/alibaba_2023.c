/* The pod lists of Alibaba's 2023 GPU trace. A pod arrives at its creation and, whatever its phase,
 * lasts from its scheduling, or else its creation, to its deletion. */
#include "traces/history/trace.h"

enum {
    NAME,
    CPU_MILLI,
    MEMORY_MIB,
    NUM_GPU,
    GPU_MILLI,
    GPU_SPEC,
    CREATED,
    DELETED,
    SCHEDULED
};

static bool read_shape(struct table *table, struct loader *loader, uint32_t *shape, GError **error)
{
    struct shape_draft draft = {.has_cpu = true, .has_memory = true};
    int64_t memory_mib = 0;
    int64_t gpus = 0;
    int64_t gpu_milli = 0;

    if (!table_integer(table, CPU_MILLI, 0, QUANTITY_LIMIT, &draft.shape.cpu_milli, error) ||
        !table_integer(table, MEMORY_MIB, 0, QUANTITY_LIMIT >> 20, &memory_mib, error) ||
        !table_integer(table, NUM_GPU, 0, MIG_MAX_DEVICE_COUNT, &gpus, error) ||
        !table_integer(table, GPU_MILLI, 0, 1000, &gpu_milli, error) ||
        !shape_draft_models(&draft, table_cell(table, GPU_SPEC), error))
        return false;
    if (!gpus != !gpu_milli || (gpus > 1 && gpu_milli != 1000))
        return FIELD_FAIL(table_cell(table, GPU_MILLI), error,
                          "0 with no GPU, 1 to 1000 with one, and 1000 with several");
    draft.shape.memory_bytes = memory_mib << 20;
    draft.request.want_count = gpus != 0;
    draft.wants[0] =
        (struct mig_want){.resource = MIG_GPU_RESOURCE,
                          .count = (uint32_t)gpus,
                          .share = (uint32_t)(gpu_milli % 1000) * (MIG_FULL_SHARE / 1000)};
    *shape = shape_draft_finish(&draft, loader);
    return true;
}

static bool read_times(struct table *table, struct recorded_times *times, GError **error)
{
    if (!table_time_ms(table, CREATED, &times->created_ms, error) ||
        (*table_text(table, SCHEDULED) &&
         !table_time_ms(table, SCHEDULED, &times->scheduled_ms, error)) ||
        (*table_text(table, DELETED) && !table_time_ms(table, DELETED, &times->ended_ms, error)))
        return false;
    if (times->scheduled_ms != NOT_RECORDED && times->scheduled_ms < times->created_ms)
        return FIELD_FAIL(table_cell(table, SCHEDULED), error, "a time at or after the creation");
    return times->ended_ms == NOT_RECORDED ||
           times->ended_ms >= MAX(times->created_ms, times->scheduled_ms) ||
           FIELD_FAIL(table_cell(table, DELETED), error,
                      "a time at or after the creation and scheduling");
}

static bool read_row(struct table *table, void *data, GError **error)
{
    struct trace *trace = data;
    struct recorded_times times = {NOT_RECORDED, NOT_RECORDED, NOT_RECORDED};
    uint32_t shape = 0;

    return read_shape(table, trace->loader, &shape, error) &&
           (!table_has_column(table, CREATED) || read_times(table, &times, error)) &&
           trace_add_recorded(trace, table_text(table, NAME), shape, times, error);
}

static bool read_trace(struct table *table, struct trace *trace, GError **error)
{
    const char *stay = trace->default_duration_ms == RUNS_TO_THE_END ? "runs to the end"
                                                                     : "has the entry's duration";

    if (value_get(trace->loader->scenario, "fill")) /* It has no use for times. */
        return table_read(table, read_row, trace, error);
    if (!table_has_column(table, CREATED) && table_has_column(table, DELETED))
        return INPUT_FAIL(error, table_location(table),
                          "the header has deletion_time but no creation_time; give both");
    if (!table_has_column(table, CREATED))
        input_warn(trace->loader->warnings, table_location(table),
                   "this list has no times: every pod arrives at 0 and %s", stay);
    else if (!table_has_column(table, DELETED))
        input_warn(trace->loader->warnings, table_location(table),
                   "this list has no deletion_time: every pod %s", stay);
    return table_read(table, read_row, trace, error);
}

static const struct column_alias aliases[] = {
    {CREATED, "^(creat|submi|arriv)", NULL},
    {DELETED, "^(delet|end|finish|duration|runtime)", "give the time at which each pod ends"},
    {0},
};

const struct trace_format alibaba_2023_format = {
    .layout = {.name = "an Alibaba 2023 pod list",
               .columns =
                   KEYS("name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli", "gpu_spec",
                        "creation_time", "deletion_time", "scheduled_time", "qos", "pod_phase"),
               .required = 1U << CPU_MILLI | 1U << MEMORY_MIB | 1U << NUM_GPU | 1U << GPU_MILLI,
               .aliases = aliases},
    .read = read_trace,
    .is_history = true,
};
