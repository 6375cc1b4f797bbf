#include "bench/report/quota_advice.h"

#define NOTABLE_SHARE 0.25
#define MOST_REPLAYED_PODS 100000
#define ABOUT_THE_SAME 0.9
#define LITTLE_LEFT 0.1

/* NULL if the scenario is too large for a replay that nobody asked for, or cannot be read again. */
static struct run_set *replay_without_quotas(const struct scenario *scenario,
                                             const struct run_set *set, struct workers *workers)
{
    const struct run_result *first = run_at(set->runs, 0);
    g_autoptr(Arena) arena = arena_create();
    struct value *settings = value_create(arena, VALUE_MAP, "point", (struct location){0});
    g_autoptr(GError) refusal = NULL;

    if (first->pods.submitted > MOST_REPLAYED_PODS || scenario_reads_a_pipe(scenario))
        return NULL;
    settings_add(settings, "quotas", "false", arena);

    g_autoptr(Scenario) varied = scenario_vary(scenario, settings, &refusal);

    return varied ? run_set_replay(&(struct run_spec){.scenario = varied,
                                                      .seeds = {first->seed, 1},
                                                      .policy = run_set_reference(set),
                                                      .workers = workers},
                                   &refusal)
                  : NULL;
}

/* Pods may need their flavors' tolerations, and wait or never fit without them. */
static bool is_comparable(const struct run_result *run, const struct run_result *unlimited)
{
    return unlimited->pods.never_fit <= run->pods.never_fit &&
           unlimited->pods.rejected == run->pods.rejected &&
           (run->waits_for_ever || !unlimited->waits_for_ever ||
            (unlimited->pods.cut_off && !pods_with_open_wait(&unlimited->pods)));
}

char *quota_advice(const struct scenario *scenario, const struct run_set *set,
                   struct workers *workers)
{
    const struct run_result *run = run_set_at(set, run_set_reference(set), 0);

    if (run->pods.by_cause_s[CAUSE_QUOTA] <= NOTABLE_SHARE * run->pods.total_s)
        return NULL;

    g_autoptr(RunSet) other = replay_without_quotas(scenario, set, workers);

    if (!other || !is_comparable(run, run_at(other->runs, 0)))
        return g_strdup("A pod waits for quota even if no GPU is free for it. To see whether more "
                        "quota would help, run again with --set quotas=false.");

    double now_s = run->pods.mean_s;
    double then_s = run_at(other->runs, 0)->pods.mean_s;
    bool is_cut_off = run->pods.still_pending || run->pods.abandoned;

    return g_strdup_printf(
        "%s. Without any quotas the mean wait under %s%s would be %s, against %s%s now.",
        then_s <= LITTLE_LEFT * now_s ? "More quota would help"
        : then_s < ABOUT_THE_SAME * now_s
            ? "More quota would help in part, and the rest takes more nodes"
        : is_cut_off ? "Some pods never get their quota, and the nodes have no room either"
                     : "The nodes have no room either, so more quota would at best move the wait "
                       "between teams",
        SHOWN(run->policy), run_set_seeds(set) > 1 ? " at the first seed" : "",
        phrase_time(then_s).text, is_cut_off ? "at least " : "", phrase_time(now_s).text);
}
