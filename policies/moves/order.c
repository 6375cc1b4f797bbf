#include "policies/moves/order.h"

#include <string.h>

#define MOST_TRIES 2000 /* Enough for every order of six pods. */

static void rotate(uint8_t *order, uint32_t from, uint32_t to)
{
    uint8_t moved = order[from];

    if (from > to)
        memmove(order + to + 1, order + to, from - to);
    else
        memmove(order + from, order + from + 1, to - from);
    order[to] = moved;
}

static bool order_rest(struct draft *draft, uint8_t *order, uint32_t placed, unsigned *tries)
{
    bool found = placed == draft->mover_count;

    for (uint32_t i = placed; !found && i < draft->mover_count && ++*tries < MOST_TRIES; i++) {
        const struct mover *mover = &draft->movers[order[i]];
        const struct mig_request *request = mover->pod->pod->request;

        if (mig_check_peers(draft->cluster, request, mover->to->node) != MIG_FITS)
            continue;
        rotate(order, i, placed);
        draft_count_peer(draft, request, mover->to->node, 1);
        found = order_rest(draft, order, placed + 1, tries);
        draft_count_peer(draft, request, mover->to->node, -1);
        if (!found)
            rotate(order, placed, i);
        if (!request->peers) /* Its turn makes no difference to the others. */
            break;
    }
    return found;
}

static void count_all(struct draft *draft, int change)
{
    for (struct mover *mover = draft->movers; mover < draft->movers + draft->mover_count; mover++)
        draft_count_peer(draft, mover->pod->pod->request, mover->to->node, change);
}

bool order_find(struct draft *draft, uint8_t order[MOST_MOVERS])
{
    unsigned tries = 0;

    draft_sequence(draft, order);
    if (!draft_has_peers(draft))
        return true;
    count_all(draft, -1);

    bool found = order_rest(draft, order, 0, &tries);

    count_all(draft, 1);
    draft->work += tries;
    return found;
}
