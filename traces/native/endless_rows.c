#include "traces/native/endless_rows.h"

#include "traces/requests/shape_draft.h"

static bool explains(const struct lifecycle *life)
{
    return life->controller == CONTROLLER_DEPLOYMENT || life->controller == CONTROLLER_DAEMON_SET ||
           life->deadline_ms || life->lifetime_ms;
}

/* A pod that is held back for good takes nothing. */
static bool is_in_doubt(const struct trace *trace, const struct pod *pod)
{
    const struct shape *shape = shapes_get(trace->loader->shapes, pod->shape);

    return pod->duration_ms == RUNS_TO_THE_END && !explains(&shape->life) && !shape->gate;
}

void endless_rows_note(struct endless_rows *rows, const struct trace *trace, struct location at)
{
    guint last = trace->pods->len - 1;

    if (rows->count == ENDLESS_ROWS_NAMED || !is_in_doubt(trace, pod_at(trace->pods, last)))
        return;
    rows->pods[rows->count] = last;
    rows->at[rows->count++] = at;
}

/* An instance weighs its memory slices, on the first model that has it. */
static double device_gpus(const struct loader *loader, const char *resource)
{
    char name[MIG_RESOURCE_NAME_SIZE];

    for (guint i = 0; i < loader->models->len; i++) {
        const struct mig_model *model = loader->models->pdata[i];

        for (size_t j = 0; j < model->profile_count; j++) {
            mig_profile_resource(&model->profiles[j], name);
            if (g_str_equal(name, resource))
                return (double)model->profiles[j].memory_slices / model->memory_slices;
        }
    }
    return 1;
}

/* By request. Free it with g_free(). */
static double *weigh_requests(const struct loader *loader)
{
    double *gpus = g_new0(double, shapes_request_count(loader->shapes));

    for (uint32_t i = 0; i < shapes_request_count(loader->shapes); i++) {
        const struct mig_request_spec *request = shapes_request(loader->shapes, i);

        for (size_t j = 0; j < request->want_count; j++) {
            const struct mig_want *want = &request->wants[j];

            gpus[i] += want->count * (want->share ? (double)want->share / MIG_FULL_SHARE
                                                  : device_gpus(loader, want->resource));
        }
    }
    return gpus;
}

/* When the last pod that has a duration would end if none waited; -1 if none has one. */
static int64_t last_end_ms(const GArray *pods)
{
    int64_t end_ms = -1;

    for (guint i = 0; i < pods->len; i++)
        if (pod_at(pods, i)->duration_ms != RUNS_TO_THE_END)
            end_ms = MAX(end_ms, pod_at(pods, i)->arrival_ms + pod_at(pods, i)->duration_ms);
    return end_ms;
}

struct toll {
    guint64 rows;
    double share; /* Of the GPU time that all rows ask for up to the last end. */
};

static struct toll find_toll(const struct trace *trace, int64_t end_ms)
{
    g_autofree double *gpus = weigh_requests(trace->loader);
    struct toll toll = {0};
    double all = 0;

    for (guint i = 0; i < trace->pods->len; i++) {
        const struct pod *pod = pod_at(trace->pods, i);
        int64_t run_ms = pod->duration_ms == RUNS_TO_THE_END ? MAX(end_ms - pod->arrival_ms, 0)
                                                             : pod->duration_ms;
        double own = gpus[shapes_get(trace->loader->shapes, pod->shape)->request] * (double)run_ms;

        all += own;
        if (is_in_doubt(trace, pod)) {
            toll.rows++;
            toll.share += own;
        }
    }
    toll.share = all > 0 ? toll.share / all : 0;
    return toll;
}

static bool entry_explains(const struct trace *trace)
{
    struct lifecycle life = {0};

    return trace->default_duration_ms != RUNS_TO_THE_END ||
           value_get(trace->loader->scenario, "fill") ||
           (lifecycle_read(trace->loader->entry, &life, NULL) && explains(&life));
}

void endless_rows_warn(const struct endless_rows *rows, const struct trace *trace)
{
    int64_t end_ms = rows->count && !entry_explains(trace) ? last_end_ms(trace->pods) : -1;

    if (end_ms < 0)
        return;

    struct toll toll = find_toll(trace, end_ms);
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);

    for (unsigned i = 0; i < rows->count; i++)
        g_string_append_printf(names, "%s\"%s\"%s", i ? ", " : "",
                               SHOWN(pod_name(pod_at(trace->pods, rows->pods[i]), name)),
                               i ? FORMATTED(" (line %zu)", rows->at[i].line) : "");
    if (toll.rows > rows->count)
        g_string_append_printf(names, " and %s", COUNTED(toll.rows - rows->count, "more row"));
    input_warn(trace->loader->warnings, *rows->at,
               "without a duration, %s will run for ever, and take %.3g%% of the file's GPU time. "
               "Remove a job that never ran, and give a service \"recreated_by\" with the value "
               "deployment",
               names->str, 100 * toll.share);
}
