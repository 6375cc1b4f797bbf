/* Where a run cannot tell how much faster one model is than another. */
#ifndef TRACES_SPEED_DOUBTS_H
#define TRACES_SPEED_DOUBTS_H

#include "traces/loader/loader.h"

/* The warning about the first such shape among the `used`, or NULL. With NULL for `used` all
 * count, and on any node, which is a quick test of whether there can be one. The reference speeds
 * must be settled. The text is the loader's. */
const char *speed_doubt(const struct loader *loader, const bool *used);

#endif
