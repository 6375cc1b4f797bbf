#include "traces/workload/source.h"

#include "traces/history/recording_start.h"
#include "traces/kube/peers/specs.h"
#include "traces/requests/lost_units.h"
#include "traces/speed/recorded.h"
#include "traces/synthetic/inline_pods.h"
#include "traces/workload/as_mig.h"
#include "traces/workload/formats.h"
#include "traces/workload/gangs.h"
#include "traces/workload/kept_files.h"

/* The pods of a job on several nodes come from one row, but each Kubernetes pod is an object. */
static void skip_pod(const struct trace *trace, const struct pod *pod, const char **last_gang)
{
    struct intake *intake = trace->intake;
    const char *gang = shapes_get(trace->loader->shapes, pod->shape)->gang;
    bool is_same_row =
        gang && g_strcmp0(gang, *last_gang) == 0 && !g_str_equal(intake->unit, "object");

    if (!is_same_row && intake->skipped < intake->read)
        intake_skip(intake, "ended before \"from\"");
    intake->pods--;
    *last_gang = gang;
}

static void cut_at(struct trace *trace, int64_t from_ms)
{
    const char *last_gang = NULL;
    guint kept = 0;

    for (guint i = 0; i < trace->pods->len; i++) {
        struct pod pod = *pod_at(trace->pods, i);
        int64_t before_ms = MAX(from_ms - pod.arrival_ms, 0);

        if (pod.duration_ms != RUNS_TO_THE_END && before_ms && pod.duration_ms <= before_ms) {
            if (trace->intake)
                skip_pod(trace, &pod, &last_gang);
            continue;
        }
        trace->begins_running |= before_ms > 0;
        pod.arrival_ms += before_ms;
        pod.duration_ms -= pod.duration_ms == RUNS_TO_THE_END ? 0 : before_ms;
        *pod_at(trace->pods, kept++) = pod;
    }
    g_array_set_size(trace->pods, kept);
}

/* A history shows every pod only from the start of its recording. Of the time before, it has just
 * the pods that lived on, and averages over that time mean nothing. If the start is known, drop the
 * pods that ended before it, and let older ones arrive at it with what is left of their duration.
 * If not, refuse a history that old pods stretch. */
static bool apply_start_of_recording(struct trace *trace, const struct value *entry, GError **error)
{
    const struct value *from = value_get(entry, "from");

    if (from && !trace->dated)
        return INPUT_FAIL(error, from->at, "\"from\" is for a file whose pods have dates");
    if (trace->dated && trace->from_ms)
        cut_at(trace, trace->from_ms);
    return trace->from_ms || !trace->dated || !trace->intake || !trace->loader->nodes->len ||
           recording_check_stretch(trace->pods, entry->at, error);
}

static bool entry_defaults_read(struct loader *loader, const struct value *entry,
                                struct entry_defaults *out, GError **error)
{
    out->states_split = value_get(entry, "split_job") != NULL;
    return as_mig_read(loader, value_get(entry, "as_mig"), &out->as_mig, error) &&
           lifecycle_read(entry, &out->life, error) &&
           speed_traits_read(loader, entry, &out->speed, error) &&
           value_get_text(entry, "namespace", &out->space, error) &&
           value_get_text(entry, "team", &out->team, error) &&
           value_get_text(entry, "queue", &out->queue, error) &&
           value_get_boolean(entry, "split_job", &out->life.splits, error);
}

/* The number of the amended shape. */
static uint32_t entry_defaults_apply(struct loader *loader, const struct entry_defaults *defaults,
                                     uint32_t number)
{
    struct shape shape = *shapes_get(
        loader->shapes, defaults->as_mig ? as_mig_shape(loader, defaults->as_mig, number) : number);

    if (!shape.life.controller)
        shape.life.controller = defaults->life.controller;
    if (!shape.life.deadline_ms)
        shape.life.deadline_ms = defaults->life.deadline_ms;
    if (!shape.life.has_timeout) {
        shape.life.has_timeout = defaults->life.has_timeout;
        shape.life.timeout_ms = defaults->life.timeout_ms;
    }
    if (!shape.space)
        shape.space = defaults->space;
    if (!shape.peers)
        shape.peers = peer_specs_unlabelled(loader, shape_namespace(&shape));
    if (!shape.team)
        shape.team = defaults->team;
    if (!shape.queue)
        shape.queue = defaults->queue;
    speed_traits_fill(&shape.speed, &defaults->speed);
    if (defaults->is_history)
        recorded_speed_finish(loader, &shape);
    shape.life.is_of_history = defaults->is_history && !defaults->is_state;
    if (defaults->states_split)
        shape.life.splits = defaults->life.splits;
    if (shape.life.successor)
        shape.life.successor = entry_defaults_apply(loader, defaults, shape.life.successor - 1) + 1;
    return shapes_add(loader->shapes, &shape);
}

#define FILE_KEYS                                                                                  \
    "duration", "dates", "timezone", "as", "from", "split_job", "job_table", "gpu_types",          \
        "shards_per_gpu", "mps_per_gpu"

