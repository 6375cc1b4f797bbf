#include "policies/kube/aligned.h"

#include "policies/support/bits.h"

/* Groups are masks of positions in `available`; the positions beyond its end are blanks. */
struct division {
    const struct aligned_request *request;
    uint32_t blanks;
    uint32_t required;
    int best_total;
    uint32_t best_group;
};

/* The groups made so far. */
struct progress {
    int total;
    int answer_score;
    uint32_t answer;
};

static int score_group(const struct division *division, uint32_t group)
{
    const struct aligned_request *request = division->request;
    int score = 0;

    group &= ~division->blanks;
    FOR_EACH_BIT(a, group)
        FOR_EACH_BIT(b, group & (BIT(a) - 1))
            score += request->pair_scores[request->available[a] * request->gpu_count +
                                          request->available[b]];
    return score;
}

/* Complete `group` from the positions of `later`, in lexicographic order; then divide the rest. */
static void divide(struct division *division, uint32_t left, uint32_t group, uint32_t later,
                   struct progress progress)
{
    if (count_bits(group) < division->request->size) {
        for (; later; later &= later - 1)
            divide(division, left, group | BIT(lowest_bit(later)), later & (later - 1), progress);
        return;
    }

    uint32_t blanks = group & division->blanks;
    int score = score_group(division, group);

    if (blanks && blanks != division->blanks)
        return;
    progress.total += score;
    if (!blanks && !(division->required & ~group) && score > progress.answer_score) {
        progress.answer_score = score;
        progress.answer = group;
    }
    left &= ~group;
    if (left) {
        divide(division, left, BIT(lowest_bit(left)), left & (left - 1), progress);
    } else if (progress.answer && progress.total > division->best_total) {
        division->best_total = progress.total;
        division->best_group = progress.answer;
    }
}

uint32_t aligned_choose(const struct aligned_request *request)
{
    struct division division = {.request = request, .best_total = -1};
    unsigned count = request->available_count;
    uint32_t chosen = 0;

    for (unsigned i = 0; i < count; i++)
        division.required |= (request->must_include >> request->available[i] & 1) << i;
    if (!request->size || request->size > count ||
        count_bits(division.required) != count_bits(request->must_include))
        return 0;

    uint32_t all = BIT((count + request->size - 1) / request->size * request->size) - 1;

    division.blanks = all & ~(BIT(count) - 1);
    divide(&division, all, 1, all - 1, (struct progress){.answer_score = -1});
    FOR_EACH_BIT(position, division.best_group)
        chosen |= BIT(request->available[position]);
    return chosen;
}
