/* A history shows every pod only from when someone began to look. Of the time before, it has just
 * the pods that lived on, and averages over that time mean nothing. */
#ifndef TRACES_PODS_OBSERVATION_H
#define TRACES_PODS_OBSERVATION_H

#include "traces/pods/trace.h"

/* If the start of the recording is known, drop the pods that ended before it, and let older ones
 * arrive at it with what is left of their duration. If not, refuse a history that old pods stretch.
 */
bool observation_begin(struct trace *trace, const struct value *entry, GError **error);

#endif
