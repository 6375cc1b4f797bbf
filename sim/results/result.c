#include "sim/results/result.h"

#include <string.h>

const char *const breakdown_names[BREAKDOWNS] = {"by_resource", "by_team", "by_size"};

void run_result_clear(void *result)
{
    struct run_result *run = result;

    FOR_EACH_BREAKDOWN(breakdown)
        g_clear_pointer(&run->by[breakdown], g_array_unref);
    g_clear_pointer(&run->never_fit_example, g_free);
    g_clear_pointer(&run->rejected_example, g_free);
    g_clear_pointer(&run->gated_example, g_free);
    g_clear_pointer(&run->cut_off_example, g_free);
    g_clear_pointer(&run->pending_example, g_free);
    g_clear_pointer(&run->late_gang, g_free);
    g_clear_pointer(&run->quota_example, g_free);
    g_clear_pointer(&run->preemption_loops, g_free);
    g_clear_pointer(&run->cost_by_group, g_array_unref);
    g_clear_pointer(&run->fill_curve, g_array_unref);
}

GArray *run_results_create(void)
{
    GArray *runs = g_array_new(false, true, sizeof(struct run_result));

    g_array_set_clear_func(runs, run_result_clear);
    return runs;
}

static double size_value(const char *key)
{
    return strcmp(key, SIZE_BELOW_ONE) == 0 ? 0.5 : g_ascii_strtod(key, NULL);
}

int breakdown_compare(enum breakdown breakdown, const char *a, const char *b)
{
    if (breakdown == BY_SIZE && size_value(a) != size_value(b))
        return size_value(a) < size_value(b) ? -1 : 1;
    return strcmp(a, b);
}

static int by_key(const void *a, const void *b, void *breakdown)
{
    return breakdown_compare(*(enum breakdown *)breakdown, ((const struct pod_figures *)a)->key,
                             ((const struct pod_figures *)b)->key);
}

void breakdown_sort(enum breakdown breakdown, GArray *figures)
{
    g_array_sort_with_data(figures, by_key, &breakdown);
}

bool run_has_cpu_pods(const struct run_result *run)
{
    const GArray *sizes = run->by[BY_SIZE];

    return sizes->len && g_str_equal(g_array_index(sizes, struct pod_figures, 0).key, SIZE_NONE);
}

const struct pod_figures *run_pods_by(const struct run_result *run, enum breakdown breakdown,
                                      const char *key)
{
    if (!key)
        return &run->pods;
    if (is_gpu_pods(breakdown, key)) {
        const struct pod_figures *pods = run_has_cpu_pods(run) ? &run->gpu_pods : &run->pods;

        return pods->submitted ? pods : NULL;
    }

    const struct pod_figures *figures = (const void *)run->by[breakdown]->data;

    for (guint low = 0, high = run->by[breakdown]->len; low < high;) {
        guint middle = low + (high - low) / 2;

        if (figures[middle].key == key)
            return &figures[middle];
        if (breakdown_compare(breakdown, figures[middle].key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const struct cost_figures *run_cost_of(const struct run_result *run, const char *group)
{
    for (guint i = 0; group && run->cost_by_group && i < run->cost_by_group->len; i++)
        if (g_array_index(run->cost_by_group, struct cost_figures, i).group == group)
            return &g_array_index(run->cost_by_group, struct cost_figures, i);
    return group ? NULL : &run->cost;
}
