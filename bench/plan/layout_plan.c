#include "bench/plan/layout_plan.h"

#include "bench/gate/judgement.h"
#include "bench/plan/trials.h"

#define LEAST_BATCH 12
#define MOST_ROUNDS 12

const char *const contender_names[CONTENDERS] = {"planned", "today", "dynamic"};

/* In order of weight; lower is better. */
enum {
    UNSERVED,
    MISSED_LINES,
    MEAN_WAIT,
    GUESS,
    CRITERIA
};

struct candidate {
    GBytes *layout;
    double score[CRITERIA];
};

struct round {
    const struct layout_plan *plan;
    GArray *candidates;
};

static struct value *settings_with(const struct brief *brief, const char *mig, struct arena *arena)
{
    struct value *settings = value_create(arena, VALUE_MAP, "point", (struct location){0});

    if (mig)
        settings_add(settings, arena_printf(arena, "%s.mig", brief->groups->path), mig, arena);
    return settings;
}

static struct point *run_portion(const struct layout_plan *plan, const char *mig,
                                 enum portion portion, guint policy, GError **error)
{
    const struct brief *brief = plan->plan.brief;
    g_autoptr(Arena) arena = arena_create();
    struct value *settings = settings_with(brief, mig, arena);

    if (portion == HELD_OUT)
        settings_add(settings, "warmup",
                     phrase_printf("%" G_GINT64_FORMAT "ms", plan->split_ms).text, arena);

    g_autoptr(Scenario) scenario = scenario_vary(brief->scenario, settings, error);
    struct point *point =
        scenario
            ? point_run(&(struct point_plan){.scenario = scenario,
                                             .seeds = brief->seeds,
                                             .policy = policy,
                                             .before_ms = portion == TRAINING ? plan->split_ms : 0,
                                             .workers = brief->workers},
                        error)
            : NULL;

    brief->progress(brief->data);
    return point;
}

/* Counts of pods, say, are of the whole workload, and cannot be asked of a part. */
static bool holds_for_parts(const struct expectation *line)
{
    return line->figure.metric->unit == UNIT_SHARE ||
           metric_is_in(line->figure.metric, "pending_seconds");
}

static bool score_candidate(void *data, size_t item, GError **error)
{
    const struct round *round = data;
    const struct layout_plan *plan = round->plan;
    const GArray *lines = plan->plan.brief->expectations;
    struct candidate *candidate = &g_array_index(round->candidates, struct candidate, item);
    g_autofree char *mig = layout_yaml(plan->layouts, candidate->layout);
    g_autoptr(Point) point = run_portion(plan, mig, TRAINING, plan->policy, error);

    if (!point)
        return false;
    candidate->score[UNSERVED] = mean_of(point, 0, "pods.submitted") -
                                 mean_of(point, 0, "pods.started") -
                                 (mean_of(point, 0, "queue.waits_for_ever") > 0 || !plan->split_ms
                                      ? 0
                                      : mean_of(point, 0, "pods.still_pending"));
    for (guint i = 0; i < lines->len; i++) {
        const struct expectation *line = expectation_at(lines, i);

        candidate->score[MISSED_LINES] += expectation_applies(line, point_policy(point, 0)) &&
                                          (!plan->split_ms || holds_for_parts(line)) &&
                                          !expectation_judge(lines, line, point, 0).met;
    }
    candidate->score[MEAN_WAIT] = mean_of(point, 0, "pending_seconds.mean");
    candidate->score[GUESS] = layout_guess(plan->layouts, candidate->layout);
    return true;
}

static bool is_better(const struct candidate *a, const struct candidate *b)
{
    size_t criterion = 0;

    while (criterion < GUESS && a->score[criterion] == b->score[criterion])
        criterion++;
    return a->score[criterion] < b->score[criterion];
}

