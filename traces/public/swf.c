/* The Standard Workload Format of the Parallel Workloads Archive. A processor is a CPU. */
#include <math.h>
#include <string.h>

#include "traces/history/arrivals.h"

#define BLANKS " \t"
#define LARGEST_NUMBER 3e10 /* As seconds, it is within TIME_LIMIT_MS. */
#define WHOLE_JOB G_MAXUINT

/* The fields that are read. The format counts them from 1. */
enum {
    JOB,
    SUBMIT,
    WAIT,
    RUN,
    ALLOCATED,
    REQUESTED = 7,
    MEMORY_KIB = 9, /* Requested, for each processor. */
    STATUS,
    USER,
    GROUP,
    FIELD_COUNT = 18
};

enum {
    FIRST_PARTIAL_STATUS = 2,
    LAST_PARTIAL_STATUS = 4,
    CANCELLED,
};

static const char *const field_names[FIELD_COUNT] = {
    [JOB] = "the job number",
    [SUBMIT] = "the submit time",
    [WAIT] = "the wait time",
    [RUN] = "the run time",
    [ALLOCATED] = "the number of allocated processors",
    [REQUESTED] = "the number of requested processors",
    [MEMORY_KIB] = "the requested memory",
    [STATUS] = "the status",
    [USER] = "the user",
    [GROUP] = "the group",
};

struct reader {
    struct trace *trace;
    /* From a job's number to WHOLE_JOB or, if it came in parts, to its pod's index plus one. */
    GHashTable *jobs;
};

/* Judged by the stream's first chunk. */
static bool swf_is(const struct stream *stream)
{
    const char *line = stream->data + strspn(stream->data, BLANKS "\r\n");

    while (*line == ';') {
        line += strcspn(line, "\r\n");
        line += strspn(line, BLANKS "\r\n");
    }
    return g_regex_match_simple("\\A(-?[0-9.]+[ \\t]+){17}-?[0-9]", line, G_REGEX_RAW, 0) ||
           g_regex_match_simple("\\A\\s*; *Version: *2", stream->data, G_REGEX_RAW, 0);
}

static bool read_fields(char *line, struct location at, double *fields, GError **error)
{
    size_t count = 0;

    for (; *line; count++) {
        struct field field = {count < FIELD_COUNT ? field_names[count] : NULL, line, at};

        line += strcspn(line, BLANKS);
        if (*line)
            *line++ = '\0';
        line += strspn(line, BLANKS);
        if (field.name &&
            !field_real(field, -LARGEST_NUMBER, LARGEST_NUMBER, &fields[count], error))
            return false;
    }
    return count == FIELD_COUNT ||
           INPUT_FAIL(error, at, "the line has %zu fields; the Standard Workload Format has %d",
                      count, FIELD_COUNT);
}

static double processors(const double *fields)
{
    return fields[fields[ALLOCATED] > 0 ? ALLOCATED : REQUESTED];
}

static const char *reason_to_skip(const double *fields)
{
    if (fields[STATUS] == CANCELLED &&
        (fields[RUN] < 0 || (fields[RUN] == 0 && fields[ALLOCATED] <= 0)))
        return NEVER_STARTED;
    if (fields[SUBMIT] < 0 || fields[RUN] < 0 || processors(fields) <= 0)
        return "a job whose submit time, run time or processors are unknown";
    return NULL;
}

static bool add_job(struct trace *trace, const double *fields, struct location at, GError **error)
{
    struct phrase team = fields[GROUP] >= 0 ? phrase_printf("%.0f", fields[GROUP])
                                            : phrase_printf("user-%.0f", fields[USER]);
    struct shape_draft draft = {
        .shape = {.team = fields[GROUP] >= 0 || fields[USER] >= 0 ? team.text : NULL,
                  .life.splits = processors(fields) > 1}};
    double bytes = MIN(fields[MEMORY_KIB] * 1024 * processors(fields), 2.0 * QUANTITY_LIMIT);
    int64_t submitted_ms = llround(fields[SUBMIT] * 1000);
    int64_t started_ms = submitted_ms + llround(MAX(fields[WAIT], 0) * 1000);
    struct recorded_times times = {submitted_ms, fields[WAIT] < 0 ? WAIT_NOT_KNOWN : started_ms,
                                   started_ms + llround(fields[RUN] * 1000)};

    return shape_draft_add(&draft, (struct resource_name){RESOURCE_CPU, "cpu"},
                           llround(processors(fields) * 1000), at, error) &&
           (bytes <= 0 || shape_draft_add(&draft, (struct resource_name){RESOURCE_MEMORY, "memory"},
                                          llround(bytes), at, error)) &&
           trace_add_recorded(trace, FORMATTED("%.0f", fields[JOB]),
                              shape_draft_finish(&draft, trace->loader), times, error);
}

/* A preempted job may have a line for each of its parts, a line that sums them, or both. */
static bool take_job(struct reader *reader, const double *fields, struct location at,
                     GError **error)
{
    struct trace *trace = reader->trace;
    gpointer number = GSIZE_TO_POINTER((gsize)llround(fields[JOB]));
    guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(reader->jobs, number));
    bool is_part = fields[STATUS] >= FIRST_PARTIAL_STATUS && fields[STATUS] <= LAST_PARTIAL_STATUS;

    if (earlier && is_part && earlier != WHOLE_JOB) {
        struct pod *pod = pod_at(trace->pods, earlier - 1);

        pod->duration_ms += llround(MAX(fields[RUN], 0) * 1000);
        return pod->duration_ms <= TIME_LIMIT_MS ||
               INPUT_FAIL(error, at, "the parts of this job run for more than 1,100 years");
    }
    if (earlier && (is_part || earlier != WHOLE_JOB))
        return true;
    if (reason_to_skip(fields)) {
        trace_skip_job(trace, reason_to_skip(fields));
        return true;
    }
    g_hash_table_insert(reader->jobs, number,
                        GUINT_TO_POINTER(is_part ? trace->pods->len + 1 : WHOLE_JOB));
    return add_job(trace, fields, at, error);
}

static bool read_line(char *line, struct location at, void *data, GError **error)
{
    struct reader *reader = data;
    double fields[FIELD_COUNT] = {0};

    line[strcspn(line, ";")] = '\0';
    line += strspn(line, BLANKS);
    if (!*line)
        return true;
    reader->trace->intake->read++;
    return read_fields(line, at, fields, error) && take_job(reader, fields, at, error);
}

static bool swf_read(struct stream *stream, struct trace *trace, GError **error)
{
    g_autoptr(GHashTable) jobs = g_hash_table_new(NULL, NULL);
    struct location file = {stream->path, 0};

    trace->intake->format = "a Standard Workload Format log";
    if (!stream_read_lines(stream, read_line, &(struct reader){trace, jobs}, error))
        return false;
    if (!trace->intake->read)
        input_warn(trace->loader->warnings, file, "there are no jobs below the comments");
    return arrivals_interpret_numbers(trace, file, error);
}

const struct trace_format swf_format = {.recognises = swf_is, .read_stream = swf_read};
