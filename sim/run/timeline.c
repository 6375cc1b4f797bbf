#include "sim/run/timeline.h"

#include <math.h>
#include <string.h>

#include "migpolicy/health.h"
#include "sim/figures/snapshots.h"

#define SAMPLES_PER_STEP 15
#define SHORTEST_WAIT_S 0.01
#define WAITS_PER_DECADE 16

struct recording {
    struct timeline *timeline;
    const int64_t *span_ms;
};

double timeline_wait_s(unsigned step)
{
    return step ? SHORTEST_WAIT_S * pow(10, (double)step / WAITS_PER_DECADE) : 0;
}

double timeline_time_s(const struct timeline *timeline, unsigned step)
{
    return timeline->span_s[0] +
           (step + 0.5) * (timeline->span_s[1] - timeline->span_s[0]) / TIMELINE_STEPS;
}

void timeline_span(const struct run_result *runs, size_t count, int64_t span_ms[2])
{
    span_ms[0] = runs->window_ms[0];
    span_ms[1] = span_ms[0] + 1000;
    for (const struct run_result *run = runs; run < runs + count; run++)
        span_ms[1] =
            MAX(span_ms[1], MIN(run->end_ms, run->window_ms[1] + llround(run->pods.max_s * 1000)));
}

static enum slice_use use_of(const struct mig_model *model, const struct mig_device_status *device,
                             unsigned row)
{
    unsigned profile = device->instance.profile;
    unsigned slice = row * model->memory_slices / TIMELINE_ROWS;

    if (device->share_used && device->share_used < MIG_FULL_SHARE)
        return row * MIG_FULL_SHARE < device->share_used * TIMELINE_ROWS ? SLICE_OF_SHARE
                                                                         : SLICE_FREE;
    if (!device->used_replicas && !device->share_used)
        return SLICE_FREE;
    if (profile == MIG_WHOLE_GPU)
        return SLICE_OF_WHOLE;

    unsigned size = model->profiles[profile].memory_slices;

    if (slice < device->instance.start || slice >= device->instance.start + size)
        return SLICE_FREE;
    return 8 * size <= model->memory_slices   ? SLICE_OF_EIGHTH
           : 4 * size <= model->memory_slices ? SLICE_OF_QUARTER
           : 2 * size <= model->memory_slices ? SLICE_OF_HALF
                                              : SLICE_OF_WHOLE;
}

static bool is_unusable(const struct mig_cluster *cluster, uint32_t node, unsigned gpu,
                        unsigned row)
{
    const struct mig_gpu_status *status = mig_gpu_status(cluster, node, gpu);
    const struct mig_geometry *geometry = mig_node_geometry(cluster, node);
    unsigned slice = row * mig_node_spec(cluster, node)->model->memory_slices / TIMELINE_ROWS;

    if (status->withheld || !status->stranded_units || status->stranded_units == MIG_GPU_UNITS)
        return status->withheld || status->stranded_units;
    return (status->dynamic ? mig_stranded_slices(geometry, status->state)
                            : ~mig_used_slices(geometry, status->state)) >>
               slice &
           1;
}

static void draw_gpu(const struct mig_cluster *cluster, uint32_t node, unsigned gpu, unsigned step,
                     struct drawn_gpu *drawn)
{
    const struct mig_node_spec *spec = mig_node_spec(cluster, node);
    struct mig_device_status devices[MIG_MAX_SLICES];
    size_t count = mig_gpu_devices(cluster, node, gpu, devices);

    if (!drawn->name)
        drawn->name = g_intern_string(phrase_printf("%s/%u", SHOWN(spec->name), gpu).text);
    for (unsigned row = 0; row < TIMELINE_ROWS; row++) {
        enum slice_use use = SLICE_FREE;

        for (size_t i = 0; i < count && use == SLICE_FREE; i++)
            use = use_of(spec->model, &devices[i], row);
        if (use == SLICE_FREE && is_unusable(cluster, node, gpu, row))
            use = mig_node_service(cluster, node) == MIG_ABSENT ? SLICE_ABSENT : SLICE_UNUSABLE;
        drawn->slices[row * TIMELINE_STEPS + step] = (char)('0' + use);
    }
}

