/* The brief of a plan of node counts. */
#include <math.h>

#include "bench/plan/count_plan.h"
#include "bench/plan/plan_brief.h"
#include "bench/report/deployment.h"

static struct side side_of(const struct answer *answer)
{
    const struct trials *trials = answer->trials;

    return (struct side){answer->is_found ? answer_trial(answer)->set : NULL, 0,
                         trials->growth ? *trials->growth
                                        : scenario_growth(trials->spec->scenario)};
}

/* "12 h100 and 3 a100 nodes", without the groups that get none. */
static struct phrase phrase_order(const struct answer *answer)
{
    const struct plan_spec *spec = answer->trials->spec;
    g_autoptr(GString) text = g_string_new(NULL);
    int64_t left = counts_total(answer->counts);
    int64_t last = 0;

    for (unsigned i = 0; i < spec->group_count; i++) {
        if (!answer->counts.of[i] && counts_total(answer->counts))
            continue;
        last = answer->counts.of[i];
        left -= last;
        g_string_append_printf(text, "%s%s%s %s",
                               !text->len ? ""
                               : left     ? ", "
                                          : " and ",
                               spec->groups[i].group->autoscale ? "up to " : "",
                               COUNTED((guint64)last, ""),
                               phrase_name(spec->groups[i].group->name).text);
    }
    return phrase_printf("%s node%s", text->str, last == 1 ? "" : "s");
}

static struct finding finding_of(const struct answer *answer, const struct brief *brief)
{
    struct side side = side_of(answer);
    double cost = side_cost(brief, side);

    if (!side.set)
        return (struct finding){{"no cluster meets the target"}, false, NAN, 0};

    struct finding finding = {phrase_order(answer), true, (double)counts_total(answer->counts),
                              side_mean(side, "pending_seconds.mean")};

    if (brief->unit == UNIT_MONEY)
        finding.value = cost;
    if (brief->unit == UNIT_MONEY && !isnan(cost))
        finding.text =
            phrase_printf("%s, at %s", finding.text.text, phrase_bill_of(brief, cost).text);
    return finding;
}

static const char *recommend(const struct count_plan *count_plan, const struct brief *brief)
{
    const struct plan_spec *spec = count_plan->plan.spec;
    const struct answer *best = count_plan->headline;
    const struct answer *reference = reference_answer(count_plan);
    GString *text = arena_string(spec->arena);
    bool adds = !counts_total(counts_of_today(spec)); /* Then the answer is all new. */
    double growth = side_of(best).growth;
    struct phrase when = phrase_printf(
        "%s%s", growth != 1 ? FORMATTED(" at %g times the load", growth) : "",
        best->spare ? FORMATTED(" with %s down", COUNTED((guint64)best->spare, "node")) : "");

    if (!best->is_found) {
        g_string_printf(text, "Order nothing yet: no cluster meets the target%s. %s.", when.text,
                        count_plan_explain_failure(count_plan));
        return text->str;
    }
    g_string_printf(text, "%s %s %s %s, to meet the target%s (%s).", adds ? "Add" : "Run",
                    phrase_order(best).text, adds ? "and use" : "under", SHOWN(answer_policy(best)),
                    when.text, phrase_target(spec, answer_policy(best)).text);
    if (count_plan->today && count_plan->todays_misses->len)
        g_string_append(text, spec->past.change ? " The what-if misses it."
                                                : " Today's cluster misses it.");
    if (reference && reference != best)
        g_string_append_printf(
            text, " Under %s %s.", SHOWN(answer_policy(reference)),
            reference->is_found ? FORMATTED("it takes %s", finding_of(reference, brief).text.text)
                                : "no cluster does");
    return text->str;
}

static struct phrase phrase_need(const struct answer *answer)
{
    return answer->is_found ? phrase_printf("takes %s", phrase_order(answer).text)
                            : phrase_printf("misses the target");
}

char *count_plan_deployment(const struct count_plan *count_plan)
{
    const struct plan_spec *spec = count_plan->plan.spec;
    guint policy = count_plan->headline->trials->policy;
    struct pairing pairing = pairing_of(spec->scenario, policy);
    const struct answer *full = first_answer(count_plan, pairing.full);
    const struct answer *node_only = first_answer(count_plan, pairing.node_only);
    bool has_both = full && node_only;

    if (spec->only_policy || !count_plan->headline->is_found ||
        (policy == scenario_reference(spec->scenario) && !has_both))
        return NULL;

    g_autofree char *gains =
        has_both ? g_strdup_printf("Choosing both %s, and choosing the node alone %s.",
                                   phrase_need(full).text, phrase_need(node_only).text)
                 : NULL;

    return deployment_note(spec->scenario, policy, gains);
}

void count_plan_brief(const struct plan *plan, struct brief *brief)
{
    const struct count_plan *count_plan = (const struct count_plan *)plan;
    const struct answer *best = count_plan->headline;
    unsigned largest = 0;

    brief->proposed = side_of(best);
    brief->today.set = count_plan->today;
    brief->is_batch = plan->spec->ranking == BY_BATCH_COST;
    brief->unit = side_cost(brief, brief->proposed) > 0 ? UNIT_MONEY : UNIT_COUNT;
    brief->noun = "node";
    brief->recommendation = recommend(count_plan, brief);
    brief->deployment = arena_own(brief->arena, count_plan_deployment(count_plan), g_free);
    brief->finding = finding_of(best, brief);
    for (unsigned i = 0; i < plan->spec->group_count; i++)
        largest = best->counts.of[i] > best->counts.of[largest] ? i : largest;
    brief->plot =
        arena_printf(brief->arena, "%s-%u", plan->spec->ranking == BY_LIST_PRICE ? "nodes" : "bill",
                     largest + 1);
    for (guint i = 0; plan->spec->growths->len > 1 && i < count_plan->answers->len;
         i += plan->spec->spares->len) {
        const struct answer *answer = answer_at(count_plan, i);
        struct growth_row row = {side_of(answer).growth, finding_of(answer, brief)};

        if (answer->trials->policy == best->trials->policy)
            g_array_append_val(brief->growths, row);
    }
}
