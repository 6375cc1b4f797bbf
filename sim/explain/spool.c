#define _POSIX_C_SOURCE 200809L /* NOLINT: for pread() */
#include "sim/explain/spool.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "traces/input/message.h"

#define MOST_IN_MEMORY ((size_t)128 * 1024)
#define NO_FILE (-1)

struct spool {
    int file;
    uint64_t in_file;
    GString *rest;
    bool is_out_of_room;
};

struct spool *spool_create(void)
{
    return g_memdup2(&(struct spool){.file = NO_FILE, .rest = g_string_new(NULL)},
                     sizeof(struct spool));
}

void spool_destroy(struct spool *spool)
{
    if (!spool)
        return;
    if (spool->file != NO_FILE)
        close(spool->file);
    g_string_free(spool->rest, true);
    g_free(spool);
}

static int open_nameless_file(void)
{
    g_autofree char *path = NULL;
    int file = g_file_open_tmp("migsim-XXXXXX", &path, NULL);

    if (file != NO_FILE)
        g_unlink(path);
    return file;
}

void spool_append(struct spool *spool, const void *data, size_t size)
{
    GString *rest = g_string_append_len(spool->rest, data, (gssize)size);

    if (rest->len < MOST_IN_MEMORY || spool->is_out_of_room)
        return;
    if (spool->file == NO_FILE)
        spool->file = open_nameless_file();
    spool->is_out_of_room =
        spool->file == NO_FILE || write(spool->file, rest->str, rest->len) != (ssize_t)rest->len;
    if (!spool->is_out_of_room) {
        spool->in_file += rest->len;
        g_string_truncate(rest, 0);
    }
}

uint64_t spool_size(const struct spool *spool)
{
    return spool->in_file + spool->rest->len;
}

bool spool_read(const struct spool *spool, uint64_t offset, void *out, size_t size, GError **error)
{
    size_t from_file = offset < spool->in_file ? MIN(size, spool->in_file - offset) : 0;
    ssize_t got = from_file ? pread(spool->file, out, from_file, (off_t)offset) : 0;

    if (got != (ssize_t)from_file)
        return INPUT_FAIL(error, (struct location){0},
                          "cannot read back a temporary file in %s: %s", g_get_tmp_dir(),
                          g_strerror(got < 0 ? errno : EIO));
    if (size > from_file)
        memcpy((char *)out + from_file, spool->rest->str + (offset + from_file - spool->in_file),
               size - from_file);
    return true;
}
