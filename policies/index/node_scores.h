/* A score for each pair of a node and a size of pod, worked out again only after the node has
 * changed, and only once for nodes that are alike. */
#ifndef POLICIES_INDEX_NODE_SCORES_H
#define POLICIES_INDEX_NODE_SCORES_H

#include "policies/context/context.h"

/* For a node that fits. It may depend on the pod's request, CPU and memory, on the node's type,
 * free CPU and memory and GPUs, and on the `mark` that node_scores_create() was given. */
typedef int32_t score_node_f(struct mig_context *context, const struct mig_pod *pod, uint32_t node);

/* `marks` has a number for each node, which must differ wherever anything else that the score reads
 * differs. It may change only when the node does, and may be NULL. */
struct node_scores *node_scores_create(struct mig_context *context, score_node_f *score,
                                       const uint32_t *marks);

/* Promise that CPU and memory play no part in the score of a node that keeps at least `cpu_milli`
 * after the pod. On such nodes, pods of one request then share their scores. */
void node_scores_ignore_cpu_above(struct node_scores *scores, int64_t cpu_milli);

/* Promise that it makes no difference where a node's full GPUs are, or what fills them. More nodes
 * are then alike. */
void node_scores_ignore_full_gpus(struct node_scores *scores);

/* The score is quicker to work out than to look up, so do not look for alike nodes. Neither promise
 * above may go with this. */
void node_scores_remember_nothing(struct node_scores *scores);

/* The scoring function itself has changed. */
void node_scores_forget(struct node_scores *scores);

/* The node that fits and scores highest, or MIG_NO_NODE. Ties go to the first in the context's
 * order. */
uint32_t node_scores_best(struct node_scores *scores, const struct mig_pod *pod);

#endif
