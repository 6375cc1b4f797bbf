/* Nodes are the library's struct mig_node_spec. Their arrays are shared among nodes that are alike,
 * so each function here that changes one makes a copy in `arena`. */
#ifndef TRACES_MODEL_NODE_H
#define TRACES_MODEL_NODE_H

#include "migpolicy/cluster.h"
#include "traces/input/arena.h"

#define MAX_NODES 200000
#define MAX_GPUS 1000000

#define NO_PRICE (-1.0)
#define MAX_PRICE 1e12

#define HOSTNAME_LABEL "kubernetes.io/hostname"
#define PRODUCT_LABEL "nvidia.com/gpu.product"

#define CORDON_TAINT "node.kubernetes.io/unschedulable"
#define NOT_READY_TAINT "node.kubernetes.io/not-ready"
#define UNREACHABLE_TAINT "node.kubernetes.io/unreachable"

/* How a group grows and shrinks. docs/autoscaling.md describes each setting. */
struct autoscaling {
    guint min;
    guint max;
    guint start; /* Its size at the start. */
    int64_t priority;
    int64_t startup_ms;
    int64_t scale_up_delay_ms;
    double utilization_threshold;
    int64_t unneeded_ms;
    int64_t unready_ms;
    int64_t delay_after_add_ms;
};

/* An entry of `cluster`, or nodes added to one later. */
struct node_group {
    const char *name; /* Empty for a file that was given none. */
    guint first;
    guint count;
    const struct mig_node_spec *pattern; /* NULL for a file. */
    const char *product;
    const struct value *speed; /* Its key `speed`, or NULL. */
    const char *file;          /* Its base name, or NULL. */
    double price;              /* Per node-hour; see node_group_price(). */
    const double *prices;      /* By node, or NULL if all have `price`. */
    bool is_spot;              /* A node that fails has been taken back, and is not paid for. */
    /* NULL for a fixed size. Otherwise `count` takes in every node that the group can have. */
    const struct autoscaling *autoscale;
};

static inline guint node_group_start_count(const struct node_group *group)
{
    return group->autoscale ? group->autoscale->start : group->count;
}

static inline double node_group_price(const struct node_group *group, guint at)
{
    return group->prices ? group->prices[at] : group->price;
}

/* Its name, or else its file's. */
static inline const char *node_group_title(const struct node_group *group)
{
    return *group->name || !group->file ? group->name : group->file;
}

/* Kubernetes' names, in the order of enum mig_effect; the first is empty. */
extern const char *const effect_names[];

/* Add labels to the node. Where it has the key already, its own value stays. */
void labels_add(struct arena *arena, struct mig_node_spec *node, const struct mig_label *labels,
                size_t count);

/* Let the node's GPUs have their model's memory, whatever nvidia.com/gpu.memory says. */
void labels_use_model_memory(struct arena *arena, struct mig_node_spec *node);

/* Is the node cordoned or not Ready, as it is described? Does the taint say so? */
bool node_is_closed(const struct mig_node_spec *node);
bool taint_closes(const struct mig_taint *taint);

static inline bool gpu_offers_nothing(struct mig_gpu_spec gpu)
{
    return gpu.mode == MIG_MODE_FIXED && !gpu.instance_count;
}

/* A node without `gpus` has MIG off on all of them. */
struct mig_gpu_spec node_gpu(const struct mig_node_spec *node, unsigned index);
unsigned node_gpus_in_mode(const struct mig_node_spec *node, enum mig_gpu_mode mode);

bool node_has_label_prefix(const struct mig_node_spec *node, const char *prefix); /* Of a key. */

/* The first counter of that resource, which is the one that counts; or NULL. */
const struct mig_counter *node_find_counter(const struct mig_node_spec *node, const char *resource);
void node_add_counter(struct arena *arena, struct mig_node_spec *node, struct mig_counter counter);

#endif
