/* What would let a Pending pod start: the fewest moves of other pods, or failing that, some other
 * change. All of it has been tried on the cluster, which is then put back as it was. */
#ifndef SIM_STATUS_REMEDY_H
#define SIM_STATUS_REMEDY_H

#include "sim/status/status.h"

struct pod_move {
    const struct resident *pod;
    const struct compiled_shape *recreated; /* NULL for a pod that has no controller. */
    uint32_t from;
    struct mig_decision to;
};

/* It is for one pod, or for all members of a gang. */
struct move_plan {
    struct mig_decision *places; /* By member. NULL if there is no plan. */
    uint32_t place_count;
    struct pod_move *moves;
    uint32_t move_count;
    /* With a plan: none is shorter. Without: there is none of up to MIG_EXACT_MOVES moves. */
    bool is_certain;
};

enum advice_kind {
    ADVICE_WAIT,       /* For `pods`, which are being deleted. */
    ADVICE_BLOCKED,    /* Moves would help, but for `pods`. */
    ADVICE_TOLERATION, /* Of `taints`. */
    ADVICE_UNCORDON,
    ADVICE_SELECTOR,
    ADVICE_LAYOUT, /* `gpus` get other layouts, which may disturb `pods`. */
    ADVICE_NODES,  /* `count` more like `node`. */
    ADVICE_UNKNOWN,
};

struct named_pod {
    const struct resident *pod;
    const char *reason;                     /* Why it blocks a plan, or NULL. */
    const struct disruption_budget *budget; /* If that is the reason. */
};

struct new_layout {
    int gpu; /* -1 for any idle one, if the dump does not say which are. */
    struct mig_gpu_spec spec;
};

/* The lists are NULL where they do not apply. */
struct advice {
    enum advice_kind kind;
    uint32_t node;    /* Or MIG_NO_NODE. */
    const char *text; /* Full sentences, safe to print. */
    GArray *pods;     /* Of struct named_pod. */
    GArray *taints;   /* Of struct mig_taint. */
    GArray *gpus;     /* Of struct new_layout. */
    uint32_t count;
};

/* Pods that ask for the same share one, and so do the members of a gang. */
struct remedy {
    GPtrArray *pods; /* Of struct pending_pod. A gang's are in the order of the plan's places. */
    bool is_for_gang;
    struct move_plan plan;
    GArray *advice; /* Of struct advice. */
};

static inline const struct pending_pod *remedy_pod(const struct remedy *remedy, guint index)
{
    return remedy->pods->pdata[index];
}

/* So many of its pods must start at once. */
static inline uint32_t remedy_members(const struct remedy *remedy)
{
    return remedy->is_for_gang ? remedy->pods->len : 1;
}

static inline const char *status_node_name(const struct status *status, uint32_t node)
{
    return mig_node_spec(status->cluster, node)->name;
}

/* NAMESPACE/NAME. Free it with g_free(). */
static inline char *resident_full_name(const struct resident *pod)
{
    return g_strconcat(shape_namespace(pod->shape->source), "/", pod->name, NULL);
}

/* Does what fits on the node depend on something that the dump does not say? */
static inline bool node_is_in_doubt(const struct status *status, uint32_t node)
{
    return status->nodes[node].holding == HOLDING_GUESSED || status->nodes[node].is_overfull;
}

#endif
