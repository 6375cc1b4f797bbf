/* Bound pods, ordered by the time at which they leave their nodes.
 * Equal times leave in no stated order: all are released before any pod is placed. */
#ifndef SIM_ENGINE_DEPARTURES_H
#define SIM_ENGINE_DEPARTURES_H

#include "sim/scenario/scenario.h"

struct pod_record;

struct departures *departures_create(void);
void departures_destroy(struct departures *queue);

/* These read the pod's `ends_ms`, and keep its `departure` and `listed_ms`. */
void departures_add(struct departures *queue, struct pod_record *pod);
void departures_move(struct departures *queue, struct pod_record *pod); /* Its end has moved. */
void departures_cancel(struct departures *queue, const struct pod_record *pod);

int64_t departures_next_ms(const struct departures *queue);         /* Or NO_END. */
struct pod_record *departures_peek(const struct departures *queue); /* The earliest, or NULL. */

/* Take out the earliest if it is due at or before `now_ms`; else NULL. */
struct pod_record *departures_take_due(struct departures *queue, int64_t now_ms);

/* Show `visit` the pods, the earliest first, for as long as it returns true. */
void departures_preview(struct departures *queue, bool (*visit)(void *data, struct pod_record *pod),
                        void *data);

#endif
