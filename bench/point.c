#include "bench/point.h"

#include "sim/run/replay.h"

struct point *point_create(const struct value *settings, GArray *runs, guint policies)
{
    return g_memdup2(&(struct point){settings, runs, policies}, sizeof(struct point));
}

void point_destroy(void *point)
{
    if (point)
        g_array_unref(((struct point *)point)->runs);
    g_free(point);
}

struct job {
    const struct point_plan *plan;
    struct point *point;
    size_t seed; /* From 0. */
    const GArray *pods;
};

static bool run_policy(void *data, size_t policy, GError **error)
{
    const struct job *job = data;
    const struct point_plan *plan = job->plan;

    return replay_run(&(struct replay){.scenario = plan->scenario,
                                       .pods = job->pods,
                                       .policy = &g_array_index(
                                           plan->scenario->policies, struct policy_choice,
                                           plan->policy == ALL_POLICIES ? policy : plan->policy),
                                       .seed = plan->seeds.first + job->seed,
                                       .is_part = plan->before_ms != 0},
                      run_at(job->point->runs, job->seed * job->point->policies + policy), error);
}

static bool run_seed(void *data, size_t seed, GError **error)
{
    struct job job = *(const struct job *)data;
    const struct point_plan *plan = job.plan;
    g_autoptr(GArray) pods =
        workload_pods(plan->scenario->workload, plan->seeds.first + seed, error);
    g_autoptr(GArray) early = pods && plan->before_ms ? g_array_copy(pods) : NULL;

    while (early && early->len && pod_at(early, early->len - 1)->arrival_ms >= plan->before_ms)
        g_array_set_size(early, early->len - 1);
    job.seed = seed;
    job.pods = early ? early : pods;
    return pods && workers_for(plan->workers, job.point->policies, run_policy, &job, error);
}

struct point *point_run(const struct point_plan *plan, GError **error)
{
    guint policies = plan->policy == ALL_POLICIES ? plan->scenario->policies->len : 1;
    g_autoptr(Point) point = point_create(
        plan->settings, g_array_set_size(run_results_create(), plan->seeds.count * policies),
        policies);

    return workers_for(plan->workers, plan->seeds.count, run_seed,
                       &(struct job){.plan = plan, .point = point}, error)
               ? g_steal_pointer(&point)
               : NULL;
}

static int by_key(const void *a, const void *b, void *breakdown)
{
    return breakdown_compare(*(enum breakdown *)breakdown, *(const char *const *)a,
                             *(const char *const *)b);
}

GPtrArray *point_keys(const struct point *point, enum breakdown breakdown)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *keys = g_ptr_array_new();

    for (guint i = 0; i < point->runs->len; i++) {
        const GArray *figures = run_at(point->runs, i)->by[breakdown];

        for (guint j = 0; j < figures->len; j++) {
            gpointer key = (gpointer)g_array_index(figures, struct pod_figures, j).key;

            if (g_hash_table_add(seen, key))
                g_ptr_array_add(keys, key);
        }
    }
    g_ptr_array_sort_with_data(keys, by_key, &breakdown);
    return keys;
}
