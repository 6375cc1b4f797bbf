/* The constraints of a DRA claim, which tie the devices of its requests together. */
#ifndef TRACES_KUBE_CLAIM_CONSTRAINTS_H
#define TRACES_KUBE_CLAIM_CONSTRAINTS_H

#include "traces/loader.h"

/* `devices` is a claim's spec.devices. Requests that must be served by one GPU get the same number
 * in `same_gpu`, from 1 to the number of requests; it starts as zeros. */
void constraints_group(const struct value *devices, uint8_t same_gpu[MIG_MAX_WANTS]);

/* Refuse the other constraints, unless any devices of one node would meet them. */
bool constraints_check(struct loader *loader, const struct value *devices, GError **error);

#endif
