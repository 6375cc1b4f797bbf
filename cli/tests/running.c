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

void check_outcome(struct outcome *outcome, int status, const char *part, const char *file,
                   int line)
{
    g_autoptr(Outcome) owned = outcome;
    g_autofree char *both = g_strconcat(owned->out, owned->err, NULL);

    check_contains(both, part, true, file, line);
    check_near(owned->status, status, 0, both, file, line);
}

yajl_val json_of(struct outcome *outcome)
{
    g_autoptr(Outcome) owned = outcome;

    if (owned->status > 1)
        fail_msg("%s", owned->err);
    return json_parse(owned->out);
}

void assert_same_file(const char *path, const char *other)
{
    g_autofree char *first = read_file(path);
    g_autofree char *second = read_file(other);

    assert_string_equal(first, second);
}
