/* The sums of supply.c that mind the parts of GPUs. */
#ifndef POLICIES_PART_SUPPLY_H
#define POLICIES_PART_SUPPLY_H

#include "migpolicy/supply.h"
#include "policies/device_search.h"

#define MOST_PER_NODE (INT64_C(1) << 42) /* So that the sum over any cluster fits 64 bits. */
#define ANY_NUMBER (UINT32_C(1) << 24)

static inline int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* What a want takes here may differ from mig_want_amount(), in whose terms the amounts add up. */
struct mig_want_supply supply_in_terms_of_want(struct mig_want_supply supply,
                                               const struct device_problem *problem, size_t want,
                                               int64_t wanted);

/* For how many pods the GPUs could serve one want, were there no other. */
int64_t supply_pods_by_want(const struct device_problem *problem, size_t want);

#endif
