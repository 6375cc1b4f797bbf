#include "bench/plan/split_trials.h"

#include <math.h>

#include "bench/gate/evaluation.h"
#include "bench/plan/holdout.h"
#include "bench/study/estimate.h"
#include "bench/study/study.h"

struct judgement {
    const struct split_trials *trials;
    struct split_trial *trial;
    guint policy;
    const GPtrArray *teams;
};

struct split_trials *split_trials_create(struct split_trials settings)
{
    settings.by_split = arena_own_table(
        settings.spec->arena,
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL));
    return arena_copy(settings.spec->arena, &settings, sizeof settings);
}

static void blame(const struct judgement *judgement, const char *team)
{
    const GArray *queues = g_hash_table_lookup(judgement->trials->splits->queues_of_team, team);

    for (guint i = 0; queues && i < queues->len; i++)
        judgement->trial->is_short[g_array_index(queues, uint32_t, i)] = true;
}

static double mean_for(const struct judgement *judgement, const char *team, const char *path)
{
    return estimate_of(judgement->trial->set, judgement->policy,
                       (struct figure){figure_named(path).metric, team, .breakdown = BY_TEAM})
        .mean;
}

/* For a line that is not about a team. */
static void blame_longest_wait(const struct judgement *judgement)
{
    const char *worst = NULL;
    double longest_s = 0;

    for (guint i = 0; i < judgement->teams->len; i++) {
        double wait_s = mean_for(judgement, judgement->teams->pdata[i], "pending_by_cause.quota");

        worst = wait_s > longest_s ? judgement->teams->pdata[i] : worst;
        longest_s = MAX(longest_s, wait_s);
    }
    blame(judgement, worst);
}

/* A team that should use more of its quota, for example, needs less of it. */
static bool wants_more_quota(const struct expectation *line)
{
    const struct metric *metric = line->figure.metric;

    return !(metric->traits & OF_QUOTA) || metric->traits & HIGH_IS_WORSE ||
           !(line->accepted & IS_ABOVE) == g_str_equal(metric_name(metric), "use");
}

static void weigh_miss(const struct judgement *judgement, const struct expectation *line,
                       double value)
{
    judgement->trial->score[SCORE_MISSES]++;
    judgement->trial->score[SCORE_EXCESS] += log1p(fabs(value - line->bound));
    if (!wants_more_quota(line))
        return;
    if (line->figure.key && line->figure.breakdown == BY_TEAM)
        blame(judgement, line->figure.key);
    else
        blame_longest_wait(judgement);
}

static void weigh_each_team(const struct judgement *judgement, struct expectation line)
{
    const struct run_set *set = judgement->trial->set;

    for (guint i = 0; i < judgement->teams->len; i++) {
        line.figure.key = judgement->teams->pdata[i];
        if (!estimate_of(set, judgement->policy, line.figure).seeds)
            continue;

        struct evaluation own = expectation_evaluate(judgement->trials->spec->expectations, &line,
                                                     set, judgement->policy);

        if (!own.met)
            weigh_miss(judgement, &line, own.value);
    }
}

static void add_miss(const struct judgement *judgement, const char *miss)
{
    const struct run_set *set = judgement->trial->set;

    g_ptr_array_add(
        judgement->trial->misses,
        set->policies > 1
            ? g_strdup_printf("under %s, %s", SHOWN(run_set_policy(set, judgement->policy)), miss)
            : g_strdup(miss));
}

static void judge_unserved(const struct judgement *judgement)
{
    g_autoptr(GPtrArray) misses = g_ptr_array_new_with_free_func(g_free);

    find_unserved(judgement->trials->spec->expectations, judgement->trial->set, judgement->policy,
                  misses);
    for (guint i = 0; i < misses->len; i++)
        add_miss(judgement, misses->pdata[i]);
    for (guint i = 0; misses->len && i < judgement->teams->len; i++) {
        const char *team = judgement->teams->pdata[i];
        double unserved =
            mean_for(judgement, team, "pods.submitted") - mean_for(judgement, team, "pods.started");

        judgement->trial->score[SCORE_UNSERVED] += unserved;
        if (unserved > 0)
            blame(judgement, team);
    }
    judgement->trial->score[SCORE_UNSERVED] += misses->len;
}

