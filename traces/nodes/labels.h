/* Labels, taints and tolerations, written as Kubernetes writes them. */
#ifndef TRACES_NODES_LABELS_H
#define TRACES_NODES_LABELS_H

#include "traces/loader.h"

/* Each takes NULL as an empty list, and copies what it reads into `arena`. */
bool labels_read(struct arena *arena, const struct value *map, const struct mig_label **out,
                 size_t *count, GError **error);
bool taints_read(struct arena *arena, const struct value *list, const struct mig_taint **out,
                 size_t *count, GError **error);
bool tolerations_read(struct arena *arena, const struct value *list,
                      const struct mig_toleration **out, size_t *count, GError **error);

/* Where a key is in both lists, the node's present value stays. */
void labels_add(struct arena *arena, struct mig_node_spec *node, const struct mig_label *labels,
                size_t count);

/* Let the node's GPUs have their model's memory, whatever nvidia.com/gpu.memory says. */
void labels_use_model_memory(struct arena *arena, struct mig_node_spec *node);

#define NOT_READY_TAINT "node.kubernetes.io/not-ready"
#define UNREACHABLE_TAINT "node.kubernetes.io/unreachable"

/* Is the node cordoned or not Ready, as it is described? */
bool node_is_closed(const struct mig_node_spec *node);

/* Kubernetes' names, in the order of enum mig_effect; the first is empty. */
extern const char *const effect_names[];

#endif
