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

/* Run migsim, and check its exit status and a part of what it says on either stream. */
#define assert_migsim(status, part, ...)                                                           \
    check_outcome(MIGSIM(__VA_ARGS__), status, part, __FILE__, __LINE__)
void check_outcome(struct outcome *outcome, int status, const char *part, const char *file,
                   int line);

/* What migsim prints when --json is added. */
#define MIGSIM_JSON(...) json_of(MIGSIM(__VA_ARGS__, "--json"))
yajl_val json_of(struct outcome *outcome);

void assert_same_file(const char *path, const char *other);

typedef struct outcome Outcome;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_destroy)

#endif
