/* Random clusters, pods and scheduler configs, as files that both Kubernetes and migsim read. */
#ifndef BENCH_MEASURE_CONFORMANCE_CASES_H
#define BENCH_MEASURE_CONFORMANCE_CASES_H

#include "bench/measure/conformance/case_writer.h"

/* Write the case's YAML files into the current directory. The scheduler's config expects a file
 * `kubeconfig` there, and the scenario residents.json: kubectl's dump of residents.yaml. */
bool cases_write(guint32 seed, struct case_size size, GError **error);

#endif
