#include "traces/pods/slurm.h"

#include <string.h>

#include "traces/pods/slurm_layout.h"
#include "traces/pods/slurm_records.h"
#include "traces/pods/slurm_times.h"
#include "traces/pods/slurm_tres.h"

struct reader {
    struct trace *trace;
    struct slurm_clock clock;
    struct slurm_gpu_types *types;
    int64_t offset_ms;
};

static bool check_columns(const struct slurm_row *row, GError **error)
{
    const char *const *has = row->cells;

    return (has[SLURM_SUBMIT] && has[SLURM_START] && (has[SLURM_JOB_ID] || has[SLURM_JOB_ID_RAW]) &&
            (has[SLURM_END] || has[SLURM_ELAPSED] || has[SLURM_ELAPSED_RAW]) &&
            (has[SLURM_ALLOC_TRES] || has[SLURM_REQ_TRES] || has[SLURM_ALLOC_GRES] ||
             has[SLURM_REQ_GRES])) ||
           INPUT_FAIL(error, ((struct location){row->at.path, 0}),
                      "columns are missing; run " SACCT_ADVICE);
}

/* An id that is cut short may be a step's, which only the raw id can tell. */
static struct field job_id(const struct slurm_row *row)
{
    struct field id = slurm_cell_or(row, SLURM_JOB_ID, SLURM_JOB_ID_RAW);

    return slurm_cell_is_cut(id) ? slurm_cell_or(row, SLURM_JOB_ID_RAW, SLURM_JOB_ID) : id;
}

static bool read_row(const struct slurm_row *row, void *data, GError **error)
{
    struct reader *reader = data;
    struct trace *trace = reader->trace;
    struct field id = job_id(row);
    const char *account = slurm_cell(row, SLURM_ACCOUNT).text;
    struct slurm_times times;

    if (!trace->intake->read++ && !check_columns(row, error))
        return false;
    if (strchr(id.text, '.')) {
        intake_skip(trace->intake, "a job step, which runs within its job");
        return true;
    }
    if (!slurm_times_read(&reader->clock, row, &times, error))
        return false;

    struct slurm_identity identity = {slurm_cell(row, SLURM_CLUSTER).text, id.text,
                                      times.submitted_ms, reader->offset_ms};

    if (times.run.scheduled_ms == NOT_RECORDED) {
        slurm_records_skip(trace, identity, times.was_eligible,
                           strstr(slurm_cell(row, SLURM_REQ_TRES).text, "gres/gpu") != NULL);
        return true;
    }
    if (!*id.text)
        return FIELD_FAIL(id, error, "the job's id");

    struct shape_draft totals = {.shape.team = *account ? account : NULL};
    struct recorded_job job = {.name = id.text, .times = times.run};

    return slurm_cell_check_whole(id, error) &&
           slurm_tres_read(trace->loader, reader->types, row, &totals, &job.nodes, error) &&
           slurm_records_add(trace, identity, job, &totals, error);
}

static bool read_table_row(struct table *table, void *data, GError **error)
{
    struct slurm_row row = {.at = table_location(table)};

    for (unsigned column = 0; column < SLURM_COLUMNS; column++)
        if (table_has_column(table, column))
            row.cells[column] = table_text(table, column);
    return read_row(&row, data, error);
}

/* From `table`, or else from `stream`. */
static bool read_rows(struct table *table, struct stream *stream, struct trace *trace,
                      GError **error)
{
    const struct value *entry = trace->loader->entry;
    g_autoptr(SlurmGpuTypes) types = slurm_gpu_types_create(trace->loader);
    struct reader reader = {.trace = trace, .clock.trace = trace, .types = types};

    if (!value_expect(value_get(entry, "gpu_types"), VALUE_MAP, error) ||
        !value_get_time_ms(entry, "at", &reader.offset_ms, error))
        return false;
    if (!(table ? table_read(table, read_table_row, &reader, error)
                : slurm_layout_read(stream, read_row, &reader, error)))
        return false;
    trace->dated = true;
    trace->local_times = reader.clock.local_line && !trace->zone;
    return true;
}

static bool read_table(struct table *table, struct trace *trace, GError **error)
{
    return read_rows(table, NULL, trace, error);
}

const struct trace_format slurm_format = {
    .layout = {.name = "Slurm's sacct output",
               .columns = slurm_column_names,
               .open_ended = true,
               .required = 1U << SLURM_SUBMIT | 1U << SLURM_START},
    .read = read_table,
    .is_history = true,
};

bool slurm_is_raw_output(const struct stream *stream)
{
    return slurm_layout_matches(stream);
}

bool slurm_read_raw(struct stream *stream, struct trace *trace, GError **error)
{
    trace->intake->format = slurm_format.layout.name;
    if (!read_rows(NULL, stream, trace, error))
        return false;
    if (!trace->intake->read)
        input_warn(trace->loader->warnings, (struct location){stream->path, 0},
                   "there are no jobs below the header");
    return true;
}
