#include "bench/plan/count_search.h"

#include <math.h>

#include "bench/plan/bill_search.h"
#include "bench/plan/first_guess.h"
#include "bench/study/estimate.h"

#define AMPLE_NODES 1024
#define LEAST_RADIUS 4
#define LOOK_ABOVE 3
#define LEAST_MIXES 24

struct search {
    const struct plan_spec *spec;
    struct answer answer;
    unsigned cheap_trials;
    bool has_enough;
    struct counts enough; /* The cheapest counts at which more nodes would not help. */
};

static const struct trial *hardest(const struct search *search, struct counts counts)
{
    return trial_with_spares(search->answer.trials, counts, search->answer.spare);
}

/* Keeps the best so far, and tells whether these are enough nodes. */
static bool attempt(struct search *search, struct counts counts)
{
    const struct trial *trial = hardest(search, counts);
    struct answer *answer = &search->answer;

    if (trial->is_enough &&
        (!search->has_enough || is_cheaper(search->spec, counts, search->enough))) {
        search->has_enough = true;
        search->enough = counts;
    }
    if (!trial->misses->len &&
        (!answer->is_found || is_cheaper(search->spec, counts, answer->counts))) {
        answer->is_found = true;
        answer->counts = counts;
    }
    return trial->is_enough;
}

static const struct trial *make_whole(const struct search *search, const struct trial *trial)
{
    return trial ? whole_trial_at(search->answer.trials, trial->counts) : NULL;
}

static double unmet_demand(const struct search *search, struct counts counts)
{
    const struct trial *trial = make_whole(search, hardest(search, counts));

    return trial->set ? mean_of(trial->set, 0, "pending_seconds.total") +
                            mean_of(trial->set, 0, "pods.never_fit")
                      : INFINITY;
}

/* Double today's counts until they are enough, but past AMPLE_NODES only while that helps. Groups
 * outside the mask `growing` stay at their least. Returns the last counts tried. */
static struct counts grow_until_enough(struct search *search, unsigned growing)
{
    const struct plan_spec *spec = search->spec;
    struct counts counts = {0};

    for (unsigned i = 0; i < spec->group_count; i++)
        counts.of[i] = CLAMP(growing >> i & 1 ? MAX(spec->groups[i].group->count, 1) : 0,
                             spec->groups[i].least, spec->groups[i].most);
    for (struct counts before = counts; !attempt(search, counts);) {
        struct counts larger = counts;

        for (unsigned i = 0; i < spec->group_count; i++)
            if (growing >> i & 1 &&
                (spec->groups[i].most_is_stated || counts.of[i] < AMPLE_NODES ||
                 unmet_demand(search, counts) < (counts_total(before) < counts_total(counts)
                                                     ? unmet_demand(search, before)
                                                     : INFINITY)))
                larger.of[i] = MIN(2 * counts.of[i], spec->groups[i].most);
        if (counts_total(larger) == counts_total(counts))
            break;
        before = counts;
        counts = larger;
    }
    return counts;
}

/* Bisect for the fewest nodes of one group. `counts` must be enough. */
static void shrink(struct search *search, struct counts counts, unsigned group)
{
    int64_t too_few = search->spec->groups[group].least - 1;

    for (int64_t enough = counts.of[group]; enough - too_few > 1;) {
        counts.of[group] = (too_few + enough + 1) / 2;
        *(attempt(search, counts) ? &enough : &too_few) = counts.of[group];
    }
}

static bool attempt_count(struct search *search, int64_t count)
{
    return attempt(search, (struct counts){{count}});
}

/* The counts just above and below an answer have to be tried anyway, so short steps cost nothing.
 */
static int64_t stride_after(int64_t distance)
{
    return MAX(LOOK_ABOVE + 1, distance / 2);
}

/* For one group: step from a guess until one count is enough and another is not, and close in
 * between them. Gives up if not even twice the guess is enough. */
