#include "traces/kube/prometheus/coverage.h"

#include "traces/input/timestamp.h"
#include "traces/kube/objects/store.h"

static int64_t either(int64_t time_ms, int64_t otherwise_ms)
{
    return time_ms != NOT_RECORDED ? time_ms : otherwise_ms;
}

static int64_t last_seen_ms(const struct series_pod *pod)
{
    return either(pod->times_ms[TIME_LAST_SEEN], pod->last_sample_ms);
}

/* With series for the final phases only, a pod that has none never reached them. */
static bool knows_phase(const struct series_pods *all, const struct series_pod *pod)
{
    return pod->has_phase || pod->times_ms[TIME_LAST_SEEN] != NOT_RECORDED ||
           (all->has_final_phases && !all->has_other_phases);
}

/* The completion time is that of whichever containers are terminated at the moment. It is the pod's
 * only if it shows while the pod is finished. */
static int64_t end_ms(const struct series_pods *all, const struct series_pod *pod, bool *guessed)
{
    const int64_t *ms = pod->times_ms;
    int64_t shown_ms = either(ms[TIME_COMPLETION_LAST_SEEN], pod->sampled_ms[TIME_COMPLETED]);
    int64_t finished_ms = ms[TIME_FIRST_SEEN_FINISHED];

    if (finished_ms != NOT_RECORDED)
        return shown_ms >= finished_ms ? either(ms[TIME_COMPLETED], finished_ms) : finished_ms;
    if (!knows_phase(all, pod) && shown_ms == last_seen_ms(pod)) {
        *guessed = true;
        return ms[TIME_COMPLETED];
    }
    return either(ms[TIME_DELETED],
                  last_seen_ms(pod) < all->last_ms ? last_seen_ms(pod) : NOT_RECORDED);
}

struct recorded_times series_pod_times(const struct series_pods *all, const struct series_pod *pod,
                                       bool *guessed)
{
    const int64_t *ms = pod->times_ms;

    return (struct recorded_times){ms[TIME_CREATED], either(ms[TIME_SCHEDULED], ms[TIME_STARTED]),
                                   end_ms(all, pod, guessed)};
}

int64_t series_pods_start_ms(const struct series_pods *all)
{
    if (all->first_ms == all->last_ms)
        return 0;
    for (guint i = 0; i < all->pods->len; i++) {
        int64_t created_ms = ((struct series_pod *)all->pods->pdata[i])->times_ms[TIME_CREATED];

        /* One that came during the step before the first sample may be the export's first pod. */
        if (created_ms != NOT_RECORDED && created_ms < all->first_ms - all->step_ms)
            return all->first_ms;
    }
    return MAX(all->first_ms - all->step_ms, 0);
}

/* A restart of Prometheus or of the exporter is shorter, and hides few pods. */
#define LONGEST_GAP_MS (30 * MINUTE_MS)

static bool check_metrics(const struct series_pods *all, struct location at, GError **error)
{
    struct loader *loader = all->trace->loader;
    bool has_creation = false;

    for (guint i = 0; i < all->pods->len; i++)
        has_creation |=
            ((struct series_pod *)all->pods->pdata[i])->times_ms[TIME_CREATED] != NOT_RECORDED;
    if (!has_creation || !all->has_requests)
        return INPUT_FAIL(error, at,
                          "one file must hold both kube_pod_created and "
                          "kube_pod_container_resource_requests; join saved results with cat");
    return !loader->team_label || all->has_teams ||
           loader_refuse_unless_ignored(
               loader, at, "team_label",
               FORMATTED("no series of kube_pod_labels has the team_label; kube-state-metrics "
                         "shows it only with --metric-labels-allowlist=pods=[%s]",
                         SHOWN(loader->team_label)),
               "the team of a pod from Prometheus is its namespace", error);
}

struct recorded_class {
    struct location at;
    const struct value *entry;
    bool matters;
};

/* From a priority class's name to its struct recorded_class. */
DEFINE_LOADER_OBJECT(GHashTable, recorded_classes, arena_table(arena, g_free))

