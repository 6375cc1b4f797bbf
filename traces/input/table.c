#include "traces/input/table.h"

#include <csv.h>
#include <string.h>

#include "traces/input/number_style.h"
#include "traces/input/row_tails.h"

#define MAX_ROW_BYTES 1048576
#define MOST_PLAIN_DIGITS 15
#define FORMULA_STARTS "=+-@\t\r"

struct table {
    struct stream *stream;
    const struct table_layout *layout;
    struct table_header header;
    struct table_listener listener;
    struct number_style style;

    size_t line;         /* Where the current row starts. */
    size_t lines_within; /* Line breaks in its quoted cells. */
    bool after_carriage_return;
    bool accepts_short_rows;
    bool warned_of_short_row;
    bool within_row; /* libcsv holds the start of a row. */

    size_t row_count;
    size_t cell_count;
    size_t filled_cells; /* Up to the last that is not empty. */
    size_t used;
    char *cells[TABLE_MAX_COLUMNS];
    size_t sizes[TABLE_MAX_COLUMNS];
    char empty[STREAM_SPARE_BYTES];
    char *text; /* The cells of one row, each with its NUL. */

    struct row_tails *tails; /* NULL unless the cells after the head are expected to repeat. */
    size_t head_cells;
    uint32_t *note;

    table_row_f *read_row;
    void *data;
    GError *error;
};

struct table *table_open_for(struct stream *stream, const struct table_layout *const *layouts,
                             size_t layout_count, size_t *which, struct table_listener listener,
                             GError **error)
{
    g_autoptr(Table) table = g_new0(struct table, 1);

    if (!table_header_find(stream, layouts, layout_count, &table->header, listener, error))
        return NULL;
    *which = table->header.layout;
    table->stream = stream;
    table->layout = layouts[*which];
    table->listener = listener;
    table->line = table->header.line;
    table->style.comma_is_decimal = table->header.separator == ';';
    table->text = g_malloc(MAX_ROW_BYTES + STREAM_SPARE_BYTES);
    for (size_t i = 0; i < TABLE_MAX_COLUMNS; i++)
        table->cells[i] = table->empty;
    return g_steal_pointer(&table);
}

static bool refuse(void *data, struct table_doubt doubt, GError **error)
{
    (void)data;
    return INPUT_FAIL(error, doubt.at, "%s", doubt.problem);
}

struct table *table_open(struct stream *stream, const struct table_layout *const *layouts,
                         size_t layout_count, size_t *which, GPtrArray *warnings, GError **error)
{
    return table_open_for(stream, layouts, layout_count, which,
                          (struct table_listener){warnings, refuse, NULL}, error);
}

