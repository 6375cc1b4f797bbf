/* What the user chose for a server. It does not change, so all threads share it. */
#ifndef SERVE_MODEL_SETTINGS_H
#define SERVE_MODEL_SETTINGS_H

#include "sim/scenario/policy_choice.h"

struct serve_settings {
    struct policy_choice policy;
    uint64_t seed;
    bool is_shadow;
    char **ignored;                /* As a scenario's `ignore`. May be NULL. */
    void (*log)(const char *line); /* Any thread may call it. */
};

#define SERVE_LOG(settings, ...) ((settings)->log(FORMATTED(__VA_ARGS__)))

#endif
