/* cluster_job_log of Microsoft's Philly traces: a JSON list of jobs, each with its attempts. */
#include "traces/history/dates.h"
#include "traces/input/objects.h"

/* Judged by the stream's first chunk. */
static bool philly_log_is(const struct stream *stream)
{
    return g_regex_match_simple("\\A\\s*(\\[\\s*)?\\{[^{]*\"(jobid|attempts|submitted_time)\"\\s*:",
                                stream->data, G_REGEX_RAW, 0);
}

static bool read_date(struct trace *trace, const struct value *map, const char *key,
                      int64_t earliest_ms, int64_t *ms, GError **error)
{
    const struct value *date = value_get(map, key);

    *ms = NOT_RECORDED;
    return !date || recorded_date_read(trace, value_field(date), earliest_ms, ms, error);
}

static const char *reason_to_skip(const struct value *attempt, struct recorded_times times)
{
    if (times.scheduled_ms == NOT_RECORDED || (times.ended_ms == NOT_RECORDED && attempt->next))
        return "an attempt whose start or end was not recorded";
    if (times.ended_ms != NOT_RECORDED && times.ended_ms < times.scheduled_ms)
        return "an attempt that ends before it starts";
    return value_first(value_get(attempt, "detail")) ? NULL : "an attempt that lists no server";
}

static bool add_attempt(struct trace *trace, struct recorded_job job, const struct value *servers,
                        const char *team, GError **error)
{
    int64_t index = 0;

    job.nodes = (int64_t)servers->count;
    FOR_EACH_CHILD(server, servers) {
        struct shape_draft draft = {.shape.team = unless_empty(team)};
        const struct value *gpus = NULL;

        if (!value_expect(server, VALUE_MAP, error) ||
            !value_require(server, "gpus", &gpus, error) ||
            !value_expect(gpus, VALUE_LIST, error) ||
            !shape_draft_add(&draft, (struct resource_name){RESOURCE_DEVICE, MIG_GPU_RESOURCE},
                             (int64_t)gpus->count, gpus->at, error) ||
            !job_pods_add_one(trace, &job, index++, &draft, error))
            return false;
    }
    return true;
}

/* An attempt arrives when the one before it ended, and the first when the job was submitted. */
static bool add_attempts(struct trace *trace, const struct value *job, int64_t arrival_ms,
                         GError **error)
{
    const char *id = value_text(job, "jobid", "");
    const char *team = value_text(job, "vc", value_text(job, "user", ""));
    unsigned number = 0;

    FOR_EACH_CHILD(attempt, value_get(job, "attempts")) {
        g_autofree char *name = ++number > 1 ? g_strdup_printf("%s.%u", id, number) : g_strdup(id);
        const struct value *servers = value_get(attempt, "detail");
        struct recorded_times times = {.created_ms = arrival_ms};

        if (!value_expect(attempt, VALUE_MAP, error) || !value_expect(servers, VALUE_LIST, error) ||
            !read_date(trace, attempt, "start_time", arrival_ms, &times.scheduled_ms, error) ||
            !read_date(trace, attempt, "end_time", times.scheduled_ms, &times.ended_ms, error))
            return false;

        const char *skip = reason_to_skip(attempt, times);

        trace->intake->read++;
        times.created_ms = MIN(arrival_ms, times.scheduled_ms);
        if (arrival_ms == NOT_RECORDED)
            times = (struct recorded_times){times.scheduled_ms, WAIT_NOT_KNOWN, times.ended_ms};
        if (skip)
            trace_skip_job(trace, skip);
        else if (!add_attempt(trace, (struct recorded_job){.name = name, .times = times}, servers,
                              team, error))
            return false;
        arrival_ms = times.ended_ms;
    }
    return true;
}

static bool take_job(void *data, const struct value *job, const struct value *list, GError **error)
{
    struct trace *trace = data;
    const struct value *attempts = value_get(job, "attempts");
    const struct value *id = NULL;
    int64_t submitted_ms = 0;

    (void)list;
    if (!value_expect(job, VALUE_MAP, error) || !value_require(job, "jobid", &id, error) ||
        !value_expect(attempts, VALUE_LIST, error) ||
        !read_date(trace, job, "submitted_time", 0, &submitted_ms, error))
        return false;
    if (!value_first(attempts)) {
        trace->intake->read++;
        trace_skip_job(trace, NEVER_STARTED);
    }
    return add_attempts(trace, job, submitted_ms, error);
}

static bool philly_log_read(struct stream *stream, struct trace *trace, GError **error)
{
    trace->intake->format = "a Philly job log";
    trace->intake->unit = "record";
    return objects_read(stream, &(struct object_sink){.take = take_job, .data = trace}, error);
}

const struct trace_format philly_log_format = {.recognises = philly_log_is,
                                               .read_stream = philly_log_read};
