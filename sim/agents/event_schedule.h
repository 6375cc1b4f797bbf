/* When each event strikes each of its nodes. */
#ifndef SIM_AGENTS_EVENT_SCHEDULE_H
#define SIM_AGENTS_EVENT_SCHEDULE_H

#include "sim/engine/state.h"

/* Put the first strikes on the agenda, and set the engine's `strikes_until_ms`. */
bool timetable_begin(struct engine *engine, GError **error);

/* Carry out a TASK_EVENT, and for a random event plan the next. */
void timetable_strike(struct engine *engine, struct task task);

#endif
