/* What pods state of their speed, and the defaults for what they do not. */
#ifndef TRACES_SPEED_TRAITS_H
#define TRACES_SPEED_TRAITS_H

#include "traces/loader/loader.h"
#include "traces/model/node.h"

#define SPEED_KEYS "demand", "busy", "measured_on", "speeds", "gpu_memory"

/* A share is a decimal number, a percentage, or a fraction such as 3/7. */
bool demand_read(struct field field, double *demand, GError **error);
bool busy_read(struct field field, struct speed_traits *traits, GError **error);

bool gpu_memory_read(struct field field, int64_t *bytes, GError **error);

/* Read the SPEED_KEYS that the map has. */
bool speed_traits_read(struct loader *loader, const struct value *map, struct speed_traits *traits,
                       GError **error);

bool speed_traits_state_anything(const struct speed_traits *traits);

/* Take from `defaults` what `traits` does not state. */
void speed_traits_fill(struct speed_traits *traits, const struct speed_traits *defaults);

/* The first entry of `cluster` that has GPUs, or NULL if that is a file. */
const struct node_group *reference_group(const struct loader *loader);

/* Once all pods have been read, give every shape its `reference_speed`. */
void reference_speeds_settle(struct loader *loader);

#endif
