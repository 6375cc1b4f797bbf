#include "traces/pods/workload.h"

#include <math.h>

#include "traces/kube/references.h"
#include "traces/pods/as_mig.h"
#include "traces/pods/generator.h"
#include "traces/pods/growth.h"
#include "traces/pods/inline_pods.h"
#include "traces/pods/job_split.h"
#include "traces/pods/observation.h"
#include "traces/pods/resampling.h"
#include "traces/pods/shapes.h"
#include "traces/pods/trace.h"

struct source {
    struct location at;
    GArray *pods; /* NULL for a generator. */
    struct generator *generator;
    unsigned stream;
    bool dated;
    bool names_collide;
    bool is_trace;
    bool begins_running;
    double speedup;
    int64_t offset_ms;
};

struct workload {
    GArray *sources;
    unsigned generator_count;
    struct resampling *resampling; /* Or NULL. */
    GArray *merged;                /* Made once if no seed can change it. */
};

static struct source *source_at(const struct workload *workload, guint index)
{
    return &g_array_index(workload->sources, struct source, index);
}

static void clear_source(void *data)
{
    g_clear_pointer(&((struct source *)data)->pods, g_array_unref);
}

static bool read_file(struct loader *loader, const struct value *entry, struct source *source,
                      GError **error)
{
    struct trace trace = {
        .loader = loader, .pods = source->pods, .default_duration_ms = RUNS_TO_THE_END};
    enum {
        DAY_FIRST,
        MONTH_FIRST,
        UNIX,
        UNSTATED
    };
    unsigned dates = UNSTATED;
    unsigned as_state = 0;

    if (!value_get_choice(entry, "dates", KEYS("day-first", "month-first", "unix"), &dates,
                          error) ||
        !value_get_choice(entry, "as", KEYS("history", "state"), &as_state, error) ||
        !value_get_time_ms(entry, "duration", &trace.default_duration_ms, error))
        return false;
    trace.date_order = dates == DAY_FIRST     ? DATES_DAY_FIRST
                       : dates == MONTH_FIRST ? DATES_MONTH_FIRST
                                              : DATES_UNSTATED;
    trace.unix_times = dates == UNIX;
    trace.as_state = as_state;

    g_autoptr(Stream) stream = loader_open(loader, value_get(entry, "file"), error);

    if (!stream || !trace_read(stream, &trace, error) || !observation_begin(&trace, entry, error))
        return false;
    source->dated = trace.dated;
    source->begins_running = trace.begins_running;
    source->names_collide = trace.names_collide;
    source->is_trace = !trace.names_collide && !as_state;
    return !as_state ||
           (trace.intake && !trace.dated && g_str_equal(trace.intake->unit, "object")) ||
           INPUT_FAIL(error, entry->at,
                      "\"as: state\" is for the output of kubectl get pods, which %s is not",
                      stream->path);
}

/* What an entry says of all its pods. */
struct amendments {
    const struct mig_model *as_mig;
    struct lifecycle life;
    bool states_split;
    const char *space; /* These two for the pods that have none. */
    const char *team;
};

static bool read_amendments(struct loader *loader, const struct value *entry,
                            struct amendments *out, GError **error)
{
    out->states_split = value_get(entry, "split_job") != NULL;
    return as_mig_read(loader, value_get(entry, "as_mig"), &out->as_mig, error) &&
           lifecycle_read(entry, &out->life, error) &&
           value_get_text(entry, "namespace", &out->space, error) &&
           value_get_text(entry, "team", &out->team, error) &&
           value_get_boolean(entry, "split_job", &out->life.splits, error);
}

static uint32_t amend_shape(struct loader *loader, const struct amendments *amendments,
                            uint32_t number)
{
    struct shape shape =
        *shapes_get(loader->shapes,
                    amendments->as_mig ? as_mig_shape(loader, amendments->as_mig, number) : number);

    lifecycle_fill_in(&shape.life, &amendments->life);
    if (!shape.space)
        shape.space = amendments->space;
    if (!shape.team)
        shape.team = amendments->team;
    if (amendments->states_split)
        shape.life.splits = amendments->life.splits;
    return shapes_add(loader->shapes, &shape);
}

static void amend_source(struct loader *loader, const struct amendments *amendments,
                         struct source *source)
{
    if (!amendments->as_mig && !amendments->states_split && !amendments->space &&
        !amendments->team && !lifecycle_says_anything(&amendments->life))
        return;

    g_autofree uint32_t *mapped =
        g_new0(uint32_t, shapes_count(loader->shapes) + 1); /* Plus one; 0 if not yet. */

    for (size_t i = 0; i < (source->pods ? source->pods->len : source->generator->mix_count); i++) {
        uint32_t *shape =
            source->pods ? &pod_at(source->pods, i)->shape : &source->generator->shapes[i];

        if (!mapped[*shape])
            mapped[*shape] = amend_shape(loader, amendments, *shape) + 1;
        *shape = mapped[*shape] - 1;
    }
}

