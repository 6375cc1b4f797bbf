/* Columns of text, lined up for a terminal. */
#ifndef CLI_TEXT_TABLE_H
#define CLI_TEXT_TABLE_H

#include <glib.h>

/* The first `left_columns` are aligned left, and the rest right. */
struct text_table *text_table_create(unsigned left_columns);

void text_table_cell(struct text_table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void text_table_end_row(struct text_table *table);

/* Print to standard output, and free the table. */
void text_table_print(struct text_table *table);

#endif
