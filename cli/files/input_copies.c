#include "cli/files/input_copies.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "traces/input/stream.h"

#define STANDARD_INPUT "standard input"

struct input_copies input_copies_create(struct arena *arena)
{
    return (struct input_copies){arena, arena_table(arena, NULL)};
}

static void close_descriptor(void *descriptor)
{
    close(*(int *)descriptor);
}

int input_copies_add(struct input_copies *copies, const char *name, GError **error)
{
    g_autofree char *path = NULL;
    int descriptor = g_file_open_tmp("migsim-XXXXXX", &path, error);

    if (descriptor < 0)
        return -1;
    unlink(path);
    arena_own(copies->arena, arena_copy(copies->arena, &descriptor, sizeof descriptor),
              close_descriptor);
    g_hash_table_insert(copies->paths, arena_text(copies->arena, name),
                        arena_printf(copies->arena, "/dev/fd/%d", descriptor));
    return descriptor;
}

static bool copy(struct input_copies *copies, const char *name, FILE *from, GError **error)
{
    g_autofree char *chunk = g_malloc(STREAM_CHUNK_BYTES);
    int to = input_copies_add(copies, name, error);
    struct location at = {name, 0};

    while (to >= 0 && !feof(from)) {
        size_t size = fread(chunk, 1, STREAM_CHUNK_BYTES, from);

        if (ferror(from))
            return INPUT_FAIL(error, at, "cannot be read: %s", g_strerror(errno));
        if (write(to, chunk, size) != (ssize_t)size)
            return INPUT_FAIL(error, at,
                              "cannot be copied to %s; set TMPDIR to a folder with room for it",
                              g_get_tmp_dir());
    }
    return to >= 0;
}

static bool take(struct input_copies *copies, char **name, GError **error)
{
    struct stat about;

    if (g_str_equal(*name, "-")) {
        g_free(*name);
        *name = g_strdup(STANDARD_INPUT);
        return g_hash_table_contains(copies->paths, *name)
                   ? INPUT_FAIL(error, (struct location){0},
                                "\"-\" is given twice, but standard input can be read only once")
                   : copy(copies, *name, stdin, error);
    }

    FILE *pipe = stat(*name, &about) == 0 && S_ISFIFO(about.st_mode) &&
                         !g_hash_table_contains(copies->paths, *name)
                     ? fopen(*name, "rb")
                     : NULL;
    bool copied = !pipe || copy(copies, *name, pipe, error);

    if (pipe)
        (void)fclose(pipe);
    return copied;
}

bool input_copies_take(struct input_copies *copies, char **names, GError **error)
{
    for (char **name = names; name && *name; name++)
        if (!take(copies, name, error))
            return false;
    return true;
}
