/* The basic policies again, as plain scans of every node and GPU with no index or table of their
 * own. Tests require the same decisions from both; the benchmark compares their speed. */
#ifndef POLICIES_ORACLE_SCAN_H
#define POLICIES_ORACLE_SCAN_H

#include "policies/index/node_scores.h"
#include "policies/kube/resource_scores.h"

/* One that has no allocation is paired with that of the policy that it checks. */
extern const struct mig_policy scan_first_fit;
extern const struct mig_policy scan_best_fit;
extern const struct mig_policy scan_replica_aware;

/* The placement that a policy's `cost` describes. */
uint32_t scan_cheapest_cut(struct mig_context *context, const struct mig_pod *pod,
                           int64_t (*cost)(const struct mig_geometry *, struct mig_move));

/* What node_scores_best() must answer, with every node scored afresh. */
uint32_t scan_highest_score(struct mig_context *context, const struct mig_pod *pod,
                            score_node_f *score);

/* Start it zeroed, but for the first two. */
struct scan_round {
    const struct resource_scores *scores;
    uint32_t *order; /* With room for all nodes, twice. */
    uint32_t count;
    uint32_t start;
    uint64_t membership; /* Of the cluster, plus one. */
};

/* What node_choice_place() must answer where only the resource scores differ between nodes. */
uint32_t scan_best_of_sample(struct mig_context *context, const struct mig_pod *pod,
                             struct scan_round *round, unsigned percentage);

#endif
