#include "traces/input/table_header.h"

#include <csv.h>
#include <string.h>

#include "traces/input/nearest.h"

#define MOST_LINES_ABOVE_HEADER 50

/* "GPU Spec" and "gpu-spec" both become "gpu_spec". */
static void add_name(void *cell, size_t size, void *names)
{
    char *name = g_ascii_strdown(size ? cell : "", (gssize)size);

    g_ptr_array_add(names, g_strdelimit(g_strstrip(name), " -", '_'));
}

static GPtrArray *split_names(const char *line, size_t length, char separator)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    struct csv_parser parser;

    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_parse(&parser, line, length, add_name, NULL, names);
    csv_fini(&parser, add_name, NULL, names);
    csv_free(&parser);
    return names;
}

/* Underscores are ignored, so that "NumGpu" is "num_gpu". */
static bool same_column(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "_");
        b += strspn(b, "_");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static unsigned find_column(const struct table_layout *layout, const char *name)
{
    for (unsigned column = 0; layout->columns[column]; column++)
        if (same_column(layout->columns[column], name))
            return column;
    return UNUSED_CELL;
}

static uint32_t columns_among(const struct table_layout *layout, const GPtrArray *names)
{
    uint32_t present = 0;

    for (guint i = 0; i < names->len; i++) {
        unsigned column = find_column(layout, names->pdata[i]);

        if (column != UNUSED_CELL)
            present |= 1U << column;
    }
    return present;
}

/* A header that has all the required columns beats any that has not; then the most columns. */
static int score(const struct table_layout *layout, uint32_t present)
{
    return __builtin_popcount(present) + (layout->required & ~present ? 0 : TABLE_MAX_COLUMNS);
}

static int find_best_line(const struct stream *stream, const struct table_layout *const *layouts,
                          size_t layout_count, struct table_header *best, GPtrArray **best_names)
{
    const char *line = stream->data;
    int best_score = 0;

    for (size_t number = 1;
         *line && number <= MOST_LINES_ABOVE_HEADER && best_score <= TABLE_MAX_COLUMNS; number++) {
        size_t length = strcspn(line, "\r\n");

        for (const char *separator = ",;\t|"; *separator; separator++) {
            g_autoptr(GPtrArray) names = split_names(line, length, *separator);

            for (size_t i = 0; i < layout_count; i++) {
                uint32_t present = columns_among(layouts[i], names);

                if (score(layouts[i], present) <= best_score)
                    continue;
                best_score = score(layouts[i], present);
                *best = (struct table_header){
                    i, *separator, number, (size_t)(line - stream->data) + length, present, NULL};
                g_clear_pointer(best_names, g_ptr_array_unref);
                *best_names = g_ptr_array_ref(names);
            }
        }
        line += length;
        line += line[0] == '\r' && line[1] == '\n' ? 2 : *line != '\0';
    }
    return best_score;
}

/* The absent column that an unknown name is probably a slip for, or NULL. */
static const char *probably_meant(const struct table_layout *layout, uint32_t present,
                                  const char *name)
{
    for (unsigned column = 0; layout->columns[column]; column++) {
        const char *known = layout->columns[column];

        if (!(present & 1U << column) &&
            edit_distance(name, known) <= (strlen(known) > 6 ? 2U : 1U))
            return known;
    }
    return NULL;
}

static bool map_columns(const struct table_layout *layout, const GPtrArray *names,
                        struct table_header *header, struct location at, GPtrArray *warnings,
                        GError **error)
{
    g_autoptr(GString) ignored = g_string_new(NULL);
    uint32_t seen = 0;

    header->column_of_cell = g_byte_array_new();
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        guint8 column = (guint8)find_column(layout, name);

        g_byte_array_append(header->column_of_cell, &column, 1);
        if (column != UNUSED_CELL) {
            if (seen & 1U << column)
                return INPUT_FAIL(error, at, "the column \"%s\" appears twice; keep one",
                                  SHOWN(name));
            seen |= 1U << column;
        } else if (*name && !layout->open_ended) {
            const char *meant = probably_meant(layout, header->present, name);

            if (meant)
                return INPUT_FAIL(error, at,
                                  "unknown column \"%s\". Did you mean \"%s\"? If not, give it a "
                                  "less similar name",
                                  SHOWN(name), meant);
            g_string_append_printf(ignored, "%s\"%s\"", ignored->len ? ", " : "", SHOWN(name));
        }
    }
    for (unsigned column = 0; layout->columns[column]; column++)
        if (layout->required & ~header->present & 1U << column)
            return INPUT_FAIL(error, at, "the header has no column \"%s\", which %s needs",
                              layout->columns[column], layout->name);
    if (ignored->len)
        input_warn(warnings, at, "ignoring columns that %s does not have: %s", layout->name,
                   ignored->str);
    return true;
}

static bool refuse_unknown_format(const struct stream *stream,
                                  const struct table_layout *const *layouts, size_t layout_count,
                                  GError **error)
{
    g_autoptr(GString) expected = g_string_new(NULL);
    g_autofree char *first_line = g_strndup(stream->data, strcspn(stream->data, "\r\n"));

    for (size_t i = 0; i < layout_count; i++) {
        const char *lead = " (";

        g_string_append_printf(expected, "%s%s", i ? ", or " : "", layouts[i]->name);
        for (unsigned column = 0; layouts[i]->columns[column]; column++) {
            if (layouts[i]->required & 1U << column) {
                g_string_append_printf(expected, "%s%s", lead, layouts[i]->columns[column]);
                lead = ", ";
            }
        }
        g_string_append_c(expected, ')');
    }
    if (!stream->size)
        return INPUT_FAIL(error, ((struct location){stream->path, 1}),
                          "the file is empty; expected the header of %s", expected->str);
    return INPUT_FAIL(error, ((struct location){stream->path, 1}),
                      "found \"%s\"; expected the header of %s", SHOWN(first_line), expected->str);
}

/* A title is skipped without a word, but not what may be data. */
static void warn_of_rows_above(const struct stream *stream, const struct table_header *header,
                               guint width, GPtrArray *warnings)
{
    for (const char *line = stream->data; width > 1;) {
        size_t length = strcspn(line, "\r\n");

        if (line + length >= stream->data + header->end)
            return;

        g_autoptr(GPtrArray) cells = split_names(line, length, header->separator);
        guint filled = 0;

        for (guint i = 0; i < cells->len; i++)
            filled += *(const char *)cells->pdata[i] != '\0';
        if (cells->len == width && 2 * filled > width)
            input_warn(warnings, (struct location){stream->path, header->line},
                       "the header is on this line, and rows above it are skipped although they "
                       "look like data");
        line += length + 1;
    }
}

bool table_header_find(const struct stream *stream, const struct table_layout *const *layouts,
                       size_t layout_count, struct table_header *out, GPtrArray *warnings,
                       GError **error)
{
    g_autoptr(GPtrArray) names = NULL;

    if (!find_best_line(stream, layouts, layout_count, out, &names))
        return refuse_unknown_format(stream, layouts, layout_count, error);
    warn_of_rows_above(stream, out, names->len, warnings);
    return map_columns(layouts[out->layout], names, out, (struct location){stream->path, out->line},
                       warnings, error);
}
