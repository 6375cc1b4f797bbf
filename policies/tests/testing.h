/* cmocka, with the headers that it needs first, and helpers for every folder's tests. */
#ifndef POLICIES_TESTS_TESTING_H
#define POLICIES_TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>
#include <yajl/yajl_tree.h>

#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line);
void check_contains(const char *text, const char *part, gboolean wanted, const char *file,
                    int line);

/* Parse JSON, or fail the test. */
yajl_val json_parse(const char *text);
yajl_val json_load(const char *path);

/* Follow keys and list positions separated by spaces: "runs 0 pods". NULL if there is none. */
yajl_val json_at(yajl_val value, const char *path);
double json_number(yajl_val value, const char *path);
const char *json_string(yajl_val value, const char *path);
size_t json_length(yajl_val value, const char *path); /* Of a list or map; 0 if absent. */
yajl_val json_item(yajl_val value, const char *path, size_t index);

typedef struct yajl_val_s Json;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Json, yajl_tree_free)

#endif
