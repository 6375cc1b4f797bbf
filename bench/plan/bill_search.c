#include "bench/plan/bill_search.h"

#include <math.h>

#include "bench/study/estimate.h"

#define LEAST_RADIUS 4
#define LEAST_STEPS 8
#define LEAST_MIXES 32

struct search {
    const struct plan_spec *spec;
    struct answer *answer;
    struct counts least;
};

/* What a node of the group adds to the bill for certain. */
static double certain_price(const struct plan_spec *spec, unsigned group)
{
    const struct node_group *own = spec->groups[group].group;

    return spec->ranking == BY_BILL && !own->autoscale && !own->is_spot ? own->price : 0;
}

static bool could_be_cheaper(const struct search *search, struct counts counts)
{
    double least_bill = 0;

    for (unsigned i = 0; i < search->spec->group_count; i++)
        least_bill += certain_price(search->spec, i) * (double)counts.of[i];
    return least_bill <= (1 + SAME_PRICE) * trial_bill(search->spec, answer_trial(search->answer));
}

/* Counts that pass beat any that are only enough, and miss a line such as a budget. */
static void attempt(struct search *search, struct counts counts)
{
    struct answer *answer = search->answer;
    const struct trial *hardest = trial_with_spares(answer->trials, counts, answer->spare);
    bool passes = !hardest->misses->len;

    if (hardest->is_enough &&
        (passes != answer->is_found
             ? passes
             : trial_is_cheaper(search->spec, trial_at(answer->trials, counts),
                                answer_trial(answer)))) {
        answer->is_found = passes;
        answer->counts = counts;
    }
}

/* The most of a group that is worth a trial: so many would cost all of the best bill. Without a
 * certain price that is a guess, and doubled. The search can still move on from there. */
static int64_t reach(const struct search *search, unsigned group)
{
    const struct plan_spec *spec = search->spec;
    const struct varied_group *own = &spec->groups[group];
    const struct trial *best = answer_trial(search->answer);
    double each = own->group->price * (spec->ranking == BY_BATCH_COST ? spec->batch_hours : 1);
    double most = each > 0 ? (1 + SAME_PRICE) * trial_bill(spec, best) / each : 0;

    if (certain_price(spec, group) == 0)
        most = fmax(2 * most,
                    (double)best->counts.of[group] + mean_of(best->set, 0, "cluster.peak_nodes"));
    return (int64_t)fmin(most, (double)own->most);
}

struct grid {
    struct counts centre;
    int64_t radius; /* In strides. */
    struct counts strides;
    struct counts most;
};

static void try_grid(struct search *search, const struct grid *grid, struct counts counts,
                     unsigned group)
{
    if (group == search->spec->group_count || group == MOST_VARIED) {
        attempt(search, counts);
        return;
    }

    int64_t stride = grid->strides.of[group];
    int64_t below = (grid->centre.of[group] - search->least.of[group] + stride - 1) / stride;

    for (int64_t step = -MIN(grid->radius, below); step <= grid->radius; step++) {
        counts.of[group] = MAX(grid->centre.of[group] + step * stride, search->least.of[group]);
        if (counts.of[group] > grid->most.of[group] || !could_be_cheaper(search, counts))
            return;
        try_grid(search, grid, counts, group + 1);
    }
}

/* Move the grid's centre to the best counts, until they stay the same. */
static void descend(struct search *search, struct grid grid)
{
    for (unsigned i = 0; i < search->spec->group_count; i++)
        grid.most.of[i] = search->spec->groups[i].most;
    do {
        grid.centre = search->answer->counts;
        try_grid(search, &grid, search->least, 0);
    } while (answer_trial(search->answer) != trial_at(search->answer->trials, grid.centre));
}

/* False once all are 1. */
static bool halve(struct counts *strides, unsigned count)
{
    bool any = false;

    for (unsigned i = 0; i < count; i++) {
        any |= strides->of[i] > 1;
        strides->of[i] = (strides->of[i] + 1) / 2;
    }
    return any;
}

void search_bill(struct answer *answer, unsigned cheap_trials)
{
    const struct plan_spec *spec = answer->trials->spec;
    unsigned count = spec->group_count;
    struct search search = {.spec = spec, .answer = answer};
    double steps = pow(MAX(count == 1 ? LEAST_STEPS : LEAST_MIXES, cheap_trials), 1.0 / count);
    struct grid grid = {.radius = MAX_NODES};
    bool is_exhaustive = count > 1 || answer->is_exhaustive;

    for (unsigned i = 0; i < count; i++) {
        /* Of one group, fewer nodes have been found too few. */
        search.least.of[i] = count == 1 ? answer->counts.of[i] : spec->groups[i].least;
        grid.most.of[i] = reach(&search, i);
        grid.strides.of[i] =
            MAX((int64_t)ceil((double)(grid.most.of[i] - search.least.of[i]) / steps), 1);
        is_exhaustive &= grid.strides.of[i] == 1 && certain_price(spec, i) > 0;
    }
    grid.centre = search.least;
    try_grid(&search, &grid, search.least, 0);
    for (grid.radius = 1; halve(&grid.strides, count);)
        descend(&search, grid);
    answer->radius = grid.radius = count == 1 ? LEAST_RADIUS : MAX((int64_t)steps / 4, 1);
    for (unsigned i = 0; i < count; i++)
        search.least.of[i] = spec->groups[i].least;
    descend(&search, grid);
    answer->is_exhaustive = is_exhaustive && answer->is_found;
}
