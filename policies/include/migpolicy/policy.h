/* The policy descriptor, and what a policy may call while it decides.
 * A policy only proposes: mig_cluster_commit() checks every decision. */
#ifndef MIGPOLICY_POLICY_H
#define MIGPOLICY_POLICY_H

#include "migpolicy/cluster.h"

/* The symbol under which a plug-in exports its `const struct mig_policy`. */
#define MIG_PLUGIN_SYMBOL "mig_plugin"

enum mig_event {
    MIG_POD_PLACED,
    MIG_POD_RELEASED,
};

/* One policy at work on one cluster, with its own random stream and state. */
struct mig_context;

/* Give at least one of `place`, `allocate`, `choose` and `cost`. A stage that is left out is
 * derived from `choose` or `cost`, or else is first-fit's. */
struct mig_policy {
    uint32_t abi;
    const char *name;
    const char *summary;
    bool distinct_devices; /* A node fits only if no device has to be given twice. */

    void *(*create)(struct mig_context *context); /* Returns the state, or NULL for no memory. */
    void (*destroy)(void *state);

    /* Placement: the node, or MIG_NO_NODE to let the pod wait. */
    uint32_t (*place)(struct mig_context *context, const struct mig_pod *pod);

    /* Allocation: append the devices of `decision->node`, for which there is room in
     * `decision->devices`. False declines that node, and placement is asked for another. */
    bool (*allocate)(struct mig_context *context, const struct mig_pod *pod,
                     struct mig_decision *decision);

    /* Both at once: set the node and append the devices. False lets the pod wait. */
    bool (*choose)(struct mig_context *context, const struct mig_pod *pod,
                   struct mig_decision *decision);

    /* Both at once, by table: the cheapest cut in the cluster wins, and ties go to the lowest GPU,
     * then the lowest slice. A device that exists already comes before any cut. The cost must
     * depend on its arguments alone. */
    int64_t (*cost)(const struct mig_geometry *geometry, struct mig_move move);

    /* Optional: told of each change after it has happened. Ignore events that you do not know. */
    void (*observe)(struct mig_context *context, enum mig_event event, const struct mig_pod *pod,
                    const struct mig_decision *decision);

    /* Optional: write why the pod has no place now, as a string of at most `size` bytes. */
    void (*explain)(struct mig_context *context, const struct mig_pod *pod, char *text,
                    size_t size);
};

/* A device that could be the next one of a pod. */
struct mig_option {
    struct mig_device device; /* Its replica is settled after the pick. */
    struct mig_move move;     /* `before` equals `after` if the device exists already. */
    uint16_t free_replicas;   /* At least 1. */
    uint16_t used_replicas; /* Both counts, and the next field, include this pod's earlier picks. */
    int64_t gpu_held_units;
};

/* Return the index of the option to take. They are ordered by GPU, then start slice. The function
 * may set `*nth_replica` to take a later free replica than the lowest. */
typedef size_t mig_pick_f(struct mig_context *context, const struct mig_decision *so_far,
                          const struct mig_option *options, size_t count, unsigned *nth_replica);

const struct mig_cluster *mig_context_cluster(const struct mig_context *context);
void *mig_context_state(const struct mig_context *context);
uint64_t mig_random_below(struct mig_context *context, uint64_t bound); /* Uniform; bound > 0. */

/* On declining a pod: ask to see it again after so long, even if nothing changes meanwhile. */
void mig_ask_for_retry(struct mig_context *context, int64_t after_ms);

/* Like the cluster's own tests, but they also apply `distinct_devices` and skip declined nodes. */
bool mig_fits(const struct mig_context *context, const struct mig_pod *pod, uint32_t node);
uint32_t mig_next_fit(const struct mig_context *context, const struct mig_pod *pod, uint32_t from);

bool mig_allocate_by_picks_for_abi(struct mig_context *context, const struct mig_pod *pod,
                                   struct mig_decision *decision, mig_pick_f *pick, uint32_t abi);

/* Fill a decision one device at a time. A pick that leaves no room for the rest of the pod is
 * struck out and `pick` is asked again, so this succeeds whenever the pod fits the node. */
static inline bool mig_allocate_by_picks(struct mig_context *context, const struct mig_pod *pod,
                                         struct mig_decision *decision, mig_pick_f *pick)
{
    return mig_allocate_by_picks_for_abi(context, pod, decision, pick, MIG_POLICY_ABI);
}

size_t mig_builtin_count(void);
const struct mig_policy *mig_builtin_policy(size_t index);
const struct mig_policy *mig_builtin_find(const char *name); /* NULL if there is none. */

#endif
