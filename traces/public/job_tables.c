/* Tables with a row for each job or task: Helios, Acme, and Alibaba's PAI and spot traces. */
#include <math.h>
#include <string.h>

#include "traces/history/dates.h"
#include "traces/loader/inventory.h"
#include "traces/speed/recorded.h"

/* Only pai_job_table of Alibaba's 2020 trace says when and by whom a job was submitted. */
#define PAI_STATUS "(terminated|failed|running|waiting|ready|interrupted|cancelled)"

struct pai_job {
    int64_t submitted_ms; /* Or NOT_RECORDED. */
    const char *user;
    char text[]; /* Its name, and then its user. */
};

enum {
    JOB_NAME,
    JOB_USER,
    JOB_SUBMITTED
};

static const struct table_layout job_table_layout = {
    .name = "an Alibaba PAI job table",
    .columns = KEYS("job_name", "user", "start_time"),
    .open_ended = true,
    .required = 1U << JOB_NAME | 1U << JOB_USER | 1U << JOB_SUBMITTED,
    .implied_header = "job_name,inst_id,user,status,start_time,end_time",
    .first_row = "^(.*\n){3}" PAI_STATUS "(\n.*){2}$",
};

static bool read_job_row(struct table *table, void *jobs, GError **error)
{
    const char *name = table_text(table, JOB_NAME);
    const char *user = table_text(table, JOB_USER);
    size_t name_size = strlen(name) + 1;
    size_t user_size = strlen(user) + 1;
    int64_t submitted_ms = 0;

    if (g_hash_table_contains(jobs, name))
        return FIELD_FAIL(table_cell(table, JOB_NAME), error, "a name that no earlier job has");
    if (!recorded_seconds_read(table, JOB_SUBMITTED, &submitted_ms, error) ||
        !pods_check_count(table_row_count(table), table_location(table), error))
        return false;

    struct pai_job *job = g_malloc(sizeof *job + name_size + user_size);

    job->submitted_ms = submitted_ms;
    job->user = memcpy(job->text + name_size, user, user_size);
    g_hash_table_insert(jobs, memcpy(job->text, name, name_size), job);
    return true;
}

/* A table from a job's name to its struct pai_job. */
static GHashTable *pai_jobs_read(struct loader *loader, const struct value *path, GError **error)
{
    g_autoptr(GHashTable) jobs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(Stream) stream = loader_open(loader, path, error);
    g_autoptr(Table) table =
        stream
            ? loader_open_table(loader, stream, (const struct table_layout *[]){&job_table_layout},
                                1, &(size_t){0}, error)
            : NULL;

    return table && table_read(table, read_job_row, jobs, error) ? g_steal_pointer(&jobs) : NULL;
}

#define SPOT_PRIORITY (-1)

/* What a column holds. A format has either NODES, over which its amounts are spread, or INSTANCES,
 * each of which asks for them. */
enum {
    NAME,
    TASK,
    TEAM,
    USER, /* The team, where there is no other. */
    STATE,
    CLASS,
    NODES,
    INSTANCES,
    GPUS,
    CPUS,
    POD_MEMORY_GIB,
    MODEL,
    SUBMIT,
    START,
    END,
    FAIL,
    STOP,
    DURATION,
    COLUMN_COUNT
};

struct dialect {
    double unit;            /* Of GPUS and CPUS: so much is one GPU or one core. */
    bool has_dates;         /* If not, its times are seconds. */
    bool omits_zeros;       /* An amount of 0 is an empty cell. */
    bool model_is_assigned; /* It is what the job got, and not what it asked for. */
};

struct reader {
    struct trace *trace;
    struct dialect dialect;
    GHashTable *jobs;        /* From pai_jobs_read(), or NULL. */
    GHashTable *node_models; /* The set of the cluster's models. */
};

static bool read_amount(const struct reader *reader, struct table *table, unsigned column,
                        double *out, GError **error)
{
    struct field field;

    *out = 0;
    if (is_unrecorded(table_text(table, column)) &&
        (reader->dialect.omits_zeros || column == POD_MEMORY_GIB))
        return true;
    if (!table_number(table, column, &field, error) ||
        !field_real(field, 0, MIG_MAX_DEVICE_COUNT, out, error))
        return false;
    *out /= column == POD_MEMORY_GIB ? 1 : reader->dialect.unit;
    return true;
}

