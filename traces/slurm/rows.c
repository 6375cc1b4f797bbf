#include "traces/slurm/rows.h"

#include <string.h>

#include "traces/input/timestamp.h"
#include "traces/input/value.h"

const char *const slurm_column_names[SLURM_COLUMNS + 1] = {
    "submit",    "eligible", "start",     "end",     "elapsed",    "elapsedraw",
    "suspended", "jobid",    "jobidraw",  "nnodes",  "allocnodes", "alloccpus",
    "ncpus",     "ntasks",   "alloctres", "reqtres", "allocgres",  "reqgres",
    "state",     "nodelist", "account",   "cluster", NULL};

struct field slurm_cell(const struct slurm_row *row, enum slurm_column column)
{
    return (struct field){slurm_column_names[column], row->cells[column] ? row->cells[column] : "",
                          row->at};
}

struct field slurm_cell_or(const struct slurm_row *row, enum slurm_column column,
                           enum slurm_column other)
{
    return slurm_cell(row, *slurm_cell(row, column).text || !row->cells[other] ? column : other);
}

bool slurm_cell_is_cut(struct field cell)
{
    return g_str_has_suffix(cell.text, "+");
}

bool slurm_cell_check_whole(struct field cell, GError **error)
{
    return !slurm_cell_is_cut(cell) ||
           INPUT_FAIL(error, cell.at,
                      "%s is \"%s\", which sacct has cut short; run it with -P, or widen the "
                      "column with %s%%200",
                      cell.name, SHOWN(cell.text), cell.name);
}

#define MOST_LINES_ABOVE_HEADER 50
#define MOST_CELLS 256 /* sacct has about 120 fields. */

/* What a cell is, if it is no enum slurm_column. */
enum {
    UNUSED = SLURM_COLUMNS,
    FREE_TEXT
};

static const char *const free_text_names[] = {
    "jobname",       "workdir",    "comment",     "admincomment",
    "systemcomment", "submitline", "constraints", "extra",
    "stdin",         "stdout",     "stderr",      "container",
    "licenses",      "wckey",      "reservation", NULL};

struct header {
    const char *text; /* In the stream's first chunk. */
    size_t length;
    size_t line;
    size_t count;
    unsigned columns[MOST_CELLS];
    size_t widths[MOST_CELLS]; /* All 0 between bars. */
    uint32_t present;
};

struct reader {
    struct header header;
    char *header_line;
    GPtrArray *cells;
    struct slurm_row row;
    slurm_row_f *read_row;
    void *data;
};

static void add_column(struct header *header, const char *text, size_t length, size_t width)
{
    g_autofree char *name = g_strstrip(g_strndup(text, length));
    struct field field = {.text = name};
    unsigned column = UNUSED;

    if (field_choice(field, free_text_names, &column, NULL))
        column = FREE_TEXT;
    else if (!field_choice(field, slurm_column_names, &column, NULL) ||
             header->present >> column & 1)
        column = UNUSED;
    else
        header->present |= 1U << column;
    header->widths[header->count] = width;
    header->columns[header->count++] = column;
}

static bool is_dashes(const char *line)
{
    return *line == '-' && strspn(line, "- ") == strcspn(line, "\r\n");
}

static bool read_fixed_header(struct header *header, const char *dashes)
{
    for (size_t at = 0; dashes[at] == '-' && at < header->length && header->count < MOST_CELLS;) {
        size_t width = strspn(dashes + at, "-");

        add_column(header, header->text + at, MIN(width, header->length - at), width);
        at += width + (dashes[at + width] == ' ');
    }
    return header->count > 1 &&
           header->present & (1U << SLURM_SUBMIT | 1U << SLURM_JOB_ID | 1U << SLURM_JOB_ID_RAW);
}

/* A header with other spellings or with quotes has been through a spreadsheet, and is CSV. */
static bool read_barred_header(struct header *header)
{
    for (size_t at = 0; at <= header->length && header->count < MOST_CELLS;) {
        size_t length = strcspn(header->text + at, "|\r\n");

        add_column(header, header->text + at, length, 0);
        at += length + 1;
    }
    return strcspn(header->text, "\"_") >= header->length && header->present & 1U << SLURM_SUBMIT &&
           header->present & 1U << SLURM_START &&
           header->present & (1U << SLURM_JOB_ID | 1U << SLURM_JOB_ID_RAW);
}

static bool find_header(const struct stream *stream, struct header *header)
{
    const char *line = stream->data;

    for (size_t number = 1; *line && number <= MOST_LINES_ABOVE_HEADER; number++) {
        *header = (struct header){.text = line, .length = strcspn(line, "\r\n"), .line = number};
        line += header->length;
        line += g_str_has_prefix(line, "\r\n") ? 2 : *line != '\0';
        if (memchr(header->text, '|', header->length))
            return read_barred_header(header);
        if (is_dashes(line) && read_fixed_header(header, line))
            return true;
    }
    return false;
}

bool slurm_layout_matches(const struct stream *stream)
{
    struct header header;

    return find_header(stream, &header);
}

