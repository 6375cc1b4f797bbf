/* The scenario's `defragment`: when running pods are moved for one that waits. */
#ifndef SIM_SCENARIO_DEFRAGMENT_H
#define SIM_SCENARIO_DEFRAGMENT_H

#include "traces/input/value.h"

#define NO_CHECKPOINT INT64_C(-1)

struct defragment {
    unsigned moves; /* For one waiting pod or gang; 0 if it is off. */
    int64_t after_ms;
    int64_t checkpoint_ms;
};

bool defragment_read(const struct value *value, struct defragment *out, GError **error);

#endif