static void take(void *data, const struct snapshot *snapshot)
{
    struct timeline *timeline = ((struct recording *)data)->timeline;
    const struct mig_cluster *cluster = snapshot->cluster;
    unsigned step = snapshot->number / SAMPLES_PER_STEP;

    timeline->allocation[step] += snapshot->allocation / SAMPLES_PER_STEP;
    timeline->present_gpus[step] += (double)snapshot->present_gpus / SAMPLES_PER_STEP;
    timeline->fragmentation[step] += snapshot->fragmentation / SAMPLES_PER_STEP;
    if (snapshot->number % SAMPLES_PER_STEP != SAMPLES_PER_STEP / 2)
        return;
    timeline->gpu_count = MIN(mig_gpu_count(cluster), TIMELINE_GPUS);
    for (uint32_t i = 0, node = 0; i < timeline->gpu_count; i++) {
        uint32_t gpu = i * mig_gpu_count(cluster) / timeline->gpu_count;

        while (gpu >= mig_node_status(cluster, node)->first_gpu +
                          mig_node_status(cluster, node)->gpu_count)
            node++;
        draw_gpu(cluster, node, gpu - mig_node_status(cluster, node)->first_gpu, step,
                 &timeline->gpus[i]);
    }
}

/* `changes` gets differences, so that a long wait costs no more than a short one. */
static void add_from(double *changes, const int64_t *span_ms, int64_t at_ms, double more)
{
    double at = (double)(CLAMP(at_ms, span_ms[0], span_ms[1]) - span_ms[0]) * TIMELINE_STEPS /
                (double)(span_ms[1] - span_ms[0]);
    size_t step = (size_t)at;

    changes[step] += more * (1 - (at - (double)step));
    changes[step + 1] += more * (at - (double)step);
}

static void note_quota(void *data, const char *team, int64_t now_ms, double gpus)
{
    const struct recording *recording = data;

    for (unsigned i = 0; i < recording->timeline->team_count; i++)
        if (recording->timeline->teams[i].name == team)
            add_from(recording->timeline->teams[i].gpus, recording->span_ms, now_ms, gpus);
}

static void sum_changes(double *changes, double *out)
{
    for (size_t step = 0; step < TIMELINE_STEPS; step++) {
        changes[step + 1] += changes[step];
        out[step] = round(changes[step] * 1e4) / 1e4 + 0;
    }
}

static void conclude(void *data, const struct outcomes *outcomes)
{
    const struct recording *recording = data;
    struct timeline *timeline = recording->timeline;
    double changes[TIMELINE_STEPS + 2] = {0};
    double pods = 0;

    for (uint32_t i = 0; i < outcomes->submitted; i++) {
        int64_t arrival_ms = pod_at(outcomes->pods, i)->arrival_ms;
        double wait_s =
            (double)(MIN(outcomes->wait_end_ms[i], outcomes->end_ms) - arrival_ms) / 1000;

        if (!outcomes_has_wait(outcomes, i))
            continue;
        if (outcomes->wait_end_ms[i] > arrival_ms) {
            add_from(changes, recording->span_ms, arrival_ms, 1);
            add_from(changes, recording->span_ms, outcomes->wait_end_ms[i], -1);
        }
        pods += i >= outcomes->warmed_up;
        if (i >= outcomes->warmed_up && wait_s > 0)
            timeline->waited_over[(size_t)CLAMP(
                ceil(log10(wait_s / SHORTEST_WAIT_S) * WAITS_PER_DECADE) - 1, 0,
                TIMELINE_WAITS - 1)]++;
    }
    sum_changes(changes, timeline->pending);
    for (unsigned i = 0; i < timeline->team_count; i++)
        sum_changes(timeline->teams[i].gpus, timeline->teams[i].gpus);
    for (size_t step = TIMELINE_WAITS - 1; step-- > 0;)
        timeline->waited_over[step] += timeline->waited_over[step + 1];
    for (size_t step = 0; step < TIMELINE_WAITS; step++)
        timeline->waited_over[step] /= MAX(pods, 1);
}

static int longest_wait_first(const void *a, const void *b)
{
    return THREE_WAY(((const struct pod_figures *)b)->total_s,
                     ((const struct pod_figures *)a)->total_s);
}