static gboolean is_called(gpointer model, gpointer same, gpointer name)
{
    (void)same;
    return mig_model_is_called(model, name);
}

static bool read_model(const struct reader *reader, struct field model, struct shape_draft *draft,
                       GError **error)
{
    if (is_unrecorded(model.text))
        return true;
    if (reader->dialect.model_is_assigned &&
        !g_hash_table_find(reader->node_models, is_called, (gpointer)model.text)) {
        recorded_model_set(reader->trace->loader, &draft->shape, model.text);
        return true;
    }
    return shape_draft_models(draft, model, error);
}

static bool read_request(const struct reader *reader, struct table *table,
                         struct shape_draft *draft, GError **error)
{
    double gpus = 0;
    double cpus = 0;
    double memory_gib = 0;
    unsigned is_spot = 0;

    if (!read_amount(reader, table, GPUS, &gpus, error) ||
        !read_amount(reader, table, CPUS, &cpus, error) ||
        !read_amount(reader, table, POD_MEMORY_GIB, &memory_gib, error) ||
        (gpus > 0 && !read_model(reader, table_cell(table, MODEL), draft, error)) ||
        (table_has_column(table, CLASS) &&
         !field_choice(table_cell(table, CLASS), KEYS("HP", "Spot"), &is_spot, error)))
        return false;
    /* Only one GPU can be shared, so 1.5 takes two. */
    draft->wants[0] = (struct mig_want){
        .resource = MIG_GPU_RESOURCE,
        .count = (uint32_t)ceil(gpus),
        .share = gpus < 1 ? (uint32_t)MAX(llround(gpus * MIG_FULL_SHARE), 1) % MIG_FULL_SHARE : 0};
    draft->request.want_count = gpus > 0;
    draft->shape.cpu_milli = llround(cpus * 1000);
    draft->shape.memory_bytes = llround(ldexp(memory_gib, 30));
    draft->has_cpu = cpus > 0;
    draft->has_memory = memory_gib > 0;
    draft->shape.priority = is_spot ? SPOT_PRIORITY : 0;
    return true;
}

static bool read_time(const struct reader *reader, struct table *table, unsigned column,
                      int64_t earliest_ms, int64_t *ms, GError **error)
{
    return reader->dialect.has_dates ? recorded_date_read(reader->trace, table_cell(table, column),
                                                          earliest_ms, ms, error)
                                     : recorded_seconds_read(table, column, ms, error);
}

static bool read_times(const struct reader *reader, struct table *table,
                       struct recorded_times *times, GError **error)
{
    *times = (struct recorded_times){NOT_RECORDED, WAIT_NOT_KNOWN, NOT_RECORDED};
    if (!read_time(reader, table, SUBMIT, 0, &times->created_ms, error))
        return false;
    if (table_has_column(table, SUBMIT) && times->created_ms == NOT_RECORDED)
        return FIELD_FAIL(table_cell(table, SUBMIT), error, "the time of submission");
    if (table_has_column(table, DURATION)) {
        if (!table_time_ms(table, DURATION, &times->ended_ms, error))
            return false;
        times->ended_ms += times->created_ms;
        return true;
    }
    if (!read_time(reader, table, START, times->created_ms, &times->scheduled_ms, error))
        return false;
    for (unsigned column = END; column <= STOP && times->ended_ms == NOT_RECORDED; column++)
        if (!read_time(reader, table, column, times->scheduled_ms, &times->ended_ms, error))
            return false;
    return true;
}

static bool state_is(const struct table *table, const char *state)
{
    return g_ascii_strncasecmp(table_text(table, STATE), state, strlen(state)) == 0;
}

