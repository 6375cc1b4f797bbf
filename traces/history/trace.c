#include "traces/history/trace.h"

void trace_skip_job(struct trace *trace, const char *reason)
{
    const char *name = g_str_equal(reason, NEVER_STARTED) ? "never-started" : "incomplete-records";

    (loader_ignores(trace->loader, name) ? intake_skip : intake_skip_work)(trace->intake, reason);
}

int64_t recorded_times_apply(struct recorded_times times, int64_t from_ms, struct pod *pod)
{
    bool has_wait = times.created_ms != NOT_RECORDED && times.scheduled_ms >= from_ms;
    /* The clocks of two machines may disagree. */
    int64_t started_ms = MAX(MAX(times.scheduled_ms, times.created_ms), 0);

    /* The part of a wait that lies before the recording is not replayed. */
    pod->arrival_ms = CLAMP(from_ms, MAX(times.created_ms, 0), started_ms);
    if (times.ended_ms != NOT_RECORDED)
        pod->duration_ms = MAX(times.ended_ms - started_ms, 0);
    return has_wait ? started_ms - pod->arrival_ms : NOT_RECORDED;
}

uint32_t shape_never_started(struct loader *loader, uint32_t shape)
{
    struct shape own = *shapes_get(loader->shapes, shape);

    own.life.has_no_duration = own.life.controller != CONTROLLER_DEPLOYMENT &&
                               own.life.controller != CONTROLLER_DAEMON_SET;
    return shapes_add(loader->shapes, &own);
}

void trace_note_wait(struct trace *trace, struct pod *pod, int64_t wait_ms)
{
    pod->has_recorded_wait = wait_ms != NOT_RECORDED;
    if (pod->has_recorded_wait)
        g_array_append_vals(trace->intake->waits_ms, &(double){(double)wait_ms}, 1);
}

bool trace_add_recorded(struct trace *trace, const char *name, uint32_t shape,
                        struct recorded_times times, GError **error)
{
    struct pod pod = {.duration_ms = RUNS_TO_THE_END, .name = name, .shape = shape};
    int64_t wait_ms = recorded_times_apply(times, trace->from_ms, &pod);
    bool was_over = times.ended_ms != NOT_RECORDED && times.ended_ms < trace->from_ms;

    if (MAX(times.ended_ms, times.scheduled_ms) - pod.arrival_ms > TIME_LIMIT_MS)
        return INPUT_FAIL(error, ((struct location){trace->intake->path, 0}),
                          "the dates of \"%s\" lie more than 1,100 years apart; check their years",
                          SHOWN(name));
    trace_note_wait(trace, &pod, wait_ms);
    trace->begins_running |= times.created_ms == NOT_RECORDED;
    trace->intake->never_scheduled += times.created_ms != NOT_RECORDED &&
                                      times.scheduled_ms == NOT_RECORDED && !trace->as_state &&
                                      !was_over;
    return pods_add(trace->loader, trace->pods, pod, (struct location){trace->intake->path, 0},
                    error);
}

bool job_pods_add_one(struct trace *trace, struct recorded_job *job, int64_t index,
                      struct shape_draft *draft, GError **error)
{
    struct loader *loader = trace->loader;
    g_autofree char *numbered =
        job->nodes > 1 ? g_strdup_printf("%s-%" G_GINT64_FORMAT, job->name, index) : NULL;

    if (job->nodes > 1 && !job->gang)
        job->gang = arena_printf(loader->arena, "%s/%zu", job->name, loader->pod_count);
    draft->shape.gang = job->gang;
    draft->shape.needs_own_node = job->nodes > 1;
    return trace_add_recorded(trace, numbered ? numbered : job->name,
                              shape_draft_finish(draft, loader), job->times, error);
}

static int64_t part_of(int64_t total, int64_t nodes, int64_t index)
{
    return total / nodes + (index < total % nodes);
}

static void keep_part(struct shape_draft *draft, int64_t nodes, int64_t index)
{
    struct mig_request_spec *request = &draft->request;
    int64_t core = draft->shape.cpu_milli % 1000 ? 1 : 1000; /* Whole cores stay whole. */
    size_t kept = 0;

    draft->shape.cpu_milli = part_of(draft->shape.cpu_milli / core, nodes, index) * core;
    draft->shape.memory_bytes = part_of(draft->shape.memory_bytes, nodes, index);
    for (size_t i = 0; i < request->want_count; i++) {
        struct mig_want want = draft->wants[i];

        if (!want.share)
            want.count = (uint32_t)part_of(want.count, nodes, index);
        if (want.count)
            draft->wants[kept++] = want;
    }
    request->want_count = kept;
    kept = 0;
    for (size_t i = 0; i < request->counter_count; i++) {
        struct mig_counter counter = draft->counters[i];

        counter.amount = part_of(counter.amount, nodes, index);
        if (counter.amount)
            draft->counters[kept++] = counter;
    }
    request->counter_count = kept;
    if (!request->want_count)
        request->model_count = 0;
}

bool job_pods_add(struct trace *trace, struct recorded_job job, const struct shape_draft *totals,
                  GError **error)
{
    for (int64_t index = 0; index < job.nodes; index++) {
        struct shape_draft draft = *totals;

        if (job.nodes > 1)
            keep_part(&draft, job.nodes, index);
        if (!job_pods_add_one(trace, &job, index, &draft, error))
            return false;
    }
    return true;
}