static void search_from_guess(struct search *search, int64_t guess)
{
    const struct varied_group *group = search->spec->groups;
    int64_t first = CLAMP(guess, group->least, group->most);
    int64_t too_few = group->least - 1;
    int64_t count = first;

    while (!attempt_count(search, count)) {
        if (count >= MIN(2 * first + LOOK_ABOVE, group->most))
            return;
        too_few = count;
        count = MIN(count + stride_after(count - first), group->most);
    }
    for (int64_t enough = count; enough - too_few > 1;) {
        count = enough - too_few <= LOOK_ABOVE + 1 ? enough - 1
                : too_few < first
                    ? MAX(enough - stride_after(2 * (first - enough)), (too_few + enough + 1) / 2)
                    : (too_few + enough + 1) / 2;
        *(attempt_count(search, count) ? &enough : &too_few) = count;
    }
    /* Should today's count pass by luck, a plan must not ask for more. */
    count = CLAMP(group->group->count, group->least, group->most);
    if (count && count < search->enough.of[0] && attempt_count(search, count))
        shrink(search, search->enough, 0);
}

struct box {
    struct counts low;
    struct counts high;
    int64_t stride;
};

/* The most of a group that could still be part of something cheaper than `rival`. */
static int64_t affordable(const struct search *search, struct counts counts, unsigned group,
                          struct counts rival)
{
    const struct varied_group *own = &search->spec->groups[group];

    if (search->spec->group_count == 1)
        return rival.of[group] - 1;
    counts.of[group] = 0;
    counts.of[group] = (int64_t)fmin(
        floor((counts_price(search->spec, rival) - counts_price(search->spec, counts)) /
                  own->group->price +
              SAME_PRICE),
        (double)own->most);
    return counts.of[group] - !is_cheaper(search->spec, counts, rival);
}

/* For each choice of the other groups, one trial tells whether the last can undercut the best. */
static void try_mixes(struct search *search, const struct box *box, struct counts counts,
                      unsigned group)
{
    if (group + 1 == search->spec->group_count) {
        counts.of[group] = affordable(search, counts, group, search->enough);
        if (counts.of[group] >= search->spec->groups[group].least && attempt(search, counts))
            shrink(search, counts, group);
        return;
    }
    for (counts.of[group] = box->low.of[group];
         counts.of[group] <=
         MIN(box->high.of[group], affordable(search, counts, group, search->enough));
         counts.of[group] += box->stride)
        try_mixes(search, box, counts, group + 1);
}

static struct box box_around(const struct search *search, struct counts centre, int64_t radius,
                             int64_t stride)
{
    struct box box = {.stride = stride};

    for (unsigned i = 0; i < search->spec->group_count; i++) {
        box.low.of[i] = MAX(centre.of[i] - radius, search->spec->groups[i].least);
        box.high.of[i] = MIN(centre.of[i] + radius, search->spec->groups[i].most);
    }
    return box;
}

static struct counts least_counts(const struct search *search)
{
    return box_around(search, (struct counts){0}, 0, 1).low;
}

static int64_t widest_range(const struct search *search, struct counts rival)
{
    int64_t widest = 0;

    for (unsigned i = 0; i < search->spec->group_count; i++)
        widest = MAX(widest, affordable(search, least_counts(search), i, rival) + 1 -
                                 search->spec->groups[i].least);
    return widest;
}

/* On a coarse grid first, if all would take too long, and then ever more finely around the best. */
static void find_cheapest_mix(struct search *search)
{
    unsigned last = search->spec->group_count - 1;
    double steps = pow(MAX(LEAST_MIXES, 4 * search->cheap_trials), 1.0 / last);
    int64_t radius = MAX_NODES;

    for (int64_t stride = (int64_t)ceil((double)(widest_range(search, search->enough) + 1) / steps);
         stride; stride /= 2) {
        struct box box = box_around(search, search->enough, radius, stride);

        try_mixes(search, &box, least_counts(search), 0);
        radius = stride;
    }
    for (unsigned group = 0; group <= last; group++)
        shrink(search, search->enough, group);
}