static const char *reason_to_skip(const struct table *table, struct recorded_times times)
{
    /* Slurm gives a job that was cancelled in the queue its end as its start. */
    if (times.scheduled_ms == NOT_RECORDED ||
        (times.scheduled_ms == times.ended_ms && state_is(table, "cancel")) ||
        (times.ended_ms == NOT_RECORDED && state_is(table, "waiting")))
        return NEVER_STARTED;
    if (times.ended_ms == NOT_RECORDED)
        return !*table_text(table, STATE) || state_is(table, "running")
                   ? NULL
                   : "a job that is over, but whose end was not recorded";
    return times.ended_ms < times.scheduled_ms ? "a job that ends before it starts" : NULL;
}

/* For a table of tasks, which has only the time of their launch. */
static bool find_submission(const struct reader *reader, const struct table *table,
                            struct recorded_times *times, const char **user, GError **error)
{
    const struct pai_job *job =
        reader->jobs ? g_hash_table_lookup(reader->jobs, table_text(table, NAME)) : NULL;

    if (reader->jobs && !job)
        return FIELD_FAIL(table_cell(table, NAME), error, "a job that job_table lists");
    if (job && *job->user)
        *user = job->user;
    if (job && job->submitted_ms != NOT_RECORDED) {
        times->created_ms = MIN(job->submitted_ms, times->scheduled_ms);
    } else {
        times->created_ms = times->scheduled_ms;
        times->scheduled_ms = WAIT_NOT_KNOWN;
    }
    return true;
}

/* Instances start together like the pods of a job on several nodes, but may share a node. */
static bool add_instances(struct trace *trace, struct recorded_job job, struct shape_draft *draft,
                          GError **error)
{
    g_autofree char *gang = g_strdup_printf("%s/%zu", job.name, trace->loader->pod_count);

    draft->shape.gang = gang;

    uint32_t shape = shape_draft_finish(draft, trace->loader);

    for (int64_t index = 0; index < job.nodes; index++) {
        g_autofree char *name = g_strdup_printf("%s-%" G_GINT64_FORMAT, job.name, index);

        if (!trace_add_recorded(trace, name, shape, job.times, error))
            return false;
    }
    return true;
}

static bool add_job(const struct reader *reader, struct table *table, struct recorded_job job,
                    struct shape_draft *draft, GError **error)
{
    unsigned size = table_has_column(table, INSTANCES) ? INSTANCES : NODES;

    if (!table_integer(table, size, 0, MAX_NODES, &job.nodes, error))
        return false;
    if (size == INSTANCES && !job.nodes) {
        intake_skip(reader->trace->intake, "a job with no instance");
        return true;
    }
    if (size == INSTANCES && job.nodes > 1)
        return add_instances(reader->trace, job, draft, error);
    job.nodes = MAX(job.nodes, 1);
    if (draft->shape.memory_bytes > INT64_MAX / job.nodes)
        return FIELD_FAIL(table_cell(table, POD_MEMORY_GIB), error, "the memory of one node");
    draft->shape.memory_bytes *= job.nodes;
    return job_pods_add(reader->trace, job, draft, error);
}

static bool read_row(struct table *table, void *data, GError **error)
{
    const struct reader *reader = data;
    const char *task = table_text(table, TASK);
    const char *team = table_text(table, *table_text(table, TEAM) ? TEAM : USER);
    g_autofree char *name = g_strjoin("-", table_text(table, NAME), *task ? task : NULL, NULL);
    struct recorded_job job = {.name = name};
    struct shape_draft draft = {0};

    if (!read_times(reader, table, &job.times, error))
        return false;

    const char *skip = reason_to_skip(table, job.times);

    if (skip) {
        trace_skip_job(reader->trace, skip);
        return true;
    }
    draft.shape.team = unless_empty(team);
    return (table_has_column(table, SUBMIT) ||
            find_submission(reader, table, &job.times, &draft.shape.team, error)) &&
           read_request(reader, table, &draft, error) && add_job(reader, table, job, &draft, error);
}

static bool read_rows(struct table *table, struct reader reader, GError **error)
{
    g_autoptr(GHashTable) models = g_hash_table_new(NULL, NULL);
    const struct loader *loader = reader.trace->loader;

    for (guint i = 0; i < loader->nodes->len; i++)
        if (inventory_node(loader, i)->model)
            g_hash_table_add(models, (gpointer)inventory_node(loader, i)->model);
    reader.node_models = models;
    return table_read(table, read_row, &reader, error);
}

