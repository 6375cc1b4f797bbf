/* The speed benchmark's synthetic inputs, written into the current directory. */
#ifndef BENCH_MEASURE_SPEED_INPUTS_H
#define BENCH_MEASURE_SPEED_INPUTS_H

#include <glib.h>
#include <stdbool.h>

#define BENCHMARK_PODS 1000000
#define BENCHMARK_NODES 1000
#define POD_LIST_BYTES 200000000

/* source.yaml generates the pods, and replay.yaml replays them from trace.csv. */
bool write_benchmark_scenarios(GError **error);

/* pods.json, as `kubectl get pods -A -o json` lays it out. */
bool write_pod_list(GError **error);

#endif
