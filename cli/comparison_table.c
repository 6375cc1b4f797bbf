#include "cli/comparison_table.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/breakdown_tables.h"
#include "cli/text_table.h"
#include "sim/pod_figures.h"
#include "traces/pods/intake.h"

enum figure {
    STARTED,
    STILL_PENDING,
    NEVER_FIT,
    REJECTED,
    ABANDONED,
    SHORT_OF_DEVICES,
    MEAN,
    P95,
    MAX_WAIT,
    ALLOCATION,
    FRAGMENTATION,
    STRANDED,
    OUT_OF_SERVICE,
    FREE_WHOLE,
    FIGURES
};

static const struct {
    const char *heading[2];
    enum {
        COUNT,
        TIME,
        SHARE
    } unit;
    bool only_if_any;
} columns[FIGURES] = {
    [STARTED] = {{"pods", "started"}, COUNT, false},
    [STILL_PENDING] = {{"still", "pending"}, COUNT, true},
    [NEVER_FIT] = {{"never", "fit"}, COUNT, true},
    [REJECTED] = {{"", "rejected"}, COUNT, true},
    [ABANDONED] = {{"", "abandoned"}, COUNT, true},
    [SHORT_OF_DEVICES] = {{"short of", "devices"}, COUNT, true},
    [MEAN] = {{"pending", "mean"}, TIME, false},
    [P95] = {{"pending", "p95"}, TIME, false},
    [MAX_WAIT] = {{"pending", "max"}, TIME, false},
    [ALLOCATION] = {{"GPU", "allocation"}, SHARE, false},
    [FRAGMENTATION] = {{"GPU", "fragmentation"}, SHARE, false},
    [STRANDED] = {{"GPU", "stranded"}, SHARE, true},
    [OUT_OF_SERVICE] = {{"out of", "service"}, SHARE, true},
    [FREE_WHOLE] = {{"free GPUs", "at end"}, COUNT, false},
};

struct view {
    const GArray *runs;
    guint policies;
    guint seeds;
};

static const struct run_result *run_of(const struct view *view, guint policy, guint seed)
{
    return &g_array_index(view->runs, struct run_result, seed * view->policies + policy);
}

static double mean_over_seeds(const struct view *view, guint policy, enum figure figure)
{
    double sum = 0;

    for (guint seed = 0; seed < view->seeds; seed++) {
        const struct pod_figures *pods = &run_of(view, policy, seed)->pods;
        const struct gpu_figures *gpu = &run_of(view, policy, seed)->gpu;
        const double figures[FIGURES] = {(double)pods->started,
                                         (double)pods->still_pending,
                                         (double)pods->never_fit,
                                         (double)pods->rejected,
                                         (double)pods->abandoned,
                                         (double)pods->short_of_devices,
                                         pods->mean_s,
                                         pods->p95_s,
                                         pods->max_s,
                                         gpu->allocation,
                                         gpu->fragmentation,
                                         gpu->stranded,
                                         gpu->out_of_service,
                                         (double)gpu->free_whole_at_end};

        sum += figures[figure];
    }
    return sum / view->seeds;
}

static bool is_shown(const struct view *view, enum figure figure)
{
    if (run_of(view, 0, 0)->fill_curve && figure >= MEAN && figure <= MAX_WAIT)
        return false;
    for (guint policy = 0; policy < view->policies; policy++)
        if (mean_over_seeds(view, policy, figure) > 0)
            return true;
    return !columns[figure].only_if_any;
}

/* A pod that never started has only waited so far, so its figures are lower bounds. */
static void add_time(struct text_table *table, double seconds, bool is_lower_bound, bool any_pod)
{
    text_table_cell(table, "%s%s", any_pod ? phrase_time(seconds).text : "-",
                    is_lower_bound ? "+" : "");
}

static void add_policy_row(struct text_table *table, const struct view *view, guint policy)
{
    bool unfinished = mean_over_seeds(view, policy, STILL_PENDING) > 0;

    text_table_cell(table, "%s", SHOWN(run_of(view, policy, 0)->policy));
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        double value = mean_over_seeds(view, policy, figure);

        if (!is_shown(view, figure))
            continue;
        if (columns[figure].unit == TIME)
            add_time(table, value, unfinished,
                     unfinished || mean_over_seeds(view, policy, STARTED) > 0);
        else if (columns[figure].unit == SHARE)
            text_table_cell(table, "%.*f%%", run_of(view, 0, 0)->fill_curve ? 2 : 1, 100 * value);
        else
            text_table_cell(table, "%s", phrase_mean_count(value).text);
    }
    text_table_end_row(table);
}

static void add_recorded_row(struct text_table *table, const struct view *view,
                             const struct pod_figures *recorded)
{
    const double waits_s[] = {
        [MEAN] = recorded->mean_s, [P95] = recorded->p95_s, [MAX_WAIT] = recorded->max_s};

    text_table_cell(table, "(recorded)");
    text_table_cell(table, "%s", COUNTED(recorded->started, ""));
    for (enum figure figure = STARTED + 1; figure <= MAX_WAIT; figure++)
        if (is_shown(view, figure))
            text_table_cell(table, "%s", figure >= MEAN ? phrase_time(waits_s[figure]).text : "");
    text_table_end_row(table);
}

