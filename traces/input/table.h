/* A CSV file as people save it: any common separator, a title above the header, empty rows, and
 * column names in any order, letter case or spacing. */
#ifndef TRACES_INPUT_TABLE_H
#define TRACES_INPUT_TABLE_H

#include "traces/input/field.h"
#include "traces/input/table_header.h"

/* Find the header among the first lines, as the one of `layouts` that it matches best. The stream
 * must be at its start, and outlive the table. */
struct table *table_open_for(struct stream *stream, const struct table_layout *const *layouts,
                             size_t layout_count, size_t *which, struct table_listener listener,
                             GError **error);

/* The same, but every sign that the table is being misread is an error. */
struct table *table_open(struct stream *stream, const struct table_layout *const *layouts,
                         size_t layout_count, size_t *which, GPtrArray *warnings, GError **error);
void table_close(struct table *table); /* Accepts NULL. */

bool table_has_column(const struct table *table, unsigned column);
struct location table_location(const struct table *table); /* Of the current row, or the header. */

size_t table_row_count(const struct table *table); /* Of those read so far. */

/* Call `read_row` for each row that is not empty, until it fails. */
typedef bool table_row_f(struct table *table, void *data, GError **error);
bool table_read(struct table *table, table_row_f *read_row, void *data, GError **error);

/* Say, once and before reading, that rows often have the same cells in this mask of columns. If
 * those are the last in the file, a row may then have a note, which starts as 0. A later row that
 * ends in the same letters may come with what the reader put there, and then lacks these cells. */
void table_expect_repeats(struct table *table, uint32_t columns);
uint32_t *table_repeat_note(const struct table *table); /* Of the current row; may be NULL. */

/* A cell of the current row, trimmed; empty if the column is absent. It lasts for that row. */
struct field table_cell(const struct table *table, unsigned column);

/* The same with a decimal comma or digit grouping made plain. Fails if those are ambiguous. */
bool table_number(struct table *table, unsigned column, struct field *out, GError **error);
bool table_integer(struct table *table, unsigned column, int64_t least, int64_t most, int64_t *out,
                   GError **error);
bool table_time_ms(struct table *table, unsigned column, int64_t *out, GError **error);

/* A fast path for the commonest times, such as 12.5. If it returns false, use table_time_ms(). */
bool table_plain_time_ms(const struct table *table, unsigned column, int64_t *out);

/* Copy the cells of a mask of columns, each with its NUL; return the size, or 0 if too large. */
size_t table_join_cells(const struct table *table, uint32_t columns, char *text, size_t room);

/* Append text as one cell. What a spreadsheet would run as a formula gets a leading apostrophe,
 * which table_text() takes off again. */
void csv_append_text(GString *row, const char *text);
const char *table_text(const struct table *table, unsigned column);

typedef struct table Table;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_close)

#endif
