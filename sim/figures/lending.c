#include "sim/figures/lending.h"

#include <glib.h>

static double offer_of(const struct account *account)
{
    return CLAMP(account->supply - account->demand, 0, account->lending_limit);
}

static double lack_of(const struct account *account)
{
    return MAX(account->demand - account->supply, 0);
}

/* Of `whole`, `within_ms` was settled among the children, and `passed` was left to the parent. */
static void advance(struct running_share *share, double whole, double within_ms, double passed,
                    double parent_ms)
{
    if (whole > 0)
        share->ms += (within_ms + passed * (parent_ms - share->parent_ms)) / whole;
    share->parent_ms = parent_ms;
}

void account_settle(struct account *account, int64_t now_ms)
{
    struct account *parent = account->parent;

    if (account->settled_ms == now_ms)
        return;
    if (parent)
        account_settle(parent, now_ms);

    double within_ms = account->is_cohort ? MIN(account->supply, account->demand) *
                                                (double)(now_ms - account->settled_ms)
                                          : 0;

    advance(&account->borrowed, account->demand, within_ms, lack_of(account),
            parent ? parent->borrowed.ms : 0);
    advance(&account->lent, account->supply, within_ms, offer_of(account),
            parent ? parent->lent.ms : 0);
    account->settled_ms = now_ms;
}

void account_add(struct account *account, double supply, double demand, int64_t now_ms)
{
    account_settle(account, now_ms);
    for (; account && (supply != 0 || demand != 0); account = account->parent) {
        double offer = offer_of(account);
        double lack = lack_of(account);

        account->supply += supply;
        account->demand += demand;
        supply = offer_of(account) - offer;
        demand = lack_of(account) - lack;
    }
}