/* No metric has a class's value. It matters unless all pods but the system's are of one class. */
static void note_classes(const struct series_pods *all)
{
    struct loader *loader = all->trace->loader;
    g_autoptr(GHashTable) first_pods = g_hash_table_new(NULL, NULL);
    size_t count = 0;
    GHashTableIter each;
    const struct series_pod *pod = NULL;

    for (guint i = all->pods->len; i-- > 0;) {
        pod = all->pods->pdata[i];
        if (pod->times_ms[TIME_CREATED] != NOT_RECORDED &&
            g_hash_table_insert(first_pods, (gpointer)pod->priority_class, (gpointer)pod))
            count += !pod->priority_class || !g_str_has_prefix(pod->priority_class, "system-");
    }
    g_hash_table_iter_init(&each, first_pods);
    while (g_hash_table_iter_next(&each, NULL, (gpointer *)&pod)) {
        const char *name = pod->priority_class;
        struct recorded_class class = {pod->at, loader->entry,
                                       name && count > 1 && !g_str_has_prefix(name, "system-")};

        if (name && (class.matters || !g_hash_table_contains(recorded_classes_of(loader), name)))
            g_hash_table_insert(recorded_classes_of(loader), g_strdup(name),
                                arena_copy(loader->arena, &class, sizeof class));
    }
}

bool prometheus_check_classes(struct loader *loader, GError **error)
{
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(recorded_classes_of(loader)), (GCompareFunc)g_strcmp0);
    bool settled = true;

    for (const GList *name = names; name && settled; name = name->next) {
        const struct recorded_class *class =
            g_hash_table_lookup(recorded_classes_of(loader), name->data);

        if (kube_priority_class(loader, name->data))
            continue;
        kube_keep_priority_class(loader, name->data, (struct priority_class){0});
        loader->entry = class->entry;
        settled = !class->matters ||
                  loader_refuse_unless_ignored(
                      loader, class->at, "priority-classes",
                      FORMATTED("no metric has the value of the priority class \"%s\"; add the "
                                "output of \"kubectl get priorityclasses -o json\" to the workload",
                                SHOWN(name->data)),
                      "a pod of an unknown class has the priority 0", error);
    }
    loader->entry = NULL;
    return settled;
}

/* How many of the sorted times are not after this one. */
static guint count_until(const GArray *times_ms, int64_t time_ms)
{
    guint low = 0;

    for (guint high = times_ms->len; low < high;) {
        guint middle = low + (high - low) / 2;

        if (g_array_index(times_ms, int64_t, middle) <= time_ms)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A time without samples is a gap, and not an empty cluster, if some pod lived through it. */
static bool check_gaps(struct series_pods *all, struct location at, GError **error)
{
    g_autoptr(GArray) ends_ms = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GArray) starts_ms = g_array_new(false, false, sizeof(int64_t));

    g_array_sort(all->steps_ms, compare_int64);
    for (guint i = 1; i < all->steps_ms->len; i++) {
        const int64_t *step_ms = &g_array_index(all->steps_ms, int64_t, i);

        if (*step_ms - step_ms[-1] > LONGEST_GAP_MS + all->step_ms) {
            g_array_append_vals(starts_ms, step_ms - 1, 1);
            g_array_append_vals(ends_ms, step_ms, 1);
        }
    }
    for (guint i = 0; i < all->pods->len; i++) {
        const struct series_pod *pod = all->pods->pdata[i];
        guint gaps = count_until(ends_ms, last_seen_ms(pod));
        int64_t start_ms = gaps ? g_array_index(starts_ms, int64_t, gaps - 1) : NOT_RECORDED;

        if (pod->times_ms[TIME_CREATED] != NOT_RECORDED && pod->times_ms[TIME_CREATED] <= start_ms)
            return loader_refuse_unless_ignored(
                all->trace->loader, at, "gaps",
                FORMATTED("Prometheus has no samples for %s after the Unix time %" G_GINT64_FORMAT
                          "; export a time before or after that",
                          phrase_time(
                              (double)(g_array_index(ends_ms, int64_t, gaps - 1) - start_ms) / 1000)
                              .text,
                          start_ms / 1000),
                "the pods that came and went in such a gap are missing", error);
    }
    return true;
}

bool series_pods_check(struct series_pods *all, GError **error)
{
    struct location at = {all->trace->intake->path, 0};

    note_classes(all);
    if (!check_metrics(all, at, error))
        return false;
    if (all->has_ranges || all->first_ms != all->last_ms)
        return check_gaps(all, at, error);
    return loader_refuse_unless_ignored(
        all->trace->loader, at, "instant-query",
        "an instant query has only the pods that still exist; save a history with "
        "migsim-export-prometheus",
        "the pods that had been deleted are missing", error);
}
