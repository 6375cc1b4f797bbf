#include "traces/input/stream.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

struct stream *stream_open(const char *path, struct location named_at, GError **error)
{
    g_autoptr(Stream) stream = g_new0(struct stream, 1);

    stream->path = path;
    stream->buffer = g_malloc(STREAM_CHUNK_BYTES + STREAM_SPARE_BYTES);
    stream->file = gzopen(path, "rb");
    if (!stream->file) {
        input_set_error(error, named_at, "cannot open %s: %s", path, g_strerror(errno));
        return NULL;
    }
    if (!stream_next(stream, error))
        return NULL;
    if (g_str_has_prefix(stream->data, BYTE_ORDER_MARK)) {
        stream->data += strlen(BYTE_ORDER_MARK);
        stream->size -= strlen(BYTE_ORDER_MARK);
    }
    return g_steal_pointer(&stream);
}

bool stream_next(struct stream *stream, GError **error)
{
    struct location at = {stream->path, 0};
    int size = gzread(stream->file, stream->buffer, STREAM_CHUNK_BYTES);
    int code = Z_OK;

    gzerror(stream->file, &code);
    if (code == Z_ERRNO)
        return INPUT_FAIL(error, at, "cannot be read: %s", g_strerror(errno));
    if (code != Z_OK || size < 0)
        return INPUT_FAIL(error, at, "the gzip data is %s; get the whole file again",
                          code == Z_BUF_ERROR ? "truncated" : "damaged");
    stream->data = stream->buffer;
    stream->size = (size_t)size;
    stream->buffer[size] = '\0';
    if (strlen(stream->buffer) != stream->size)
        return INPUT_FAIL(error, at,
                          "holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8 text");
    return true;
}

void stream_close(struct stream *stream)
{
    if (!stream)
        return;
    if (stream->file)
        gzclose(stream->file);
    g_free(stream->buffer);
    g_free(stream);
}
