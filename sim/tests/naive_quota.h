/* The naive twin of Kueue's quota tree and of its searches for victims. */
#ifndef SIM_TESTS_NAIVE_QUOTA_H
#define SIM_TESTS_NAIVE_QUOTA_H

#include "sim/tests/quota_setups.h"

#define NAIVE_NODES 12
#define NAIVE_WORKLOADS 128
#define NAIVE_PAIRS (SETUP_FLAVORS * SETUP_RESOURCES)
#define PAIR(flavor, resource) ((flavor)*SETUP_RESOURCES + (resource))
#define FOR_EACH_PAIR(pair) for (uint32_t pair = 0; pair < NAIVE_PAIRS; pair++)

struct amounts {
    int64_t of[NAIVE_PAIRS];
};

struct naive_workload {
    struct trial_workload *trial;
    uint32_t queue;
    int32_t priority;
    bool is_waiting;
    bool is_admitted;
    int64_t admitted_second;
    struct amounts usage;
    uint32_t cursor[SETUP_SETS][SETUP_GROUPS];
    uint64_t cursor_cycle;
    uint64_t cursor_generation;
};

struct workload_list {
    struct naive_workload *items[NAIVE_WORKLOADS];
    uint32_t count;
};

struct naive_tree {
    const struct quotas *quotas;
    struct amounts quota[NAIVE_NODES];
    struct amounts keep[NAIVE_NODES];
    struct amounts admitted[NAIVE_NODES]; /* Only of queues. */
    struct naive_workload workloads[NAIVE_WORKLOADS];
    uint32_t workload_count;
};

struct naive_share {
    bool is_endless; /* It borrows with a weight of 0. */
    double value;
};

void naive_tree_init(struct naive_tree *tree, const struct quotas *quotas);
void naive_add(struct naive_tree *tree, uint32_t queue, const struct amounts *amounts, int sign);

uint32_t naive_root(const struct naive_tree *tree, uint32_t node);
uint32_t naive_height(const struct naive_tree *tree, uint32_t node);
struct pair_quota naive_given(const struct naive_tree *tree, uint32_t node, uint32_t pair);
int64_t naive_used(const struct naive_tree *tree, uint32_t node, uint32_t pair);
int64_t naive_available(const struct naive_tree *tree, uint32_t node, uint32_t pair);
int64_t naive_most(const struct naive_tree *tree, uint32_t node, uint32_t pair);
uint32_t naive_lender(const struct naive_tree *tree, uint32_t node, uint32_t pair, int64_t amount);
bool naive_fits(const struct naive_tree *tree, uint32_t queue, const struct amounts *request);
bool naive_borrows(const struct naive_tree *tree, uint32_t node, const struct amounts *pairs);
struct naive_share naive_share_of(const struct naive_tree *tree, uint32_t node);
int naive_compare_shares(struct naive_share a, struct naive_share b);

/* The pairs that are short have an amount in `shortage`. The tree is left as it was. */
struct workload_list naive_victims(struct naive_tree *tree, const struct naive_workload *preemptor,
                                   const struct amounts *request, const struct amounts *shortage);
void naive_add_all(struct naive_tree *tree, const struct workload_list *list, int sign);

#endif