/* A team's quota is the same for every part of the pods. */
static bool applies(const struct split_trials *trials, const struct expectation *line,
                    const struct run_set *set)
{
    return (!trials->before_ms && !trials->from_ms) || applies_to_part(line, set) ||
           (line->figure.metric == figure_named("quota.gpus").metric &&
            (expectation_is_for_each(line) || run_set_has_quota(set, line->figure.key)));
}

static void judge_policy(const struct judgement *judgement)
{
    const GArray *lines = judgement->trials->spec->expectations;
    const struct run_set *set = judgement->trial->set;

    judge_unserved(judgement);
    for (guint i = 0; i < lines->len; i++) {
        const struct expectation *line = expectation_at(lines, i);

        if (!expectation_applies(line, run_set_policy(set, judgement->policy)) ||
            !applies(judgement->trials, line, set))
            continue;

        struct evaluation evaluation = expectation_evaluate(lines, line, set, judgement->policy);

        if (evaluation.met)
            continue;

        g_autofree char *miss =
            g_strdup_printf("expected %s, found %s", line->text, evaluation.found.text);

        add_miss(judgement, miss);
        if (line->figure.breakdown == BY_TEAM && expectation_is_for_each(line))
            weigh_each_team(judgement, *line);
        else
            weigh_miss(judgement, line, evaluation.value);
    }
}

const struct split_trial *split_judge(struct split_trials *trials, const struct split *split,
                                      const struct run_set *set)
{
    struct arena *arena = trials->spec->arena;
    const struct splits *splits = trials->splits;
    struct split_trial *trial = ARENA_MAKE(
        arena, struct split_trial, .split = arena_copy(arena, split, split_size(splits)),
        .set = set, .misses = arena_list(arena, g_free),
        .score[SCORE_GAIN] = split_gain(splits, split),
        .is_short = ARENA_NEW(arena, bool, splits->scenario->loader->quotas->nodes->len));
    g_autoptr(GPtrArray) teams = set ? run_set_keys(set, BY_TEAM) : NULL;

    if (!set) {
        g_ptr_array_add(trial->misses, g_strdup("not run"));
        trial->score[SCORE_UNSERVED] = INFINITY;
    }
    for (guint policy = 0; set && policy < set->policies; policy++)
        judge_policy(&(struct judgement){trials, trial, policy, teams});
    return trial;
}

static struct run_set *replay(const struct split_trials *trials, const struct split *split)
{
    const struct plan_spec *spec = trials->spec;
    g_autoptr(Arena) arena = arena_create();
    struct scenario *scenario = split_scenario(trials->splits, split, arena);

    scenario->warmup_ms = MAX(scenario->warmup_ms, trials->from_ms);

    struct run_set *set = run_set_replay(&(struct run_spec){.scenario = scenario,
                                                            .seeds = spec->seeds,
                                                            .policy = ALL_POLICIES,
                                                            .before_ms = trials->before_ms,
                                                            .workers = spec->workers},
                                         trials->error);

    spec->progress(spec->data);
    return arena_own(spec->arena, set, run_set_destroy);
}

const struct split_trial *split_try(struct split_trials *trials, const struct split *split)
{
    struct split *own = split_copy(trials->splits, split);
    g_autoptr(GBytes) key = g_bytes_new_take(own, split_size(trials->splits));
    const struct split_trial *trial = g_hash_table_lookup(trials->by_split, key);

    if (!trial) {
        trial = split_judge(trials, own, *trials->error ? NULL : replay(trials, own));
        g_hash_table_insert(trials->by_split, g_steal_pointer(&key), (gpointer)trial);
    }
    return trial;
}

bool split_is_better(const struct split_trial *trial, const struct split_trial *other)
{
    size_t at = 0;

    if (split_passes(trial) != split_passes(other))
        return split_passes(trial);
    while (at < SCORE_GAIN && trial->score[at] == other->score[at])
        at++;
    return trial->score[at] < other->score[at];
}
