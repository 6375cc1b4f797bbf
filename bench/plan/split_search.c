#include "bench/plan/split_search.h"

#include <math.h>

#include "bench/plan/split_brackets.h"

#define ROUNDING 1e-6
#define MOST_HALVINGS 12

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
    struct split *split;
    GPtrArray *found;
    guint most;
};

/* List the ways to go on from `slot` with a gain of at most `room` GPUs. The earlier slots of its
 * pool have gained `sum` steps in all. False if there are too many. */
static bool list_splits(struct listing *listing, guint slot, int64_t sum, double room)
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
        most -= splits->slots[i].least;
    for (int64_t steps = MAX(splits->slots[slot].least, -sum - (slot + 1 < pool->end) * can_gain);
         steps <= MIN(most, can_gain); steps++) {
        listing->split->steps[slot] = steps;
        if (!list_splits(listing, slot + 1, sum + steps, room - pool_gpus(pool, MAX(steps, 0))))
            return false;
    }
    return true;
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
    g_autoptr(Split) split = split_copy(trials->splits, NULL);
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    double room = split_passes(best) ? best->score[SCORE_GAIN] - ROUNDING : INFINITY;

    if (room < 0 ||
        !list_splits(&(struct listing){trials->splits, split, found, budget}, 0, 0, room))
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
    const struct split_trial *best = descend(trials, split_bracket(trials, NULL), budget);

    for (guint i = 0; split_passes(best) && i < trials->splits->slot_count; i++)
        best = give_back(trials, best, i);
    return try_all(trials, best, budget);
}
