#include "bench/plan/count_plan.h"

#include "bench/gate/evaluation.h"
#include "bench/plan/first_guess.h"
#include "bench/plan/same_policy.h"
#include "bench/study/estimate.h"
#include "traces/workload/workload.h"

const char *answer_policy(const struct answer *answer)
{
    return g_intern_string(policy_at(answer->trials->spec->scenario, answer->trials->policy)->name);
}

static bool has_target(const struct plan_spec *spec, guint policy)
{
    const char *name = g_intern_string(policy_at(spec->scenario, policy)->name);

    if (spec->only_policy && spec->only_policy != name)
        return false;
    for (guint i = 0; i < spec->expectations->len; i++)
        if (expectation_applies(expectation_at(spec->expectations, i), name))
            return true;
    input_warn(spec->scenario->loader->warnings, (struct location){0},
               "no expect line applies to %s, so it is not planned for", SHOWN(name));
    return false;
}

static bool has_run(const struct trial *trial)
{
    return trial->set || trial->was_stopped;
}

static bool search(const struct count_plan *count_plan, size_t item, GError **error)
{
    const GArray *spares = count_plan->plan.spec->spares;
    struct trials *trials = count_plan->trials->pdata[item];
    int64_t guess = guess_count(count_plan->demand, trials);

    for (guint i = 0; i < spares->len; i++)
        *answer_at(count_plan, item * spares->len + i) = search_counts(
            trials, g_array_index(spares, int64_t, i), guess, count_plan->cheap_trials);

    const struct trial *first = trials->all->pdata[0];
    bool any_ran = false;

    for (guint i = 0; i < trials->all->len; i++)
        any_ran |= has_run(trials->all->pdata[i]);
    if (!any_ran && !trials->error)
        return INPUT_FAIL(error, (struct location){0},
                          "%s\nThe plan could try no cluster. It reads its files anew for each, so "
                          "none may be a pipe",
                          (const char *)first->misses->pdata[0]);
    if (!trials->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&trials->error));
    return false;
}

static struct trials *trials_at(const struct count_plan *count_plan, size_t item)
{
    return count_plan->trials->pdata[item];
}

/* Those that take its runs come after it, on the same thread. */
static bool search_original(void *count_plan, size_t item, GError **error)
{
    if (trials_at(count_plan, item)->original)
        return true;

    bool done = search(count_plan, item, error);

    for (guint i = 0; done && i < ((struct count_plan *)count_plan)->trials->len; i++)
        if (trials_at(count_plan, i)->original == trials_at(count_plan, item))
            done = search(count_plan, i, error);
    return done;
}

static void find_originals(const struct count_plan *count_plan)
{
    for (guint i = 0; i < count_plan->trials->len; i++) {
        struct trials *own = trials_at(count_plan, i);

        for (guint j = 0; j < count_plan->trials->len; j++)
            if (trials_at(count_plan, j)->growth == own->growth &&
                policy_repeats(own->spec, own->policy, trials_at(count_plan, j)->policy))
                own->original = trials_at(count_plan, j);
    }
}

static void record(struct count_plan *count_plan, const struct answer *answer)
{
    const struct run_set *set = trial_at(answer->trials, answer->counts)->set;
    struct study *study = count_plan->plan.study;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);

    if (!answer->is_found && !count_plan->plan.failure) {
        const struct answer *told = answer_to_tell(count_plan, answer);
        g_autofree char *why = answer_explain_failure(told);

        count_plan->plan.failure =
            arena_printf(study->arena, "the target is unreachable under %s, %s",
                         SHOWN(answer_policy(told)), why);
    }
    if (!set)
        return;
    g_ptr_array_add(study->sets, run_set_create(set->settings, g_array_ref(set->runs), 1));
    if (answer->is_found)
        results_warn(set->runs, warnings);
    if (answer->is_found && !*count_plan->plan.hidden_miss.text)
        count_plan->plan.hidden_miss =
            find_hidden_miss(count_plan->plan.spec->expectations, answer->hardest->set);
    if (answer->is_found && mean_of(set, 0, "pods.still_pending") >
                                mean_of(set, 0, "pods.cut_off") + mean_of(set, 0, "pods.gated"))
        input_warn(study->warnings, (struct location){0},
                   "some pods are still pending at \"until\". The target holds however long they "
                   "wait; expect pods.still_pending == 0 to rule them out");
    /* The plan chose the load, so a warning that it is low would be noise. */
    for (guint i = 0; i < warnings->len; i++)
        if (!g_str_has_prefix(warnings->pdata[i], "low load"))
            input_warn(study->warnings, (struct location){0}, "%s",
                       (const char *)warnings->pdata[i]);
}

