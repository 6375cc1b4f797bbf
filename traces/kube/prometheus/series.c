#include "traces/kube/prometheus/series.h"

#include <string.h>

#define STEPS_METRIC "migsim_pods_seen"

/* One series while it is read. */
struct series {
    struct series_pods *all;
    const struct metric *metric;
    const struct value *labels;
    const struct value *samples; /* A list of them, or NULL for an instant. */
    const struct value *first;
    const struct value *last;
    int64_t last_ms;
    struct series_pod *pod;
};

struct metric {
    const char *name;
    bool (*read)(struct series *series, GError **error);
    int what;           /* A pod_time or a fact_kind. */
    const char *detail; /* The resource that it is about, or the prefix of its labels. */
};

struct series_pods *series_pods_create(struct trace *trace, struct arena *arena)
{
    return ARENA_MAKE(arena, struct series_pods, .trace = trace, .arena = arena,
                      .texts = arena_own(arena, g_string_chunk_new(STREAM_CHUNK_BYTES),
                                         (GDestroyNotify)g_string_chunk_free),
                      .names = prometheus_names_create(trace->loader, arena),
                      .by_identity = arena_table(arena, NULL), .pods = arena_pointers(arena),
                      .steps_ms = arena_array(arena, sizeof(int64_t)), .first_ms = INT64_MAX);
}

/* Without honor_labels, Prometheus keeps `pod` for the exporter's own pod and renames this one. */
static const char *label(const struct series *series, const char *name)
{
    FOR_EACH_CHILD(entry, series->labels)
        if (g_str_has_prefix(entry->name, "exported_") &&
            strcmp(entry->name + strlen("exported_"), name) == 0)
            return entry->text;
    return value_text(series->labels, name, "");
}

static const char *kept(const struct series *series, const char *text)
{
    return g_string_chunk_insert_const(series->all->texts, text);
}

static bool sample_time(const struct value *sample, int64_t *out, GError **error)
{
    if (sample->kind != VALUE_LIST || sample->count != 2)
        return FIELD_FAIL(value_field(sample), error, "a sample, as [time, \"value\"]");
    return field_time_ms(value_field(sample->first), out, error);
}

static struct field sample_value(const struct series *series, const struct value *sample)
{
    return (struct field){series->metric->name, sample->last->text, sample->at};
}

static bool add_ranked_fact(struct series *series, enum fact_kind kind, const char *const *parts,
                            int64_t rank, GError **error)
{
    struct fact fact = {.kind = kind, .rank = rank};

    for (size_t i = 0; parts[i]; i++)
        fact.parts[i] = kept(series, parts[i]);
    return facts_add(&series->pod->facts, fact, series->all->arena) ||
           INPUT_FAIL(error, series->labels->at,
                      "the pod \"%s\" passes the limit of 1,000 requests, selectors and "
                      "tolerations; do the series have the labels namespace, pod and uid?",
                      SHOWN(series->pod->name));
}

static bool add_fact(struct series *series, enum fact_kind kind, const char *const *parts,
                     GError **error)
{
    return add_ranked_fact(series, kind, parts, series->last_ms, error);
}

/* The latest sample holds, since a pod's completion and deletion may move. */
static bool read_time(struct series *series, GError **error)
{
    struct series_pod *pod = series->pod;
    enum pod_time which = (enum pod_time)series->metric->what;
    int64_t time_ms = 0;

    if (!field_time_ms(sample_value(series, series->last), &time_ms, error))
        return false;
    if (series->last_ms > pod->sampled_ms[which] ||
        (series->last_ms == pod->sampled_ms[which] && time_ms > pod->times_ms[which])) {
        pod->times_ms[which] = time_ms;
        pod->sampled_ms[which] = series->last_ms;
    }
    return true;
}

static bool read_creation(struct series *series, GError **error)
{
    const int64_t *created_ms = &series->pod->times_ms[TIME_CREATED];
    int64_t known_ms = *created_ms;
    int64_t first_ms = 0;

    if (!field_time_ms(sample_value(series, series->first), &first_ms, error) ||
        !read_time(series, error))
        return false;
    return (first_ms == *created_ms && (known_ms == NOT_RECORDED || known_ms == first_ms)) ||
           loader_refuse_unless_ignored(
               series->all->trace->loader, series->labels->at, "reused-names",
               FORMATTED("several pods were called \"%s\", and no label uid tells them apart",
                         SHOWN(series->pod->name)),
               "only the last pod of each name is replayed", error);
}

