#include "bench/gate/baseline.h"

#include <math.h>

#include "bench/study/estimate.h"
#include "sim/results/result_json.h"

#define ROUNDING 1e-9

static bool take_runs(void *data, const struct value *result, GError **error)
{
    struct run_set *baseline = data;
    const struct value *first = value_first(value_get(result, "runs"));

    if (!first || value_get(first, "point"))
        return INPUT_FAIL(error, result->at,
                          "this result has %s; a baseline is what \"migsim run --json\" prints",
                          first ? "the points of a sweep or plan" : "no runs");
    if (!result_read_runs(result, baseline->runs, error))
        return false;

    const struct run_result *runs = run_at(baseline->runs, 0);
    bool is_regular = true;

    while (baseline->policies < baseline->runs->len && runs[baseline->policies].seed == runs->seed)
        baseline->policies++;
    for (guint i = 0; i < baseline->runs->len; i++)
        is_regular &= runs[i].policy == runs[i % baseline->policies].policy &&
                      runs[i].seed == runs->seed + i / baseline->policies;
    return (is_regular && baseline->runs->len % baseline->policies == 0) ||
           INPUT_FAIL(error, first->at,
                      "some runs are missing or out of order; expected every policy for each seed, "
                      "as \"migsim run --json\" prints them");
}

struct run_set *baseline_read(const char *path, GError **error)
{
    g_autoptr(RunSet) baseline = run_set_create(NULL, run_results_create(), 0);

    return result_file_read(path, take_runs, baseline, error) ? g_steal_pointer(&baseline) : NULL;
}

struct pair {
    const struct run_set *sets[2]; /* The baseline, and now. */
    guint policies[2];
    const GArray *tolerances;
    unsigned changed; /* The traits of the figures that cannot be judged. */
};

/* `may_be_absent` is for figures that older baselines lack, and that are then read as 0. */
static bool differs(const struct pair *pair, const char *path, bool may_be_absent)
{
    double before = mean_of(pair->sets[0], pair->policies[0], path);

    return (before != 0 || !may_be_absent) &&
           before != mean_of(pair->sets[1], pair->policies[1], path);
}

static bool has_other_currency(const struct run_set *baseline, const struct run_set *now)
{
    return run_set_currency(baseline) && run_set_currency(now) &&
           run_set_currency(baseline) != run_set_currency(now);
}

static void compare_figure(const struct pair *pair, struct figure figure, GArray *movements)
{
    unsigned traits = figure.metric->traits;
    struct estimate before = estimate_of(pair->sets[0], pair->policies[0], figure);
    struct estimate now = estimate_of(pair->sets[1], pair->policies[1], figure);
    struct tolerance tolerance =
        g_array_index(pair->tolerances, struct tolerance, figure.metric - metrics);
    double change = fabs(now.mean - before.mean) - ROUNDING * fabs(before.mean);

    if (!before.seeds || !now.seeds || change <= 0 ||
        (figure.metric->unit == UNIT_MONEY && has_other_currency(pair->sets[0], pair->sets[1])))
        return;

    struct movement movement = {
        run_set_policy(pair->sets[1], pair->policies[1]),
        figure,
        before.mean,
        now.mean,
        tolerance,
        traits & pair->changed ? MOVED_UNJUDGED
        : change <= fmax(tolerance.absolute, tolerance.relative * before.mean)
            ? MOVED_WITHIN_TOLERANCE
        : (now.mean > before.mean) == !!(traits & HIGH_IS_WORSE) ? MOVED_WORSE
                                                                 : MOVED_BETTER};

    if (movement.kind == MOVED_BETTER &&
        figure_is_cut_off(pair->sets[1], pair->policies[1], figure))
        movement.kind = MOVED_UNJUDGED;
    g_array_append_val(movements, movement);
}

