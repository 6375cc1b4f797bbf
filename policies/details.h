/* From a want to what it needs on one type of node. */
#ifndef POLICIES_DETAILS_H
#define POLICIES_DETAILS_H

#include "policies/gpu.h"

__extension__ typedef __int128 wide_amount_t;

bool details_are_valid(const struct mig_want *want);
struct need details_resolve(const struct mig_want *want, const struct node_type *type,
                            struct part *part);

#endif
