/* The last step of a sweep, whether `sweep` or `merge` takes it. */
#ifndef CLI_MERGE_H
#define CLI_MERGE_H

#include "cli/study_command.h"

/* Join the parts in `parts`, print the result, and write it and the report as the options say. */
bool merge_and_report(const char *parts, struct study_options *options, const GPtrArray *inputs,
                      GError **error);

#endif
