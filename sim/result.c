#include "sim/result.h"

void run_result_clear(void *result)
{
    struct run_result *run = result;

    g_clear_pointer(&run->by_resource, g_array_unref);
    g_clear_pointer(&run->never_fit_example, g_free);
    g_clear_pointer(&run->rejected_example, g_free);
    g_clear_pointer(&run->late_gang, g_free);
    g_clear_pointer(&run->fill_curve, g_array_unref);
}

GArray *run_results_create(void)
{
    GArray *runs = g_array_new(false, true, sizeof(struct run_result));

    g_array_set_clear_func(runs, run_result_clear);
    return runs;
}

const struct pod_figures *run_pods_of(const struct run_result *run, const char *resource)
{
    for (guint i = 0; resource && i < run->by_resource->len; i++)
        if (g_array_index(run->by_resource, struct pod_figures, i).resource == resource)
            return &g_array_index(run->by_resource, struct pod_figures, i);
    return resource ? NULL : &run->pods;
}
