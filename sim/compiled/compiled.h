/* A scenario's cluster, empty, with the shapes of a workload compiled for it. */
#ifndef SIM_COMPILED_COMPILED_H
#define SIM_COMPILED_COMPILED_H

#include "migpolicy/trial.h"
#include "policies/support/few_nodes.h"
#include "sim/scenario/scenario.h"

#define SIM_ERROR (sim_error_quark())
GQuark sim_error_quark(void);

__extension__ typedef __int128 wide_t;

/* What a pod's life reads of the loader's shape. Equal ones are one pointer, so they stay in the
 * processor's cache however many teams and sizes there are. */
struct shape_traits {
    struct lifecycle life;
    struct speed_traits speed; /* Without what matters only while the scenario is loaded. */
    const char *gate;
    const char *stall;
    uint32_t first_choice;
    bool admitted;
};

/* It fills two cache lines. */
struct compiled_shape {
    struct mig_pod pod; /* Its request is NULL if no pod has the shape. */
    const struct shape *source;
    const struct shape_traits *traits;
    const struct gang *gang; /* Or NULL, like the next. */
    const struct gang *follows;
    struct category *category;
    int64_t units; /* What one pod asks for, where MIG_GPU_UNITS is a GPU. */
    uint32_t pod_count;
    uint32_t line;        /* The shape in whose line it waits. Teams and like gangs share a line. */
    uint32_t origin;      /* The loader's shape: itself, unless it is a variant. */
    uint32_t first_alike; /* The first shape that asks for the same, alone or in a like gang. */
    uint32_t first_variant; /* For these two, see variants.h. */
    uint16_t variant_count;
    bool can_run;     /* Empty nodes would take it, with its gang, in some layout that they get. */
    bool minds_peers; /* Other pods could keep it, or a member of its gang, off a node with room. */
};

struct compiled {
    struct mig_cluster *cluster;
    struct compiled_shape *shapes; /* Numbered like the loader's. Their variants follow. */
    uint32_t shape_count;
    uint32_t request_count;   /* Of the shapes. */
    bool minds_peers;         /* Some shape does. */
    bool takes_no_shortcuts;  /* As the scenario says. */
    bool minds_trials;        /* mig_scheduler_minds_trials() holds for some shape, in this run. */
    bool takes_first_choices; /* Of the shapes: this run's placement is the stock scheduler's. */
    GPtrArray *gangs;
    GPtrArray *categories;
    struct workloads *workloads; /* NULL unless Kueue admits pods. */
    struct mig_trial *trial;     /* For all that is tried out on the cluster. */
    struct arena *arena;
    const struct mig_request **unconstrained; /* By request. */
    GHashTable *unconstrained_by_needs;
    struct mig_scheduler *plain_scheduler;
};

void compiled_destroy(struct compiled *compiled); /* Accepts NULL. */

/* For a pod that names its node. It never meets the scheduler, which alone minds NoSchedule; and if
 * it `is_on_node` already, the node's taints and labels do not matter at all. */
void compiled_bypass_scheduler(struct compiled *compiled, struct mig_request_spec *spec,
                               bool is_on_node);

/* The node that it names, or else those of its request. */
static inline struct few_nodes pod_few_nodes(const struct mig_pod *pod)
{
    return pod->bound ? (struct few_nodes){&pod->node, 1} : request_few_nodes(pod->request);
}

/* A shape's request with no selectors, taints or GPU models to mind. */
const struct mig_request *compiled_unconstrained(struct compiled *compiled,
                                                 const struct mig_request *request);

/* For trials that must not depend on the policy, or disturb it. */
struct mig_scheduler *compiled_plain_scheduler(struct compiled *compiled);

/* Returns the status of a library call, unless that is a lack of memory. */
enum mig_status require_memory(enum mig_status status);

typedef struct compiled Compiled;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compiled, compiled_destroy)

#endif
