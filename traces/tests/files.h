/* Scratch files for tests. A group that uses them runs in a directory of its own. */
#ifndef TRACES_TESTS_FILES_H
#define TRACES_TESTS_FILES_H

#include <stdbool.h>

#include "policies/tests/testing.h"

int files_set_up(void **state);
int files_tear_down(void **state);

#define RUN_WITH_FILES(tests) cmocka_run_group_tests(tests, files_set_up, files_tear_down)

const char *write_file(const char *name, const char *text); /* Returns `name`. */
char *read_file(const char *name);

/* Skip the test, saying why, unless the third-party file is there. Call it before allocating. */
void require_shared_file(const char *path);

#endif
