/* The part of CEL that DRA selectors use; docs/dra.md lists it. Anything else is refused
 * with its position, whatever the device. */
#ifndef TRACES_KUBE_DRA_CEL_H
#define TRACES_KUBE_DRA_CEL_H

#include "traces/input/value.h"

#define NVIDIA_DRIVER "gpu.nvidia.com"

enum cel_verdict {
    CEL_REJECTS,
    CEL_ACCEPTS,
    CEL_LACKS_A_KEY, /* It reads an attribute or capacity that the device does not have. */
};

/* `device` is as a ResourceSlice lists it, with the slice's `driver` unless that is NVIDIA's; or
 * NULL, to check the expression only. `*missing` is set to the key that it lacks. */
bool cel_evaluate(const struct value *expression, const struct value *device,
                  enum cel_verdict *verdict, struct phrase *missing, GError **error);

const char *device_driver(const struct value *device);
bool device_is_shareable(const struct value *device);

/* An entry of a map of attributes or capacities. A name without a domain is in that of the
 * device's driver. NULL if there is none. */
const struct value *device_entry(const struct value *device, const struct value *map,
                                 const char *name);

/* Attributes that tell two alike GPUs apart. They are not kept, and selectors may not read them. */
bool cel_is_identity(const char *attribute);

#endif