void timeline_choose_teams(const struct run_result *run, struct timeline *out)
{
    g_autoptr(GArray) teams = g_array_copy(run->by[BY_TEAM]);

    if (teams->len > TIMELINE_TEAMS)
        g_array_sort(teams, longest_wait_first);
    for (guint i = 0; i < teams->len && out->team_count < TIMELINE_TEAMS; i++)
        if (g_array_index(teams, struct pod_figures, i).quota.is_known)
            out->teams[out->team_count++].name = g_array_index(teams, struct pod_figures, i).key;
}

bool timeline_take(struct replay replay, const int64_t span_ms[2], struct timeline *out,
                   GError **error)
{
    struct recording recording = {out, span_ms};
    struct run_result result = {0};

    out->span_s[0] = (double)span_ms[0] / 1000;
    out->span_s[1] = (double)span_ms[1] / 1000;
    replay.snapshots = &(struct snapshots){TIMELINE_STEPS * SAMPLES_PER_STEP, take,     &recording,
                                           {span_ms[0], span_ms[1]},          conclude, note_quota};

    bool played = replay_run(&replay, &result, error);

    run_result_clear(&result);
    return played;
}

void json_timeline(yajl_gen json, const struct timeline *timeline)
{
    json_open_map(json, NULL);
    json_reals(json, "span_seconds", timeline->span_s, 2);
    json_reals(json, "allocation", timeline->allocation, TIMELINE_STEPS);
    json_reals(json, "fragmentation", timeline->fragmentation, TIMELINE_STEPS);
    json_reals(json, "present_gpus", timeline->present_gpus, TIMELINE_STEPS);
    json_reals(json, "pending", timeline->pending, TIMELINE_STEPS);
    json_reals(json, "waited_over", timeline->waited_over, TIMELINE_WAITS);
    json_open_map(json, "slices");
    for (unsigned i = 0; i < timeline->gpu_count; i++)
        json_text(json, timeline->gpus[i].name, timeline->gpus[i].slices);
    json_close_map(json);
    json_open_map(json, "quota_use");
    for (unsigned i = 0; i < timeline->team_count; i++)
        json_reals(json, timeline->teams[i].name, timeline->teams[i].gpus, TIMELINE_STEPS);
    json_close_map(json);
    json_close_map(json);
}

#define SLICE_DIGITS "01234567"
_Static_assert(sizeof SLICE_DIGITS - 1 == SLICE_USES, "each use of a slice needs its digit");

static bool read_series(const struct value *stored, const char *key, double *values, size_t count,
                        GError **error)
{
    const struct value *list = NULL;

    return value_require(stored, key, &list, error) && value_reals(list, values, count, error);
}

bool timeline_read(const struct value *stored, struct timeline *out, GError **error)
{
    FOR_EACH_CHILD(gpu, value_get(stored, "slices")) {
        if (out->gpu_count == TIMELINE_GPUS ||
            strspn(gpu->text, SLICE_DIGITS) != sizeof out->gpus->slices - 1)
            return FIELD_FAIL(value_field(gpu), error, "the slices as migsim wrote them");
        out->gpus[out->gpu_count].name = g_intern_string(gpu->name);
        memcpy(out->gpus[out->gpu_count++].slices, gpu->text, sizeof out->gpus->slices - 1);
    }
    FOR_EACH_CHILD(team, value_get(stored, "quota_use")) {
        if (out->team_count == TIMELINE_TEAMS)
            return FIELD_FAIL(value_field(team), error, "the teams as migsim wrote them");
        out->teams[out->team_count].name = g_intern_string(team->name);
        if (!value_reals(team, out->teams[out->team_count++].gpus, TIMELINE_STEPS, error))
            return false;
    }
    return read_series(stored, "span_seconds", out->span_s, 2, error) &&
           (!value_get(stored, "present_gpus") ||
            read_series(stored, "present_gpus", out->present_gpus, TIMELINE_STEPS, error)) &&
           read_series(stored, "allocation", out->allocation, TIMELINE_STEPS, error) &&
           read_series(stored, "fragmentation", out->fragmentation, TIMELINE_STEPS, error) &&
           read_series(stored, "pending", out->pending, TIMELINE_STEPS, error) &&
           read_series(stored, "waited_over", out->waited_over, TIMELINE_WAITS, error);
}