static void try_all(struct search *search, const struct box *box, struct counts counts,
                    unsigned group)
{
    if (group == search->spec->group_count || group == MOST_VARIED) {
        attempt(search, counts);
        return;
    }
    for (counts.of[group] = box->low.of[group]; counts.of[group] <= box->high.of[group];
         counts.of[group]++) {
        if (search->answer.is_found && !is_cheaper(search->spec, counts, search->answer.counts))
            return;
        try_all(search, box, counts, group + 1);
    }
}

/* Waits are not monotonic in the nodes, so a bisection may have stepped over a pass. */
static void try_cheaper_neighbours(struct search *search, struct counts centre)
{
    const struct plan_spec *spec = search->spec;
    struct answer *answer = &search->answer;
    /* About half of the counts around a mix are cheaper. */
    int64_t radius = (int64_t)(pow(2.0 * search->cheap_trials, 1.0 / spec->group_count) / 2);

    answer->radius = MAX(radius, spec->group_count == 1 ? LEAST_RADIUS : 1);
    for (bool moved = true; moved; centre = answer->counts) {
        struct box box = box_around(search, centre, answer->radius, 1);

        if (!answer->is_found)
            box.high = box_around(search, centre, MIN(answer->radius, LEAST_RADIUS), 1).high;
        try_all(search, &box, box.low, 0);
        moved = answer->is_found && (is_cheaper(spec, centre, answer->counts) ||
                                     is_cheaper(spec, answer->counts, centre));
    }
    answer->is_exhaustive =
        answer->is_found && widest_range(search, answer->counts) <= answer->radius;
}

static void try_one_fewer_and_more(struct search *search)
{
    const struct plan_spec *spec = search->spec;
    struct answer *answer = &search->answer;

    for (unsigned group = 0; group < spec->group_count; group++) {
        struct counts fewer = answer->counts;

        if (fewer.of[group]-- > spec->groups[group].least &&
            counts_total(fewer) + spec->scenario->loader->nodes->len >
                spec->groups[group].group->count)
            answer->one_fewer[group] = make_whole(search, hardest(search, fewer));
    }
    for (struct counts more = answer->counts;
         spec->group_count == 1 &&
         ++more.of[0] <= MIN(answer->counts.of[0] + LOOK_ABOVE, spec->groups->most);)
        if (!hardest(search, more)->is_enough)
            answer->fails_above = more.of[0];
}

/* Returns the last counts of the doubling. */
static struct counts search_from_today(struct search *search)
{
    struct counts largest = grow_until_enough(search, ~0U);
    bool tries_each_alone = !search->has_enough && search->spec->group_count > 1;

    /* Slow or spot nodes can miss a target however many others stand beside them. */
    for (unsigned group = 0; tries_each_alone && group < search->spec->group_count; group++)
        grow_until_enough(search, 1U << group);
    if (search->has_enough && search->spec->group_count > 1)
        find_cheapest_mix(search);
    else if (search->has_enough)
        shrink(search, largest, 0);
    return largest;
}

struct answer search_counts(struct trials *trials, int64_t spare, int64_t guess,
                            unsigned cheap_trials)
{
    struct search search = {.spec = trials->spec,
                            .answer = {.trials = trials, .spare = spare},
                            .cheap_trials = cheap_trials};

    if (guess != NO_GUESS)
        search_from_guess(&search, guess + spare);

    struct counts largest = search.has_enough ? search.enough : search_from_today(&search);

    try_cheaper_neighbours(&search, search.has_enough ? search.enough : least_counts(&search));
    if (!search.answer.is_found)
        search.answer.counts = search.has_enough ? search.enough : largest;
    if (search.has_enough && search.spec->ranking != BY_LIST_PRICE)
        search_bill(&search.answer, cheap_trials);
    if (search.answer.is_found)
        try_one_fewer_and_more(&search);
    search.answer.hardest = make_whole(&search, hardest(&search, search.answer.counts));
    whole_trial_at(trials, search.answer.counts);
    return search.answer;
}
