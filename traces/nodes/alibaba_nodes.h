/* The node lists of Alibaba's 2023 GPU trace. */
#ifndef TRACES_NODES_ALIBABA_NODES_H
#define TRACES_NODES_ALIBABA_NODES_H

#include "traces/loader.h"

bool alibaba_nodes_read(struct loader *loader, struct stream *stream, GError **error);

#endif
