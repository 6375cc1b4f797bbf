#include "bench/report/conclusion.h"

#include "bench/report/tables.h"
#include "bench/study/estimate.h"

static bool differs(const struct run_set *set, const char *path)
{
    double reference = mean_of(set, run_set_reference(set), path);

    for (guint policy = 0; policy < set->policies; policy++)
        if (!policy_is_random(run_set_policy(set, policy)) &&
            mean_of(set, policy, path) != reference)
            return true;
    return false;
}

/* A policy that leaves pods unserved cannot win by the waits of the rest. */
static double unserved(const struct run_set *set, guint policy)
{
    if (run_set_is_fill(set))
        return 0;
    return mean_of(set, policy, "pods.rejected") + mean_of(set, policy, "pods.abandoned") +
           (mean_of(set, policy, "queue.waits_for_ever") > 0
                ? mean_of(set, policy, "pods.still_pending")
                : 0);
}

/* Lower is better. */
static double badness(const struct run_set *set, guint policy, struct figure figure)
{
    return estimate_of(set, policy, figure).mean * (figure.metric->traits & LOW_IS_WORSE ? -1 : 1);
}

static bool beats(const struct run_set *set, guint policy, guint other, struct figure figure)
{
    if (unserved(set, policy) != unserved(set, other))
        return unserved(set, policy) < unserved(set, other);
    return badness(set, policy, figure) < badness(set, other, figure);
}

static bool is_worth_a_change(const struct run_set *set, guint policy, struct choice choice)
{
    return !policy_is_random(run_set_policy(set, policy)) &&
           (unserved(set, policy) < unserved(set, choice.reference) || run_set_seeds(set) == 1 ||
            difference_of(set, policy, choice.reference, choice.figure).verdict == BETTER);
}

struct choice choose_policy(const struct run_set *set)
{
    const char *const *paths = headline_figures(set);
    const char *const *path = paths;

    while (*path && !differs(set, *path))
        path++;

    struct choice choice = {run_set_reference(set), run_set_reference(set),
                            figure_named(*path ? *path : *paths), !*path};

    for (guint policy = 0; policy < set->policies; policy++)
        if (is_worth_a_change(set, policy, choice) &&
            beats(set, policy, choice.policy, choice.figure))
            choice.policy = policy;
    return choice;
}

static void append_name(GString *names, const char *name)
{
    g_string_replace(names, " and ", ", ", 0);
    g_string_append_printf(names, "%s%s", names->len ? " and " : "", SHOWN(name));
}

static struct phrase phrase_mean(const struct run_set *set, guint policy, struct figure figure)
{
    return phrase_printf(
        "%s%s", figure_is_cut_off(set, policy, figure) ? "at least " : "",
        phrase_amount(figure.metric->unit, estimate_of(set, policy, figure).mean).text);
}

static void append_gain(GString *text, const struct run_set *set, struct choice choice)
{
    double more_served = unserved(set, choice.reference) - unserved(set, choice.policy);

    g_string_append_printf(text, "Choose %s: ", SHOWN(run_set_policy(set, choice.policy)));
    if (more_served > 0)
        g_string_append_printf(text, "it serves %s more of the pods, and ",
                               phrase_mean_count(more_served).text);
    g_string_append_printf(text, "its %s is %s, against %s under %s.",
                           figure_title(choice.figure).text,
                           phrase_mean(set, choice.policy, choice.figure).text,
                           phrase_mean(set, choice.reference, choice.figure).text,
                           SHOWN(run_set_policy(set, choice.reference)));
}

static bool is_same_for_all(const struct run_set *set, struct figure figure)
{
    for (guint policy = 1; policy < set->policies; policy++)
        if (badness(set, policy, figure) != badness(set, 0, figure))
            return false;
    return true;
}

static void append_choice(GString *text, const struct run_set *set, struct choice choice)
{
    struct phrase reference = phrase_printable(run_set_policy(set, choice.reference));
    struct phrase value = phrase_mean(set, choice.reference, choice.figure);

    if (choice.policy != choice.reference)
        append_gain(text, set, choice);
    else if (is_same_for_all(set, choice.figure))
        g_string_append_printf(text, "Under %s the %s is %s.",
                               set->policies > 1 ? "every policy" : reference.text,
                               figure_title(choice.figure).text, value.text);
    else
        g_string_append_printf(text,
                               "Keep %s: its %s is %s, and no other policy is worth a change.",
                               reference.text, figure_title(choice.figure).text, value.text);
}

static void append_reservations(GString *text, const struct run_set *set, guint best)
{
    g_autoptr(GString) failing = g_string_new(NULL);
    const char *reason = why_waits_mislead(set, best);

    for (guint policy = 0; policy < set->policies; policy++)
        if (unserved(set, policy) > unserved(set, best) &&
            !policy_is_random(run_set_policy(set, policy)))
            append_name(failing, run_set_policy(set, policy));
    if (failing->len)
        g_string_append_printf(text, " More pods go unserved under %s.", failing->str);
    if (reason)
        g_string_append_printf(text, " But %s, so the waits understate the trouble.", reason);
    else if (mean_of(set, best, "pods.still_pending") > 0)
        g_string_append(text, " But some pods are still pending at the end, and count only with "
                              "their waits so far.");
    if (mean_of(set, best, "pods.short_of_devices") > 0)
        g_string_append_printf(text, " Under %s, some pods see fewer devices than they ask for.",
                               SHOWN(run_set_policy(set, best)));
}

char *conclusion_of(const struct run_set *set)
{
    GString *text = g_string_new(NULL);
    struct choice choice = choose_policy(set);

    append_choice(text, set, choice);
    append_reservations(text, set, choice.policy);
    if (!choice.is_level && run_set_seeds(set) == 1)
        g_string_append(text, " This is one seed; --seeds 10 would tell how much is chance.");
    return g_string_free(text, false);
}
