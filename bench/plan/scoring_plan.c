#include "bench/plan/scoring_plan.h"

#include "bench/gate/evaluation.h"
#include "bench/plan/holdout.h"
#include "bench/plan/trials.h"
#include "bench/report/conclusion.h"
#include "traces/workload/workload.h"

static const char *const contenders[CONTENDERS + 1] = {
    [STOCK] = STOCK_POLICY,
    [CONFIGURED] = "kube-scheduler",
    [NODE_ONLY] = "least-loss+kube-default",
    [FULL] = "least-loss",
};

/* The criteria for a config, the most important first. Lower is better. */
enum {
    UNSERVED,
    MISSED_LINES,
    FIGURE,
    MEAN_WAIT,
    CRITERIA
};

struct search {
    const struct scoring_plan *plan;
    double (*scores)[CRITERIA];
};

static struct value *settings_with(const struct scoring_config *config, struct arena *arena)
{
    struct value *settings = value_create(arena, VALUE_MAP, "point", (struct location){0});

    if (config)
        settings_add(settings, "scheduler_config", config->yaml, arena);
    return settings;
}

/* Without `config`, the scenario keeps its own. */
static struct run_set *replay(const struct scoring_plan *plan, const struct scoring_config *config,
                              enum portion portion, guint policy, GError **error)
{
    const struct plan_spec *spec = plan->plan.spec;
    g_autoptr(Arena) arena = arena_create();

    return holdout_replay(spec, settings_with(config, arena), portion, plan->split_ms, policy,
                          error);
}

static const struct scoring_config *config_at(const struct scoring_plan *plan, size_t index)
{
    return &g_array_index(plan->configs, struct scoring_config, index);
}

/* The bill or the completion times, where they would decide among the policies; else the waits. */
static bool choose_figure(struct scoring_plan *plan, GError **error)
{
    g_autoptr(RunSet) set = replay(plan, config_at(plan, 0), TRAINING, ALL_POLICIES, error);

    if (!set)
        return false;
    plan->figure = choose_policy(set).figure;
    if (!metric_is_in(plan->figure.metric, "cost") &&
        !metric_is_in(plan->figure.metric, "completion_seconds"))
        plan->figure = figure_named("pending_seconds.mean");
    return true;
}

static bool score_config(void *data, size_t item, GError **error)
{
    const struct search *search = data;
    const struct scoring_plan *plan = search->plan;
    const GArray *lines = plan->plan.spec->expectations;
    double *score = search->scores[item];
    g_autoptr(RunSet) set = replay(plan, config_at(plan, item), TRAINING, CONFIGURED, error);

    if (!set)
        return false;
    score[UNSERVED] = pods_unserved(set, 0);
    score[MISSED_LINES] = count_missed_lines(lines, set, plan->split_ms != 0);
    score[FIGURE] = estimate_of(set, 0, plan->figure).mean;
    score[MEAN_WAIT] = mean_of(set, 0, "pending_seconds.mean");
    return true;
}

static bool is_better(const double *a, const double *b)
{
    size_t criterion = 0;

    while (criterion < CRITERIA - 1 && a[criterion] == b[criterion])
        criterion++;
    return a[criterion] < b[criterion];
}

static bool choose_config(struct scoring_plan *plan, GError **error)
{
    const struct plan_spec *spec = plan->plan.spec;
    struct search search = {
        plan, (void *)ARENA_NEW(spec->arena, double, (size_t)CRITERIA * plan->configs->len)};
    size_t best = 0;

    if (!workers_for(spec->workers, plan->configs->len, score_config, &search, error))
        return false;
    for (size_t i = 1; i < plan->configs->len; i++)
        best = is_better(search.scores[i], search.scores[best]) ? i : best;
    plan->best = config_at(plan, best);
    return true;
}

static bool check(const struct scoring_plan *plan, const struct scoring_config *config,
                  struct run_set **whole, struct run_set **checked, GError **error)
{
    struct arena *arena = plan->plan.spec->arena;
    guint policy = config ? ALL_POLICIES : CONFIGURED;

    *checked = *whole =
        arena_own(arena, replay(plan, config, WHOLE, policy, error), run_set_destroy);
    if (*whole && plan->split_ms)
        *checked = arena_own(arena, replay(plan, config, HELD_OUT, policy, error), run_set_destroy);
    return *checked != NULL;
}

/* The warnings are of the scenario as it was given. */
static void conclude(struct scoring_plan *plan, const struct scenario *given)
{
    const struct plan_spec *spec = plan->plan.spec;
    struct study *study = plan->plan.study = study_of(given);

    arena_own(spec->arena, study, (GDestroyNotify)study_destroy);
    g_ptr_array_add(study->sets,
                    run_set_create(NULL, g_array_ref(plan->whole->runs), plan->whole->policies));
    results_warn(plan->whole->runs, study->warnings);
    plan->plan.hidden_miss = find_hidden_miss(spec->expectations, plan->whole);
    if (!plan->split_ms)
        input_warn(study->warnings, (struct location){0},
                   "no pods are held out, so the settings are judged on those that they were "
                   "chosen for, which flatters them");
    if (spec->expectations->len)
        find_misses(spec->expectations, spec->expectations, plan->whole, CONFIGURED, plan->misses);
    if (plan->misses->len)
        plan->plan.failure = arena_printf(study->arena, "the best settings miss the target: %s",
                                          (const char *)plan->misses->pdata[0]);
    plan->plan.chosen = settings_with(plan->best, study->arena);
}

/* The same scenario, with the contenders as its policies. */
static const struct plan_spec *with_contenders(const struct plan_spec *given, GError **error)
{
    struct plan_spec *spec = arena_copy(given->arena, given, sizeof *given);
    struct scenario base = *given->scenario;

    base.chosen_policies = (char **)contenders;
    spec->scenario =
        arena_own(spec->arena, scenario_vary(&base, NULL, error), (GDestroyNotify)scenario_destroy);
    return spec->scenario ? spec : NULL;
}

struct plan *plan_scoring(const struct plan_spec *given, GError **error)
{
    const struct plan_spec *spec = with_contenders(given, error);
    g_autoptr(GArray) pods =
        spec ? workload_pods(spec->scenario->workload, spec->seeds.first, error) : NULL;

    if (!pods)
        return NULL;

    struct scoring_plan *plan =
        ARENA_MAKE(spec->arena, struct scoring_plan,
                   .plan = {.spec = spec,
                            .describe = scoring_plan_describe,
                            .draw = scoring_plan_draw,
                            .brief = scoring_plan_brief,
                            .write_json = scoring_plan_write_json},
                   .configs = scoring_configs(spec->scenario, spec->arena),
                   .split_ms = holdout_start_ms(spec, pods, spec->training_share),
                   .misses = arena_list(spec->arena, g_free));

    if (!choose_figure(plan, error) || !choose_config(plan, error) ||
        !check(plan, plan->best, &plan->whole, &plan->checked, error) ||
        (spec->scenario->kube.profile_count &&
         !check(plan, NULL, &plan->own_whole, &plan->own_checked, error)) ||
        !expectations_verify(spec->expectations, plan->whole, error))
        return NULL;
    conclude(plan, given->scenario);
    return &plan->plan;
}
