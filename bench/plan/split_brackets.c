#include "bench/plan/split_brackets.h"

#include "bench/study/estimate.h"

#define UNKNOWN INT64_MAX
#define MOST_ROUNDS 48

/* In steps from today's, a slot seems to need from `low` to `high`. */
struct bracket {
    int64_t low;
    int64_t high;
    double used_gpus; /* By its queue's teams, at the start. */
};

/* Quota is taken from the slots in this order, each time down to a lower floor. */
enum tier {
    KNOWN_SPARE,
    HALF_OF_DOUBT,
    ALL_OF_DOUBT,
    FROM_GAINS,
    TIERS
};

struct search {
    const struct splits *splits;
    struct bracket *brackets;
    struct split *split;
};

static int64_t middle(const struct bracket *bracket, int64_t high)
{
    return bracket->low + (high - bracket->low) / 2;
}

static int64_t floor_of(const struct bracket *bracket, enum tier tier)
{
    if (bracket->low > 0)
        return tier == FROM_GAINS ? bracket->low : UNKNOWN;
    return tier == KNOWN_SPARE     ? bracket->high
           : tier == HALF_OF_DOUBT ? middle(bracket, MIN(bracket->high, 0))
                                   : bracket->low;
}

/* From the slots that have most beyond their use. Returns how much could not be taken. */
static int64_t take(struct search *search, const struct pool *pool, enum tier tier, int64_t wanted)
{
    int64_t *steps = search->split->steps;

    while (wanted > 0) {
        guint richest = pool->end;
        double most_idle = 0;

        for (guint i = pool->first; i < pool->end; i++) {
            double idle =
                split_gpus(search->splits, search->split, i) - search->brackets[i].used_gpus;

            if (steps[i] > floor_of(&search->brackets[i], tier) &&
                (richest == pool->end || idle > most_idle)) {
                richest = i;
                most_idle = idle;
            }
        }
        if (richest == pool->end)
            break;

        int64_t taken = MIN(steps[richest] - floor_of(&search->brackets[richest], tier),
                            1 + wanted / (4 * (int64_t)(pool->end - pool->first)));

        steps[richest] -= taken;
        wanted -= taken;
    }
    return wanted;
}

/* What is left over goes in equal parts to the slots that need more than today, or else to all. */
static void give(struct search *search, const struct pool *pool, int64_t left)
{
    int64_t takers = 0;

    for (guint i = pool->first; i < pool->end; i++)
        takers += search->brackets[i].low > 0;

    bool to_all = !takers;

    takers = to_all ? pool->end - pool->first : takers;
    for (guint i = pool->first; takers && i < pool->end; i++) {
        if (to_all || search->brackets[i].low > 0) {
            search->split->steps[i] += left / takers;
            left -= left / takers--;
        }
    }
}

/* A pool that cannot give each slot what it seems to need stays as it is. */
static void propose(struct search *search, const struct pool *pool)
{
    int64_t *steps = search->split->steps;
    int64_t total = 0;
    int64_t least = 0;

    for (guint i = pool->first; i < pool->end; i++) {
        total += steps[i];
        least += search->brackets[i].low;
    }
    if (least > total)
        return;
    for (guint i = pool->first; i < pool->end; i++) {
        const struct bracket *bracket = &search->brackets[i];

        steps[i] = bracket->low <= 0          ? 0
                   : bracket->high == UNKNOWN ? 2 * bracket->low - 1
                                              : middle(bracket, bracket->high);
        total -= steps[i];
    }
    if (total > 0)
        give(search, pool, total);
    for (enum tier tier = 0; total < 0 && tier < TIERS; tier++)
        total = -take(search, pool, tier, -total);
}

/* Queues that borrow affect each other, so a later trial overrules an earlier one. */
static void learn(struct search *search, const struct split_trial *trial)
{
    for (guint i = 0; i < search->splits->slot_count; i++) {
        const struct slot *slot = &search->splits->slots[i];
        struct bracket *bracket = &search->brackets[i];
        int64_t had = trial->split->steps[i];

        if (slot->is_asked && trial->is_short[slot->queue]) {
            bracket->low = MAX(bracket->low, had + 1);
            bracket->high = bracket->high < bracket->low ? UNKNOWN : bracket->high;
        } else {
            bracket->high = MIN(bracket->high, had);
            bracket->low = MIN(bracket->low, had);
        }
    }
}

static struct bracket *open_brackets(const struct splits *splits, const struct run_set *set)
{
    struct bracket *brackets = g_new(struct bracket, splits->slot_count);
    g_autofree double *used = g_new0(double, splits->scenario->loader->quotas->nodes->len);
    g_autoptr(GPtrArray) teams = run_set_keys(set, BY_TEAM);
    struct figure figure = {figure_named("quota.mean_gpus").metric, .breakdown = BY_TEAM};

    for (guint i = 0; i < teams->len; i++) {
        const GArray *queues = g_hash_table_lookup(splits->queues_of_team, teams->pdata[i]);

        figure.key = teams->pdata[i];
        for (guint at = 0; queues && at < queues->len; at++)
            used[g_array_index(queues, uint32_t, at)] +=
                estimate_of(set, 0, figure).mean / queues->len;
    }
    for (guint i = 0; i < splits->slot_count; i++)
        brackets[i] =
            (struct bracket){splits->slots[i].least, UNKNOWN,
                             splits->slots[i].is_asked ? used[splits->slots[i].queue] : 0};
    return brackets;
}

/* Move quota within the pools from `first` up to `end`. */
static const struct split_trial *narrow(struct split_trials *trials,
                                        const struct split_trial *trial, guint first, guint end)
{
    const struct split_trial *best = trial;
    g_autofree struct bracket *brackets = open_brackets(trials->splits, trial->set);
    g_autoptr(Split) split = split_copy(trials->splits, trial->split);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    struct search search = {trials->splits, brackets, split};

    while (g_hash_table_size(seen) < MOST_ROUNDS && g_hash_table_add(seen, (gpointer)trial)) {
        learn(&search, trial);
        for (guint pool = first; pool < end; pool++)
            propose(&search, &trials->splits->pools[pool]);
        trial = split_try(trials, split);
        best = split_is_better(trial, best) ? trial : best;
    }
    return best;
}

const struct split_trial *split_bracket(struct split_trials *trials, const struct split *start)
{
    const struct split_trial *best = split_try(trials, start);
    guint pools = trials->splits->pool_count;

    /* A miss does not say which pool is short, so each is tried alone first. */
    for (guint pool = 0; best->set && !split_passes(best) && pool < pools; pool++)
        best = narrow(trials, best, pool, pool + 1);
    return pools > 1 && best->set && !split_passes(best) ? narrow(trials, best, 0, pools) : best;
}
