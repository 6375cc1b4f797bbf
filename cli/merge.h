/* The last step of a sweep, whether `sweep` or `merge` takes it. */
#ifndef CLI_MERGE_H
#define CLI_MERGE_H

#include <glib.h>
#include <stdbool.h>

/* Join the parts in `parts`, print the result, and write it and the report into `directory`. */
bool merge_and_report(const char *parts, const char *directory, bool as_json,
                      const GPtrArray *inputs, GError **error);

#endif
