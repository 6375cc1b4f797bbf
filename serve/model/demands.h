/* What pods ask for, compiled for a cluster as they come. Counted resources and the rules about
 * other pods are left out: the scheduler offers only the nodes that meet them. */
#ifndef SERVE_MODEL_DEMANDS_H
#define SERVE_MODEL_DEMANDS_H

#include "traces/loader/loader.h"

struct pod_demand {
    const char *problem; /* Why it could not be read in full, or NULL. */
    struct mig_pod pod;  /* Its request is NULL if not even its containers could be read. */
    /* Requests without constraints, for a pod that is on its node: for all its devices, for those
     * that are not of claims, and for none. */
    const struct mig_request *anywhere;
    const struct mig_request *without_claims;
    const struct mig_request *without_devices;
    bool wants_gpus; /* These two are true if that is not known. */
    bool uses_dra;
    /* Its wants are the requests of its claims, in order, and each is of whole devices. */
    bool is_allocatable;
};

/* The key of a demand, from the excerpts of a pod and its claims. `constraints` may be NULL, and so
 * may a claim that is not known. */
GRefString *demand_key(const char *needs, const char *constraints, const char *const *claims,
                       size_t claim_count);

/* The loader owns the result. The cluster must have been made from a copy of its nodes. */
struct demands *demands_create(struct loader *loader, struct mig_cluster *cluster);

const struct pod_demand *demands_find(struct demands *demands, GRefString *key);
guint demands_count(const struct demands *demands);

/* A request that any so many published devices serve; NULL if that is too many. */
const struct mig_request *demands_of_devices(struct demands *demands, uint32_t count);

#endif
