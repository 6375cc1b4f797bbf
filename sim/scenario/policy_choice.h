/* A policy as the user names it: NAME, a plug-in's path, or PLACEMENT+ALLOCATION. */
#ifndef SIM_SCENARIO_POLICY_CHOICE_H
#define SIM_SCENARIO_POLICY_CHOICE_H

#include "migpolicy/policy.h"
#include "traces/input/arena.h"
#include "traces/input/message.h"

struct policy_choice {
    const char *name;
    const struct mig_policy *placement;
    const struct mig_policy *allocation;
    const char *plugin_paths[2]; /* NULL for a built-in. */
};

/* A plug-in's relative path starts at `directory`. It stays loaded until the program ends. */
bool policy_choice_read(struct arena *arena, const char *text, const char *directory,
                        struct location at, struct policy_choice *out, GError **error);

#endif
