/* What a Node says of its GPUs: the units that it offers, and the labels that say what lies behind
 * them. The labels may be missing or stale. */
#ifndef TRACES_KUBE_NODES_OFFER_H
#define TRACES_KUBE_NODES_OFFER_H

#include "migpolicy/cluster.h"
#include "traces/input/value.h"

struct offered_resource {
    const char *name; /* Without ".shared". */
    int64_t units;    /* Allocatable; 0 if the node does not offer it. */
    int64_t capacity; /* The unhealthy units too. */
    int64_t devices;  /* From the label NAME.count, as `replicas` is from NAME.replicas; 0 without
                         one. */
    int64_t replicas;
    bool renamed;
    bool trusts_replicas; /* The label is the plugin's own setting, or there is no capacity to check
                             it by. */
};

/* Its texts are interned and its padding is zero, so equal offers have equal bytes. */
struct offer {
    const char *product; /* Or NULL. */
    const char *profile; /* What each nvidia.com/gpu is, if not a whole GPU. */
    int64_t gpus;        /* 0 if the labels do not say. */
    enum mig_strategy strategy;
    bool has_product_label;
    bool is_shared;          /* The product label says so. */
    bool profile_is_invalid; /* The layout does not suit the single strategy. */
    bool profile_is_likely;  /* A label only asks for this profile, so the units must confirm it. */
    bool profile_fills_gpus;
    bool may_hide_mig;   /* No label would show it if MIG were on. */
    bool likely_has_mig; /* More units than GPUs are then instances rather than replicas. */
    bool uses_mps;
    bool refuses_several;
    bool refuses_several_of_several; /* Requests for several replicas fail only if it has several
                                        devices. */
    struct offered_resource gpu;
    size_t kinds;
    struct offered_resource instances[MIG_MAX_PROFILES];
};

bool is_gpu_resource(const char *name);

/* `capacity` may be NULL. */
bool node_offer_read(const struct mig_node_spec *node, const struct value *allocatable,
                     const struct value *capacity, struct offer *offer, GError **error);

/* A text that is the same only for equal offers. Free it with g_free(). */
char *node_offer_key(const struct offer *offer);

#endif
