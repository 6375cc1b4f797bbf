/* Nodes whose GPUs are offered by something other than NVIDIA's device plugin: HAMi, Volcano,
 * Aliyun, openb or InstaSlice. */
#ifndef TRACES_KUBE_NODES_SHARING_H
#define TRACES_KUBE_NODES_SHARING_H

#include "traces/loader/loader.h"

/* Such a node gets its GPUs and the labels of migpolicy/parts.h, and loses the counters that stood
 * for those GPUs. Any other is left without GPUs. Its labels and counters must have been read. */
bool node_shares_read(struct loader *loader, const struct value *object,
                      const struct value *allocatable, struct mig_node_spec *node, GError **error);

#endif
