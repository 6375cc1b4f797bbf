#include "bench/plan/split_shortage.h"

#include <math.h>

#include "bench/plan/split_brackets.h"
#include "traces/loader/inventory.h"

#define MOST_ADDED_NODES 256 /* Of each kind; or, if that is more, */
#define MOST_GROWTH 4        /* so many times the cluster. */

double split_added_quota(const struct splits *splits, const struct split *split)
{
    double gpus = 0;

    for (guint i = 0; i < splits->slot_count; i++)
        gpus += pool_gpus(splits->slots[i].pool, split->steps[i]);
    return round(gpus * 1e6) / 1e6 + 0;
}

uint64_t split_added_gpus(const struct splits *splits, const struct split *split)
{
    uint64_t gpus = 0;

    for (guint i = 0; i < splits->kind_count; i++)
        gpus += (uint64_t)split->nodes[i] *
                inventory_node(splits->scenario->loader, splits->node_kinds[i])->gpu_count;
    return gpus;
}

static int64_t steps_for(const struct pool *pool, double gpus)
{
    return (int64_t)ceil(gpus / pool_gpus(pool, 1) - 1e-6);
}

/* With so many more nodes of each kind, and a quota for each queue that could fill the cluster. */
static const struct split_trial *try_plenty(struct split_trials *trials, int64_t nodes)
{
    const struct splits *splits = trials->splits;
    g_autoptr(Split) split = split_copy(splits, NULL);

    for (guint i = 0; i < splits->kind_count; i++)
        split->nodes[i] = nodes;
    for (guint i = 0; i < splits->slot_count; i++)
        split->steps[i] =
            steps_for(splits->slots[i].pool, (double)(splits->scenario->loader->gpu_count +
                                                      split_added_gpus(splits, split)));
    return split_try(trials, split);
}

static int64_t added_to(const struct pool *pool, const struct split *split)
{
    int64_t steps = 0;

    for (guint i = pool->first; i < pool->end; i++)
        steps += split->steps[i];
    return steps;
}

/* Deal so many steps more than today's out to the slots that had gained most. */
static void set_added(const struct pool *pool, struct split *split, int64_t steps)
{
    int64_t gained = 0;

    for (guint i = pool->first; i < pool->end; i++)
        gained += MAX(split->steps[i], 0);
    for (guint i = pool->first; i < pool->end; i++) {
        int64_t own = MAX(split->steps[i], 0);

        split->steps[i] = own ? llround((double)steps * (double)own / (double)gained) : 0;
        steps -= split->steps[i];
        gained -= own;
    }
}

/* Items up to the number of pools are their added quota, and the rest are kinds of node. */
static const struct split_trial *try_with(struct split_trials *trials, const struct split *base,
                                          guint item, int64_t amount)
{
    const struct splits *splits = trials->splits;
    g_autoptr(Split) split = split_copy(splits, base);

    if (item < splits->pool_count) {
        set_added(&splits->pools[item], split, amount);
        return split_bracket(trials, split);
    }
    split->nodes[item - splits->pool_count] = amount;
    return split_try(trials, split);
}

/* The amount doubles from 0 until it passes, since most are small, and is then bisected. */
static const struct split_trial *lessen(struct split_trials *trials, const struct split_trial *best,
                                        guint item)
{
    const struct splits *splits = trials->splits;
    int64_t high = item < splits->pool_count ? added_to(&splits->pools[item], best->split)
                                             : best->split->nodes[item - splits->pool_count];

    for (int64_t low = 0; low < high;) {
        int64_t amount = MIN(2 * low, low + (high - low) / 2);
        const struct split_trial *trial = try_with(trials, best->split, item, amount);

        if (split_passes(trial)) {
            best = trial;
            high = amount;
        } else {
            low = amount + 1;
        }
    }
    return best;
}

const struct split_trial *split_find_shortage(struct split_trials *trials)
{
    const struct splits *splits = trials->splits;
    const struct loader *loader = splits->scenario->loader;
    int64_t most = MIN(MAX(MOST_ADDED_NODES, MOST_GROWTH * (int64_t)loader->nodes->len),
                       (MAX_NODES - (int64_t)loader->nodes->len) / MOST_NODE_KINDS);
    const struct split_trial *best = try_plenty(trials, 0);

    for (int64_t nodes = 1; !split_passes(best) && splits->kind_count && nodes <= most; nodes *= 2)
        best = try_plenty(trials, nodes);
    for (guint item = 0; split_passes(best) && item < splits->pool_count + splits->kind_count;
         item++)
        best = lessen(trials, best, item);
    return best;
}
