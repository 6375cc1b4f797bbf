/* The bytes of a text file, gzipped or not, a chunk at a time and without a leading BOM. */
#ifndef TRACES_INPUT_STREAM_H
#define TRACES_INPUT_STREAM_H

#include <stdio.h>

#include "traces/input/message.h"

#define STREAM_CHUNK_BYTES 65536

#define STREAM_SPARE_BYTES 32 /* So many may be read past the end of a chunk. */

struct stream {
    const char *path;
    char *data;  /* The current chunk, followed by a NUL. */
    size_t size; /* 0 at the end of the file. */
    FILE *file;
    struct gunzip *gunzip; /* NULL for a plain file. */
    char *buffer;
};

/* Opens the file and reads its first chunk. `named_at` is where the user gave the path. */
struct stream *stream_open(const char *path, struct location named_at, GError **error);
/* The same for a copy of a file, which messages call by the original's name. */
struct stream *stream_open_as(const char *name, const char *path, struct location named_at,
                              GError **error);
bool stream_next(struct stream *stream, GError **error);
void stream_close(struct stream *stream); /* Accepts NULL. */

/* Call `read_line` for each line from the current chunk on, until it fails. The line has no ending,
 * may be changed, and lasts for the call. */
typedef bool stream_line_f(char *line, struct location at, void *data, GError **error);
bool stream_read_lines(struct stream *stream, stream_line_f *read_line, void *data, GError **error);

typedef struct stream Stream;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stream, stream_close)

#endif
