/* The values of CEL, and what its functions and operators make of them. */
#ifndef TRACES_KUBE_DRA_CEL_VALUE_H
#define TRACES_KUBE_DRA_CEL_VALUE_H

#include "traces/input/value.h"

enum cel_type {
    CEL_UNKNOWN, /* Came from a key that the device lacks; `text` names it. It spreads like NaN. */
    CEL_INVALID, /* Outside the subset, or of the wrong type. */
    CEL_BOOLEAN,
    CEL_INTEGER,
    CEL_STRING,
    CEL_QUANTITY,
    CEL_VERSION,
};

struct cel_value {
    enum cel_type type;
    int64_t number;
    const char *text;
};

struct cel_value cel_boolean(bool truth);

/* An attribute such as {string: Hopper}, or a capacity such as {value: 80Gi}. */
struct cel_value cel_from_device(const struct value *entry, bool is_capacity);

/* `target` is NULL for a function, and `argument` for a call without one. */
struct cel_value cel_call(struct arena *arena, const char *name, const struct cel_value *target,
                          const struct cel_value *argument);

struct cel_value cel_compare(struct cel_value left, const char *comparison, struct cel_value right);

/* `||` if `deciding` is true, and `&&` if it is false. Either side can decide despite the other. */
struct cel_value cel_join(struct cel_value left, bool deciding, struct cel_value right);

#endif