static bool read_source(struct workload *workload, struct loader *loader, const struct value *entry,
                        struct source *source, GError **error)
{
    const struct value *file = value_get(entry, "file");
    const struct value *pods = value_get(entry, "pods");
    const struct value *generate = value_get(entry, "generate");
    struct amendments amendments = {0};

    if (!value_expect_keys(entry,
                           KEYS("file", "pods", "generate", "name", "speedup", "as_mig", "at",
                                "duration", "dates", "as", "from", "split_job", "namespace", "team",
                                "ignore", LIFECYCLE_KEYS),
                           error) ||
        !value_expect(value_get(entry, "name"), VALUE_TEXT, error))
        return false;
    if (!!file + !!pods + !!generate != 1)
        return INPUT_FAIL(error, entry->at,
                          "a workload entry needs exactly one of file, pods and generate");
    if (!file &&
        (value_get(entry, "duration") || value_get(entry, "dates") || value_get(entry, "as") ||
         value_get(entry, "from") || value_get(entry, "split_job")))
        return INPUT_FAIL(
            error, entry->at,
            "duration, dates, as, from and split_job go beside \"file\" only; is a line "
            "indented too little?");
    if (!value_get_real(entry, "speedup", 1e-9, 1e12, &source->speedup, error) ||
        !value_get_time_ms(entry, "at", &source->offset_ms, error) ||
        !read_amendments(loader, entry, &amendments, error))
        return false;
    if (generate) {
        source->stream = workload->generator_count++;
        source->generator = generator_read(loader, generate, source->stream, error);
        if (!source->generator)
            return false;
    } else {
        source->pods = g_array_new(false, false, sizeof(struct pod));
        source->names_collide = pods != NULL;
        if (!(file ? read_file(loader, entry, source, error)
                   : inline_pods_read(loader, pods, source->pods, error)))
            return false;
    }
    amend_source(loader, &amendments, source);
    return !file || job_split(loader, &source->pods, entry->at, error);
}

static bool retime(const struct source *source, int64_t origin_ms, GArray *pods, guint first,
                   GError **error)
{
    for (guint i = first; i < pods->len; i++) {
        int64_t *arrival_ms = &pod_at(pods, i)->arrival_ms;
        double scaled_ms = (double)(*arrival_ms - origin_ms) / source->speedup;

        if (scaled_ms > (double)(TIME_LIMIT_MS - source->offset_ms))
            return INPUT_FAIL(error, source->at,
                              "an arrival of this entry lies beyond the limit of 1,100 years");
        *arrival_ms = llround(scaled_ms) + source->offset_ms;
    }
    return true;
}

/* Dates count from the earliest in any file, so that two exports of one cluster stay aligned. */
static bool retime_recorded_pods(const struct workload *workload, GError **error)
{
    int64_t origin_ms = INT64_MAX;

    for (guint i = 0; i < workload->sources->len; i++) {
        const struct source *source = source_at(workload, i);

        for (guint j = 0; source->dated && j < source->pods->len; j++)
            origin_ms = MIN(origin_ms, pod_at(source->pods, j)->arrival_ms);
    }
    for (guint i = 0; i < workload->sources->len; i++) {
        const struct source *source = source_at(workload, i);

        if (source->pods && !retime(source, source->dated ? origin_ms : 0, source->pods, 0, error))
            return false;
    }
    return true;
}

/* Of pods with one name the first to arrive keeps it, even after it has completed. A run lifts
 * the rejection if that pod has been deleted by then. */
static void reject_repeated_names(const struct workload *workload, struct loader *loader)
{
    g_autoptr(GHashTable) holders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) name = g_string_new(NULL);

    for (guint i = 0; i < workload->sources->len; i++) {
        const struct source *source = source_at(workload, i);

        for (guint j = 0; source->names_collide && j < source->pods->len; j++) {
            struct pod *pod = pod_at(source->pods, j);
            struct shape shape = *shapes_get(loader->shapes, pod->shape);
            g_autofree char *key = pod_name_key(&shape, pod_name(pod, name));

            if (shape.rejection)
                continue;

            struct pod *holder = g_hash_table_lookup(holders, key);
            struct pod *loser = holder && holder->arrival_ms <= pod->arrival_ms ? pod : holder;

            if (loser != pod)
                g_hash_table_insert(holders, g_steal_pointer(&key), pod);
            if (!loser)
                continue;

            g_autofree char *reason =
                g_strdup_printf("AlreadyExists: pods \"%s\" already exists", name->str);

            shape = *shapes_get(loader->shapes, loser->shape);
            shape.rejection = reason;
            shape.life.name_is_taken = true;
            loser->shape = shapes_add(loader->shapes, &shape);
        }
    }
}

