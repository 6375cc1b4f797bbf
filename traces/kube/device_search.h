/* Looks for demand in an object, or in the parts of one, that migsim cannot make pods of. */
#ifndef TRACES_KUBE_DEVICE_SEARCH_H
#define TRACES_KUBE_DEVICE_SEARCH_H

#include "traces/input/value.h"

/* The first value that asks for devices as a pod does: in limits or requests, by an annotation or
 * by a claim. `used` holds the first child of each part to pass over, and may be NULL. */
const struct value *find_device_request(const struct value *value, GHashTable *used);

/* The same, or else the first value that seems to ask for them in a way of its own: `gpus: 4`. */
const struct value *find_device_mention(const struct value *object);

bool has_containers(const struct value *value);

#endif
