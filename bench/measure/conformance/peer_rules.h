/* Random pod affinity, topology spread and host ports, and the labels that they select by. */
#ifndef BENCH_MEASURE_CONFORMANCE_PEER_RULES_H
#define BENCH_MEASURE_CONFORMANCE_PEER_RULES_H

#include "bench/measure/conformance/case_writer.h"

/* Entries of a flow map: of `labels`, of `affinity`, and of a container. */
void put_peer_labels(const struct writer *out);
void put_pod_affinity(const struct writer *out);
void put_ports(const struct writer *out);

void put_spread_constraints(const struct writer *out); /* A line of `spec`, or nothing. */

#endif
