/* The brief of a comparison of policies. */
#include <math.h>
#include <string.h>

#include "bench/brief/brief.h"
#include "bench/report/conclusion.h"
#include "bench/report/deployment.h"
#include "bench/report/tables.h"

static struct phrase phrase_value(const struct run_set *set, guint policy, struct figure figure)
{
    if (figure.metric->unit == UNIT_MONEY)
        return phrase_money(estimate_of(set, policy, figure).mean, run_set_currency(set));
    if (figure.metric->unit != UNIT_SECONDS)
        return phrase_mean_count(estimate_of(set, policy, figure).mean);

    struct phrase wait = phrase_wait(set, policy, figure);

    return why_waits_mislead(set, policy) && !strchr(wait.text, '+')
               ? phrase_printf("%s or more", wait.text)
               : wait;
}

static struct finding finding_of(const struct run_set *set, struct choice choice)
{
    struct figure figure = choice.figure;
    bool holds = !policy_beats(set, choice.reference, choice.policy, choice.figure);
    struct phrase rival = phrase_printf(", %s %s under %s", holds ? "against" : "but",
                                        phrase_value(set, choice.reference, figure).text,
                                        SHOWN(run_set_policy(set, choice.reference)));

    return (struct finding){phrase_printf("%s %s%s", figure_title(figure).text,
                                          phrase_value(set, choice.policy, figure).text,
                                          choice.policy == choice.reference ? "" : rival.text),
                            holds, estimate_of(set, choice.policy, figure).mean,
                            mean_of(set, choice.policy, "pending_seconds.mean")};
}

struct brief *brief_of_run(const struct scenario *scenario, const struct run_set *set,
                           struct past past, struct arena *arena)
{
    struct brief *brief = brief_create(scenario, arena);
    struct choice choice = choose_policy(set);
    struct figure figure = choice.figure;

    brief->recommendation = arena_own(arena, conclusion_of(set), g_free);
    brief->past = past;
    brief->today = past.change && past.set
                       ? (struct side){past.set, 0, brief->today.growth}
                       : (struct side){set, choice.reference, brief->today.growth};
    brief->proposed = (struct side){set, choice.policy, brief->today.growth};
    brief->finding = finding_of(set, choice);
    brief->unit = metric_is_in(figure.metric, "cost") && !run_set_has_cost(set)
                      ? UNIT_COUNT
                      : figure.metric->unit;
    brief->noun = "node hour";
    brief->plot = arena_text(arena, comparison_plot(choice.figure).text);
    brief->deployment = arena_own(arena, deployment_of_run(scenario, set), g_free);
    return brief;
}

struct replays {
    const struct brief *brief;
    struct choice choice;
    struct seeds seeds;
    struct workers *workers;
};

/* Only the chosen policy and the reference are replayed. */
static bool replay_under(const void *data, const struct assumption *assumption, struct arena *arena,
                         struct finding *out, GError **error)
{
    const struct replays *replays = data;
    struct choice choice = replays->choice;
    g_autoptr(Scenario) scenario =
        assumption_apply(assumption, replays->brief->scenario, NULL, arena, error);

    if (!scenario)
        return false;

    struct policy_choice pair[] = {*policy_at(scenario, choice.reference),
                                   *policy_at(scenario, choice.policy)};

    choice.policy = choice.policy != choice.reference;
    choice.reference = 0;
    g_array_append_vals(g_array_set_size(scenario->policies, 0), pair, choice.policy + 1);

    g_autoptr(RunSet) set =
        run_set_replay(&(struct run_spec){.scenario = scenario,
                                          .seeds = assumption_seeds(assumption, replays->seeds),
                                          .policy = ALL_POLICIES,
                                          .workers = replays->workers},
                       error);

    if (set)
        *out = finding_of(set, choice);
    return set != NULL;
}

void brief_measure_run(struct brief *brief, struct workers *workers)
{
    const struct run_set *set = brief->proposed.set;
    double affordable = MOST_MEASURED_PODS / fmax(mean_of(set, 0, "pods.submitted"), 1);
    struct replays replays = {
        brief,
        choose_policy(set),
        {run_at(set->runs, 0)->seed, (unsigned)CLAMP(affordable, 1, run_set_seeds(set))},
        workers};
    g_autoptr(GArray) first = g_array_new(false, false, sizeof(struct run_result));

    g_array_append_vals(first, set->runs->data, replays.seeds.count * set->policies);
    brief->unchanged = finding_of(&(struct run_set){NULL, first, set->policies}, replays.choice);
    brief->measured_seeds = replays.seeds.count < run_set_seeds(set) ? replays.seeds.count : 0;
    brief_measure(brief,
                  assumptions_of(brief->scenario, NULL, brief->unit == UNIT_MONEY, brief->arena),
                  replay_under, &replays, workers);
}
