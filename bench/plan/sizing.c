#include "bench/plan/sizing.h"

#include "bench/estimate.h"

const char *answer_policy(const struct answer *answer)
{
    return g_intern_string(g_array_index(answer->trials->brief->scenario->policies,
                                         struct policy_choice, answer->trials->policy)
                               .name);
}

static void destroy(struct plan *plan)
{
    struct sizing *sizing = (struct sizing *)plan;

    study_destroy(plan->study);
    g_array_unref(sizing->answers);
    g_ptr_array_unref(sizing->trials);
    g_free(sizing);
}

static bool has_target(const struct brief *brief, guint policy)
{
    const char *name = g_intern_string(
        g_array_index(brief->scenario->policies, struct policy_choice, policy).name);

    for (guint i = 0; i < brief->expectations->len; i++)
        if (expectation_applies(expectation_at(brief->expectations, i), name))
            return true;
    input_warn(brief->scenario->loader->warnings, (struct location){0},
               "no expect line applies to %s, so it is not planned for", SHOWN(name));
    return false;
}

static bool search(void *data, size_t item, GError **error)
{
    const struct sizing *sizing = data;
    const GArray *spares = sizing->plan.brief->spares;
    struct trials *trials = sizing->trials->pdata[item];

    for (guint i = 0; i < spares->len; i++)
        *sizing_answer(sizing, item * spares->len + i) =
            search_counts(trials, g_array_index(spares, int64_t, i), sizing->cheap_trials);

    const struct trial *first = trials->all->pdata[0];
    bool any_ran = false;

    for (guint i = 0; i < trials->all->len; i++)
        any_ran |= ((const struct trial *)trials->all->pdata[i])->point != NULL;
    if (!any_ran && !trials->error)
        return INPUT_FAIL(error, (struct location){0},
                          "%s\nThe plan could try no cluster. It reads its files anew for each, so "
                          "none may be a pipe",
                          (const char *)first->misses->pdata[0]);
    if (trials->error)
        g_propagate_error(error, g_steal_pointer(&trials->error));
    return !*error;
}

static void record(struct sizing *sizing, const struct answer *answer)
{
    const struct point *point = trial_at(answer->trials, answer->counts)->point;
    struct study *study = sizing->plan.study;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);

    if (!answer->is_found && !sizing->plan.failure) {
        g_autofree char *why = answer_explain_failure(answer);

        sizing->plan.failure = arena_printf(study->arena, "the target is unreachable under %s, %s",
                                            SHOWN(answer_policy(answer)), why);
    }
    if (!point)
        return;
    g_ptr_array_add(study->points, point_create(point->settings, g_array_ref(point->runs), 1));
    if (answer->is_found)
        results_warn(point->runs, warnings);
    if (answer->is_found && mean_of(point, 0, "pods.still_pending") > 0)
        input_warn(study->warnings, (struct location){0},
                   "some pods are still pending at \"until\". The target holds however long they "
                   "wait; expect pods.still_pending == 0 to rule them out");
    /* It is a plan's business to choose the load. */
    for (guint i = 0; i < warnings->len; i++)
        if (!g_str_has_prefix(warnings->pdata[i], "low load"))
            input_warn(study->warnings, (struct location){0}, "%s",
                       (const char *)warnings->pdata[i]);
}

static void warn_of_missing_prices(const struct brief *brief, GPtrArray *warnings)
{
    const GArray *groups = brief->scenario->loader->groups;

    for (guint i = 0; brief->groups->group->price > 0 && i < groups->len; i++) {
        const struct node_group *group = &g_array_index(groups, struct node_group, i);

        if (group->price == NO_PRICE && group->count)
            input_warn(warnings, (struct location){0},
                       "the group \"%s\" has no price, so the cluster's is unknown; give it one, "
                       "or \"price: 0\" if it costs nothing",
                       SHOWN(group->name));
    }
}

static void conclude(struct sizing *sizing)
{
    const struct brief *brief = sizing->plan.brief;

    sizing->plan.study = study_of(brief->scenario);
    warn_of_missing_prices(brief, sizing->plan.study->warnings);
    sizing->headline = sizing_answer(sizing, 0);
    for (guint i = 0; i < sizing->answers->len; i++) {
        const struct answer *answer = sizing_answer(sizing, i);
        const struct answer *best = sizing->headline;

        record(sizing, answer);
        if (answer->is_found && i % brief->spares->len == 0 &&
            answer->trials->growth == best->trials->growth &&
            (!best->is_found || is_cheaper(brief, answer->counts, best->counts)))
            sizing->headline = answer;
    }
    if (sizing->headline->is_found)
        sizing->plan.chosen =
            trial_at(sizing->headline->trials, sizing->headline->counts)->settings;
}

struct plan *plan_counts(const struct brief *brief, GError **error)
{
    g_autoptr(GArray) pods = workload_pods(brief->scenario->workload, brief->seeds.first, error);

    if (!pods)
        return NULL;

    struct sizing *sizing = g_new(struct sizing, 1);

    *sizing = (struct sizing){.plan = {.brief = brief,
                                       .describe = sizing_describe,
                                       .draw = sizing_draw,
                                       .write_json = sizing_write_json,
                                       .destroy = destroy},
                              .trials = g_ptr_array_new_with_free_func(trials_destroy),
                              .answers = g_array_new(false, true, sizeof(struct answer)),
                              .cheap_trials = brief_cheap_trials(brief, 2 * (size_t)pods->len)};
    for (guint growth = 0; growth < MAX(brief->growths->len, 1); growth++)
        for (guint policy = 0; policy < brief->scenario->policies->len; policy++)
            if (has_target(brief, policy))
                g_ptr_array_add(sizing->trials,
                                trials_create(brief, policy,
                                              brief->growths->len
                                                  ? &g_array_index(brief->growths, double, growth)
                                                  : NULL));
    g_array_set_size(sizing->answers, sizing->trials->len * brief->spares->len);
    if (!workers_for(brief->workers, sizing->trials->len, search, sizing, error)) {
        destroy(&sizing->plan);
        return NULL;
    }
    conclude(sizing);
    return &sizing->plan;
}
