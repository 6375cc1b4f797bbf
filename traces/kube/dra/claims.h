/* Turns DRA claims into wants and counters. Each request is matched against the devices once,
 * however many pods make it. */
#ifndef TRACES_KUBE_DRA_CLAIMS_H
#define TRACES_KUBE_DRA_CLAIMS_H

#include "traces/requests/shape_draft.h"

/* All that one pod asks for, while its claims are added. */
struct demand {
    struct location at; /* Of the pod's entry in the scenario. */
    const char *pod;
    const struct mig_node_spec *node; /* Not NULL if it is on this node already. */
    struct mig_want wants[MIG_MAX_WANTS];
    size_t want_count;
    size_t request_count; /* Wants, and requests of claims that did not become one. */
    struct mig_counter counters[MAX_COUNTERS + MIG_MAX_WANTS];
    size_t counter_count;
    GArray *held; /* Gets the struct mig_device of each GPU or instance that a claim records. */
};

/* Call this when all files have been read. */
struct claims *claims_create(struct loader *loader, struct arena *arena);

/* Start from what the pod's containers ask for, which device classes may serve too. */
bool claims_add_resources(struct claims *claims, const struct mig_request_spec *request,
                          struct demand *demand, GError **error);

/* Starts a line of a shape's `claims` if another pod holds that claim. The name of the node that
 * this pod must join follows, if there is one. */
#define HELD_BY_ANOTHER '@'

/* `line` is one of a shape's `claims`. */
bool claims_add(struct claims *claims, const char *line, struct demand *demand, GError **error);

/* Have the nodes' slices been matched against any request? */
bool claims_use_slices(const struct claims *claims);

/* A want that no node can meet. */
#define UNMET_CLAIM ((struct mig_want){.resource = "missing-claim", .count = 1})

#endif