static void compare_key(struct pair pair, struct figure figure, GArray *movements)
{
    figure.metric = figure_named("pods.submitted").metric;

    double before = estimate_of(pair.sets[0], pair.policies[0], figure).mean;

    /* A team or size may be new, or the baseline older than those figures. Its pods are still
     * guarded among all pods. */
    if (figure.breakdown != BY_RESOURCE && before == 0)
        return;
    if (figure.breakdown != BY_RESOURCE &&
        before != estimate_of(pair.sets[1], pair.policies[1], figure).mean)
        pair.changed |= FOLLOWS_WORKLOAD;
    FOR_EACH_METRIC_BY(metric, figure.breakdown) {
        figure.metric = metric;
        if (metric->traits & (HIGH_IS_WORSE | LOW_IS_WORSE))
            compare_figure(&pair, figure, movements);
    }
}

static bool has_older_window(const struct pair *pair)
{
    bool has_strays = false;

    for (guint seed = 0; seed < run_set_seeds(pair->sets[1]); seed++) {
        struct strays strays = run_set_at(pair->sets[1], pair->policies[1], seed)->strays;

        has_strays |= strays.early || strays.late;
    }
    return has_strays && run_set_is_from_first_release(pair->sets[0]);
}

/* A window that ends before its run ends at the last arrival, and so belongs to the workload. */
static bool has_other_workload(const struct pair *pair)
{
    bool ends_at_arrival = mean_of(pair->sets[0], pair->policies[0], "end_seconds") !=
                           mean_of(pair->sets[0], pair->policies[0], "window_seconds.1");

    return differs(pair, "pods.submitted", false) || differs(pair, "workload.run_seconds", true) ||
           (ends_at_arrival && !has_older_window(pair) && differs(pair, "window_seconds.1", false));
}

/* Warn of the teams that `set` has and `other` lacks. */
static void warn_of_unmatched_teams(const struct run_set *set, const struct run_set *other,
                                    const char *consequence, GPtrArray *warnings)
{
    g_autoptr(GPtrArray) teams = run_set_keys(set, BY_TEAM);
    g_autoptr(GPtrArray) others = run_set_keys(other, BY_TEAM);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    const char *first = NULL;
    guint count = 0;

    for (guint i = 0; i < others->len; i++)
        g_hash_table_add(known, others->pdata[i]);
    for (guint i = 0; i < teams->len; i++)
        if (!g_hash_table_contains(known, teams->pdata[i]) && !count++)
            first = teams->pdata[i];
    if (first && others->len)
        input_warn(warnings, (struct location){0}, "the team \"%s\"%s %s", SHOWN(first),
                   count > 1 ? FORMATTED(", like %s,", COUNTED(count - 1, "other")) : "",
                   consequence);
}

static void compare_policy(struct pair *pair, GArray *movements, GPtrArray *warnings)
{
    if (differs(pair, "cluster.gpus", true)) {
        pair->changed |= FOLLOWS_CAPACITY;
        input_warn(
            warnings, (struct location){0},
            "the baseline's cluster has another number of GPUs, so shares of them are not judged");
    }
    if (has_older_window(pair)) {
        pair->changed |= FOLLOWS_CAPACITY;
        input_warn(warnings, (struct location){0},
                   "the baseline is from migsim 0.1.0, which averaged over stray pods too, so "
                   "shares of the GPUs are not judged; renew it with --update-baseline");
    }
    if (has_other_workload(pair)) {
        pair->changed |= FOLLOWS_WORKLOAD;
        input_warn(
            warnings, (struct location){0},
            "the baseline has another workload, so allocation and the pods started are not judged");
    }

    g_autoptr(GString) lacking = g_string_new(NULL);

    FOR_EACH_METRIC(metric) {
        struct figure figure = {.metric = metric};
        double stored = 0;

        if (!(metric->traits & (HIGH_IS_WORSE | LOW_IS_WORSE)))
            continue;
        if (metric->traits & (OF_QUOTA | OF_COST) ||
            figure_get(figure, run_set_at(pair->sets[0], pair->policies[0], 0), &stored))
            compare_figure(pair, figure, movements);
        else
            g_string_append_printf(lacking, "%s%s", lacking->len ? ", " : "",
                                   figure_path(figure).text);
    }
    if (lacking->len)
        input_warn(warnings, (struct location){0},
                   "the baseline has no %s, so that is not judged; renew it with --update-baseline",
                   lacking->str);
    FOR_EACH_BREAKDOWN(breakdown) {
        g_autoptr(GPtrArray) keys = run_set_keys(pair->sets[1], breakdown);

        /* With one key, its figures are those of all pods. */
        for (guint i = 0; keys->len > 1 && i < keys->len; i++)
            compare_key(*pair, (struct figure){.key = keys->pdata[i], .breakdown = breakdown},
                        movements);
    }
}