static void note_finished(struct series_pod *pod, int64_t time_ms)
{
    int64_t *first_ms = &pod->times_ms[TIME_FIRST_SEEN_FINISHED];

    *first_ms = *first_ms == NOT_RECORDED ? time_ms : MIN(*first_ms, time_ms);
}

static bool read_first_seen_finished(struct series *series, GError **error)
{
    int64_t time_ms = 0;

    if (!field_time_ms(sample_value(series, series->first), &time_ms, error))
        return false;
    note_finished(series->pod, time_ms);
    return true;
}

static bool read_phase(struct series *series, GError **error)
{
    const char *phase = label(series, "phase");
    bool is_final = g_strv_contains(KEYS("Succeeded", "Failed"), phase);

    series->pod->has_phase = true;
    *(is_final ? &series->all->has_final_phases : &series->all->has_other_phases) = true;
    for (const struct value *sample = series->first; sample;
         sample = series->samples ? sample->next : NULL) {
        int64_t time_ms = 0;
        double truth = 0;

        if (sample->count == 2 && strcmp(sample->last->text, "0") == 0)
            continue;
        if (!sample_time(sample, &time_ms, error) ||
            !field_real(sample_value(series, sample), 0, G_MAXDOUBLE, &truth, error))
            return false;
        if (truth == 0)
            continue;
        series->pod->ran |= g_strv_contains(KEYS("Running", "Succeeded"), phase);
        if (is_final)
            note_finished(series->pod, time_ms);
        break;
    }
    return true;
}

static void read_node(struct series *series)
{
    const char *exported = value_text(series->labels, "exported_node", "");
    const char *plain = value_text(series->labels, "node", "");

    series->all->has_exported_nodes |= *exported != '\0';
    if (*exported)
        series->pod->exported_node = kept(series, exported);
    if (*plain)
        series->pod->plain_node = kept(series, plain);
}

static bool read_amount(struct series *series, GError **error)
{
    const struct metric *metric = series->metric;
    const char *spelt = metric->detail ? metric->detail : label(series, "resource");
    const char *resource = prometheus_resource(series->all->names, spelt);
    struct field amount = sample_value(series, series->last);

    if (!resource) {
        series->pod->series--;
        intake_skip(series->all->trace->intake,
                    FORMATTED("the resource %s, which no node offers", SHOWN(spelt)));
        return true;
    }
    if (!field_quantity(amount, &(int64_t){0}, error))
        return false;
    if (metric->what == FACT_OVERHEAD)
        return add_fact(series, FACT_OVERHEAD, KEYS(resource, amount.text), error);
    read_node(series);
    series->all->has_requests = true;
    /* Any request wins over a limit. */
    return add_ranked_fact(series, (enum fact_kind)metric->what,
                           KEYS(label(series, "container"), resource, amount.text),
                           series->last_ms -
                               (g_str_has_suffix(metric->name, "limits") ? 2 * TIME_LIMIT_MS : 0),
                           error);
}

/* Older versions of kube-state-metrics write "<none>" for a pod without an owner. */
static bool add_owner(struct series *series, const char *kind, const char *name, GError **error)
{
    series->pod->is_bare = !*kind || *kind == '<';
    return series->pod->is_bare || add_fact(series, FACT_OWNER, KEYS(kind, name), error);
}

static bool read_info(struct series *series, GError **error)
{
    read_node(series);
    if (*label(series, "priority_class"))
        series->pod->priority_class = kept(series, label(series, "priority_class"));
    return add_owner(series, label(series, "created_by_kind"), label(series, "created_by_name"),
                     error);
}

static bool read_owner(struct series *series, GError **error)
{
    return strcmp(label(series, "owner_is_controller"), "false") == 0 ||
           add_owner(series, label(series, "owner_kind"), label(series, "owner_name"), error);
}

static bool read_sidecar(struct series *series, GError **error)
{
    return strcmp(label(series, "restart_policy"), "Always") != 0 ||
           add_fact(series, FACT_SIDECAR, KEYS(label(series, "container"), ""), error);
}

static bool read_scheduler(struct series *series, GError **error)
{
    return add_fact(series, FACT_SPEC, KEYS("schedulerName", label(series, "name")), error);
}

