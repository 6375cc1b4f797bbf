/* Rows of text. A page escapes them for its format. */
#ifndef PLOTS_PAGES_TEXT_TABLE_H
#define PLOTS_PAGES_TEXT_TABLE_H

#include <glib.h>

struct text_table {
    unsigned left_columns; /* Those aligned left; the rest are aligned right. */
    GPtrArray *cells;      /* Row by row; NULL ends a row. The first row is the heading. */
    GArray *widths;        /* Of int, by column. */
    guint column;
};

struct text_table *text_table_create(unsigned left_columns);
void text_table_destroy(struct text_table *table);

void text_table_cell(struct text_table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void text_table_end_row(struct text_table *table);
void text_table_row(struct text_table *table, const char *const *cells); /* NULL-terminated. */

/* Lined up for a terminal. */
void text_table_append(const struct text_table *table, GString *out);

#endif
