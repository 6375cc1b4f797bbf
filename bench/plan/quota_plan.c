#include "bench/plan/quota_plan.h"

#include <glib/gstdio.h>
#include <unistd.h>

#include "bench/gate/evaluation.h"
#include "bench/plan/holdout.h"
#include "bench/plan/kueue_objects.h"
#include "bench/plan/split_shortage.h"
#include "traces/workload/workload.h"

#define LEAST_BUDGET 24
#define MOST_BUDGET 300
#define CHECKED_ROUNDS 2

static struct split_trials *part_of(const struct split_trials *all, int64_t before_ms,
                                    int64_t from_ms)
{
    return split_trials_create((struct split_trials){.spec = all->spec,
                                                     .splits = all->splits,
                                                     .before_ms = before_ms,
                                                     .from_ms = from_ms,
                                                     .error = all->error});
}

/* Choose on the pods that arrive before `held_out_ms`. True if that split passes on the rest. */
static bool choose_and_check(struct quota_plan *plan, struct split_trials *all, int64_t held_out_ms,
                             unsigned budget)
{
    struct split_trials *early = part_of(all, held_out_ms, 0);
    struct split_choice choice = split_search(early, budget);

    plan->trials += g_hash_table_size(early->by_split);
    if (!split_passes(choice.trial))
        return false;

    const struct split_trial *late = split_try(part_of(all, 0, held_out_ms), choice.trial->split);
    const struct split_trial *whole = split_try(all, choice.trial->split);

    plan->trials++;
    if (!split_passes(late) || !split_passes(whole)) {
        g_ptr_array_add(
            plan->failed_checks,
            g_strdup_printf("The split that would do for the pods of the first %s misses on %s: %s",
                            phrase_time((double)held_out_ms / 1000).text,
                            split_passes(late) ? "all pods" : "the later ones",
                            (const char *)(split_passes(late) ? whole : late)->misses->pdata[0]));
        return false;
    }
    plan->planned = whole;
    plan->is_exhaustive = choice.is_exhaustive;
    plan->held_out = late;
    plan->held_out_ms = held_out_ms;
    return true;
}

/* After a check that fails, half of the held-out pods join the early ones; at last all do. */
static void choose(struct quota_plan *plan, struct split_trials *all, const GArray *pods)
{
    const struct plan_spec *spec = plan->plan.spec;
    unsigned budget =
        CLAMP(plan_spec_cheap_trials(spec, 4 * (size_t)pods->len) / spec->scenario->policies->len,
              LEAST_BUDGET, MOST_BUDGET);
    double share = spec->training_share;
    int64_t last_ms = 0;

    for (unsigned round = 0; round < CHECKED_ROUNDS && !split_passes(plan->today); round++) {
        int64_t held_out_ms = holdout_start_ms(spec, pods, share);

        if (held_out_ms > last_ms && choose_and_check(plan, all, held_out_ms, budget))
            return;
        if (held_out_ms && !plan->failed_checks->len) /* Not even the early pods have a split. */
            break;
        last_ms = held_out_ms;
        share = (1 + share) / 2;
    }

    struct split_choice choice = split_search(all, budget);

    plan->planned = choice.trial;
    plan->is_exhaustive = choice.is_exhaustive;
    if (split_passes(plan->planned))
        return;
    plan->shortage = split_find_shortage(all);
    /* That search takes another way, and may come upon a split after all. */
    if (split_passes(plan->shortage) && !split_added_gpus(plan->splits, plan->shortage->split) &&
        split_added_quota(plan->splits, plan->shortage->split) == 0)
        plan->planned = g_steal_pointer(&plan->shortage);
}

static struct run_set *replay_objects(const struct quota_plan *plan, GError **error)
{
    const struct plan_spec *spec = plan->plan.spec;
    struct value *settings = value_create(spec->arena, VALUE_MAP, "point", (struct location){0});
    g_autofree char *path = NULL;
    int file = g_file_open_tmp("migsim-kueue-XXXXXX.yaml", &path, error);

    if (file < 0)
        return NULL;
    close(file);
    value_add(spec->arena, value_add(spec->arena, settings, VALUE_MAP, "quotas"), VALUE_TEXT,
              "file")
        ->text = path;

    g_autoptr(Scenario) scenario = g_file_set_contents_full(path, plan->objects, -1, 0, 0600, error)
                                       ? scenario_vary(spec->scenario, settings, error)
                                       : NULL;

    g_unlink(path);
    return scenario ? run_set_replay(&(struct run_spec){.scenario = scenario,
                                                        .seeds = spec->seeds,
                                                        .policy = ALL_POLICIES,
                                                        .workers = spec->workers},
                                     error)
                    : NULL;
}

