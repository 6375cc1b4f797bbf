#include "traces/kube/nodes/last_node.h"

#include <string.h>

#include "traces/input/value.h"

#define LONGEST_MARK 16
/* The last byte of all that YAML counts as a line break. To count too many is safe. */
#define LINE_BREAKS "\n\r\x85\xA8\xA9"

/* A Node has its allocatable or its capacity, unless an alias of YAML stands for them. */
static bool has_mark(const char *text)
{
    return text_contains_any(text, KEYS("allocatable", "\"capacity\"", "capacity:", "ResourceSlice",
                                        "DeviceClass", "DeviceTaintRule", ": *"));
}

bool last_node_line(struct stream *stream, size_t *line, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t lines = 1;

    for (*line = 0; stream->size;) {
        /* The end of the last chunk stays, since a mark may lie across the two. */
        g_string_erase(text, 0, (gssize)(text->len - MIN(text->len, LONGEST_MARK)));
        g_string_append_len(text, stream->data, (gssize)stream->size);
        for (const char *at = stream->data; (at = strpbrk(at, LINE_BREAKS)); at++)
            lines++;
        if (has_mark(text->str))
            *line = lines;
        if (!stream_next(stream, error))
            return false;
    }
    return true;
}
