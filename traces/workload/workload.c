#include "traces/workload/workload.h"

#include <math.h>

#include "traces/history/dates.h"
#include "traces/history/past_nodes.h"
#include "traces/kube/peers/specs.h"
#include "traces/kube/quotas/quotas.h"
#include "traces/kube/recorded/recorded_pod.h"
#include "traces/kube/references.h"
#include "traces/kube/workload_file.h"
#include "traces/requests/lost_units.h"
#include "traces/slurm/records.h"
#include "traces/speed/doubts.h"
#include "traces/speed/models.h"
#include "traces/speed/right_size.h"
#include "traces/speed/traits.h"
#include "traces/workload/gangs.h"
#include "traces/workload/growth.h"
#include "traces/workload/resampling.h"
#include "traces/workload/source.h"

struct workload {
    GArray *sources;
    unsigned generator_count;
    struct resampling *resampling; /* Or NULL. */
    const struct shapes *shapes;   /* NULL unless some pods are on their nodes already. */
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

static bool retime(const struct source *source, int64_t origin_ms, GArray *pods, guint first,
                   GError **error)
{
    for (guint i = first; i < pods->len; i++) {
        int64_t *arrival_ms = &pod_at(pods, i)->arrival_ms;
        double scaled_ms = (double)(*arrival_ms - origin_ms) / source->speedup;

        if (scaled_ms > (double)(TIME_LIMIT_MS - source->offset_ms))
            return INPUT_FAIL(error, source->at,
                              "an arrival of this entry lies beyond the limit of 1,100 years");
        *arrival_ms =
            (source->speedup == 1 ? (int64_t)scaled_ms : llround(scaled_ms)) + source->offset_ms;
    }
    return true;
}

static void retime_closings(const struct source *source, int64_t origin_ms)
{
    const GArray *closings = past_nodes_closings(source->trace.loader);

    for (guint i = 0; i < closings->len; i++) {
        struct closing *closing = &g_array_index(closings, struct closing, i);
        double scaled_ms = (double)(closing->at_ms - origin_ms) / source->speedup;

        if (closing->trace == &source->trace)
            closing->at_ms = llround(CLAMP(scaled_ms, 0, TIME_LIMIT_MS)) + source->offset_ms;
    }
}

/* Dates that are in UTC by their format's rule are doubted only where others have an offset. */
static bool check_zones(const struct workload *workload, GError **error)
{
    const struct source *local = NULL;
    const struct source *zoned = NULL;
    bool any_offset = false;

    for (guint i = 0; i < workload->sources->len; i++)
        any_offset |= source_at(workload, i)->trace.has_offset;
    for (guint i = workload->sources->len; i-- > 0;) {
        const struct source *source = source_at(workload, i);
        bool is_utc = source->trace.local_times && source->trace.utc_by_rule && !any_offset;

        if (source->trace.dated && source->pods->len && !is_utc)
            *(source->trace.local_times ? &local : &zoned) = source;
    }
    return !local || !zoned ||
           INPUT_FAIL(error, local->entry->at,
                      "the dates of %s name no time zone and those of %s have one, so the two "
                      "cannot be aligned; " TIME_ZONE_ADVICE
                      ", or export them with one: for sacct, SLURM_TIME_FORMAT=%%FT%%T%%z or %%s",
                      SHOWN(value_text(local->entry, "file", "")),
                      SHOWN(value_text(zoned->entry, "file", "")));
}

/* Dates count from the earliest in any file, so that two exports of one cluster stay aligned. */
static bool retime_recorded_pods(const struct workload *workload, GError **error)
{
    int64_t origin_ms = INT64_MAX;

    for (guint i = 0; i < workload->sources->len; i++) {
        const struct source *source = source_at(workload, i);
        int64_t earliest_ms = source->trace.dated ? pods_first_arrival_ms(source->pods) : INT64_MAX;

        origin_ms = MIN(origin_ms, earliest_ms);
    }
    for (guint i = 0; i < workload->sources->len; i++) {
        struct source *source = source_at(workload, i);
        bool dated = source->trace.dated;

        if (source->pods && !retime(source, dated ? origin_ms : 0, source->pods, 0, error))
            return false;
        if (dated)
            retime_closings(source, origin_ms);
        source->start_ms = dated ? pods_first_arrival_ms(source->pods) : source->offset_ms;
    }
    return true;
}

/* Free it with g_free(). */
static struct pod_list *list_pods(const struct workload *workload)
{
    struct pod_list *lists = g_new(struct pod_list, workload->sources->len + 1);

