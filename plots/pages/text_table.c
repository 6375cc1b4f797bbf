#include "plots/pages/text_table.h"

#include <stdbool.h>

#define GAP 2

struct text_table *text_table_create(unsigned left_columns)
{
    struct text_table *table = g_new(struct text_table, 1);

    *table = (struct text_table){left_columns, g_ptr_array_new_with_free_func(g_free),
                                 g_array_new(false, true, sizeof(int)), 0};
    return table;
}

static int width_of(const char *text)
{
    return (int)g_utf8_strlen(text, -1);
}

void text_table_cell(struct text_table *table, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(table->cells, text);
    g_array_set_size(table->widths, MAX(table->widths->len, table->column + 1));

    int *width = &g_array_index(table->widths, int, table->column++);

    *width = MAX(*width, width_of(text));
}

void text_table_end_row(struct text_table *table)
{
    g_ptr_array_add(table->cells, NULL);
    table->column = 0;
}

void text_table_row(struct text_table *table, const char *const *cells)
{
    for (; *cells; cells++)
        text_table_cell(table, "%s", *cells);
    text_table_end_row(table);
}

void text_table_append(const struct text_table *table, GString *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    guint column = 0;

    for (guint i = 0; i < table->cells->len; i++) {
        const char *text = table->cells->pdata[i];

        if (!text) {
            g_string_append_printf(out, "%s\n", g_strchomp(line->str));
            g_string_truncate(line, 0);
            column = 0;
            continue;
        }

        int padding = g_array_index(table->widths, int, column) - width_of(text);
        int before = column++ < table->left_columns ? 0 : padding;

        g_string_append_printf(line, "%*s%s%*s", before, "", text, padding - before + GAP, "");
    }
}

void text_table_destroy(struct text_table *table)
{
    g_ptr_array_unref(table->cells);
    g_array_unref(table->widths);
    g_free(table);
}
