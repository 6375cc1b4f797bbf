/* The columns that a kind of CSV file has, and the search for them in a file's header line. */
#ifndef TRACES_INPUT_TABLE_HEADER_H
#define TRACES_INPUT_TABLE_HEADER_H

#include <stdint.h>

#include "traces/input/stream.h"

#define TABLE_MAX_COLUMNS 32

/* Other names that people give a column. A table that has such a name in place of the column would
 * be misread, and is refused. */
struct column_alias {
    unsigned column;
    const char *pattern; /* A regular expression for the name in lower case, without underscores. */
    const char *advice;  /* Or NULL, for renaming it. */
};

struct table_layout {
    const char *name;           /* "a native trace" */
    const char *const *columns; /* NULL-terminated, in lower case. Their indexes name them below. */
    unsigned column_count;      /* If not 0, `columns` is so long, with NULL for those it lacks. */
    bool open_ended; /* Unknown columns get no warning. With "|" as the separator, quotes are plain
                        text unless the header is quoted. */
    uint32_t required;  /* Mask of the columns by which a header is recognised. */
    uint32_t omissible; /* Mask of the columns that a row may leave off its end. */
    uint32_t exact;     /* Mask of the columns for which a similar name is not taken as a typo. */
    const struct column_alias *aliases; /* Ended by one without a pattern. May be NULL. */
    /* For a table that is published without its header: that header, and a regular expression for
     * a row in lower case, with line breaks between its cells. */
    const char *implied_header;
    const char *first_row;
};

/* A sign that the table is being misread. The members are as for loader_refuse_unless_ignored(). */
struct table_doubt {
    struct location at;
    const char *name;
    const char *problem;
    const char *effect;
};

struct table_listener {
    GPtrArray *warnings;
    bool (*settle)(void *data, struct table_doubt doubt, GError **error); /* True to read on. */
    void *data;
};

#define UNUSED_CELL UINT8_MAX

struct table_header {
    size_t layout;
    char separator;
    size_t line;
    size_t end;       /* Offset of its line ending in the stream's first chunk; 0 if implied. */
    uint32_t present; /* Mask of the layout's columns. */
    GByteArray *column_of_cell; /* The caller frees it, also after a failure. */
};

bool table_header_find(const struct stream *stream, const struct table_layout *const *layouts,
                       size_t layout_count, struct table_header *out,
                       struct table_listener listener, GError **error);

#endif
