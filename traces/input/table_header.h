/* Finds the header line of a CSV file, its separator, and which column is which. */
#ifndef TRACES_INPUT_TABLE_HEADER_H
#define TRACES_INPUT_TABLE_HEADER_H

#include "traces/input/table.h"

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
