#include "cli/files/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/files/signals.h"
#include "traces/input/message.h"

struct output_file {
    char *path;
    const char *unfinished_path; /* NULL when writing directly, or once renamed. */
    FILE *stream;
    int failure; /* The first errno. */
};

static bool fail(const char *path, int failure, GError **error)
{
    return INPUT_FAIL(error, (struct location){0}, "cannot write %s: %s", path,
                      g_strerror(failure));
}

bool is_standard_output(const char *path)
{
    return path && (g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout"));
}

/* False if this command has already begun a file of that name. */
static bool claim(const char *path)
{
    static GHashTable *claimed;

    if (!claimed)
        claimed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return g_hash_table_add(claimed, g_canonicalize_filename(path, NULL));
}

static FILE *open_stream(struct output_file *file, const char *path)
{
    if (is_standard_output(path))
        return fdopen(dup(STDOUT_FILENO), "w");
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fopen(path, "w");

    char *target = realpath(path, NULL); /* A link keeps pointing to the new file. */

    if (target) {
        g_free(file->path);
        file->path = g_strdup(target);
        free(target);
    }

    char *unfinished = g_strconcat(file->path, ".unfinished-XXXXXX", NULL);

    signals_hold(true);
    signals_remove_on_exit(unfinished);

    int descriptor = g_mkstemp_full(unfinished, O_WRONLY, 0666);
    GStatBuf earlier;

    if (descriptor >= 0) {
        if (g_stat(file->path, &earlier) == 0)
            fchmod(descriptor, earlier.st_mode & 0777);
        file->unfinished_path = unfinished;
    }
    signals_hold(false);
    return descriptor < 0 ? NULL : fdopen(descriptor, "w");
}

static bool is_same_file(const char *a, const char *b)
{
    GStatBuf first;
    GStatBuf second;

    return g_stat(a, &first) == 0 && g_stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

struct output_file *output_file_open(const char *path, const GPtrArray *inputs, GError **error)
{
    for (guint i = 0; i < inputs->len; i++) {
        if (is_same_file(path, inputs->pdata[i])) {
            input_set_error(error, (struct location){0},
                            "%s is an input of this run; write to another file", path);
            return NULL;
        }
    }

    g_autoptr(OutputFile) file = g_new0(struct output_file, 1);

    file->path = g_strdup(path);
    file->stream = open_stream(file, path);
    if (!file->stream)
        fail(path, errno, error);
    else if (file->unfinished_path && !claim(path))
        input_set_error(error, (struct location){0},
                        "%s is named for two outputs; give each its own file", path);
    else
        return g_steal_pointer(&file);
    return NULL;
}

void output_file_write(void *file, const char *text, size_t size)
{
    struct output_file *output = file;

    if (!output->failure && fwrite(text, 1, size, output->stream) != size)
        output->failure = errno;
}

/* Without the sync, a power cut could leave the new name with no contents. */
static bool close_file(struct output_file *file, GError **error)
{
    if (!file->failure &&
        (fflush(file->stream) != 0 ||
         (file->unfinished_path && fsync(fileno(file->stream)) != 0 && errno != EINVAL)))
        file->failure = errno;
    if (fclose(g_steal_pointer(&file->stream)) != 0 && !file->failure)
        file->failure = errno;
    return !file->failure || fail(file->path, file->failure, error);
}

bool output_file_finish(struct output_file *file, GError **error)
{
    if (file->stream && !close_file(file, error))
        return false;
    if (file->unfinished_path && g_rename(file->unfinished_path, file->path) != 0)
        return fail(file->path, errno, error);
    file->unfinished_path = NULL;
    return true;
}

void output_file_destroy(struct output_file *file)
{
    if (!file)
        return;
    if (file->stream)
        (void)fclose(file->stream);
    if (file->unfinished_path)
        g_unlink(file->unfinished_path);
    g_free(file->path);
    g_free(file);
}

struct output_files {
    const GPtrArray *inputs;
    GPtrArray *written;
};

struct output_files *output_files_create(const GPtrArray *inputs)
{
    struct output_files files = {
        inputs, g_ptr_array_new_with_free_func((GDestroyNotify)output_file_destroy)};

    return g_memdup2(&files, sizeof files);
}

bool output_files_add(struct output_files *files, const char *path, const char *text,
                      GError **error)
{
    struct output_file *file = output_file_open(path, files->inputs, error);

    if (!file)
        return false;
    g_ptr_array_add(files->written, file);
    output_file_write(file, text, strlen(text));
    return close_file(file, error);
}

bool output_files_finish(struct output_files *files, GError **error)
{
    bool done = true;

    signals_hold(true);
    for (guint i = 0; done && i < files->written->len; i++)
        done = output_file_finish(files->written->pdata[i], error);
    signals_hold(false);
    return done;
}

void output_files_destroy(struct output_files *files)
{
    g_ptr_array_unref(files->written);
    g_free(files);
}