static bool read_claim(struct series *series, GError **error)
{
    const char *pattern = label(series, "resourceclaim_template_name");

    return add_fact(series, FACT_CLAIM,
                    KEYS(label(series, "claim_name"),
                         *pattern ? "" : label(series, "resourceclaim_name"), pattern),
                    error);
}

static bool read_toleration(struct series *series, GError **error)
{
    return add_fact(series, FACT_TOLERATION,
                    KEYS(label(series, "key"), label(series, "operator"), label(series, "value"),
                         label(series, "effect")),
                    error);
}

/* A selector with a key that no node has still counts; other unknown keys bear on nothing. */
static bool read_keys(struct series *series, GError **error)
{
    enum fact_kind kind = (enum fact_kind)series->metric->what;
    const char *team_label = series->all->trace->loader->team_label;

    FOR_EACH_CHILD(entry, series->labels) {
        if (!g_str_has_prefix(entry->name, series->metric->detail))
            continue;

        const char *spelt = entry->name + strlen(series->metric->detail);
        const char *key = prometheus_key(series->all->names, spelt);

        series->all->has_teams |= kind == FACT_LABEL && key && g_strcmp0(key, team_label) == 0;
        if ((key || kind == FACT_SELECTOR) &&
            !add_fact(series, kind, KEYS(key ? key : spelt, entry->text), error))
            return false;
    }
    return true;
}

static const struct metric metrics[] = {
    {"kube_pod_created", read_creation, TIME_CREATED, NULL},
    {"kube_pod_status_scheduled_time", read_time, TIME_SCHEDULED, NULL},
    {"kube_pod_start_time", read_time, TIME_STARTED, NULL},
    {"kube_pod_completion_time", read_time, TIME_COMPLETED, NULL},
    {"kube_pod_deletion_timestamp", read_time, TIME_DELETED, NULL},
    {"migsim_pod_last_seen", read_time, TIME_LAST_SEEN, NULL},
    {"migsim_pod_completion_last_seen", read_time, TIME_COMPLETION_LAST_SEEN, NULL},
    {"migsim_pod_first_seen_finished", read_first_seen_finished, 0, NULL},
    {"kube_pod_status_phase", read_phase, 0, NULL},
    {"kube_pod_container_resource_requests", read_amount, FACT_CONTAINER, NULL},
    {"kube_pod_container_resource_limits", read_amount, FACT_CONTAINER, NULL},
    {"kube_pod_init_container_resource_requests", read_amount, FACT_INIT_CONTAINER, NULL},
    {"kube_pod_init_container_resource_limits", read_amount, FACT_INIT_CONTAINER, NULL},
    {"kube_pod_overhead_cpu_cores", read_amount, FACT_OVERHEAD, "cpu"},
    {"kube_pod_overhead_memory_bytes", read_amount, FACT_OVERHEAD, "memory"},
    {"kube_pod_init_container_info", read_sidecar, 0, NULL},
    {"kube_pod_info", read_info, 0, NULL},
    {"kube_pod_owner", read_owner, 0, NULL},
    {"kube_pod_scheduler", read_scheduler, 0, NULL},
    {"kube_pod_resourceclaim_info", read_claim, 0, NULL},
    {"kube_pod_tolerations", read_toleration, 0, NULL},
    {"kube_pod_nodeselectors", read_keys, FACT_SELECTOR, "nodeselector_"},
    {"kube_pod_labels", read_keys, FACT_LABEL, "label_"},
    {"kube_pod_annotations", read_keys, FACT_ANNOTATION, "annotation_"},
};

static struct series_pod *find_pod(const struct series *series)
{
    struct series_pods *all = series->all;
    g_autofree char *identity = g_strjoin("/", label(series, "namespace"), label(series, "pod"),
                                          label(series, "uid"), NULL);
    struct series_pod *pod = g_hash_table_lookup(all->by_identity, identity);

    if (pod)
        return pod;
    pod = ARENA_NEW(all->arena, struct series_pod, 1);
    pod->name = arena_text(all->arena, label(series, "pod"));
    pod->space = kept(series, label(series, "namespace"));
    pod->at = series->labels->at;
    for (size_t i = 0; i < POD_TIMES; i++)
        pod->times_ms[i] = pod->sampled_ms[i] = NOT_RECORDED;
    g_hash_table_insert(all->by_identity, arena_text(all->arena, identity), pod);
    g_ptr_array_add(all->pods, pod);
    return pod;
}

