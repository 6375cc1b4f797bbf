#include "cli/tests/running.h"

#include <sys/wait.h>

const char migsim_path[] = BUILD_DIR "/migsim";

struct outcome *run_program(const char *const *argv)
{
    struct outcome *outcome = g_new0(struct outcome, 1);
    int status = 0;

    assert_true(g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                             &outcome->out, &outcome->err, &status, NULL));
    if (!WIFEXITED(status))
        fail_msg("%s crashed: %s", *argv, outcome->err);
    outcome->status = WEXITSTATUS(status);
    return outcome;
}

void outcome_destroy(struct outcome *outcome)
{
    g_free(outcome->out);
    g_free(outcome->err);
    g_free(outcome);
}