static bool pods_fare_alike(const struct run_set *set, const struct run_set *other)
{
    for (guint i = 0; i < set->runs->len; i++) {
        const struct run_result *runs[] = {run_at(set->runs, i), run_at(other->runs, i)};

        if (runs[0]->end_ms != runs[1]->end_ms || runs[0]->pods.total_s != runs[1]->pods.total_s ||
            runs[0]->pods.started != runs[1]->pods.started ||
            runs[0]->disruption.preempted != runs[1]->disruption.preempted)
            return false;
    }
    return true;
}

/* The short form weighs things that Kueue cannot count, such as a share of a GPU. */
static void read_back(struct quota_plan *plan, struct split_trials *all)
{
    struct study *study = plan->plan.study;
    g_autoptr(GError) error = NULL;
    g_autoptr(RunSet) set = replay_objects(plan, &error);

    if (!set) {
        input_warn(study->warnings, (struct location){0},
                   "the Kueue objects could not be read back to check them: %s", error->message);
    } else if (!pods_fare_alike(set, plan->planned->set)) {
        const struct split_trial *trial = split_judge(all, plan->planned->split, set);

        input_warn(study->warnings, (struct location){0},
                   "Kueue cannot count all that these pods ask for, so its objects give other "
                   "figures than the planned split; run them to see those");
        if (!split_passes(trial) && !plan->plan.failure)
            plan->plan.failure = arena_printf(
                study->arena, "the split meets the target, but as Kueue objects it does not: %s",
                (const char *)trial->misses->pdata[0]);
    }
}

static void add_runs(struct study *study, const char *name, const struct run_set *set)
{
    struct value *label = value_create(study->arena, VALUE_MAP, "point", (struct location){0});

    settings_add(label, "quotas", name, study->arena);
    g_ptr_array_add(study->sets, run_set_create(label, g_array_ref(set->runs), set->policies));
}

static void conclude(struct quota_plan *plan)
{
    const struct plan_spec *spec = plan->plan.spec;
    struct study *study = study_of(spec->scenario);

    plan->plan.study = arena_own(spec->arena, study, (GDestroyNotify)study_destroy);
    plan->plan.changed = split_scenario(plan->splits, plan->planned->split, spec->arena);
    add_runs(study, "planned", plan->planned->set);
    add_runs(study, "today", plan->today->set);
    results_warn(plan->planned->set->runs, study->warnings);
    plan->plan.hidden_miss = find_hidden_miss(spec->expectations, plan->planned->set);
    if (plan->shortage) {
        g_autofree char *why = quota_plan_explain_shortage(plan);

        plan->plan.failure =
            arena_printf(study->arena, "the best split found misses the target: %s. %s",
                         (const char *)plan->planned->misses->pdata[0], why);
    } else if (!plan->held_out && plan->planned != plan->today) {
        input_warn(study->warnings, (struct location){0},
                   "%s, so the split is judged on the pods that it was chosen for, which flatters "
                   "it",
                   plan->failed_checks->len ? "those chosen on the early pods miss on later ones"
                                            : "no pods are held out");
    }
}

static bool search(struct quota_plan *plan, const GArray *pods, GError **error)
{
    const struct plan_spec *spec = plan->plan.spec;
    struct split_trials *all = split_trials_create(
        (struct split_trials){.spec = spec, .splits = plan->splits, .error = error});

    plan->today = split_try(all, NULL);
    if (*error || !expectations_verify(spec->expectations, plan->today->set, error))
        return false;
    choose(plan, all, pods);
    if (*error)
        return false;
    plan->trials += g_hash_table_size(all->by_split);
    conclude(plan);

    GString *objects = arena_string(spec->arena);

    g_string_append(
        objects,
        plan->shortage
            ? "# These quotas MISS the target. They are the nearest that migsim plan found.\n"
            : "# The quotas that migsim plan found.\n");
    if (!(spec->scenario->loader->quotas->is_short_form
              ? kueue_objects_make(plan->splits, plan->planned->split, pods, objects, error)
              : kueue_objects_amend(plan->splits, plan->planned->split, objects, error)))
        return false;
    plan->objects = objects->str;
    read_back(plan, all);
    return true;
}

struct plan *plan_quotas(const struct plan_spec *spec, GError **error)
{
    g_autoptr(GArray) pods = workload_pods(spec->scenario->workload, spec->seeds.first, error);
    struct quota_plan *plan = ARENA_NEW(spec->arena, struct quota_plan, 1);

    *plan = (struct quota_plan){.plan = {.spec = spec,
                                         .describe = quota_plan_describe,
                                         .draw = quota_plan_draw,
                                         .brief = quota_plan_brief,
                                         .replan = plan_quotas,
                                         .write_json = quota_plan_write_json},
                                .splits = pods ? splits_create(spec, pods, error) : NULL,
                                .failed_checks = arena_list(spec->arena, g_free)};
    return plan->splits && search(plan, pods, error) ? &plan->plan : NULL;
}
