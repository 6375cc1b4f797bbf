/* Writes the files of --out, and lets no earlier file pass for a new result. */
#ifndef CLI_FILES_REPORTS_H
#define CLI_FILES_REPORTS_H

#include "bench/report/report.h"

/* Make the directory, so that one which cannot be written fails before the work. Accepts NULL. */
bool prepare_directory(const char *directory, GError **error);

/* Finish the report, and write its files and the result. `inputs` lists paths to leave alone. */
bool write_report(struct report *report, const char *result, const char *directory,
                  struct workers *workers, const GPtrArray *inputs, GError **error);

/* CI publishes the files of --junit and --markdown whatever the exit status. So overwrite each
 * earlier report that the arguments name with an error, even if the arguments do not parse. */
void stale_reports_replace(char *const *argv, const char *why);

#endif
