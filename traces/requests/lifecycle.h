/* Reads what bears on a pod's life: its controller, its deadline and its pending time-out. */
#ifndef TRACES_REQUESTS_LIFECYCLE_H
#define TRACES_REQUESTS_LIFECYCLE_H

#include "traces/input/value.h"
#include "traces/model/shape.h"

#define LIFECYCLE_KEYS "recreated_by", "active_deadline", "pending_timeout"

/* In the order of enum controller; the first is empty. */
extern const char *const controller_names[];

bool controller_read(struct field field, enum controller *out, GError **error);
bool deadline_check(struct field field, int64_t deadline_ms, GError **error);

/* Those of a map's LIFECYCLE_KEYS that it has. */
bool lifecycle_read(const struct value *map, struct lifecycle *life, GError **error);
bool lifecycle_says_anything(const struct lifecycle *life);

/* Take from `defaults` what `life` leaves unsaid. */
void lifecycle_fill_in(struct lifecycle *life, const struct lifecycle *defaults);

#endif
