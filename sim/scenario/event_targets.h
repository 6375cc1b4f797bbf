/* The nodes that an event is aimed at. */
#ifndef SIM_SCENARIO_EVENT_TARGETS_H
#define SIM_SCENARIO_EVENT_TARGETS_H

#include "sim/scenario/events.h"

/* From `nodes` and `labels`, into the event's list. It is an error if that comes out empty. */
bool event_targets_read(struct loader *loader, const struct value *entry, struct event *event,
                        GError **error);

/* From `like` and `count`: make the nodes, and put them in the list. */
bool event_targets_add(struct loader *loader, const struct value *entry, struct event *event,
                       GError **error);

#endif
