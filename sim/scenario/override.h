/* `--set PATH=VALUE`: changes a scenario's tree before it is read. */
#ifndef SIM_SCENARIO_OVERRIDE_H
#define SIM_SCENARIO_OVERRIDE_H

#include "traces/input/value.h"

/* Steps of the path are keys, or in a list an entry's name or its position from 0. Missing keys are
 * created, and then judged like any other by whoever reads the tree. The value is YAML. */
bool override_apply(struct value *root, const char *assignment, struct arena *arena,
                    GError **error);

/* The same with a value, which becomes part of the tree. */
bool override_set(struct value *root, const char *path, struct value *value, struct arena *arena,
                  GError **error);

#endif
