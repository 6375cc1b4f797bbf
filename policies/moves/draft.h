/* A plan in the making. It works on copies of the nodes that it touches, and says only which pod
 * goes to which node. The pods bound for a node fit if its devices can be shared out among them in
 * some way, so no search has to try their positions one by one. */
#ifndef POLICIES_MOVES_DRAFT_H
#define POLICIES_MOVES_DRAFT_H

#include "policies/cluster/device_search.h"
#include "policies/moves/movable.h"

#define MOST_MOVERS (MIG_MAX_MOVES + MIG_MAX_MEMBERS)
#define NO_DEVICES ((struct mig_decision){0})

struct draft_node {
    uint32_t node;
    uint32_t users;    /* Pods that leave it, pods that come, and callers that have opened it. */
    struct gpu *gpus;  /* Without the pods that leave, and without those that come. */
    int64_t cpu_milli; /* These four are what is free with those that come. */
    int64_t memory_bytes;
    int64_t pod_slots;
    int64_t units;
    uint32_t devices_wanted; /* So many of those that come want devices. */
};

/* A waiting pod, or one that has left its place. */
struct mover {
    struct movable *pod;
    struct draft_node *to; /* NULL while it has no place. */
};

struct draft {
    struct mig_cluster *cluster;
    const struct movables *movables;
    enum view view;
    bool distinct;      /* As in the policy. */
    bool was_too_large; /* The pods for some node had more wants than can be shared out at once. */
    struct mover movers[MOST_MOVERS];
    uint32_t mover_count;
    uint32_t waiting_count;                   /* The first so many movers. */
    int32_t priority;                         /* The lowest of theirs. */
    struct draft_node nodes[2 * MOST_MOVERS]; /* Those without users are spare. */
    struct draft_node **of_node;              /* NULL if the node is untouched. */
    uint32_t node_limit;                      /* No entry of `nodes` from here on is in use. */
    int64_t work;                             /* Counts the steps taken. */
};

/* In the order in which a search makes up for them. */
enum shortage {
    SHORT_OF_DEVICES,
    SHORT_OF_COUNTER,
    SHORT_OF_CPU,
    SHORT_OF_MEMORY,
    SHORT_OF_POD_SLOTS,
    SHORT_OF_PEERS, /* Other pods keep it off, or those that it needs are missing. */
    NO_SHORTAGE,
};

/* The draft is zeroed. A lack of memory shows in the pool of `movables`. */
void draft_init(struct draft *draft, const struct movables *movables, bool distinct);

struct draft_node *draft_open(struct draft *draft, uint32_t node);
void draft_close(struct draft *draft, struct draft_node *node);

/* The pod leaves its place, and becomes the last mover; and the undoing of that. */
void draft_lift(struct draft *draft, struct movable *pod);
void draft_put_back(struct draft *draft);

void draft_assign(struct draft *draft, struct mover *mover, struct draft_node *node);
void draft_unassign(struct draft *draft, struct mover *mover);

/* While the view is full, the cluster's counts of peers follow the draft. */
static inline bool draft_has_peers(const struct draft *draft)
{
    return draft->view == IN_FULL && draft->cluster->peers;
}

void draft_count_peer(struct draft *draft, const struct mig_request *request, uint32_t node,
                      int change);

/* The indexes of the movers, in the order in which they take their devices. */
void draft_sequence(const struct draft *draft, uint8_t order[MOST_MOVERS]);

/* What keeps a mover from joining the others that come to the node. */
enum shortage draft_shortage(struct draft *draft, const struct draft_node *node,
                             const struct movable *pod);

/* Has the node room for it, as it stands? This leaves out peers, and costs no copy. */
bool draft_fits_untouched(const struct draft *draft, uint32_t node, const struct movable *pod);

static inline bool pod_may_use(const struct mig_pod *pod, uint32_t node)
{
    return (!pod->bound || pod->node == node) && bitset_has(pod->request->allowed, node);
}

static inline bool mover_waits(const struct draft *draft, const struct mover *mover)
{
    return mover < draft->movers + draft->waiting_count;
}

/* The wants of several pods on one node. */
struct joint_problem {
    struct device_problem problem;
    struct part parts[MIG_MAX_WANTS];
};

void joint_problem_init(struct joint_problem *joint, const struct draft *draft, uint32_t node,
                        const struct gpu *gpus);

/* Add what a request wants beyond the devices that it has got `so_far`, which are in the order of
 * its wants. False if there is no room for so many wants. */
bool joint_problem_add(struct joint_problem *joint, const struct mig_request *request,
                       uint32_t type, struct mig_decision so_far);

#endif
