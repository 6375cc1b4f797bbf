/* What sets one form of a scenario apart: a map from `--set` paths to values. */
#ifndef BENCH_SETTINGS_H
#define BENCH_SETTINGS_H

#include "traces/input/value.h"

/* The value is YAML that is known to be right. */
void settings_add(struct value *settings, const char *path, const char *yaml, struct arena *arena);

/* A value in one line of YAML, and a whole map of them as "path=value, ...". Free with g_free(). */
char *setting_text(const struct value *value);
char *settings_text(const struct value *settings);

#endif
