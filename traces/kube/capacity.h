/* What a DRA request consumes of a device's capacities. */
#ifndef TRACES_KUBE_CAPACITY_H
#define TRACES_KUBE_CAPACITY_H

#include "migpolicy/parts.h"
#include "traces/loader.h"

/* `amounts` is the request's capacity.requests, or NULL. `*fits` says whether the idle device could
 * serve it. If the device is shareable, `consumes` gets the part of each capacity, in an order that
 * is the same for all requests and starts with the one by which a part is weighed. */
bool capacity_consume(struct loader *loader, const struct value *amounts,
                      const struct value *device, bool *fits, uint32_t consumes[MIG_MAX_CAPACITIES],
                      GError **error);

/* How many such parts one device holds; MIG_FULL_CAPACITY if they are empty. */
uint32_t capacity_claims_served(const uint32_t consumes[MIG_MAX_CAPACITIES]);

#endif