const struct answer *first_answer(const struct count_plan *count_plan, guint policy)
{
    const struct plan_spec *spec = count_plan->plan.spec;

    for (guint i = 0; i < count_plan->answers->len; i += spec->spares->len)
        if (answer_at(count_plan, i)->trials->policy == policy)
            return answer_at(count_plan, i);
    return NULL;
}

/* Or NULL. */
static const struct run_set *find_today_among_trials(const struct count_plan *count_plan)
{
    for (guint i = 0; i < count_plan->trials->len; i++) {
        const struct trials *trials = count_plan->trials->pdata[i];
        const struct trial *trial = trial_if_run(trials, counts_of_today(trials->spec));

        if (trial && trials_are_of_today(trials))
            return trial->set;
    }
    return NULL;
}

static void replay_today(struct count_plan *count_plan)
{
    const struct plan_spec *spec = count_plan->plan.spec;
    const struct run_set *tried = find_today_among_trials(count_plan);
    const struct run_set *set = tried ? tried : plan_spec_replay_today(spec);

    count_plan->today = set;
    count_plan->todays_misses = arena_list(spec->arena, g_free);
    if (set)
        find_misses(spec->expectations, spec->expectations, set, 0, count_plan->todays_misses);
}

static void conclude(struct count_plan *count_plan)
{
    const struct plan_spec *spec = count_plan->plan.spec;

    count_plan->plan.study =
        arena_own(spec->arena, study_of(spec->scenario), (GDestroyNotify)study_destroy);
    /* Another policy has to be cheaper than what people run to be recommended. */
    count_plan->headline =
        reference_answer(count_plan) ? reference_answer(count_plan) : answer_at(count_plan, 0);
    for (guint i = 0; i < count_plan->answers->len; i++) {
        const struct answer *answer = answer_at(count_plan, i);
        const struct answer *best = count_plan->headline;

        record(count_plan, answer);
        if (answer->is_found && i % spec->spares->len == 0 &&
            answer->trials->growth == best->trials->growth &&
            (!best->is_found || trial_is_cheaper(spec, answer_trial(answer), answer_trial(best))))
            count_plan->headline = answer;
    }
    if (count_plan->headline->is_found)
        count_plan->plan.chosen =
            trial_at(count_plan->headline->trials, count_plan->headline->counts)->settings;
}

struct plan *plan_counts(const struct plan_spec *spec, GError **error)
{
    g_autoptr(GArray) pods = workload_pods(spec->scenario->workload, spec->seeds.first, error);

    if (!pods)
        return NULL;

    struct count_plan *count_plan = ARENA_NEW(spec->arena, struct count_plan, 1);

    *count_plan =
        (struct count_plan){.plan = {.spec = spec,
                                     .describe = count_plan_describe,
                                     .draw = count_plan_draw,
                                     .brief = count_plan_brief,
                                     .replan = plan_counts,
                                     .write_json = count_plan_write_json},
                            .trials = arena_list(spec->arena, trials_destroy),
                            .answers = arena_array(spec->arena, sizeof(struct answer)),
                            .demand = demand_measure(spec, pods),
                            .cheap_trials = plan_spec_cheap_trials(spec, 2 * (size_t)pods->len)};
    for (guint growth = 0; growth < MAX(spec->growths->len, 1); growth++)
        for (guint policy = 0; policy < spec->scenario->policies->len; policy++)
            if (has_target(spec, policy))
                g_ptr_array_add(count_plan->trials,
                                trials_create(spec, policy,
                                              spec->growths->len
                                                  ? &g_array_index(spec->growths, double, growth)
                                                  : NULL));
    if (!count_plan->trials->len) {
        input_set_error(error, (struct location){0}, "no expect line applies to the policy");
        return NULL;
    }
    g_array_set_size(count_plan->answers, count_plan->trials->len * spec->spares->len);
    if (!spec->is_naive)
        find_originals(count_plan);
    if (!workers_for(spec->workers, count_plan->trials->len, search_original, count_plan, error))
        return NULL;
    conclude(count_plan);
    if (!spec->only_policy)
        replay_today(count_plan);
    return &count_plan->plan;
}
