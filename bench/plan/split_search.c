#include "bench/plan/split_search.h"

#include <math.h>

#include "bench/plan/split_brackets.h"

#define ROUNDING 1e-6
#define MOST_HALVINGS 12
#define MOST_MOVES 48 /* Trials of each kind of local search. */
#define MOST_RADIUS 4
#define MOST_NEIGHBOURS 100

static const struct split_trial *try_move(struct split_trials *trials, const struct split *from,
                                          guint giver, guint taker, int64_t steps)
{
    g_autoptr(Split) split = split_copy(trials->splits, from);

    split->steps[giver] -= steps;
    split->steps[taker] += steps;
    return split_try(trials, split);
}

/* The first move to `taker` that is better, or `best`. Large ones come first, since a small one
 * often changes nothing. */
static const struct split_trial *improve_slot(struct split_trials *trials,
                                              const struct split_trial *best, guint taker,
                                              unsigned halvings, guint last_trial)
{
    const struct slot *slots = trials->splits->slots;

    for (guint giver = slots[taker].pool->first;
         giver < slots[taker].pool->end && g_hash_table_size(trials->by_split) < last_trial;
         giver++) {
        int64_t steps = (best->split->steps[giver] - slots[giver].least) >> halvings;
        const struct split_trial *trial =
            giver != taker && steps ? try_move(trials, best->split, giver, taker, steps) : best;

        if (split_is_better(trial, best))
            return trial;
    }
    return best;
}

/* Moves between two queues, for what brackets cannot see: that a team gains if another has less. */
static const struct split_trial *descend(struct split_trials *trials,
                                         const struct split_trial *best, unsigned budget)
{
    const struct splits *splits = trials->splits;
    guint last_trial = g_hash_table_size(trials->by_split) + budget;

    for (unsigned pass = 0; pass < 2 * MOST_HALVINGS && !split_passes(best);) {
        const struct split_trial *before = best;

        /* The queues that are short come first. */
        for (guint i = 0; best == before && i < splits->slot_count; i++)
            if (best->is_short[splits->slots[i].queue] == (pass < MOST_HALVINGS))
                best = improve_slot(trials, best, i, pass % MOST_HALVINGS, last_trial);
        pass = best == before ? pass + 1 : 0;
    }
    return best;
}

/* Give back what the target can do without, to whoever has given most. */
static const struct split_trial *give_back(struct split_trials *trials,
                                           const struct split_trial *best, guint slot)
{
    const struct pool *pool = trials->splits->slots[slot].pool;

    for (int64_t steps = 1; steps && best->split->steps[slot] > 0;) {
        const int64_t *has = best->split->steps;
        guint poorest = pool->first;

        for (guint i = pool->first; i < pool->end; i++)
            poorest = has[i] < has[poorest] ? i : poorest;
        steps = MIN(steps, MIN(has[slot], -has[poorest]));

        const struct split_trial *trial = try_move(trials, best->split, slot, poorest, steps);

        best = split_passes(trial) ? trial : best;
        steps = split_passes(trial) ? 2 * steps : steps / 2;
    }
    return best;
}

struct listing {
    const struct splits *splits;
    const struct split *centre;
    struct split *split;
    GPtrArray *found;
    guint most;
};

static int64_t least_from_centre(const struct listing *listing, guint slot)
{
    return listing->splits->slots[slot].least - listing->centre->steps[slot];
}

/* List the ways to go on from `slot` that move at most `room` more GPUs. The earlier slots of its
 * pool have gained `sum` steps in all. False if there are too many. */
