#include "traces/input/table_header.h"

#include <csv.h>
#include <string.h>

#include "traces/input/nearest.h"

#define MOST_LINES_ABOVE_HEADER 50
#define COMPLETE (2 * TABLE_MAX_COLUMNS)
#define SEPARATORS ",;\t|"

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

static bool has_place(const struct table_layout *layout, unsigned column)
{
    return layout->column_count ? column < layout->column_count : layout->columns[column] != NULL;
}

static unsigned find_column(const struct table_layout *layout, const char *name)
{
    for (unsigned column = 0; has_place(layout, column); column++)
        if (layout->columns[column] && same_column(layout->columns[column], name))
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

/* A header that has all the required columns beats any that has not; then the most columns. A few
 * common names, such as "job name", say little for a layout that requires many more. */
static int score(const struct table_layout *layout, uint32_t present)
{
    int missing = __builtin_popcount(layout->required & ~present);

    if (missing > 1 && 2 * missing > __builtin_popcount(layout->required))
        return present != 0;
    return 2 * __builtin_popcount(present) + (missing ? 0 : COMPLETE);
}

static int find_best_line(const struct stream *stream, const struct table_layout *const *layouts,
                          size_t layout_count, struct table_header *best, GPtrArray **best_names)
{
    const char *line = stream->data;
    int best_score = 0;

    for (size_t number = 1; *line && number <= MOST_LINES_ABOVE_HEADER && best_score <= COMPLETE;
         number++) {
        size_t length = strcspn(line, "\r\n");

        for (const char *separator = SEPARATORS; *separator; separator++) {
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

/* A table that is published without its header is known by its first row. */
static GPtrArray *imply_header(const struct stream *stream,
                               const struct table_layout *const *layouts, size_t layout_count,
                               struct table_header *out)
{
    const char *line = stream->data + strspn(stream->data, "\r\n");

    for (const char *separator = SEPARATORS; *separator; separator++) {
        g_autoptr(GPtrArray) cells = split_names(line, strcspn(line, "\r\n"), *separator);

        g_ptr_array_add(cells, NULL);

        g_autofree char *row = g_strjoinv("\n", (char **)cells->pdata);

        for (size_t i = 0; i < layout_count; i++) {
            const char *header = layouts[i]->implied_header;

            if (!header || !g_regex_match_simple(layouts[i]->first_row, row, G_REGEX_RAW, 0))
                continue;

            GPtrArray *names = split_names(header, strlen(header), ',');

            *out =
                (struct table_header){i, *separator, 1, 0, columns_among(layouts[i], names), NULL};
            return names;
        }
    }
    return NULL;
}

static const char *advice_for(const struct table_layout *layout, unsigned column, const char *name)
{
    for (const struct column_alias *alias = layout->aliases; alias && alias->pattern; alias++)
        if (alias->column == column && alias->advice &&
            g_regex_match_simple(alias->pattern, name, G_REGEX_RAW, 0))
            return alias->advice;
    return "rename it";
}

/* The message for an unknown name that is a typo or an alias of an absent column; or else empty. */
static struct phrase describe_misnaming(const struct table_layout *layout, uint32_t present,
                                        const char *name)
{
    g_autoptr(GString) joined = g_string_new(name);

    g_string_replace(joined, "_", "", 0);
    for (unsigned column = 0; has_place(layout, column); column++) {
        const char *known = layout->columns[column];

        if (known && !((present | layout->exact) & 1U << column) &&
            edit_distance(name, known) <= (strlen(known) > 6 ? 2U : 1U))
            return phrase_printf("unknown column \"%s\". Did you mean \"%s\"? If so, %s",
                                 SHOWN(name), known, advice_for(layout, column, joined->str));
    }
    for (const struct column_alias *alias = layout->aliases; alias && alias->pattern; alias++)
        if (!(present & 1U << alias->column) &&
            g_regex_match_simple(alias->pattern, joined->str, G_REGEX_RAW, 0))
            return phrase_printf(
                "unknown column \"%s\" seems to hold what the missing column \"%s\" should; %s",
                SHOWN(name), layout->columns[alias->column],
                alias->advice ? alias->advice : "rename it");
    return (struct phrase){""};
}

static bool map_columns(const struct table_layout *layout, const GPtrArray *names,
                        struct table_header *header, struct location at,
                        struct table_listener listener, GError **error)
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
            struct phrase problem = describe_misnaming(layout, header->present, name);

            if (!*problem.text)
                g_string_append_printf(ignored, "%s\"%s\"", ignored->len ? ", " : "", SHOWN(name));
            else if (!listener.settle(
                         listener.data,
                         (struct table_doubt){at, name, problem.text, "that column is not read"},
                         error))
                return false;
        }
    }
    for (unsigned column = 0; has_place(layout, column); column++)
        if (layout->required & ~header->present & 1U << column)
            return INPUT_FAIL(error, at, "the header has no column \"%s\", which %s needs",
                              layout->columns[column], layout->name);
    if (ignored->len)
        input_warn(listener.warnings, at, "ignoring columns that %s does not have: %s",
                   layout->name, ignored->str);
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
        for (unsigned column = 0; has_place(layouts[i], column); column++) {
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

/* As wide as the header, mostly filled, and not all words. */
static bool looks_like_data(const GPtrArray *cells, guint width)
{
    guint filled = 0;
    bool has_number = false;

    for (guint i = 0; i < cells->len; i++) {
        filled += *(const char *)cells->pdata[i] != '\0';
        has_number |= g_ascii_isdigit(*(const char *)cells->pdata[i]);
    }
    return width > 1 && cells->len == width && 2 * filled > width && has_number;
}

/* A title is skipped without a word, but not what may be data, as after sorting a whole file. */
static bool check_rows_above(const struct stream *stream, const struct table_header *header,
                             guint width, struct table_listener listener, GError **error)
{
    for (const char *line = stream->data;;) {
        size_t length = strcspn(line, "\r\n");

        if (line + length >= stream->data + header->end)
            return true;

        g_autoptr(GPtrArray) cells = split_names(line, length, header->separator);

        if (looks_like_data(cells, width))
            return listener.settle(
                listener.data,
                (struct table_doubt){{stream->path, header->line},
                                     "rows-above-header",
                                     "the header is on this line, but rows above it look like "
                                     "data; move it to the top",
                                     "the rows above the header are skipped"},
                error);
        line += length + 1;
    }
}

bool table_header_find(const struct stream *stream, const struct table_layout *const *layouts,
                       size_t layout_count, struct table_header *out,
                       struct table_listener listener, GError **error)
{
    g_autoptr(GPtrArray) names = NULL;

    if (find_best_line(stream, layouts, layout_count, out, &names) < COMPLETE) {
        GPtrArray *implied = imply_header(stream, layouts, layout_count, out);

        if (implied) {
            g_clear_pointer(&names, g_ptr_array_unref);
            names = implied;
        }
    }
    if (!names)
        return refuse_unknown_format(stream, layouts, layout_count, error);
    return check_rows_above(stream, out, names->len, listener, error) &&
           map_columns(layouts[out->layout], names, out, (struct location){stream->path, out->line},
                       listener, error);
}
