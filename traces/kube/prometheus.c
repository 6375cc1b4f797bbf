#include "traces/kube/prometheus.h"

#include <string.h>

#include "traces/pods/shape_draft.h"

/* The metrics whose value is a time, then the two that list a container's resources. */
enum metric {
    CREATED,
    SCHEDULED,
    STARTED,
    COMPLETED,
    DELETED,
    REQUESTS,
    LIMITS
};

static const char *const metric_names[] = {"kube_pod_created",
                                           "kube_pod_status_scheduled_time",
                                           "kube_pod_start_time",
                                           "kube_pod_completion_time",
                                           "kube_pod_deletion_timestamp",
                                           "kube_pod_container_resource_requests",
                                           "kube_pod_container_resource_limits",
                                           NULL};

struct amount {
    const char *container;
    struct resource_name resource;
    int64_t value;
    struct amount *next;
};

struct record {
    const char *name;
    int64_t times_ms[REQUESTS];
    int64_t last_seen_ms;
    struct amount *amounts;
    unsigned series;
};

struct prometheus {
    struct trace *trace;
    struct arena *arena;
    GHashTable *by_identity;
    GHashTable *resources; /* From a name as a label spells it to the real one. */
    GPtrArray *records;
    int64_t last_seen_ms;
    bool has_ranges;
};

