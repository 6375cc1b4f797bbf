#include "traces/input/stream.h"

#include <errno.h>
#include <string.h>
#include <zlib.h>

#define STREAM_MAX_LINE_BYTES 1048576

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define GZIP_FIRST_BYTE 0x1F
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

/* zlib's gzread() would do, but it drops without a word whatever follows the last member. */
struct gunzip {
    z_stream state;
    bool between_members;
    unsigned char input[STREAM_CHUNK_BYTES];
};

static bool start_gunzip(struct stream *stream, GError **error)
{
    if (ungetc(getc(stream->file), stream->file) != GZIP_FIRST_BYTE)
        return true;
    stream->gunzip = g_new0(struct gunzip, 1);
    return inflateInit2(&stream->gunzip->state, GZIP_WINDOW_BITS) == Z_OK ||
           INPUT_FAIL(error, ((struct location){stream->path, 0}),
                      "no memory is left to unpack it");
}

/* Fill the buffer, unless the file ends first. Returns what is wrong, or NULL. */
static const char *gunzip_chunk(struct stream *stream)
{
    struct gunzip *gunzip = stream->gunzip;
    z_stream *state = &gunzip->state;

    state->next_out = (unsigned char *)stream->buffer;
    state->avail_out = STREAM_CHUNK_BYTES;
    for (stream->size = 0; state->avail_out; stream->size = STREAM_CHUNK_BYTES - state->avail_out) {
        if (!state->avail_in) {
            state->next_in = gunzip->input;
            state->avail_in = (uInt)fread(gunzip->input, 1, sizeof gunzip->input, stream->file);
        }
        if (gunzip->between_members) {
            if (!state->avail_in)
                break;
            if (!*state->next_in || g_ascii_isspace(*state->next_in)) { /* Padding. */
                state->next_in++;
                state->avail_in--;
                continue;
            }
            if (*state->next_in != GZIP_FIRST_BYTE)
                return "followed by bytes that are not gzipped, and would be lost; gzip them too "
                       "before you append them";
            inflateReset(state);
        }

        int code = inflate(state, Z_NO_FLUSH);

        if (code != Z_OK && code != Z_STREAM_END)
            return code == Z_BUF_ERROR ? "truncated; get the whole file again"
                                       : "damaged; get the whole file again";
        gunzip->between_members = code == Z_STREAM_END;
    }
    return NULL;
}

struct stream *stream_open(const char *path, struct location named_at, GError **error)
{
    return stream_open_as(path, path, named_at, error);
}

struct stream *stream_open_as(const char *name, const char *path, struct location named_at,
                              GError **error)
{
    g_autoptr(Stream) stream = g_new0(struct stream, 1);

    stream->path = name;
    stream->buffer = g_malloc(STREAM_CHUNK_BYTES + STREAM_SPARE_BYTES);
    stream->file = fopen(path, "rb");
    if (!stream->file) {
        input_set_error(error, named_at, "cannot open %s: %s", path, g_strerror(errno));
        return NULL;
    }
    if (!start_gunzip(stream, error) || !stream_next(stream, error))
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
    const char *problem = NULL;

    if (stream->gunzip)
        problem = gunzip_chunk(stream);
    else
        stream->size = fread(stream->buffer, 1, STREAM_CHUNK_BYTES, stream->file);
    stream->data = stream->buffer;
    stream->buffer[stream->size] = '\0';
    if (ferror(stream->file))
        return INPUT_FAIL(error, at, "cannot be read: %s", g_strerror(errno));
    if (problem)
        return INPUT_FAIL(error, at, "the gzip data is %s", problem);
    if (strlen(stream->buffer) != stream->size)
        return INPUT_FAIL(error, at,
                          "holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8 text");
    return true;
}

bool stream_read_lines(struct stream *stream, stream_line_f *read_line, void *data, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    struct location at = {stream->path, 1};
    char previous_ending = '\0';

    while (stream->size) {
        for (const char *text = stream->data; *text; text++) {
            size_t length = strcspn(text, "\r\n");

            g_string_append_len(line, text, (gssize)length);
            if (line->len > STREAM_MAX_LINE_BYTES)
                return INPUT_FAIL(error, at, "the line is longer than the limit of 1 MiB");
            text += length;
            if (!*text)
                break;
            if (line->len || previous_ending != '\r' || *text != '\n') {
                if (!read_line(line->str, at, data, error))
                    return false;
                at.line++;
            }
            previous_ending = *text;
            g_string_truncate(line, 0);
        }
        if (!stream_next(stream, error))
            return false;
    }
    return !line->len || read_line(line->str, at, data, error);
}

void stream_close(struct stream *stream)
{
    if (!stream)
        return;
    if (stream->file)
        (void)fclose(stream->file);
    if (stream->gunzip)
        inflateEnd(&stream->gunzip->state);
    g_free(stream->gunzip);
    g_free(stream->buffer);
    g_free(stream);
}
