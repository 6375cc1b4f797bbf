/* Runs programs as a user would. */
#ifndef CLI_TESTS_RUNNING_H
#define CLI_TESTS_RUNNING_H

#include "traces/tests/files.h"

#define SCENARIOS SOURCE_DIR "/scenarios/"

struct outcome {
    int status;
    char *out;
    char *err;
};

struct outcome *run_program(const char *const *argv);
void outcome_destroy(struct outcome *outcome);

#define RUN(...) run_program((const char *[]){__VA_ARGS__, NULL})
#define MIGSIM(...) RUN(migsim_path, __VA_ARGS__)
extern const char migsim_path[];

typedef struct outcome Outcome;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_destroy)

#endif
