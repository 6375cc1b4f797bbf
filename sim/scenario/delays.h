/* The scenario's `delays`: how long things take that are otherwise instant. */
#ifndef SIM_SCENARIO_DELAYS_H
#define SIM_SCENARIO_DELAYS_H

#include "traces/input/value.h"

enum delay {
    DELAY_CREATE_INSTANCE,
    DELAY_DESTROY_INSTANCE,
    DELAY_MIG_MODE,
    DELAY_MIG_MANAGER,
    DELAY_NODE_STARTUP,
    DELAY_NODE_LOSS,
    DELAY_POD_STARTUP,
    DELAYS
};

/* `value` may be NULL. */
bool delays_read(const struct value *value, int64_t delays_ms[DELAYS], GError **error);

#endif
