/* A synthetic cluster of the largest size that Kubernetes supports, for `migsim status`. */
#ifndef BENCH_MEASURE_SPEED_CLUSTER_DUMP_H
#define BENCH_MEASURE_SPEED_CLUSTER_DUMP_H

#include <glib.h>
#include <stdbool.h>

#define CLUSTER_DUMP "cluster.json"

/* 5,000 nodes and 150,000 pods, as `kubectl get nodes,pods -A -o json` lays them out. */
bool write_cluster_dump(GError **error);

#endif
