/* A document for people, as plain text, Markdown or HTML. All text is escaped for the format. */
#ifndef PLOTS_PAGES_PAGE_H
#define PLOTS_PAGES_PAGE_H

#include <stdbool.h>

#include "plots/pages/text_table.h"

enum page_format {
    PAGE_TEXT,
    PAGE_MARKDOWN,
    PAGE_HTML,
};

struct page {
    enum page_format format;
    GString *text;
    bool in_figures;
};

struct page *page_create(enum page_format format, const char *title); /* Only HTML has a title. */
char *page_finish(struct page *page); /* Frees the page; free the text with g_free(). */

void page_heading(struct page *page, const char *text);
void page_lead(struct page *page, const char *text); /* A paragraph that stands out. */
void page_paragraph(struct page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
void page_list(struct page *page, const GPtrArray *items);
void page_code(struct page *page, const char *text);
void page_table(struct page *page, struct text_table *table); /* Frees the table. */

/* Put an element around blocks. `class` may be NULL. The other formats ignore these. */
void page_open(struct page *page, const char *tag, const char *class);
void page_close(struct page *page, const char *tag);

/* In HTML only: a block that the caller has escaped. */
void page_markup(struct page *page, const char *html);

/* In HTML only: keep a place for a figure, and fill the places later, the last one first. `name` is
 * that of its files, or NULL for a repetition, and `svg` is NULL if it could not be drawn. */
size_t page_place_figure(struct page *page);
void page_fill_figure(struct page *page, size_t place, const char *name, const char *caption,
                      const char *svg);

/* The names of the figures of a finished HTML page. Free them with g_strfreev(). */
char **page_figure_names(const char *html);

/* Append `raw`, escaped for HTML or XML. */
void append_markup_text(GString *text, const char *raw);

#endif
