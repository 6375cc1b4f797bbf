/* The node lists of Alibaba's GPU traces of 2020, 2023 and 2026. */
#ifndef TRACES_CLUSTER_ALIBABA_NODES_H
#define TRACES_CLUSTER_ALIBABA_NODES_H

#include "traces/loader/loader.h"

bool alibaba_nodes_read(struct loader *loader, struct stream *stream, GError **error);

#endif