static GArray *merge(const struct workload *workload, uint64_t seed, GError **error)
{
    bool reuse = workload->sources->len == 1 && !workload_varies(workload);
    g_autoptr(GArray) pods = reuse ? g_array_ref(source_at(workload, 0)->pods)
                                   : g_array_new(false, false, sizeof(struct pod));

    for (guint i = 0; !reuse && i < workload->sources->len; i++) {
        const struct source *source = source_at(workload, i);
        guint first = pods->len;

        if (source->pods)
            g_array_append_vals(pods, source->pods->data, source->pods->len);
        else if (!generator_run(source->generator, seed, source->stream, pods, error) ||
                 !retime(source, 0, pods, first, error))
            return NULL;
    }
    if (workload->resampling)
        resampling_draw(workload->resampling, seed, pods);
    pods_sort(pods);
    return g_steal_pointer(&pods);
}

static bool grow(struct workload *workload, struct loader *loader, const struct value *scenario,
                 GError **error)
{
    double factor = 1;

    if (!value_get_real(scenario, "growth", LEAST_GROWTH, MOST_GROWTH, &factor, error))
        return false;
    for (guint i = 0; factor != 1 && i < workload->sources->len; i++) {
        struct source *source = source_at(workload, i);

        if (!(source->pods ? growth_apply(loader, factor, &source->pods, source->at, error)
                           : growth_apply_to_generator(loader, factor, source->generator, error)))
            return false;
    }
    return true;
}

static bool prepare_resampling(struct workload *workload, struct loader *loader,
                               const struct value *setting, GError **error)
{
    g_autoptr(GPtrArray) recorded = g_ptr_array_new();
    bool begins_running = false;

    for (guint i = 0; i < workload->sources->len; i++) {
        if (source_at(workload, i)->is_trace)
            g_ptr_array_add(recorded, source_at(workload, i)->pods);
        begins_running |= source_at(workload, i)->begins_running;
    }
    workload->resampling =
        setting ? resampling_create(loader, setting, recorded, begins_running, error) : NULL;
    return workload->resampling || !setting;
}

/* What is not a count is left to the entry's reader. */
static size_t stated_count(const struct value *map, const char *key)
{
    int64_t count = 0;

    return value_get_integer(map, key, 0, MAX_PODS, &count, NULL) ? (size_t)count : 0;
}

/* Before any memory goes to them. */
static bool check_stated_counts(const struct value *entries, GError **error)
{
    size_t total = 0;

    FOR_EACH_CHILD(entry, entries) {
        total += stated_count(value_get(entry, "generate"), "count");
        FOR_EACH_CHILD(pod, value_get(entry, "pods"))
            total += stated_count(pod, "replicas");
        if (!pods_check_count(total, entry->at, error))
            return false;
    }
    return true;
}

struct workload *workload_read(struct loader *loader, const struct value *scenario, GError **error)
{
    g_autoptr(Workload) workload = g_new0(struct workload, 1);
    const struct value *entries = value_get(scenario, "workload");

    workload->sources = g_array_new(false, false, sizeof(struct source));
    g_array_set_clear_func(workload->sources, clear_source);
    if (!value_expect(entries, VALUE_LIST, error) || !check_stated_counts(entries, error))
        return NULL;
    FOR_EACH_CHILD(entry, entries) {
        struct source source = {.at = entry->at, .speedup = 1};

        loader->entry = entry;

        bool read = read_source(workload, loader, entry, &source, error);

        loader->entry = NULL;
        g_array_append_val(workload->sources, source);
        if (!read)
            return NULL;
    }
    if (!retime_recorded_pods(workload, error) || !references_resolve(loader, error) ||
        !grow(workload, loader, scenario, error) ||
        !prepare_resampling(workload, loader, value_get(scenario, "resample"), error))
        return NULL;
    reject_repeated_names(workload, loader);
    if (!workload_varies(workload)) {
        workload->merged = merge(workload, 0, error);
        g_array_set_size(workload->sources, 0);
    }
    return g_steal_pointer(&workload);
}

void workload_destroy(struct workload *workload)
{
    if (!workload)
        return;
    g_array_unref(workload->sources);
    g_clear_pointer(&workload->merged, g_array_unref);
    resampling_destroy(workload->resampling);
    g_free(workload);
}

GArray *workload_pods(const struct workload *workload, uint64_t seed, GError **error)
{
    return workload->merged ? g_array_ref(workload->merged) : merge(workload, seed, error);
}

bool workload_is_synthetic(const struct workload *workload)
{
    return workload->generator_count > 0;
}

bool workload_varies(const struct workload *workload)
{
    return workload->generator_count || workload->resampling;
}
