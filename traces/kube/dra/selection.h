/* One request of a DRA claim: whether it selects a device, and how much of the device's capacities
 * it consumes. */
#ifndef TRACES_KUBE_DRA_SELECTION_H
#define TRACES_KUBE_DRA_SELECTION_H

#include "migpolicy/parts.h"
#include "traces/loader/loader.h"

/* How many claims that each consume this much fit on one device; MIG_FULL_CAPACITY if they consume
 * nothing. */
uint32_t capacity_claims_served(const uint32_t consumes[MIG_MAX_CAPACITIES]);

/* A request, or one choice of its firstAvailable. */
struct selection {
    struct location at;
    const char *class;
    const struct value *class_spec; /* NULL if the class is in no file. */
    const struct value *request;    /* NULL for an extended resource. */
    uint32_t count;
    bool takes_all;
    bool is_admin;
    bool instances_only; /* A constraint names its parentUUID, which only MIG instances have. */
    bool is_allocated;   /* Its pod is on a node already, so taints do not keep it off. */
    /* If not 0, the claim records that it got these profiles, and its selectors are not read. */
    uint32_t recorded_profiles;
    const struct mig_model *recorded_model;
};

/* What a selection makes of one device. */
struct verdict {
    bool selected;
    bool tainted; /* It has a taint that the request does not tolerate. */
    bool shared;  /* The claim takes only `consumes` of it. */
    uint32_t consumes[MIG_MAX_CAPACITIES];
};

/* `request` is a request's `exactly`, one of its `firstAvailable`, or a request of v1beta1. */
bool selection_read(struct loader *loader, const struct value *request, struct selection *selection,
                    GError **error);

/* A class's spec, or NULL. Those that NVIDIA's driver installs need not be in a file. */
const struct value *selection_class(struct loader *loader, const char *name);

/* Is the class one of NVIDIA's GPUs and instances, by its selectors? */
bool selection_is_of_gpus(const struct selection *selection);

/* Append a key that is the same only for selections that take the same devices. */
void selection_append_key(GString *text, const struct selection *selection);

/* Refuse selectors that migsim cannot read, whatever the devices are. */
bool selection_check(const struct selection *selection, GError **error);

bool selection_judge(struct loader *loader, const struct selection *selection,
                     const struct value *device, struct verdict *verdict, GError **error);

#endif
