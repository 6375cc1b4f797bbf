/* The contexts of a scheduler's two stages. They are the same if one policy does both. */
#ifndef POLICIES_SCHEDULING_SCHEDULER_H
#define POLICIES_SCHEDULING_SCHEDULER_H

#include "policies/context/context.h"

struct mig_context *scheduler_placement_context(const struct mig_scheduler *scheduler);
struct mig_context *scheduler_allocation_context(const struct mig_scheduler *scheduler);

#endif