static void print_policies(const struct view *view, struct pod_figures recorded)
{
    struct text_table *table = text_table_create(1);

    for (size_t row = 0; row < 2; row++) {
        text_table_cell(table, "%s", row ? "policy" : "");
        for (enum figure figure = 0; figure < FIGURES; figure++)
            if (is_shown(view, figure))
                text_table_cell(table, "%s", columns[figure].heading[row]);
        text_table_end_row(table);
    }
    for (guint policy = 0; policy < view->policies; policy++)
        add_policy_row(table, view, policy);
    if (recorded.started)
        add_recorded_row(table, view, &recorded);
    text_table_print(table);
    if (is_shown(view, STILL_PENDING))
        puts("+ at least: pods still pending count with their wait so far");
}

static const struct pod_figures *figures_of(const struct run_result *run, const char *resource)
{
    for (guint i = 0; i < run->by_resource->len; i++)
        if (g_array_index(run->by_resource, struct pod_figures, i).resource == resource)
            return &g_array_index(run->by_resource, struct pod_figures, i);
    return NULL;
}

static void add_resource_row(struct text_table *table, const struct view *view,
                             const char *resource)
{
    text_table_cell(table, "%s", SHOWN(resource));
    for (guint policy = 0; policy < view->policies; policy++) {
        double submitted = 0;
        double p95_s = 0;
        guint measured = 0;
        bool unfinished = false;

        for (guint seed = 0; seed < view->seeds; seed++) {
            const struct pod_figures *pods = figures_of(run_of(view, policy, seed), resource);

            if (!pods)
                continue;
            submitted += (double)pods->submitted;
            p95_s += pods->p95_s;
            measured += pods->started + pods->still_pending + pods->abandoned > 0;
            unfinished |= pods->still_pending > 0;
        }
        if (policy == 0)
            text_table_cell(table, "%s", phrase_mean_count(submitted / view->seeds).text);
        add_time(table, p95_s / MAX(measured, 1), unfinished, measured > 0);
    }
    text_table_end_row(table);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void print_resources(const struct view *view)
{
    g_autoptr(GPtrArray) resources = g_ptr_array_new();
    bool anyone_waited = false;

    for (guint i = 0; i < view->runs->len; i++) {
        const struct run_result *run = &g_array_index(view->runs, struct run_result, i);

        anyone_waited |= run->pods.waited > 0;
        for (guint j = 0; j < run->by_resource->len; j++) {
            const char *resource = g_array_index(run->by_resource, struct pod_figures, j).resource;

            if (!g_ptr_array_find(resources, resource, NULL))
                g_ptr_array_add(resources, (gpointer)resource);
        }
    }
    if (resources->len < 2 || !anyone_waited)
        return;
    g_ptr_array_sort(resources, by_name);

    struct text_table *table = text_table_create(1);

    text_table_cell(table, "pending p95 by resource");
    text_table_cell(table, "pods");
    for (guint policy = 0; policy < view->policies; policy++)
        text_table_cell(table, "%s", SHOWN(run_of(view, policy, 0)->policy));
    text_table_end_row(table);
    for (guint i = 0; i < resources->len; i++)
        add_resource_row(table, view, resources->pdata[i]);
    putchar('\n');
    text_table_print(table);
}

static void print_recorded_note(const GPtrArray *intakes)
{
    uint64_t never_scheduled = 0;

    for (guint i = 0; i < intakes->len; i++)
        never_scheduled += ((const struct intake *)intakes->pdata[i])->never_scheduled;
    if (never_scheduled)
        printf("the recorded waits leave out %s that the real cluster never scheduled\n",
               COUNTED(never_scheduled, "pod"));
}

void comparison_table_print(const struct scenario *scenario, const GArray *runs)
{
    struct view view = {runs, scenario->policies->len, runs->len / scenario->policies->len};
    guint64 first_seed = run_of(&view, 0, 0)->seed;
    double submitted = 0;

    for (guint seed = 0; seed < view.seeds; seed++)
        submitted += (double)run_of(&view, 0, seed)->pods.submitted;
    printf("%s\n%s%s on %s with %s; ", SHOWN(scenario->name),
           COUNTED((guint64)llround(submitted / view.seeds), "pod"),
           workload_is_synthetic(scenario->workload) ? " (synthetic)" : "",
           COUNTED(scenario->loader->nodes->len, "node"),
           COUNTED(scenario->loader->gpu_count, "GPU"));
    if (view.seeds == 1)
        printf("seed %" G_GUINT64_FORMAT "\n\n", first_seed);
    else
        printf("means over seeds %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT "\n\n", first_seed,
               first_seed + view.seeds - 1);
    if (scenario->fill_to > 0) {
        print_policies(&view, (struct pod_figures){0});
        printf("filled with pods for %g%% of the GPUs; one that had no place is rejected\n",
               100 * scenario->fill_to);
        return;
    }
    print_policies(&view, pod_figures_recorded(scenario->loader->intakes));
    print_recorded_note(scenario->loader->intakes);
    breakdown_tables_print(runs, view.policies);
    print_resources(&view);
}