void table_close(struct table *table)
{
    if (!table)
        return;
    g_clear_pointer(&table->header.column_of_cell, g_byte_array_unref);
    g_free(table->tails);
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

size_t table_row_count(const struct table *table)
{
    return table->row_count;
}

void table_expect_repeats(struct table *table, uint32_t columns)
{
    const GByteArray *of_cell = table->header.column_of_cell;
    bool in_tail = false;
    size_t head_cells = 0;

    for (size_t i = 0; i < of_cell->len; i++) {
        if (of_cell->data[i] == UNUSED_CELL)
            continue;
        if (columns >> of_cell->data[i] & 1)
            in_tail = true;
        else if (in_tail)
            return;
        else
            head_cells = i + 1;
    }
    table->head_cells = head_cells;
    table->tails = row_tails_create();
}

uint32_t *table_repeat_note(const struct table *table)
{
    return table->note;
}

static void refuse_long_row(struct table *table)
{
    if (!table->error)
        input_set_error(&table->error, table_location(table),
                        "the row is longer than the limit of 1 MiB; is a closing quote missing?");
}

static inline char *trim(char *cell, size_t *size)
{
    while (*size && (unsigned char)cell[*size - 1] <= ' ')
        --*size;
    for (; *size && (unsigned char)*cell <= ' '; --*size)
        cell++;
    cell[*size] = '\0';
    return cell;
}

static void add_cell(struct table *table, char *cell, size_t size)
{
    const GByteArray *columns = table->header.column_of_cell;
    size_t index = table->cell_count++;

    cell = trim(cell, &size);
    if (size)
        table->filled_cells = index + 1;
    if (index < columns->len && columns->data[index] != UNUSED_CELL) {
        table->cells[columns->data[index]] = cell;
        table->sizes[columns->data[index]] = size;
    }
}

static void take_parsed_cell(void *bytes, size_t size, void *data)
{
    struct table *table = data;
    char *cell = table->text + table->used;

    if (size >= MAX_ROW_BYTES - table->used) {
        refuse_long_row(table);
        return;
    }
    for (size_t i = 0; i < size; i++) {
        cell[i] = ((const char *)bytes)[i];
        table->lines_within += cell[i] == '\n';
    }
    table->used += size + 1;
    add_cell(table, cell, size);
}

/* People leave empty cells off the end of a row. But a row that lacks a needed cell, or with
 * which the file breaks off, has more likely lost it. */
static bool fill_short_row(struct table *table, bool ends_the_file)
{
    const GByteArray *columns = table->header.column_of_cell;
    uint32_t missing = 0;

    for (size_t i = table->cell_count; i < columns->len; i++) {
        if (columns->data[i] == UNUSED_CELL)
            continue;
        table->cells[columns->data[i]] = table->empty;
        table->sizes[columns->data[i]] = 0;
        missing |= 1U << columns->data[i];
    }

    bool breaks_off = ends_the_file && !table->warned_of_short_row;
    bool is_doubtful = missing & ~(breaks_off ? 0 : table->layout->omissible);

    if (!missing || table->accepts_short_rows || (!is_doubtful && table->warned_of_short_row))
        return true;

    struct phrase found = phrase_printf("the row has %s and the header %u",
                                        COUNTED(table->cell_count, "cell"), columns->len);

    if (!is_doubtful) {
        input_warn(table->listener.warnings, table_location(table),
                   "%s; here and below, missing cells count as empty", found.text);
        return table->warned_of_short_row = true;
    }

    struct phrase problem = phrase_printf(
        "%s, so it has no %s; %s", found.text, table->layout->columns[__builtin_ctz(missing)],
        breaks_off ? "is the file cut short? If not, write every cell"
                   : "write every cell, even an empty one");

    return table->accepts_short_rows = table->listener.settle(
               table->listener.data,
               (struct table_doubt){table_location(table), "short-rows", problem.text,
                                    "missing cells count as empty"},
               &table->error);
}

static void deliver_row(struct table *table, bool ends_the_file)
{
    const GByteArray *columns = table->header.column_of_cell;

    if (table->filled_cells > columns->len) {
        input_set_error(
            &table->error, table_location(table),
            "the row has %zu cells and the header %u; quote any cell that holds a \"%c\"",
            table->cell_count, columns->len, table->header.separator);
        return;
    }
    if (table->cell_count < columns->len && !fill_short_row(table, ends_the_file))
        return;
    table->row_count++;
    table->read_row(table, table->data, &table->error);
}

static void take_row(int ending, void *data)
{
    struct table *table = data;
    bool second_half_of_crlf = ending == '\n' && table->after_carriage_return && !table->cell_count;

    if (table->filled_cells && !table->error)
        deliver_row(table, ending < 0);
    table->line += table->lines_within + !second_half_of_crlf;
    table->after_carriage_return = ending == '\r';
    table->within_row = false;
    table->lines_within = table->cell_count = table->filled_cells = table->used = 0;
}

static void refuse_quote(struct table *table)
{
    if (!table->error)
        input_set_error(&table->error, table_location(table),
                        "a quote is out of place or never closed; quote the whole cell, and double "
                        "any quote within it");
}

/* As memchr(), for a byte that is sure to come. Cells are so short that the call would cost more
 * than the search. */
static inline char *find_byte(char *text, char byte)
{
    const uint64_t ones = UINT64_MAX / UINT8_MAX;

    for (uint64_t word = 0;; text += sizeof word) {
        memcpy(&word, text, sizeof word);
        word = GUINT64_FROM_LE(word) ^ ones * (unsigned char)byte;
        word = (word - ones) & ~word & ones << 7;
        if (word)
            return text + __builtin_ctzll(word) / 8;
    }
}

/* Cut cells off the line until the row has `most`. `end` holds a separator. Returns the rest. */
static inline char *cut_cells(struct table *table, char *line, const char *end, size_t most)
{
    const guint8 *columns = table->header.column_of_cell->data;
    size_t column_count = table->header.column_of_cell->len;
    char separator = table->header.separator;
    size_t index = table->cell_count;
    size_t filled = table->filled_cells;

    for (; line <= end && index < most; index++) {
        char *cell = line;
        char *cell_end = find_byte(cell, separator);
        size_t size = (size_t)(cell_end - cell);

        line = cell_end + 1;
        cell = trim(cell, &size);
        filled = size ? index + 1 : filled;
        if (index < column_count && columns[index] != UNUSED_CELL) {
            table->cells[columns[index]] = cell;
            table->sizes[columns[index]] = size;
        }
    }
    table->cell_count = index;
    table->filled_cells = filled;
    return line;
}

static void cut_tail(struct table *table, char *tail, const char *end)
{
    size_t column_count = table->header.column_of_cell->len;

    if (table->tails)
        table->note = row_tails_find(table->tails, tail, (size_t)(end - tail));
    if (table->note && *table->note) {
        table->cell_count = table->filled_cells = column_count;
        return;
    }
    cut_cells(table, tail, end, SIZE_MAX);
    /* A row that is short, or that may be empty, needs its checks every time. */
    if (table->cell_count < column_count || table->filled_cells <= table->head_cells)
        table->note = NULL;
}

/* A whole line without a quote needs no parser. That is nearly every line of a trace, and cutting
 * it in place costs a tenth as much. */
static void cut_plain_line(struct table *table, char *line, size_t length)
{
    char ending = line[length];
    char *end = line + length;

    /* A separator in place of the line ending closes the last cell. */
    *end = table->header.separator;
    if (length && (line = cut_cells(table, line, end, table->head_cells)) <= end)
        cut_tail(table, line, end);
    take_row(ending, table);
    table->note = NULL;
}

static void read_chunk(struct table *table, struct csv_parser *parser, char *at)
{
    while (*at && !table->error) {
        size_t length = strcspn(at, "\"\r\n");

        if (!table->within_row && at[length] && at[length] != '"') {
            cut_plain_line(table, at, length++);
        } else {
            length += strcspn(at + length, "\r\n");
            length += at[length] != '\0';
            table->within_row = true;
            if (csv_parse(parser, at, length, take_parsed_cell, take_row, table) != length)
                refuse_quote(table);
            if (csv_get_buffer_size(parser) > MAX_ROW_BYTES)
                refuse_long_row(table);
        }
        at += length;
    }
}

bool table_read(struct table *table, table_row_f *read_row, void *data, GError **error)
{
    struct stream *stream = table->stream;
    struct csv_parser parser;

    table->read_row = read_row;
    table->data = data;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)table->header.separator);
    if (table->layout->open_ended && table->header.separator == '|' && table->header.end &&
        stream->data[table->header.end - 1] != '"')
        csv_set_quote(&parser, '\0');
    for (size_t skip = table->header.end; stream->size && !table->error; skip = 0) {
        read_chunk(table, &parser, stream->data + skip);
        if (!table->error)
            stream_next(stream, &table->error);
    }
    if (!table->error && csv_fini(&parser, take_parsed_cell, take_row, table) != 0)
        refuse_quote(table);
    csv_free(&parser);
    if (!table->error && table->style.comma_is_decimal && table->style.point.doubtful_line &&
        !table->style.point.certain_line)
        table->listener.settle(
            table->listener.data,
            (struct table_doubt){{stream->path, table->style.point.doubtful_line},
                                 "digit-grouping",
                                 "a number like 7.200 may be 7.2 or, as is usual between "
                                 "semicolons, 7200; save the file without grouping",
                                 "a point is a decimal point"},
            &table->error);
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