/* Each round replays the most promising neighbours of the best so far. */
static bool search(struct layout_plan *plan, unsigned batch, GError **error)
{
    g_autoptr(GHashTable) tried =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    struct candidate best = {layout_best_guess(plan->layouts), {G_MAXDOUBLE}};
    GBytes *centre = NULL;

    g_hash_table_add(tried, best.layout);
    for (unsigned number = 0; number < MOST_ROUNDS && centre != best.layout; number++) {
        g_autoptr(GPtrArray) neighbours = layout_neighbours(plan->layouts, centre = best.layout);
        g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));

        if (!number)
            g_array_append_val(candidates, best);
        for (guint i = 0; i < neighbours->len && candidates->len < batch; i++) {
            if (g_hash_table_contains(tried, neighbours->pdata[i]))
                continue;
            g_hash_table_add(tried, g_bytes_ref(neighbours->pdata[i]));
            g_array_append_vals(candidates, &(struct candidate){.layout = neighbours->pdata[i]}, 1);
        }
        if (!workers_for(plan->plan.brief->workers, candidates->len, score_candidate,
                         &(struct round){plan, candidates}, error))
            return false;
        for (guint i = 0; i < candidates->len; i++)
            if (is_better(&g_array_index(candidates, struct candidate, i), &best))
                best = g_array_index(candidates, struct candidate, i);
    }
    plan->best = g_bytes_ref(best.layout);
    plan->tried = g_hash_table_size(tried);
    return true;
}

static bool run_contender(void *data, size_t item, GError **error)
{
    struct layout_plan *plan = data;
    enum contender contender = (enum contender)(item / PORTIONS);
    enum portion portion = (enum portion)(item % PORTIONS);
    g_autofree char *planned = layout_yaml(plan->layouts, plan->best);

    if (plan->split_ms || portion == WHOLE)
        plan->points[contender][portion] = run_portion(plan,
                                                       contender == PLANNED   ? planned
                                                       : contender == DYNAMIC ? "dynamic"
                                                                              : NULL,
                                                       portion, ALL_POLICIES, error);
    return !*error;
}

static void judge(struct layout_plan *plan, enum portion portion)
{
    const GArray *all = plan->plan.brief->expectations;
    const struct point *point = plan->points[PLANNED][portion];
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct expectation));

    for (guint i = 0; point && i < all->len; i++) {
        const struct expectation *line = expectation_at(all, i);
        bool has_pods =
            expectation_is_for_each(line) ||
            run_pods_by(run_at(point->runs, 0), line->figure.breakdown, line->figure.key);

        if (portion == WHOLE ||
            (has_pods && (holds_for_parts(line) || line->figure.metric->traits & HIGH_IS_WORSE)))
            g_array_append_val(lines, *line);
    }
    for (guint policy = 0; point && policy < point->policies; policy++) {
        g_autoptr(GPtrArray) misses = g_ptr_array_new_with_free_func(g_free);

        find_misses(all, lines, point, policy, misses);
        for (guint i = 0; i < misses->len; i++)
            g_ptr_array_add(plan->misses, g_strdup_printf("%s, on %s pods: %s",
                                                          SHOWN(point_policy(point, policy)),
                                                          portion == WHOLE ? "all" : "the held-out",
                                                          (const char *)misses->pdata[i]));
    }
}

static void conclude(struct layout_plan *plan)
{
    struct study *study = plan->plan.study = study_of(plan->plan.brief->scenario);
    g_autofree char *planned = layout_yaml(plan->layouts, plan->best);

    for (enum contender contender = 0; contender < CONTENDERS; contender++) {
        const struct point *point = plan->points[contender][WHOLE];
        struct value *label = value_create(study->arena, VALUE_MAP, "point", (struct location){0});

        settings_add(label, "layout", contender_names[contender], study->arena);
        g_ptr_array_add(study->points,
                        point_create(label, g_array_ref(point->runs), point->policies));
    }
    results_warn(plan->points[PLANNED][WHOLE]->runs, study->warnings);
    if (!plan->split_ms)
        input_warn(study->warnings, (struct location){0},
                   "no pods are held out, so the layout is judged on those that it was chosen for, "
                   "which flatters it");
    judge(plan, HELD_OUT);
    judge(plan, WHOLE);
    if (plan->misses->len)
        plan->plan.failure =
            arena_printf(study->arena, "the best layout found misses the target under %s",
                         (const char *)plan->misses->pdata[0]);
    plan->plan.chosen = settings_with(plan->plan.brief, planned, study->arena);
}

