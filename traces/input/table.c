#include "traces/input/table.h"

#include <csv.h>
#include <string.h>

#include "traces/input/number_style.h"
#include "traces/input/table_header.h"

#define MAX_ROW_BYTES 1048576
#define FORMULA_STARTS "=+-@\t\r"

struct table {
    struct stream *stream;
    const struct table_layout *layout;
    struct table_header header;
    GPtrArray *warnings;
    struct number_style style;

    size_t line;         /* Where the current row starts. */
    size_t lines_within; /* Line breaks in its quoted cells. */
    bool after_carriage_return;
    bool warned_of_short_row;
    bool row_has_text;
    size_t cell_count;
    size_t last_filled_cell;
    size_t used;
    char *cells[TABLE_MAX_COLUMNS];
    char empty[1];
    char *text; /* The cells of one row, each with its NUL. */

    table_row_f *read_row;
    void *data;
    GError *error;
};

struct table *table_open(struct stream *stream, const struct table_layout *const *layouts,
                         size_t layout_count, size_t *which, GPtrArray *warnings, GError **error)
{
    g_autoptr(Table) table = g_new0(struct table, 1);

    if (!table_header_find(stream, layouts, layout_count, &table->header, warnings, error))
        return NULL;
    *which = table->header.layout;
    table->stream = stream;
    table->layout = layouts[*which];
    table->warnings = warnings;
    table->line = table->header.line;
    table->style.comma_is_decimal = table->header.separator == ';';
    table->text = g_malloc(MAX_ROW_BYTES);
    for (size_t i = 0; i < TABLE_MAX_COLUMNS; i++)
        table->cells[i] = table->empty;
    return g_steal_pointer(&table);
}

void table_close(struct table *table)
{
    if (!table)
        return;
    g_clear_pointer(&table->header.column_of_cell, g_byte_array_unref);
    g_free(table->text);
    g_free(table);
}

bool table_has_column(const struct table *table, unsigned column)
{
    return table->header.present >> column & 1;
}

struct location table_location(const struct table *table)
{
    return (struct location){table->stream->path, table->line};
}

static void refuse_long_row(struct table *table)
{
    if (!table->error)
        input_set_error(&table->error, table_location(table),
                        "the row is longer than the limit of 1 MiB; is a closing quote missing?");
}

static void take_cell(void *bytes, size_t size, void *data)
{
    struct table *table = data;
    const char *from = bytes;
    size_t index = table->cell_count++;
    const GByteArray *columns = table->header.column_of_cell;
    char *cell = table->text + table->used;
    bool has_control = false;

    if (size >= MAX_ROW_BYTES - table->used) {
        refuse_long_row(table);
        return;
    }
    for (size_t i = 0; i < size; i++) {
        cell[i] = from[i];
        has_control |= (unsigned char)from[i] <= ' ';
    }
    cell[size] = '\0';
    table->used += size + 1;
    if (has_control) {
        for (const char *at = strchr(cell, '\n'); at; at = strchr(at + 1, '\n'))
            table->lines_within++;
        g_strstrip(cell);
    }
    if (*cell) {
        table->row_has_text = true;
        table->last_filled_cell = index;
    }
    if (index < columns->len && columns->data[index] != UNUSED_CELL)
        table->cells[columns->data[index]] = cell;
}

static void deliver_row(struct table *table)
{
    const GByteArray *columns = table->header.column_of_cell;

    if (table->last_filled_cell >= columns->len) {
        input_set_error(
            &table->error, table_location(table),
            "the row has %zu cells and the header %u; quote any cell that holds a \"%c\"",
            table->cell_count, columns->len, table->header.separator);
        return;
    }
    for (size_t i = table->cell_count; i < columns->len; i++) {
        if (columns->data[i] == UNUSED_CELL)
            continue;
        table->cells[columns->data[i]] = table->empty;
        if (!table->warned_of_short_row)
            input_warn(table->warnings, table_location(table),
                       "the row has %zu cells and the header %u; here and below, missing cells "
                       "count as empty",
                       table->cell_count, columns->len);
        table->warned_of_short_row = true;
    }
    table->read_row(table, table->data, &table->error);
}

static void take_row(int ending, void *data)
{
    struct table *table = data;
    bool second_half_of_crlf = ending == '\n' && table->after_carriage_return && !table->cell_count;

    if (table->row_has_text && !table->error)
        deliver_row(table);
    table->line += table->lines_within + !second_half_of_crlf;
    table->after_carriage_return = ending == '\r';
    table->row_has_text = false;
    table->lines_within = table->cell_count = table->used = 0;
}

static void refuse_quote(struct table *table)
{
    if (!table->error)
        input_set_error(&table->error, table_location(table),
                        "a quote is out of place or never closed; quote the whole cell, and double "
                        "any quote within it");
}

bool table_read(struct table *table, table_row_f *read_row, void *data, GError **error)
{
    struct stream *stream = table->stream;
    struct csv_parser parser;

    table->read_row = read_row;
    table->data = data;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)table->header.separator);
    for (size_t skip = table->header.end; stream->size && !table->error; skip = 0) {
        size_t size = stream->size - skip;

        if (csv_parse(&parser, stream->data + skip, size, take_cell, take_row, table) != size)
            refuse_quote(table);
        if (csv_get_buffer_size(&parser) > MAX_ROW_BYTES)
            refuse_long_row(table);
        if (!table->error)
            stream_next(stream, &table->error);
    }
    if (!table->error && csv_fini(&parser, take_cell, take_row, table) != 0)
        refuse_quote(table);
    csv_free(&parser);
    if (!table->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&table->error));
    return false;
}

struct field table_cell(const struct table *table, unsigned column)
{
    return (struct field){table->layout->columns[column], table->cells[column],
                          table_location(table)};
}

bool table_number(struct table *table, unsigned column, struct field *out, GError **error)
{
    *out = table_cell(table, column);
    return number_style_normalise(&table->style, *out, table->cells[column], error);
}

bool table_integer(struct table *table, unsigned column, int64_t least, int64_t most, int64_t *out,
                   GError **error)
{
    struct field field;

    return table_number(table, column, &field, error) &&
           field_integer(field, least, most, out, error);
}

bool table_time_ms(struct table *table, unsigned column, int64_t *out, GError **error)
{
    struct field field;

    return table_number(table, column, &field, error) && field_time_ms(field, out, error);
}

static bool looks_like_formula(const char *text)
{
    text += strspn(text, "'");
    return *text && strchr(FORMULA_STARTS, *text);
}

const char *table_text(const struct table *table, unsigned column)
{
    const char *text = table->cells[column];

    return text + (*text == '\'' && looks_like_formula(text));
}

void csv_append_text(GString *row, const char *text)
{
    g_autofree char *guarded = looks_like_formula(text) ? g_strconcat("'", text, NULL) : NULL;

    if (guarded)
        text = guarded;
    if (!strpbrk(text, ",;\"\t\r\n")) {
        g_string_append(row, text);
        return;
    }

    size_t start = row->len;
    size_t size = csv_write(NULL, 0, text, strlen(text));

    g_string_set_size(row, start + size);
    csv_write(row->str + start, size, text, strlen(text));
}
