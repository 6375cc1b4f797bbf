/* A seeded random cluster with its requests, its running pods, and a ledger for each node. */
#ifndef POLICIES_TESTS_WORLD_H
#define POLICIES_TESTS_WORLD_H

#include "migpolicy/scheduler.h"
#include "policies/tests/ledger.h"
#include "policies/tests/testing.h"

#define MOST_NODES 80
#define MOST_GPUS 3
#define REQUESTS 24
#define MOST_RUNNING 600
#define MOST_DEVICES 18
#define SLICE_SETS 3

enum world_kind {
    WORLD_PLAIN,
    WORLD_OF_PARTS,  /* Most requests are for parts of GPUs, with memory and cores. */
    WORLD_OF_CLAIMS, /* All requests are DRA claims, many for capacities or for all devices. */
    WORLD_KINDS,
    WORLD_OF_CUTS, /* A plain one in which most GPUs are dynamic H100s. */
};

struct world {
    GRand *random;
    enum world_kind kind;
    uint32_t node_count;
    struct mig_node_spec nodes[MOST_NODES];
    struct mig_gpu_spec gpus[MOST_NODES][MOST_GPUS];
    struct ledger ledgers[MOST_NODES];
    struct mig_want wants[REQUESTS][3];
    struct mig_want_details details[REQUESTS][3];
    struct mig_claim_match matches[REQUESTS][3][SLICE_SETS];
    struct mig_claim_use uses[REQUESTS][3][SLICE_SETS];
    const struct mig_request *requests[REQUESTS];
    struct mig_cluster *cluster;
    size_t running_count;
    struct running {
        struct mig_pod pod;
        struct mig_decision held;
        struct mig_device devices[MOST_DEVICES];
    } running[MOST_RUNNING];
};

struct world *world_create(guint32 seed, enum world_kind kind, uint32_t most_nodes);

/* Releases all pods first, and fails the test unless nothing is held then. */
void world_destroy(struct world *world);

unsigned world_below(const struct world *world, size_t bound);

/* Fails the test unless both the ledger and the cluster accept the decision. */
void world_commit(struct world *world, const struct mig_pod *pod,
                  const struct mig_decision *decision);
void world_release_one(struct world *world);

#endif