static bool read_helios(struct table *table, struct trace *trace, GError **error)
{
    return read_rows(
        table, (struct reader){.trace = trace, .dialect = {.unit = 1, .has_dates = true}}, error);
}

static bool read_spot(struct table *table, struct trace *trace, GError **error)
{
    return read_rows(table, (struct reader){.trace = trace, .dialect = {.unit = 1}}, error);
}

static bool read_pai(struct table *table, struct trace *trace, GError **error)
{
    const struct value *path = value_get(trace->loader->entry, "job_table");
    g_autoptr(GHashTable) jobs = path ? pai_jobs_read(trace->loader, path, error) : NULL;

    if (path && !jobs)
        return false;
    if (!path)
        input_warn(trace->loader->warnings, (struct location){table_location(table).path, 0},
                   "the tasks arrive when they were launched, after any wait; for the times of "
                   "submission, give the entry \"job_table: pai_job_table.csv\"");
    trace->dated = true; /* Unix times less a constant, which lie weeks after 0. */
    return read_rows(
        table,
        (struct reader){.trace = trace,
                        .dialect = {.unit = 100, .omits_zeros = true, .model_is_assigned = true},
                        .jobs = jobs},
        error);
}

#define COLUMNS(...)                                                                               \
    .columns = (const char *const[COLUMN_COUNT]){__VA_ARGS__}, .column_count = COLUMN_COUNT

/* Their `duration` is not read, since Acme's sometimes includes the wait. */
const struct trace_format helios_format = {
    .layout = {.name = "a Helios or Acme job log",
               COLUMNS([NAME] = "job_id", [TEAM] = "vc", [USER] = "user", [STATE] = "state",
                       [NODES] = "node_num", [GPUS] = "gpu_num", [CPUS] = "cpu_num",
                       [POD_MEMORY_GIB] = "mem_per_pod_gb", [SUBMIT] = "submit_time",
                       [START] = "start_time", [END] = "end_time", [FAIL] = "fail_time",
                       [STOP] = "stop_time"),
               .open_ended = true,
               .required = 1U << NAME | 1U << NODES | 1U << GPUS | 1U << CPUS | 1U << SUBMIT |
                           1U << START | 1U << END},
    .read = read_helios,
    .is_history = true,
};

const struct trace_format alibaba_2020_format = {
    .layout = {.name = "an Alibaba PAI task table",
               COLUMNS([NAME] = "job_name", [TASK] = "task_name", [STATE] = "status",
                       [INSTANCES] = "inst_num", [GPUS] = "plan_gpu", [CPUS] = "plan_cpu",
                       [POD_MEMORY_GIB] = "plan_mem", [MODEL] = "gpu_type", [START] = "start_time",
                       [END] = "end_time"),
               .open_ended = true,
               .required = 1U << NAME | 1U << INSTANCES | 1U << GPUS | 1U << CPUS |
                           1U << POD_MEMORY_GIB | 1U << START | 1U << END,
               .implied_header = "job_name,task_name,inst_num,status,start_time,end_time,plan_cpu,"
                                 "plan_mem,plan_gpu,gpu_type",
               .first_row = "^(.*\n){3}" PAI_STATUS "(\n.*){6}\n*$"},
    .read = read_pai,
    .is_history = true,
};

const struct trace_format alibaba_2026_format = {
    .layout = {.name = "an Alibaba spot job list",
               COLUMNS([NAME] = "job_name", [TEAM] = "organization", [CLASS] = "job_type",
                       [INSTANCES] = "worker_num", [GPUS] = "gpu_request", [CPUS] = "cpu_request",
                       [MODEL] = "gpu_model", [SUBMIT] = "submit_time", [DURATION] = "duration"),
               .open_ended = true,
               .required = 1U << NAME | 1U << INSTANCES | 1U << GPUS | 1U << CPUS | 1U << SUBMIT |
                           1U << DURATION | 1U << MODEL},
    .read = read_spot,
    .is_history = true,
};