/* Returns where the digits end. */
static inline const char *add_digits(const char *text, int64_t *number)
{
    for (unsigned digit; (digit = (unsigned)*text - '0') < 10; text++)
        *number = *number * 10 + digit;
    return text;
}

bool table_plain_time_ms(const struct table *table, unsigned column, int64_t *out)
{
    static const int64_t ms_per_last_digit[] = {1000, 100, 10, 1};
    const char *text = table->cells[column];
    size_t size = table->sizes[column];
    int64_t digits = 0;

    if (!size || size > MOST_PLAIN_DIGITS)
        return false;

    const char *point = add_digits(text, &digits);
    const char *end =
        *point == '.' && table->style.trusts_point ? add_digits(point + 1, &digits) : point;
    size_t decimals = end == point ? 0 : (size_t)(end - point - 1);

    if (end != text + size || end == point + 1 || decimals >= G_N_ELEMENTS(ms_per_last_digit))
        return false;
    *out = digits * ms_per_last_digit[decimals];
    return *out <= TIME_LIMIT_MS;
}

size_t table_join_cells(const struct table *table, uint32_t columns, char *text, size_t room)
{
    size_t used = 0;

    for (columns &= table->header.present; columns; columns &= columns - 1) {
        int column = __builtin_ctz(columns);

        if (used + table->sizes[column] + STREAM_SPARE_BYTES > room)
            return 0;
        /* A whole block is quicker than an exact copy; every buffer has one to spare. */
        if (table->sizes[column] < STREAM_SPARE_BYTES)
            memcpy(text + used, table->cells[column], STREAM_SPARE_BYTES);
        else
            memcpy(text + used, table->cells[column], table->sizes[column] + 1);
        used += table->sizes[column] + 1;
    }
    return used;
}

bool table_time_ms(struct table *table, unsigned column, int64_t *out, GError **error)
{
    struct field field;

    if (table_plain_time_ms(table, column, out))
        return true;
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
