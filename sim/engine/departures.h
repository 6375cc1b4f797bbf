/* Running pods and what they hold, ordered by the time they finish.
 * Equal times leave in no stated order: all are released before any pod is placed. */
#ifndef SIM_ENGINE_DEPARTURES_H
#define SIM_ENGINE_DEPARTURES_H

#include "migpolicy/cluster.h"

#define NO_DEPARTURE INT64_MAX

struct departure {
    int64_t at_ms;
    uint32_t pod;
    uint32_t shape;
    struct mig_decision held;
};

struct departures *departures_create(void);
void departures_destroy(struct departures *queue); /* Accepts NULL. */

/* Copies the devices. The handle is good until the departure is taken or cancelled. */
uint32_t departures_add(struct departures *queue, const struct departure *departure);
void departures_cancel(struct departures *queue, uint32_t handle);

int64_t departures_next_ms(const struct departures *queue); /* Or NO_DEPARTURE. */

/* The earliest departure, left in place; false if there is none. */
bool departures_peek(const struct departures *queue, struct departure *out);

/* Move the earliest departure at or before `now_ms` to `out`; false if none is due.
 * Its devices last until the next departures_add(). */
bool departures_take_due(struct departures *queue, int64_t now_ms, struct departure *out);

/* Show `visit` the departures, earliest first, for as long as it returns true. */
void departures_preview(const struct departures *queue,
                        bool (*visit)(void *data, const struct departure *departure), void *data);

#endif
