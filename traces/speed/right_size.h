/* The scenario's key `right_size`: pods ask for the least of a GPU that is fast enough for them. */
#ifndef TRACES_SPEED_RIGHT_SIZE_H
#define TRACES_SPEED_RIGHT_SIZE_H

#include "traces/loader/loader.h"

#define USUAL_SLOWDOWN 1.25
#define MOST_SLOWDOWN 1000
#define MOST_TURNS 64

/* The key is a map of settings, or true for the defaults. It may be false, or NULL. */
bool right_size_is_wanted(const struct value *setting, bool *wanted, GError **error);

/* Change what the `used` shapes ask for. Their reference speeds must be settled. */
bool right_size_apply(struct loader *loader, const struct value *setting, const bool *used,
                      GError **error);

#endif
