#include "bench/plan/plan_brief.h"

#include <math.h>

#include "bench/plan/trials.h"
#include "bench/report/tables.h"

#define MOST_LINES 2

struct subject {
    const struct plan *plan;
    const struct brief *brief;
};

/* A bound on a wait is put into words, for a reader who does not know the figures' names. */
static struct phrase phrase_line(const struct expectation *line)
{
    struct figure figure = line->figure;

    if (!metric_is_in(figure.metric, "pending_seconds") || line->accepted & IS_ABOVE ||
        !(line->accepted & IS_BELOW))
        return phrase_printable(line->text);
    return phrase_printf(
        "a %swait of %s %s%s",
        g_str_equal(metric_name(figure.metric), "max")
            ? ""
            : FORMATTED("%s ", metric_name(figure.metric)),
        line->accepted & IS_EQUAL ? "at most" : "under", phrase_time(line->bound).text,
        expectation_is_for_each(line) ? FORMATTED(" for each %s", breakdown_noun(figure.breakdown))
                                      : phrase_whose(figure).text);
}

struct phrase phrase_target(const struct plan_spec *spec, const char *policy)
{
    g_autoptr(GString) text = g_string_new(NULL);
    guint count = 0;

    for (guint i = 0; i < spec->expectations->len; i++) {
        const struct expectation *line = expectation_at(spec->expectations, i);

        if (expectation_applies(line, policy) && count++ < MOST_LINES)
            g_string_append_printf(text, "%s%s", text->len ? "; " : "", phrase_line(line).text);
    }
    return phrase_printf("%s%s", text->str,
                         count > MOST_LINES ? FORMATTED("; and %u more", count - MOST_LINES) : "");
}

static const char *proposed_policy(const struct brief *brief)
{
    return run_set_policy(brief->proposed.set, brief->proposed.policy);
}

static guint policy_under(const struct assumption *assumption, const struct brief *brief)
{
    return assumption->takes_reference_policy
               ? scenario_reference(brief->scenario)
               : policy_or_first(brief->scenario, proposed_policy(brief));
}

/* More pods include more of those that a line allows for, such as pods that can never fit. */
static GArray *lines_under(const struct assumption *assumption, GArray *lines, struct arena *arena)
{
    GArray *grown = arena_own(arena, g_array_copy(lines), (GDestroyNotify)g_array_unref);

    for (guint i = 0; assumption->growth > 0 && i < grown->len; i++) {
        struct expectation *line = &g_array_index(grown, struct expectation, i);

        if (metric_is_in(line->figure.metric, "pods") && line->accepted == (IS_BELOW | IS_EQUAL))
            line->bound = ceil(line->bound * assumption->growth);
    }
    return grown;
}

/* Only for the recommended policy, the first growth and the first number of spare nodes. */
static bool plan_again(const void *data, const struct assumption *assumption, struct arena *arena,
                       struct finding *out, GError **error)
{
    const struct subject *subject = data;
    const struct plan_spec *first = subject->plan->spec;
    struct scenario *scenario = assumption_apply(assumption, first->scenario, NULL, arena, error);

    if (!scenario)
        return false;
    arena_own(arena, scenario, (GDestroyNotify)scenario_destroy);

    struct plan_spec *spec =
        ARENA_MAKE(arena, struct plan_spec, .scenario = scenario,
                   .seeds = assumption_seeds(assumption, first->seeds), .workers = first->workers,
                   .arena = arena,
                   .only_policy = g_intern_string(
                       policy_at(scenario, policy_under(assumption, subject->brief))->name),
                   .progress = first->progress, .data = first->data);

    if (!plan_spec_read(spec, error))
        return false;
    spec->expectations = lines_under(assumption, spec->expectations, arena);
    g_array_set_size(spec->spares, MIN(spec->spares->len, 1));
    g_array_set_size(spec->growths, MIN(spec->growths->len, 1));
    if (spec->growths->len && assumption->growth > 0)
        g_array_index(spec->growths, double, 0) *= assumption->growth;