static void learn_resource(struct prometheus *history, const char *name)
{
    g_hash_table_insert(history->resources,
                        g_strcanon(g_strdup(name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_'),
                        (gpointer)g_intern_string(name));
}

static void learn_device(struct prometheus *history, const char *name)
{
    learn_resource(history, name);
    learn_resource(history, phrase_printf("%s" MIG_SHARED_SUFFIX, name).text);
}

struct prometheus *prometheus_create(struct trace *trace)
{
    const struct loader *loader = trace->loader;
    struct prometheus *history = g_new(struct prometheus, 1);

    *history = (struct prometheus){.trace = trace,
                                   .arena = arena_create(),
                                   .by_identity = g_hash_table_new(g_str_hash, g_str_equal),
                                   .resources =
                                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                   .records = g_ptr_array_new()};
    learn_resource(history, "cpu");
    learn_resource(history, "memory");
    learn_resource(history, "ephemeral-storage");
    learn_device(history, MIG_GPU_RESOURCE);
    for (guint i = 0; i < loader->models->len; i++) {
        const struct mig_model *model = loader->models->pdata[i];
        char name[MIG_RESOURCE_NAME_SIZE];

        for (size_t profile = 0; profile < model->profile_count; profile++) {
            mig_profile_resource(&model->profiles[profile], name);
            learn_device(history, name);
        }
    }
    for (guint i = 0; i < loader->nodes->len; i++)
        for (size_t j = 0; j < g_array_index(loader->nodes, struct mig_node_spec, i).counter_count;
             j++)
            learn_resource(
                history,
                g_array_index(loader->nodes, struct mig_node_spec, i).counters[j].resource);
    return history;
}

void prometheus_destroy(struct prometheus *history)
{
    g_ptr_array_unref(history->records);
    g_hash_table_unref(history->resources);
    g_hash_table_unref(history->by_identity);
    arena_destroy(history->arena);
    g_free(history);
}

/* Without honor_labels, Prometheus keeps `pod` for the exporter's own pod and renames this one. */
static const char *label(const struct value *labels, const char *name)
{
    return value_text(labels, phrase_printf("exported_%s", name).text,
                      value_text(labels, name, ""));
}

static struct record *find_record(struct prometheus *history, const struct value *labels)
{
    g_autofree char *identity = g_strjoin("/", label(labels, "namespace"), label(labels, "pod"),
                                          label(labels, "uid"), NULL);
    struct record *record = g_hash_table_lookup(history->by_identity, identity);

    if (record)
        return record;
    record = ARENA_NEW(history->arena, struct record, 1);
    record->name = arena_text(history->arena, label(labels, "pod"));
    for (size_t i = 0; i < REQUESTS; i++)
        record->times_ms[i] = NOT_RECORDED;
    g_hash_table_insert(history->by_identity, arena_text(history->arena, identity), record);
    g_ptr_array_add(history->records, record);
    return record;
}

/* A request wins over a limit, and a series seen twice counts once. */
static bool add_amount(struct prometheus *history, struct record *record,
                       const struct value *labels, const char *resource, struct field value,
                       bool is_request, GError **error)
{
    struct amount read = {label(labels, "container"),
                          resource_name_as_given(history->trace->loader, resource), 0,
                          record->amounts};
    struct amount *amount = record->amounts;

    if (!(read.resource.kind == RESOURCE_CPU ? field_cpu_milli : field_quantity)(value, &read.value,
                                                                                 error))
        return false;
    while (amount && (amount->resource.name != read.resource.name ||
                      strcmp(amount->container, read.container) != 0))
        amount = amount->next;
    if (amount) {
        amount->value = is_request ? read.value : amount->value;
    } else {
        read.container = arena_text(history->arena, read.container);
        record->amounts = arena_copy(history->arena, &read, sizeof read);
    }
    return true;
}

bool prometheus_add(struct prometheus *history, const struct value *series, GError **error)
{
    const struct value *labels = value_get(series, "metric");
    const struct value *range = value_get(series, "values");
    const struct value *sample = range ? range->last : value_get(series, "value");
    const char *name = value_text(labels, "__name__", NULL);
    const char *resource = g_hash_table_lookup(history->resources, label(labels, "resource"));
    unsigned metric = 0;
    int64_t seen_ms = 0;

    if (!name)
        return INPUT_FAIL(error, series->at,
                          "the series has no __name__, which sums and most functions drop; save "
                          "the query of docs/prometheus.md as it is");
    if (!sample || sample->count != 2)
        return INPUT_FAIL(
            error, series->at,
            "the series has no sample; expected \"value\" or \"values\" with [time, value]");
    if (!field_choice((struct field){.text = name}, metric_names, &metric, NULL)) {
        intake_skip(history->trace->intake, "a metric that migsim does not use");
        return true;
    }
    if (!resource &&
        (strstr(label(labels, "resource"), "gpu") || strstr(label(labels, "resource"), "_mig_")))
        resource = g_intern_string(
            label(labels, "resource")); /* Without it the pod would run on nothing. */
    if (metric >= REQUESTS && !resource) {
        intake_skip(history->trace->intake, phrase_printf("the resource %s, which no node offers",
                                                          SHOWN(label(labels, "resource")))
                                                .text);
        return true;
    }
    if (!field_time_ms(value_field(sample->first), &seen_ms, error))
        return false;

    struct record *record = find_record(history, labels);
    struct field value = {name, sample->last->text, sample->at};

    record->series++;
    record->last_seen_ms = MAX(record->last_seen_ms, seen_ms);
    history->last_seen_ms = MAX(history->last_seen_ms, seen_ms);
    history->has_ranges |= range != NULL;
    return metric < REQUESTS
               ? field_time_ms(value, &record->times_ms[metric], error)
               : add_amount(history, record, labels, resource, value, metric == REQUESTS, error);
}

static bool shape_of(struct loader *loader, const struct record *record, struct location at,
                     uint32_t *shape, GError **error)
{
    struct shape_draft draft = {0};

    for (const struct amount *amount = record->amounts; amount; amount = amount->next) {
        int64_t total = 0;
        bool is_first = true;
        bool passed = false;

        for (const struct amount *other = record->amounts; other; other = other->next) {
            passed |= other == amount;
            if (other->resource.name == amount->resource.name) {
                total += other->value;
                is_first &= passed;
            }
        }
        if (is_first && !shape_draft_add(&draft, amount->resource, total, at, error))
            return false;
    }
    *shape = shape_draft_finish(&draft, loader);
    return true;
}

static struct recorded_times times_of(const struct prometheus *history, const struct record *record)
{
    const int64_t *ms = record->times_ms;
    struct recorded_times times = {ms[CREATED],
                                   ms[SCHEDULED] != NOT_RECORDED ? ms[SCHEDULED] : ms[STARTED],
                                   ms[COMPLETED] != NOT_RECORDED ? ms[COMPLETED] : ms[DELETED]};

    if (times.ended_ms == NOT_RECORDED && record->last_seen_ms < history->last_seen_ms)
        times.ended_ms = record->last_seen_ms; /* Its series stop before the others do. */
    return times;
}

bool prometheus_finish(struct prometheus *history, GError **error)
{
    struct trace *trace = history->trace;
    struct location at = {trace->intake->path, 0};
    bool any_amount = false;

    for (guint i = 0; i < history->records->len; i++) {
        const struct record *record = history->records->pdata[i];
        uint32_t shape = 0;

        any_amount |= record->amounts != NULL;
        for (unsigned j = 0; record->times_ms[CREATED] == NOT_RECORDED && j < record->series; j++)
            intake_skip(trace->intake, "of a pod without kube_pod_created");
        if (record->times_ms[CREATED] != NOT_RECORDED &&
            !(shape_of(trace->loader, record, at, &shape, error) &&
              trace_add_recorded(trace, record->name, shape, times_of(history, record), error)))
            return false;
    }
    if (!trace->pods->len || !any_amount)
        return INPUT_FAIL(error, at,
                          "one file must hold both kube_pod_created and "
                          "kube_pod_container_resource_requests; join saved results with cat");
    if (!history->has_ranges)
        input_warn(trace->loader->warnings, at,
                   "an instant query does not show when a deleted pod vanished, so such pods may "
                   "run to the end; use query_range");
    trace->dated = true;
    return true;
}
