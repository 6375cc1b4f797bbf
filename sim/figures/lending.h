/* Who borrows whose quota, for one flavor and resource. Kueue pools idle quota and names no lender,
 * so a loan is put down to the nearest cohort's idle quota first, and within that in proportion.
 *
 * A change costs a walk to the root, however many queues there are: each account keeps running
 * integrals of the shares that are borrowed and lent, which its children multiply by their own. */
#ifndef SIM_FIGURES_LENDING_H
#define SIM_FIGURES_LENDING_H

#include <stdbool.h>
#include <stdint.h>

struct running_share {
    double ms;        /* The integral of the share, up to the account's `settled_ms`. */
    double parent_ms; /* That of its parent at that time. */
};

/* Of a ClusterQueue or a cohort. Set the first three, and leave the rest zero. */
struct account {
    struct account *parent;
    double lending_limit;
    bool is_cohort;
    double supply; /* Its nominal quota, and what its children offer. */
    double demand; /* Its use, or what its children lack. */
    int64_t settled_ms;
    struct running_share borrowed; /* Of its demand, what is met from above it. */
    struct running_share lent;     /* Of its supply, what others use. */
};

/* Bring its integrals up to now. */
void account_settle(struct account *account, int64_t now_ms);

/* From now on it has so much more nominal quota and use. */
void account_add(struct account *account, double supply, double demand, int64_t now_ms);

#endif