static guint position_of(const struct run_set *set, const char *policy)
{
    guint position = 0;

    while (position < set->policies && run_set_policy(set, position) != policy)
        position++;
    return position;
}

bool baseline_waits_longer(const struct run_set *baseline, const struct run_set *now, guint policy)
{
    guint position = position_of(baseline, run_set_policy(now, policy));

    return position < baseline->policies && mean_of(now, policy, "pods.still_pending") > 0 &&
           mean_of(now, policy, "queue.waits_for_ever") == 0 &&
           mean_of(now, policy, "end_seconds") < mean_of(baseline, position, "end_seconds");
}

bool baseline_compare(const struct run_set *baseline, const char *path, const struct run_set *now,
                      const GArray *tolerances, GArray *movements, GPtrArray *warnings,
                      GError **error)
{
    struct location at = {path, 0};

    if (run_set_seeds(baseline) != run_set_seeds(now) ||
        run_at(baseline->runs, 0)->seed != run_at(now->runs, 0)->seed)
        return INPUT_FAIL(error, at,
                          "was made with --seed %" G_GUINT64_FORMAT
                          " --seeds %u, and other seeds would differ by chance; "
                          "leave those options out, or add --update-baseline",
                          run_at(baseline->runs, 0)->seed, run_set_seeds(baseline));
    for (guint policy = 0; policy < now->policies; policy++) {
        struct pair pair = {{baseline, now},
                            {position_of(baseline, run_set_policy(now, policy)), policy},
                            tolerances,
                            0};

        if (pair.policies[0] == baseline->policies)
            return INPUT_FAIL(error, at,
                              "has no run of the policy %s; choose those that it has with "
                              "--policy, or add --update-baseline",
                              SHOWN(run_set_policy(now, policy)));
        compare_policy(&pair, movements, warnings);
    }
    if (run_set_has_quota(baseline, NULL) != run_set_has_quota(now, NULL))
        input_warn(warnings, at,
                   "only %s quotas, so their figures are not judged; renew it with "
                   "--update-baseline",
                   run_set_has_quota(now, NULL) ? "the scenario, and not this baseline, has"
                                                : "this baseline, and not the scenario, has");
    if (run_set_has_cost(baseline) != run_set_has_cost(now) || has_other_currency(baseline, now))
        input_warn(warnings, at, "%s, so the cost is not judged; renew it with --update-baseline",
                   !run_set_has_cost(baseline) ? "this baseline has no cost"
                   : !run_set_has_cost(now)    ? "the scenario, unlike this baseline, lacks prices"
                                               : "this baseline is in another currency");
    warn_of_unmatched_teams(baseline, now, "is in the baseline, but has no pods now", warnings);
    warn_of_unmatched_teams(
        now, baseline, "is not in the baseline, so it is guarded only among all pods", warnings);
    for (guint policy = 0; policy < baseline->policies; policy++)
        if (position_of(now, run_set_policy(baseline, policy)) == now->policies)
            input_warn(warnings, at,
                       "its policy %s was not run, so it is not checked, and an update drops it",
                       SHOWN(run_set_policy(baseline, policy)));
    return true;
}