static bool list_from(struct listing *listing, guint slot, int64_t sum, double room)
{
    const struct splits *splits = listing->splits;

    if (slot == splits->slot_count) {
        g_ptr_array_add(listing->found, split_copy(splits, listing->split));
        return listing->found->len <= listing->most;
    }

    const struct pool *pool = splits->slots[slot].pool;
    int64_t can_gain = (int64_t)fmin(room / pool_gpus(pool, 1), 1e15);
    int64_t most = -sum;

    for (guint i = slot + 1; i < pool->end; i++)
        most -= least_from_centre(listing, i);
    for (int64_t steps =
             MAX(least_from_centre(listing, slot), -sum - (slot + 1 < pool->end) * can_gain);
         steps <= MIN(most, can_gain); steps++) {
        listing->split->steps[slot] = listing->centre->steps[slot] + steps;
        if (!list_from(listing, slot + 1, sum + steps, room - pool_gpus(pool, MAX(steps, 0))))
            return false;
    }
    return true;
}

/* The splits within a move of so many GPUs from `centre`; NULL if there are more than `most`. */
static GPtrArray *list_splits(const struct splits *splits, const struct split *centre, double gpus,
                              guint most)
{
    g_autoptr(Split) split = split_copy(splits, NULL);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);

    return list_from(&(struct listing){splits, centre, split, found, most}, 0, 0, gpus)
               ? g_steal_pointer(&found)
               : NULL;
}

/* Waits are not monotonic in the quotas, so a better split may lie a few steps past a worse one. */
static const struct split_trial *look_around(struct split_trials *trials,
                                             const struct split_trial *best, unsigned budget)
{
    const struct splits *splits = trials->splits;
    guint last_trial = g_hash_table_size(trials->by_split) + budget;
    double step_gpus = 0;

    for (guint i = 0; i < splits->pool_count; i++)
        step_gpus = MAX(step_gpus, pool_gpus(&splits->pools[i], 1));
    for (unsigned radius = 1; radius <= MOST_RADIUS;) {
        g_autoptr(GPtrArray) near =
            list_splits(splits, best->split, radius * step_gpus + ROUNDING, MOST_NEIGHBOURS);
        const struct split_trial *before = best;

        for (guint i = 0; near && best == before && i < near->len &&
                          g_hash_table_size(trials->by_split) < last_trial;
             i++) {
            if (split_passes(best) && split_gain(splits, near->pdata[i]) >= best->score[SCORE_GAIN])
                continue;

            const struct split_trial *trial = split_try(trials, near->pdata[i]);

            best = split_is_better(trial, best) ? trial : best;
        }
        radius = best == before ? radius + 1 : 1;
    }
    return best;
}

static int smaller_change_first(const void *a, const void *b, void *splits)
{
    double first = split_gain(splits, *(struct split *const *)a);
    double second = split_gain(splits, *(struct split *const *)b);

    return THREE_WAY(first, second);
}

static struct split_choice try_all(struct split_trials *trials, const struct split_trial *best,
                                   unsigned budget)
{
    g_autoptr(Split) today = split_copy(trials->splits, NULL);
    double room = split_passes(best) ? best->score[SCORE_GAIN] - ROUNDING : INFINITY;
    g_autoptr(GPtrArray) found = room < 0 ? NULL : list_splits(trials->splits, today, room, budget);

    if (!found)
        return (struct split_choice){best, room < 0};
    g_ptr_array_sort_with_data(found, smaller_change_first, (gpointer)trials->splits);
    for (guint i = 0; i < found->len; i++) {
        const struct split_trial *trial = split_try(trials, found->pdata[i]);

        best = split_is_better(trial, best) ? trial : best;
        if (split_passes(trial))
            break;
    }
    return (struct split_choice){best, true};
}

struct split_choice split_search(struct split_trials *trials, unsigned budget)
{
    const struct split_trial *best =
        descend(trials, split_bracket(trials, NULL), MIN(budget, MOST_MOVES));

    for (guint i = 0; split_passes(best) && i < trials->splits->slot_count; i++)
        best = give_back(trials, best, i);

    struct split_choice choice = try_all(trials, best, budget);

    return choice.is_exhaustive
               ? choice
               : try_all(trials, look_around(trials, best, MIN(budget, MOST_MOVES)), budget);
}