    for (guint i = 0; i < workload->sources->len; i++) {
        const struct source *source = source_at(workload, i);

        lists[i] = (struct pod_list){source->pods, source->at, source->is_trace,
                                     source->trace.begins_running, source->start_ms};
    }
    return lists;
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

static int by_arrival_then_on_node(const void *a, const void *b, void *shapes)
{
    const struct pod *first = a;
    const struct pod *second = b;

    if (first->arrival_ms != second->arrival_ms)
        return THREE_WAY(first->arrival_ms, second->arrival_ms);
    return shapes_get(shapes, second->shape)->admitted - shapes_get(shapes, first->shape)->admitted;
}

static bool any_is_on_node(const struct shapes *shapes)
{
    for (uint32_t i = 0; i < shapes_count(shapes); i++)
        if (shapes_get(shapes, i)->admitted)
            return true;
    return false;
}

/* A pod that is on its node already goes before any other of its instant could take its room. */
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
    if (workload->shapes)
        g_array_sort_with_data(pods, by_arrival_then_on_node, (gpointer)workload->shapes);
    else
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

static bool read_sources(struct workload *workload, struct loader *loader,
                         const struct value *entries, GError **error)
{
    guint count = 0;
    bool has_state = false;

    g_array_set_size(workload->sources, (guint)value_count(entries));
    FOR_EACH_CHILD(entry, entries) {
        struct source *source = source_at(workload, count);

        *source = (struct source){.entry = entry,
                                  .at = entry->at,
                                  .position = count++,
                                  .stream = workload->generator_count};
        loader->entry = entry;
        if (!source_read(loader, source, error))
            return false;
        workload->generator_count += source->generator != NULL;
        has_state |= source->trace.as_state;
    }
    loader->entry = NULL;
    /* A run that starts from a state, like a fill, is about the nodes as they are now. */
    if (!has_state && !value_get(loader->scenario, "fill"))
        past_nodes_restore(loader);
    recorded_pods_keep_misfits(loader);
    return true;
}

static bool finish_sources(const struct workload *workload, struct loader *loader, GError **error)
{
    g_autoptr(GHashTable) gang_names = gang_names_create(loader);

    for (guint i = 0; i < workload->sources->len; i++) {
        loader->entry = source_at(workload, i)->entry;
        if (!source_finish(loader, source_at(workload, i), gang_names, error))
            return false;
    }
    return true;
}

/* By shape, whether some pod has it. */
static GArray *find_used_shapes(const struct workload *workload, const struct loader *loader)
{
    GArray *used = g_array_new(false, true, sizeof(bool));

    g_array_set_size(used, shapes_count(loader->shapes));
    for (guint i = 0; i < workload->sources->len; i++) {
        const struct source *source = source_at(workload, i);

        for (size_t j = 0; j < (source->pods ? source->pods->len : source->generator->mix_count);
             j++)
            g_array_index(used, bool,
                          source->pods ? pod_at(source->pods, j)->shape
                                       : source->generator->shapes[j]) = true;
    }
    return used;
}

static void settle_speeds(const struct workload *workload, struct loader *loader)
{
    bool follows_speed = true;

    reference_speeds_settle(loader);
    value_get_boolean(loader->scenario, "speed", &follows_speed, NULL);
    if (!follows_speed || loader->is_snapshot || value_get(loader->scenario, "fill") ||
        !speed_doubt(loader, NULL))
        return;

    g_autoptr(GArray) used = find_used_shapes(workload, loader);
    const char *doubt = speed_doubt(loader, (const bool *)used->data);

    if (doubt)
        input_warn(loader->warnings, (struct location){0}, "%s", doubt);
}

static bool resample(struct workload *workload, struct loader *loader, const struct value *setting,
                     GArray *used, GError **error)
{
    g_autofree struct pod_list *lists = list_pods(workload);

    workload->resampling = resampling_create(loader, setting, lists, workload->sources->len, error);
    if (workload->resampling && used) {
        g_array_set_size(used, shapes_count(loader->shapes));
        resampling_mark_used(workload->resampling, (bool *)used->data);
    }
    return workload->resampling != NULL;
}

struct workload *workload_read(struct loader *loader, const struct value *scenario, GError **error)
{
    g_autoptr(Workload) workload = g_new0(struct workload, 1);
    const struct value *entries = value_get(scenario, "workload");

    workload->sources = g_array_new(false, true, sizeof(struct source));
    g_array_set_clear_func(workload->sources, clear_source);
    node_speeds_settle(loader);
    if (!value_expect(entries, VALUE_LIST, error) || !check_stated_counts(entries, error) ||
        !quotas_read_files(loader, error))
        return NULL;

    bool read = read_sources(workload, loader, entries, error) &&
                kube_workload_finish(loader, error) && finish_sources(workload, loader, error);

    loader->entry = NULL;
    if (!read || !lost_units_judge_nodes(loader, error) ||
        !peer_specs_check_namespaces(loader, error) || !check_zones(workload, error) ||
        !retime_recorded_pods(workload, error))
        return NULL;

    guint count = workload->sources->len;
    g_autofree struct pod_list *lists = list_pods(workload);

    if (!references_resolve(loader, lists, count, error) || !slurm_records_finish(loader, error))
        return NULL;
    gangs_split_at_minimum(loader, lists, count);
    if (!grow(workload, loader, scenario, error))
        return NULL;
    reject_repeated_names(workload, loader);

    const struct value *sizing = value_get(scenario, "right_size");
    const struct value *setting = value_get(scenario, "resample");
    bool has_quotas = quotas_are_needed(loader);
    bool resizes = false;

    if (!right_size_is_wanted(sizing, &resizes, error))
        return NULL;

    g_autoptr(GArray) used = has_quotas || resizes ? find_used_shapes(workload, loader) : NULL;

    if (setting && !resample(workload, loader, setting, used, error))
        return NULL;
    settle_speeds(workload, loader);
    if ((resizes && !right_size_apply(loader, sizing, (const bool *)used->data, error)) ||
        (has_quotas && !quotas_finish(loader, (const bool *)used->data, error)))
        return NULL;
    if (!loader->is_snapshot && any_is_on_node(loader->shapes))
        workload->shapes = loader->shapes;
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