static void take_cells(struct reader *reader, size_t first, size_t end, size_t shift)
{
    for (size_t i = first; i < end; i++)
        if (reader->header.columns[i] < SLURM_COLUMNS)
            reader->row.cells[reader->header.columns[i]] = reader->cells->pdata[i + shift];
}

/* Numbers and lengths of time are never cut: they push the rest of the line to the right. */
static void cut_fixed_line(struct reader *reader, char *line)
{
    char *line_end = line + strlen(line);

    for (size_t i = 0; i < reader->header.count; i++) {
        char *end = line + MIN(reader->header.widths[i], (size_t)(line_end - line));

        end += strcspn(end, " ");
        *end = '\0';
        g_ptr_array_add(reader->cells, g_strstrip(line));
        line = end + (end < line_end);
    }
    take_cells(reader, 0, reader->header.count, 0);
}

static bool could_be(unsigned column, const char *text)
{
    struct timestamp date;

    if (column <= SLURM_END)
        return g_strv_contains(KEYS("Unknown", "None"), text) || timestamp_parse(text, &date) ||
               (strlen(text) > 8 && !text[strspn(text, "0123456789")]);
    if (column <= SLURM_NTASKS)
        return g_ascii_isdigit(*text) || (column == SLURM_NTASKS && !*text);
    if (column <= SLURM_REQ_TRES)
        return !*text || strstr(text, "cpu=") || strstr(text, "node=");
    if (column == SLURM_STATE)
        return g_ascii_isupper(text[0]) && g_ascii_isupper(text[1]);
    return column >= SLURM_COLUMNS || *text != '/';
}

/* The cells from `first` to `end` have free text on both sides, so the extra bars may be on either.
 * Raise `*shift` to the one place, up to `extra`, where those cells have the right form. */
static bool find_shift(const struct reader *reader, size_t first, size_t end, size_t extra,
                       size_t *shift)
{
    size_t found = 0;
    bool any_used = false;

    for (size_t i = first; i < end; i++)
        any_used |= reader->header.columns[i] < SLURM_COLUMNS;
    for (size_t tried = *shift; any_used && tried <= extra && found < 2; tried++) {
        size_t i = first;

        while (i < end && could_be(reader->header.columns[i], reader->cells->pdata[i + tried]))
            i++;
        if (i == end && !found++)
            *shift = tried;
    }
    return !any_used || found == 1;
}

static bool take_cells_around_free_text(struct reader *reader, size_t extra)
{
    const struct header *header = &reader->header;
    size_t shift = 0;

    for (size_t first = 0, end = 0; first <= header->count; first = ++end) {
        while (end < header->count && header->columns[end] != FREE_TEXT)
            end++;
        if (end == header->count && !first)
            return false;
        if (end == header->count)
            shift = extra;
        else if (first && !find_shift(reader, first, end, extra, &shift))
            return false;
        take_cells(reader, first, end, shift);
    }
    return true;
}

static bool cut_barred_line(struct reader *reader, char *line, GError **error)
{
    size_t count = reader->header.count;

    for (char *bar = strchr(line, '|'); bar; line = bar + 1, bar = strchr(line, '|')) {
        *bar = '\0';
        g_ptr_array_add(reader->cells, g_strstrip(line));
    }
    g_ptr_array_add(reader->cells, g_strstrip(line));
    if (reader->cells->len == count) {
        take_cells(reader, 0, count, 0);
        return true;
    }
    if (reader->cells->len < count)
        return INPUT_FAIL(error, reader->row.at,
                          "the row has %u cells and the header %zu; the file is cut short, or a "
                          "text holds a line break. Export it again with " SACCT_ADVICE,
                          reader->cells->len, count);
    return take_cells_around_free_text(reader, reader->cells->len - count) ||
           INPUT_FAIL(error, reader->row.at,
                      "the row has %u cells and the header %zu, and it is not clear which text "
                      "holds a \"|\"; leave out the free text, as in " SACCT_ADVICE,
                      reader->cells->len, count);
}

/* Exports that were joined into one file repeat their header. */
static bool read_line(char *line, struct location at, void *data, GError **error)
{
    struct reader *reader = data;

    if (at.line <= reader->header.line || !line[strspn(line, " \t|")] || is_dashes(line) ||
        strcmp(line, reader->header_line) == 0)
        return true;
    reader->row.at = at;
    g_ptr_array_set_size(reader->cells, 0);
    if (reader->header.widths[0])
        cut_fixed_line(reader, line);
    else if (!cut_barred_line(reader, line, error))
        return false;
    return reader->read_row(&reader->row, reader->data, error);
}

bool slurm_layout_read(struct stream *stream, slurm_row_f *read_row, void *data, GError **error)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    struct reader reader = {.cells = cells, .read_row = read_row, .data = data};

    find_header(stream, &reader.header);

    g_autofree char *header_line = g_strndup(reader.header.text, reader.header.length);

    reader.header_line = header_line;
    return stream_read_lines(stream, read_line, &reader, error);
}
