/* The library's cluster and the policy, for the nodes as they were at one time. Holdings come and
 * go; when a node changes, a new model is built. It is for one thread at a time. */
#ifndef SERVE_MODEL_MODEL_H
#define SERVE_MODEL_MODEL_H

#include "migpolicy/scheduler.h"
#include "serve/model/demands.h"
#include "serve/model/holding.h"
#include "serve/model/node_reading.h"

struct model {
    const struct serve_settings *settings;
    struct loader *loader;
    struct mig_cluster *cluster;
    struct mig_scheduler *scheduler;
    struct mig_scheduler *plain_scheduler; /* For a bound pod that the policy declines. */
    struct demands *demands;
    uint32_t node_count;
    GHashTable *tenants; /* By holding. */
    GPtrArray **on_node; /* The same by node. */
    uint32_t *misfits;   /* By node: holdings that it has no room for, as far as we can tell. */
};

/* `history` is of struct holding_change: each holding once, with its last step, in the order in
 * which they were taken. The policy sees them all again. NULL if it or the cluster cannot be made.
 */
struct model *model_create(const struct node_excerpts *excerpts, const GArray *history,
                           const struct serve_settings *settings, GError **error);
void model_destroy(struct model *model); /* Accepts NULL. */

/* A pod's holding that has `names` is handed over from the start. */
void model_apply(struct model *model, struct holding_change change);

/* Has a claim on this node a device that overlaps another claim's, or that is not published? */
bool model_has_clash(const struct model *model, const char *name);

bool model_has_maybe(const struct model *model, uint32_t node);

/* Ask the policy, with only the nodes that are `open`, or with all if that is NULL. A decision that
 * the cluster would not take is an error. */
enum mig_status model_decide(struct model *model, const struct mig_pod *pod, const bool *open,
                             struct mig_decision *decision);

#endif