static bool read_file(struct loader *loader, struct source *source, GError **error)
{
    const struct value *entry = source->entry;
    struct trace *trace = &source->trace;
    enum {
        DAY_FIRST,
        MONTH_FIRST,
        UNIX,
        SECONDS
    };
    unsigned dates = SECONDS;
    unsigned as_state = 0;

    trace->loader = loader;
    trace->pods = source->pods;
    source->was_kept = kept_files_restore(trace, source->position);
    if (source->was_kept)
        return true;
    trace->default_duration_ms = RUNS_TO_THE_END;
    if (!value_get_choice(entry, "dates", KEYS("day-first", "month-first", "unix", "seconds"),
                          &dates, error) ||
        !value_get_choice(entry, "as", KEYS("history", "state"), &as_state, error) ||
        !value_get_time_ms(entry, "duration", &trace->default_duration_ms, error))
        return false;
    trace->date_order = dates == DAY_FIRST     ? DATES_DAY_FIRST
                        : dates == MONTH_FIRST ? DATES_MONTH_FIRST
                                               : DATES_UNSTATED;
    trace->unix_times = dates == UNIX;
    trace->as_state = as_state;

    g_autoptr(Stream) stream = loader_open(loader, value_get(entry, "file"), error);

    if (!stream || !trace_read(stream, trace, error))
        return false;
    source->names_collide = trace->names_collide;
    kept_files_note_read(trace, source->position);
    return !as_state || loader->is_snapshot ||
           (trace->intake && !trace->dated && g_str_equal(trace->intake->unit, "object")) ||
           INPUT_FAIL(error, entry->at,
                      "\"as: state\" is for the output of kubectl get pods, which %s is not",
                      stream->path);
}

static uint32_t *shape_at(const struct source *source, size_t index)
{
    return source->pods ? &pod_at(source->pods, (guint)index)->shape
                        : &source->generator->shapes[index];
}

static size_t shape_count(const struct source *source)
{
    return source->pods ? source->pods->len : source->generator->mix_count;
}

static bool check_units(struct loader *loader, const struct source *source, GError **error)
{
    struct memory_tally tally = {0};

    if (!lost_units_are_noted(loader))
        return true;
    for (size_t i = 0; i < shape_count(source); i++)
        memory_tally_add(&tally, shapes_get(loader->shapes, *shape_at(source, i))->memory_bytes);
    return lost_units_judge_pods(loader, tally, error);
}

bool source_read(struct loader *loader, struct source *source, GError **error)
{
    const struct value *entry = source->entry;
    const struct value *file = value_get(entry, "file");
    const struct value *pods = value_get(entry, "pods");
    const struct value *generate = value_get(entry, "generate");

    if (!value_expect_keys(entry,
                           KEYS("file", "pods", "generate", "name", "speedup", "as_mig", "at",
                                "namespace", "team", "queue", "ignore", FILE_KEYS, LIFECYCLE_KEYS,
                                SPEED_KEYS),
                           error) ||
        !value_expect(value_get(entry, "name"), VALUE_TEXT, error) ||
        !loader_check_ignore(entry, error))
        return false;
    if (!!file + !!pods + !!generate != 1)
        return INPUT_FAIL(error, entry->at,
                          "a workload entry needs exactly one of file, pods and generate");
    for (const char *const *key = KEYS(FILE_KEYS); !file && *key; key++)
        if (value_get(entry, *key))
            return INPUT_FAIL(error, entry->at,
                              "\"%s\" can go beside \"file\" only; is a line indented too little?",
                              *key);
    source->speedup = 1;
    if (!value_get_real(entry, "speedup", 1e-9, 1e12, &source->speedup, error) ||
        !value_get_time_ms(entry, "at", &source->offset_ms, error) ||
        !entry_defaults_read(loader, entry, &source->defaults, error))
        return false;
    if (generate) {
        source->generator = generator_read(loader, generate, source->stream, error);
        return source->generator && check_units(loader, source, error);
    }
    source->pods = g_array_new(false, false, sizeof(struct pod));
    source->names_collide = pods != NULL;
    return (file ? read_file(loader, source, error)
                 : inline_pods_read(loader, pods, source->pods, error)) &&
           check_units(loader, source, error);
}

static void apply_to_pods(struct loader *loader, struct source *source, GHashTable *gang_names,
                          unsigned trace)
{
    const struct entry_defaults *own = &source->defaults;
    bool says_anything = own->is_history || own->as_mig || own->states_split || own->space ||
                         own->team || own->queue || own->life.controller || own->life.has_timeout ||
                         own->life.deadline_ms || speed_traits_state_anything(&own->speed) ||
                         peer_specs_reach_unlabelled(loader);

    if (!says_anything && !gang_names)
        return;

    size_t count = shape_count(source);
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;

    for (size_t i = 0; i < count; i++) {
        first = MIN(first, *shape_at(source, i));
        last = MAX(last, *shape_at(source, i));
    }

    /* By shape from `first` on, plus one; 0 if not yet. */
    g_autofree uint32_t *mapped = g_new0(uint32_t, count ? last - first + 1 : 0);

    for (size_t i = 0; i < count; i++) {
        uint32_t *shape = shape_at(source, i);
        uint32_t *known = &mapped[*shape - first];

        if (!*known) {
            uint32_t changed = says_anything ? entry_defaults_apply(loader, own, *shape) : *shape;

            *known =
                1 + (gang_names ? gang_names_assign(gang_names, loader, changed, trace) : changed);
        }
        *shape = *known - 1;
    }
}

bool source_finish(struct loader *loader, struct source *source, GHashTable *gang_names,
                   GError **error)
{
    bool is_file = source->trace.loader != NULL;

    source->is_trace = is_file && !source->trace.names_collide && !source->trace.as_state;
    /* Without nodes, it cannot be told what nvidia.com/gpu was. */
    source->defaults.is_history = is_file && source->trace.intake && !source->trace.names_collide &&
                                  loader->nodes->len && !loader->is_snapshot;
    source->defaults.is_state = source->trace.as_state;
    if (is_file && !source->was_kept) {
        if (!apply_start_of_recording(&source->trace, source->entry, error))
            return false;
        kept_files_note_pods(&source->trace, source->position);
    }
    apply_to_pods(loader, source, gang_names, source->is_trace ? source->position + 1 : NO_TRACE);
    return !is_file || job_split(loader, &source->pods, source->entry->at, error);
}