    const struct plan *plan = subject->plan->replan(spec, error);
    struct brief *brief = brief_create(scenario, arena);

    if (!plan)
        return false;
    plan->brief(plan, brief);
    *out = brief->finding;
    if (out->holds != subject->brief->finding.holds) /* Then it is an answer of another kind. */
        out->value = NAN;
    return true;
}

static struct finding finding_of_replay(const GArray *lines, struct side side)
{
    g_autoptr(GPtrArray) misses = g_ptr_array_new_with_free_func(g_free);
    struct figure figure = figure_named("pending_seconds.p95");

    find_misses(lines, lines, side.set, side.policy, misses);
    return (struct finding){
        phrase_printf("a p95 wait of %s%s", phrase_wait(side.set, side.policy, figure).text,
                      misses->len  ? lines->len ? "; the target is missed"
                                                : "; not all pods are served in time"
                      : lines->len ? "; the target holds"
                                   : ""),
        !misses->len, side_mean(side, "pending_seconds.p95"),
        side_mean(side, "pending_seconds.mean")};
}

static bool replay_again(const void *data, const struct assumption *assumption, struct arena *arena,
                         struct finding *out, GError **error)
{
    const struct subject *subject = data;
    const struct plan_spec *spec = subject->plan->spec;
    g_autoptr(Scenario) scenario =
        assumption_apply(assumption, spec->scenario, subject->plan->chosen, arena, error);
    g_autoptr(RunSet) set =
        scenario
            ? run_set_replay(&(struct run_spec){.scenario = scenario,
                                                .seeds = assumption_seeds(assumption, spec->seeds),
                                                .policy = policy_under(assumption, subject->brief),
                                                .workers = spec->workers},
                             error)
            : NULL;

    spec->progress(spec->data);
    if (set)
        *out = finding_of_replay(lines_under(assumption, spec->expectations, arena),
                                 (struct side){.set = set});
    return set != NULL;
}

const char *plan_caveat(const struct plan *plan)
{
    return *plan->hidden_miss.text
               ? arena_printf(plan->spec->arena, "Check the target: %s.", plan->hidden_miss.text)
               : NULL;
}

void plan_test_speeds(struct plan *plan)
{
    const struct plan_spec *spec = plan->spec;
    const struct assumption *equal = assumption_of_equal_speeds(spec->scenario, spec->arena);

    if (!equal || plan->replan != plan_counts || !plan->chosen)
        return;

    struct brief *brief = brief_create(spec->scenario, spec->arena);
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GError) refusal = NULL;
    struct finding found;

    plan->brief(plan, brief);
    if (plan_again(&(struct subject){plan, brief}, equal, arena, &found, &refusal) &&
        (!found.holds || found.value > brief->finding.value * (1 + SAME_PRICE)))
        plan->speed_caveat = arena_printf(
            spec->arena,
            "This rests on the speeds of the GPU models: if pods take as long on any GPU, as with "
            "\"speed: false\", %s%s.",
            found.holds ? "it takes " : "", found.text.text);
}

struct brief *brief_of_plan(const struct plan *plan)
{
    const struct plan_spec *spec = plan->spec;
    struct brief *brief = brief_create(spec->scenario, spec->arena);

    plan->brief(plan, brief);
    brief->caveat = plan_caveat(plan);
    if (!brief->today.set)
        brief->today.set = plan_spec_replay_today(spec);
    brief->past = spec->past;
    if (!plan->replan) {
        brief->finding = finding_of_replay(spec->expectations, brief->proposed);
        brief->unit = UNIT_SECONDS;
    }
    brief->unchanged = brief->finding;
    if (brief->proposed.set && !brief->is_nearest)
        brief_measure(brief,
                      assumptions_of(spec->scenario, proposed_policy(brief),
                                     brief->unit == UNIT_MONEY, spec->arena),
                      plan->replan ? plan_again : replay_again, &(struct subject){plan, brief},
                      spec->workers);
    return brief;
}
