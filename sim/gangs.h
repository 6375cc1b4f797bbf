/* Pods that start together or not at all. */
#ifndef SIM_GANGS_H
#define SIM_GANGS_H

#include "sim/testbed.h"

/* So many members that ask for the same. */
struct gang_part {
    uint32_t shape;
    uint32_t count;
};

struct gang {
    const char *name;
    uint32_t number;
    uint32_t member_count;
    uint32_t *members; /* Pods, the largest first. */
    /* Gangs that ask for the same share these, and wait in the line of the first part's shape. */
    const struct gang_part *parts;
    uint32_t part_count;
};

/* Set the testbed's gangs, and each shape's `gang`, `line` and `stand_in`. */
void gangs_form(struct testbed *testbed, const GArray *pods);

/* A member, and where it could go. */
struct seat {
    struct mig_pod pod;
    uint32_t node;
    uint32_t member; /* The pod's number, for the caller. */
};

/* Find a node for every seat at once, whatever the policy, and leave the cluster as it was. The
 * answer is exact if all ask for the same; otherwise the search gives up after some thousands of
 * steps. Seats that ask for the same must be side by side. */
bool gang_find_nodes(struct testbed *testbed, struct seat *seats, size_t count);

/* The same for a whole gang. */
bool gang_fits(struct testbed *testbed, const struct gang *gang);

/* "4 pods with 8 nvidia.com/gpu each". Free it with g_free(). */
char *gang_describe(const struct testbed *testbed, const struct gang *gang);

#endif