static int64_t find_split(const struct brief *brief, const GArray *pods)
{
    guint first = 0;
    guint end = pods->len;

    while (first < end && pod_at(pods, first)->arrival_ms < brief->scenario->warmup_ms)
        first++;
    while (end > first && pod_at(pods, end - 1)->arrival_ms > brief->scenario->until_ms)
        end--;

    guint split = first + (guint)(brief->training_share * (end - first));

    return split < end && pod_at(pods, split)->arrival_ms > pod_at(pods, first)->arrival_ms
               ? pod_at(pods, split)->arrival_ms
               : 0;
}

/* The earliest of the seeds' splits, so that each seed has pods to hold out. */
static int64_t common_split(const struct brief *brief, const GArray *first_pods)
{
    int64_t split_ms = find_split(brief, first_pods);

    for (unsigned i = 1; workload_varies(brief->scenario->workload) && i < brief->seeds.count;
         i++) {
        g_autoptr(GArray) pods =
            workload_pods(brief->scenario->workload, brief->seeds.first + i, NULL);
        int64_t own_ms = pods ? find_split(brief, pods) : split_ms;

        split_ms = MIN(split_ms, own_ms);
    }
    return split_ms;
}

static guint choose_policy(const GArray *policies)
{
    for (guint i = 0; i < policies->len; i++)
        if (g_str_equal(g_array_index(policies, struct policy_choice, i).name, "best-fit"))
            return i;
    return 0;
}

static void destroy(struct plan *base)
{
    struct layout_plan *plan = (struct layout_plan *)base;

    study_destroy(base->study);
    for (size_t i = 0; i < (size_t)CONTENDERS * PORTIONS; i++)
        point_destroy(plan->points[i / PORTIONS][i % PORTIONS]);
    g_clear_pointer(&plan->best, g_bytes_unref);
    g_ptr_array_unref(plan->misses);
    layouts_destroy(plan->layouts);
    g_free(plan);
}

struct plan *plan_layout(const struct brief *brief, GError **error)
{
    const struct scenario *scenario = brief->scenario;
    g_autoptr(GArray) pods = workload_pods(scenario->workload, brief->seeds.first, error);

    if (!pods)
        return NULL;

    struct layout_plan *plan = g_new(struct layout_plan, 1);

    *plan = (struct layout_plan){.plan = {.brief = brief,
                                          .describe = layout_plan_describe,
                                          .draw = layout_plan_draw,
                                          .write_json = layout_plan_write_json,
                                          .destroy = destroy},
                                 .policy = choose_policy(scenario->policies),
                                 .split_ms = common_split(brief, pods),
                                 .misses = g_ptr_array_new_with_free_func(g_free)};
    plan->layouts = layouts_create(
        scenario->loader, brief->groups->group, pods,
        plan->split_ms ? plan->split_ms
                       : (pods->len ? pod_at(pods, pods->len - 1)->arrival_ms : 0) + 1000,
        value_path(scenario->tree, "plan layout")->at, error);
    if (!plan->layouts ||
        !search(plan, MAX(LEAST_BATCH, brief_cheap_trials(brief, pods->len)), error) ||
        !workers_for(brief->workers, (size_t)CONTENDERS * PORTIONS, run_contender, plan, error) ||
        !expectations_verify(brief->expectations, plan->points[PLANNED][WHOLE], error)) {
        destroy(&plan->plan);
        return NULL;
    }
    conclude(plan);
    return &plan->plan;
}
