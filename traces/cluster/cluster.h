/* The scenario's `cluster`: node groups and node files, into the loader's list of nodes. */
#ifndef TRACES_CLUSTER_CLUSTER_H
#define TRACES_CLUSTER_CLUSTER_H

#include "traces/loader/loader.h"

bool cluster_read(struct loader *loader, const struct value *cluster, GError **error);

#endif
