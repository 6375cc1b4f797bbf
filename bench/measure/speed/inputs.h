/* The speed benchmark's synthetic inputs, written into the current directory. */
#ifndef BENCH_MEASURE_SPEED_INPUTS_H
#define BENCH_MEASURE_SPEED_INPUTS_H

#include "traces/input/value.h"

#define POD_LIST_BYTES 200000000

struct benchmark {
    const char *name;
    unsigned pods;
    unsigned nodes;
    double load;
    bool has_multi_gpu_pods;
    unsigned memory_sizes; /* Each makes 96 more shapes; with 0, pods ask for no memory. */
    unsigned teams;        /* Namespaces that share the pods equally; may be 0. */
};

/* NAME-generated.yaml generates the pods, and NAME.yaml replays them from NAME.csv. */
bool write_benchmark_scenarios(const struct benchmark *benchmark, GError **error);

const struct value *sample_pod(struct arena *arena);
char *as_kubectl_prints(const struct value *object); /* Free it with g_free(). */

/* pods.json, as `kubectl get pods -A -o json` lays it out. */
bool write_pod_list(GError **error);

#endif
