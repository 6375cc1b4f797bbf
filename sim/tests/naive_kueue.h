/* Kueue's rules as they are written: every head is tried in every cycle, and every figure is
 * counted afresh from the workloads. It does nothing against loops. */
#ifndef SIM_TESTS_NAIVE_KUEUE_H
#define SIM_TESTS_NAIVE_KUEUE_H

#include "sim/tests/quota_setups.h"

extern const struct trial_scheduler naive_kueue;

void *naive_kueue_create(struct quota_setup *setup); /* In its arena. */

#endif
