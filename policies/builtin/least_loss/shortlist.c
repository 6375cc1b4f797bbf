#include "policies/builtin/least_loss/shortlist.h"

#define COST_PER_GPU 1e6F
#define POSITIONS (INT64_C(1) << 32)
#define KEYS_AT_ONCE 8

/* A group that could serve the pod. It has no cuts if its GPUs have the device already. */
struct offer {
    const struct gpu_group *group;
    const struct cuts *cuts;
    price_pair loss;
};

struct shortlist {
    struct cut_losses *losses;
    struct gpu_index *index;
    struct offer *offers;
    int64_t *keys; /* For each offer, its cost times POSITIONS plus its position. */
};

struct shortlist *shortlist_create(struct mig_context *context, struct cut_losses *losses,
                                   struct gpu_index *index)
{
    struct shortlist *shortlist = POOL_NEW(&context->pool, struct shortlist, 1);
    size_t slots = (size_t)context->cluster->gpu_count + KEYS_AT_ONCE;

    if (shortlist)
        *shortlist =
            (struct shortlist){losses, index, POOL_NEW(&context->pool, struct offer, slots),
                               POOL_NEW(&context->pool, int64_t, slots)};
    return shortlist;
}

static uint32_t list_offers(const struct shortlist *shortlist, struct gpu_groups groups,
                            const struct mig_request *request)
{
    const struct need *needs = request->needs; /* By type, since there is one want. */
    struct offer *offers = shortlist->offers;
    int64_t *keys = shortlist->keys;
    uint32_t count = 0;

    for (uint32_t i = 0; i < groups.count; i++) {
        const struct gpu_group_key *gpu = &groups.each[i]->key;

        offers[count].group = groups.each[i];
        count += (needs[gpu->type].profiles & gpu->available) != 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct gpu_group_key *gpu = &offers[i].group->key;
        uint32_t profiles = needs[gpu->type].profiles & gpu->available;
        const struct cuts *cuts =
            gpu->spare & profiles
                ? NULL
                : cut_losses_cuts(shortlist->losses, gpu->type, gpu->state, lowest_bit(profiles));
        price_pair loss = {0};

        if (cuts)
            loss = cuts->penalty +
                   least_loss_of_cuts(cuts, cut_losses_prices(shortlist->losses, gpu->type));
        offers[i].cuts = cuts;
        offers[i].loss = loss;
        keys[i] = (int64_t)(COST_PER_GPU * loss[AT_USUAL_AGE]) * POSITIONS + i;
    }
    for (size_t i = 0; i < KEYS_AT_ONCE; i++)
        keys[count + i] = INT64_MAX;
    return count;
}

/* Remove the first of the cheapest. The last offer takes its place, which decides later ties. */
static struct offer take_cheapest(const struct shortlist *shortlist, uint32_t last)
{
    int64_t *keys = shortlist->keys;
    int64_t least = INT64_MAX;

    for (size_t row = 0; row <= last; row += KEYS_AT_ONCE)
        for (size_t i = 0; i < KEYS_AT_ONCE; i++)
            least = keys[row + i] < least ? keys[row + i] : least;

    uint32_t at = (uint32_t)least;
    struct offer cheapest = shortlist->offers[at];

    shortlist->offers[at] = shortlist->offers[last];
    keys[at] = keys[last] - last + at;
    keys[last] = INT64_MAX;
    return cheapest;
}

static bool any_may_lose_less(const struct offer *offers, size_t count, float loss)
{
    for (size_t i = 0; loss > 0 && i < count; i++)
        if (offers[i].loss[AT_LEAST] < loss)
            return true;
    return false;
}

uint32_t shortlist_best_node(struct shortlist *shortlist, const struct mig_context *context,
                             const struct mig_pod *pod)
{
    /* Even for a pod with one node, or later ties would fall otherwise. */
    struct gpu_groups groups = gpu_index_catch_up(shortlist->index);
    struct gpu_loss best = {.loss = FLT_MAX};
    size_t left = SHORTLIST;

    if (pod->request->few.count == 1)
        return mig_next_fit(context, pod, 0);
    cut_losses_catch_up(shortlist->losses);
    for (uint32_t offers = list_offers(shortlist, groups, pod->request);
         left && any_may_lose_less(shortlist->offers, offers, best.loss);) {
        struct offer offer = take_cheapest(shortlist, --offers);
        const struct gpu_group_key *key = &offer.group->key;
        size_t wanted = left < PER_GROUP ? left : PER_GROUP;
        uint32_t gpus[PER_GROUP];
        size_t count = gpu_index_list(shortlist->index, offer.group, context, pod, gpus,
                                      key->held_units ? wanted : 1);

        if (!count)
            continue;

        struct gpu_loss least =
            offer.cuts ? cut_loss_least_on(shortlist->losses, key->type, offer.cuts, gpus, count)
                       : (struct gpu_loss){*gpus, 0};

        best = least.loss < best.loss ? least : best;
        left -= count;
    }
    return best.loss < FLT_MAX ? context->cluster->node_of_gpu[best.gpu] : MIG_NO_NODE;
}
