/* Placement and allocation for a policy that is only a cost of each cut. */
#ifndef POLICIES_INDEX_COST_TABLE_H
#define POLICIES_INDEX_COST_TABLE_H

#include "migpolicy/policy.h"

struct cost_table *cost_table_create(struct mig_context *context);
uint32_t cost_table_place(struct cost_table *table, struct mig_context *context,
                          const struct mig_pod *pod);

mig_pick_f cost_pick;

#endif
