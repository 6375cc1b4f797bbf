/* A file that appears under its name only once it is complete. Until then an earlier file of that
 * name stays as it was. Devices and pipes are written directly. */
#ifndef CLI_FILES_OUTPUT_FILE_H
#define CLI_FILES_OUTPUT_FILE_H

#include <glib.h>
#include <stdbool.h>

/* The path "-" is standard output. It is an error to name one of the `inputs`, a list of paths. */
struct output_file *output_file_open(const char *path, const GPtrArray *inputs, GError **error);

bool is_standard_output(const char *path); /* Accepts NULL. */

/* A failure is kept for output_file_finish() to report. */
void output_file_write(void *file, const char *text, size_t size);

bool output_file_finish(struct output_file *file, GError **error);

/* Discards the file unless it was finished. Accepts NULL. */
void output_file_destroy(struct output_file *file);

/* Several files, none of which replaces an earlier one until all are written. */
struct output_files *output_files_create(const GPtrArray *inputs);
bool output_files_add(struct output_files *files, const char *path, const char *text,
                      GError **error);
bool output_files_finish(struct output_files *files, GError **error);
void output_files_destroy(struct output_files *files);

typedef struct output_file OutputFile;
typedef struct output_files OutputFiles;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFile, output_file_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFiles, output_files_destroy)

#endif
