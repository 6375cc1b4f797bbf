#include "traces/kube/prometheus_checks.h"

#include "traces/kube/objects.h"
#include "traces/kube/prometheus_times.h"

/* A restart of Prometheus or of the exporter is shorter, and hides few pods. */
#define LONGEST_GAP_MS (INT64_C(30) * 60 * 1000)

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
               phrase_printf("no series of kube_pod_labels has the team_label; kube-state-metrics "
                             "shows it only with --metric-labels-allowlist=pods=[%s]",
                             SHOWN(loader->team_label))
                   .text,
               "the team of a pod from Prometheus is its namespace", error);
}

struct recorded_class {
    struct location at;
    const struct value *entry;
    bool matters;
};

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

        if (name && (class.matters || !g_hash_table_contains(loader->kube->recorded_classes, name)))
            g_hash_table_insert(loader->kube->recorded_classes, g_strdup(name),
                                arena_copy(loader->arena, &class, sizeof class));
    }
}

bool prometheus_settle_classes(struct loader *loader, GError **error)
{
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(loader->kube->recorded_classes), (GCompareFunc)g_strcmp0);
    bool settled = true;

    for (const GList *name = names; name && settled; name = name->next) {
        const struct recorded_class *class =
            g_hash_table_lookup(loader->kube->recorded_classes, name->data);

        if (g_hash_table_contains(loader->kube->priorities, name->data))
            continue;
        g_hash_table_insert(loader->kube->priorities, g_strdup(name->data),
                            g_new0(struct priority_class, 1));
        loader->entry = class->entry;
        settled =
            !class->matters ||
            loader_refuse_unless_ignored(
                loader, class->at, "priority-classes",
                phrase_printf("no metric has the value of the priority class \"%s\"; add the "
                              "output of \"kubectl get priorityclasses -o json\" to the workload",
                              SHOWN(name->data))
                    .text,
                "a pod of an unknown class has the priority 0", error);
    }
    loader->entry = NULL;
    return settled;
}

static int earliest_first(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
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

    g_array_sort(all->steps_ms, earliest_first);
    for (guint i = 1; i < all->steps_ms->len; i++) {
        const int64_t *step_ms = &g_array_index(all->steps_ms, int64_t, i);

        if (*step_ms - step_ms[-1] > LONGEST_GAP_MS + all->step_ms) {
            g_array_append_vals(starts_ms, step_ms - 1, 1);
            g_array_append_vals(ends_ms, step_ms, 1);
        }
    }
    for (guint i = 0; i < all->pods->len; i++) {
        const struct series_pod *pod = all->pods->pdata[i];
        guint gaps = count_until(ends_ms, series_pod_last_seen_ms(pod));
        int64_t start_ms = gaps ? g_array_index(starts_ms, int64_t, gaps - 1) : NOT_RECORDED;

        if (pod->times_ms[TIME_CREATED] != NOT_RECORDED && pod->times_ms[TIME_CREATED] <= start_ms)
            return loader_refuse_unless_ignored(
                all->trace->loader, at, "gaps",
                phrase_printf(
                    "Prometheus has no samples for %s after the Unix time %" G_GINT64_FORMAT
                    "; export a time before or after that",
                    phrase_time((double)(g_array_index(ends_ms, int64_t, gaps - 1) - start_ms) /
                                1000)
                        .text,
                    start_ms / 1000)
                    .text,
                "the pods that came and went in such a gap are missing", error);
    }
    return true;
}

static bool check_coverage(struct series_pods *all, struct location at, GError **error)
{
    if (!all->has_ranges && all->first_ms == all->last_ms)
        return loader_refuse_unless_ignored(
            all->trace->loader, at, "instant-query",
            "an instant query has only the pods that still exist; save a history with "
            "migsim-export-prometheus",
            "the pods that had been deleted are missing", error);
    return check_gaps(all, at, error);
}

bool series_pods_check(struct series_pods *all, GError **error)
{
    struct location at = {all->trace->intake->path, 0};

    note_classes(all);
    return check_metrics(all, at, error) && check_coverage(all, at, error);
}
