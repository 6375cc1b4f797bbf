/* Why a queued pod or its gang waits, by a scan of what each node supplies now. Unlike
 * naive_cause() it takes any model, fault and gang, but trusts the library on a single node. */
#ifndef SIM_TESTS_SCANNED_CAUSE_H
#define SIM_TESTS_SCANNED_CAUSE_H

#include "sim/engine/state.h"

/* For pods that ask for one kind of device. CAUSE_QUEUE stands for "it fits". */
enum cause scanned_cause(const struct engine *engine, const struct compiled_shape *shape);

#endif
