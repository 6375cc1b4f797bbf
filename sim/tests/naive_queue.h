/* The default queue as the manual has it: after any change, every waiting pod is tried on every
 * node, by priority and then by age. For policies that decline no pod that fits. */
#ifndef SIM_TESTS_NAIVE_QUEUE_H
#define SIM_TESTS_NAIVE_QUEUE_H

#include "sim/engine/seams.h"

extern const struct queue_kind naive_queue;

#endif
