/* The causes as docs/results.md defines them, worked out afresh from the whole cluster. */
#ifndef SIM_TESTS_NAIVE_CAUSE_H
#define SIM_TESTS_NAIVE_CAUSE_H

#include "sim/compiled/compiled.h"
#include "sim/results/cause.h"

/* For H100s without faults. CAUSE_QUEUE stands for "it fits". */
enum cause naive_cause(struct compiled *compiled, const struct mig_pod *pod);

#endif
