#include "traces/pods/job_pods.h"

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
