/* Settings of the kube-* and nvidia-* policies. All zeros gives the defaults of Kubernetes 1.34. */
#ifndef MIGPOLICY_KUBERNETES_H
#define MIGPOLICY_KUBERNETES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum mig_kube_strategy {
    MIG_KUBE_LEAST_ALLOCATED,
    MIG_KUBE_MOST_ALLOCATED,
    MIG_KUBE_REQUESTED_TO_CAPACITY_RATIO,
};

enum mig_kube_plugin {
    MIG_KUBE_TAINT_TOLERATION,
    MIG_KUBE_NODE_AFFINITY,
    MIG_KUBE_RESOURCES_FIT,
    MIG_KUBE_BALANCED_ALLOCATION,
    MIG_KUBE_TOPOLOGY_SPREAD,
    MIG_KUBE_PLUGINS
};

struct mig_kube_resource {
    const char *name;
    int64_t weight;
};

struct mig_kube_shape_point {
    int64_t utilization; /* 0 to 100, rising from point to point. */
    int64_t score;       /* 0 to 10. */
};

/* One profile of a KubeSchedulerConfiguration. Start from a copy of mig_kube_default_profile(). */
struct mig_kube_profile {
    int64_t weights[MIG_KUBE_PLUGINS]; /* 0 turns a score off. */
    enum mig_kube_strategy strategy;
    const struct mig_kube_resource *resources;
    size_t resource_count;
    const struct mig_kube_shape_point *shape;
    size_t shape_count;
    unsigned percentage_to_score; /* 0 adapts to the size of the cluster. */
};

const struct mig_kube_profile *mig_kube_default_profile(void);

/* What a profile says of the rules of migpolicy/peers.h. Start from a copy of the default. */
struct mig_kube_peer_profile {
    int64_t affinity_weight;            /* Of the score InterPodAffinity. */
    int64_t hard_affinity_weight;       /* hardPodAffinityWeight */
    bool ignores_preferences_of_others; /* ignorePreferredTermsOfExistingPods */
    bool spreads_owners;                /* Pods without constraints get the system's defaults. */
};

const struct mig_kube_peer_profile *mig_kube_default_peer_profile(void);

struct mig_kube_settings {
    const struct mig_kube_profile *profile; /* For kube-scheduler. */
    bool sorts_slices;                      /* Kubernetes 1.36 and later. */
    bool old_device_plugin;                 /* 0.14 to 0.19. */
};

#endif