/* A store for several clusters, as Thanos and Mimir are, tells them apart by this label. */
static bool check_cluster(const struct series *series, GError **error)
{
    struct series_pods *all = series->all;
    const char *cluster = value_text(series->labels, "cluster", NULL);

    if (cluster && !all->cluster)
        all->cluster = kept(series, cluster);
    return !cluster || strcmp(cluster, all->cluster) == 0 ||
           loader_refuse_unless_ignored(
               all->trace->loader, series->labels->at, "cluster-label",
               FORMATTED("the series are of several clusters; export one, with --match "
                         "'cluster=\"%s\"'",
                         SHOWN(all->cluster)),
               "the pods of all the clusters are replayed on one", error);
}

static bool read_span(struct series *series, GError **error)
{
    struct series_pods *all = series->all;
    int64_t first_ms = 0;
    int64_t second_ms = 0;

    if (!sample_time(series->first, &first_ms, error) ||
        !sample_time(series->last, &series->last_ms, error) ||
        (series->first != series->last && !sample_time(series->first->next, &second_ms, error)))
        return false;
    if (second_ms > first_ms && (!all->step_ms || second_ms - first_ms < all->step_ms))
        all->step_ms = second_ms - first_ms;
    all->first_ms = MIN(all->first_ms, first_ms);
    all->last_ms = MAX(all->last_ms, series->last_ms);
    all->has_ranges |= series->samples != NULL;
    return true;
}

static bool read_steps(const struct series *series, GError **error)
{
    FOR_EACH_CHILD(sample, series->samples) {
        int64_t time_ms = 0;

        if (!sample_time(sample, &time_ms, error))
            return false;
        g_array_append_val(series->all->steps_ms, time_ms);
    }
    return true;
}

/* These say nothing of the time that the history covers. */
static bool read_dcgm(const struct series *series, const char *name, GError **error)
{
    struct series_pods *all = series->all;
    bool has_pod = false;

    if (!all->dcgm)
        all->dcgm = dcgm_create(all->arena);
    if (!check_cluster(series, error) ||
        !dcgm_add(
            all->dcgm,
            (struct dcgm_series){name, series->labels, series->first, series->samples != NULL},
            &has_pod, error))
        return false;
    if (!has_pod)
        intake_skip(all->trace->intake, "of a GPU that no pod held");
    return true;
}

bool series_pods_add(struct series_pods *all, const struct value *entry, GError **error)
{
    const struct value *samples = value_get(entry, "values");
    struct series series = {.all = all,
                            .labels = value_get(entry, "metric"),
                            .samples = samples,
                            .first = samples ? samples->first : value_get(entry, "value"),
                            .last = samples ? samples->last : value_get(entry, "value")};
    const char *name = value_text(series.labels, "__name__", NULL);

    if (!name)
        return INPUT_FAIL(error, entry->at,
                          "the series has no __name__, which sums and most functions drop; save "
                          "the history with migsim-export-prometheus");
    if (!series.last)
        return INPUT_FAIL(
            error, entry->at,
            "the series has no sample; expected \"value\" or \"values\" with [time, value]");
    if (strcmp(name, STEPS_METRIC) == 0)
        return read_span(&series, error) && read_steps(&series, error);
    if (g_str_has_prefix(name, "DCGM_") && dcgm_reads(name))
        return read_dcgm(&series, name, error);
    for (size_t i = 0; i < G_N_ELEMENTS(metrics) && !series.metric; i++)
        if (strcmp(name, metrics[i].name) == 0)
            series.metric = &metrics[i];
    if (!series.metric) {
        intake_skip(all->trace->intake, "a metric that migsim does not use");
        return true;
    }
    if (!*label(&series, "pod"))
        return INPUT_FAIL(error, entry->at,
                          "the series has no label pod; keep namespace, pod and uid on each");
    if (!check_cluster(&series, error) || !read_span(&series, error))
        return false;
    series.pod = find_pod(&series);
    series.pod->series++;
    series.pod->last_sample_ms = MAX(series.pod->last_sample_ms, series.last_ms);
    return series.metric->read(&series, error);
}
