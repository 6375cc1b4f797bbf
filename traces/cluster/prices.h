/* What nodes cost: the keys `price`, `prices` and `spot` of an entry of `cluster`. */
#ifndef TRACES_CLUSTER_PRICES_H
#define TRACES_CLUSTER_PRICES_H

#include "traces/loader/inventory.h"

/* The group's nodes must have been added, if the entry has `prices`. */
bool prices_read(struct loader *loader, const struct value *entry, struct node_group *group,
                 GError **error);

/* Empty if the group's nodes have a price, as would any that it gains. Otherwise a clause that
 * names one without, and the remedy. */
struct phrase group_lacks_price(const struct loader *loader, const struct node_group *group);

/* The same for all nodes that a run can have. */
struct phrase cluster_lacks_price(const struct loader *loader);

/* Warn if some nodes have a price and others have none. */
void prices_warn(const struct loader *loader);

#endif
