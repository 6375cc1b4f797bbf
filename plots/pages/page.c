#include "plots/pages/page.h"

#include <string.h>

#include "plots/embedded.h"

void append_markup_text(GString *text, const char *raw)
{
    g_autofree char *valid = g_utf8_make_valid(raw, -1);

    /* XML 1.0 has no way to write these, escaped or not. */
    for (char *at = valid; *at; at++) {
        if (g_ascii_iscntrl(*at) && *at != '\n' && *at != '\t')
            *at = '?';
        else if (g_str_has_prefix(at, "\xEF\xBF\xBE") || g_str_has_prefix(at, "\xEF\xBF\xBF"))
            at[2] = '\xBD';
    }

    g_autofree char *escaped = g_markup_escape_text(valid, -1);

    g_string_append(text, escaped);
}

static void append_text(struct page *page, const char *raw)
{
    if (page->format == PAGE_HTML)
        append_markup_text(page->text, raw);
    for (const char *at = raw; page->format != PAGE_HTML && *at; at++) {
        bool is_markdown = page->format == PAGE_MARKDOWN;

        if (is_markdown && strchr("\\`*_[]<>|&#~!$@", *at))
            g_string_append_c(page->text, '\\');
        g_string_append_c(page->text, is_markdown && g_ascii_iscntrl(*at) ? ' ' : *at);
    }
}

static void begin_block(struct page *page)
{
    if (page->in_figures)
        g_string_append(page->text, "</div>\n");
    else if (page->format != PAGE_HTML && page->text->len)
        g_string_append_c(page->text, '\n');
    page->in_figures = false;
}

/* What goes before and after a text, in each format. */
typedef const char *const marks_t[3][2];

static void append_marked(struct page *page, marks_t marks, const char *text)
{
    g_string_append(page->text, marks[page->format][0]);
    append_text(page, text);
    g_string_append(page->text, marks[page->format][1]);
}

struct page *page_create(enum page_format format, const char *title)
{
    struct page *page = g_new(struct page, 1);

    *page = (struct page){format, g_string_new(NULL), false};
    if (format != PAGE_HTML)
        return page;
    g_string_append(page->text, embedded_head_html);
    append_marked(page, (marks_t){[PAGE_HTML] = {"<title>", "</title>\n</head>\n<body>\n"}}, title);
    append_marked(page, (marks_t){[PAGE_HTML] = {"<h1>", "</h1>\n"}}, title);
    return page;
}

char *page_finish(struct page *page)
{
    GString *text = page->text;

    if (page->format == PAGE_HTML) {
        begin_block(page);
        g_string_append(text, "</body>\n</html>\n");
    }
    g_free(page);
    return g_string_free(text, false);
}

void page_heading(struct page *page, const char *text)
{
    begin_block(page);
    append_marked(page, (marks_t){{"", "\n"}, {"### ", "\n"}, {"<h2>", "</h2>\n"}}, text);
}

void page_lead(struct page *page, const char *text)
{
    begin_block(page);
    append_marked(page, (marks_t){{"", "\n"}, {"**", "**\n"}, {"<p class=\"lead\">", "</p>\n"}},
                  text);
}

void page_paragraph(struct page *page, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    begin_block(page);
    append_marked(page, (marks_t){{"", "\n"}, {"", "\n"}, {"<p>", "</p>\n"}}, text);
}

void page_list(struct page *page, const GPtrArray *items)
{
    if (!items->len)
        return;
    begin_block(page);
    g_string_append(page->text, page->format == PAGE_HTML ? "<ul>\n" : "");
    for (guint i = 0; i < items->len; i++)
        append_marked(page, (marks_t){{"- ", "\n"}, {"- ", "\n"}, {"<li>", "</li>\n"}},
                      items->pdata[i]);
    g_string_append(page->text, page->format == PAGE_HTML ? "</ul>\n" : "");
}

void page_code(struct page *page, const char *text)
{
    begin_block(page);
    append_marked(page, (marks_t){{"", ""}, {"", "\n"}, {"<pre>", "</pre>\n"}}, text);
}

static void append_html_table(struct page *page, const struct text_table *table)
{
    const char *tag = "th";
    guint column = 0;

    g_string_append(page->text, "<div class=\"table\"><table>\n");
    for (guint i = 0; i < table->cells->len; i++) {
        if (!table->cells->pdata[i]) {
            g_string_append(page->text, "</tr>\n");
            tag = "td";
            column = 0;
            continue;
        }
        g_string_append_printf(page->text, "%s<%s%s>", column ? "" : "<tr>", tag,
                               column < table->left_columns ? " class=\"left\"" : "");
        append_text(page, table->cells->pdata[i]);
        g_string_append_printf(page->text, "</%s>", tag);
        column++;
    }
    g_string_append(page->text, "</table></div>\n");
}

static void append_markdown_table(struct page *page, const struct text_table *table)
{
    bool is_heading = true;

    for (guint i = 0; i < table->cells->len; i++) {
        if (table->cells->pdata[i]) {
            append_marked(page, (marks_t){[PAGE_MARKDOWN] = {"| ", " "}}, table->cells->pdata[i]);
            continue;
        }
        g_string_append(page->text, "|\n");
        for (guint column = 0; is_heading && column < i; column++)
            g_string_append(page->text, column < table->left_columns ? "|---" : "|--:");
        g_string_append(page->text, is_heading ? "|\n" : "");
        is_heading = false;
    }
}

void page_table(struct page *page, struct text_table *table)
{
    begin_block(page);
    if (page->format == PAGE_TEXT)
        text_table_append(table, page->text);
    else
        (page->format == PAGE_HTML ? append_html_table : append_markdown_table)(page, table);
    text_table_destroy(table);
}

void page_open(struct page *page, const char *tag, const char *class)
{
    if (page->format != PAGE_HTML)
        return;
    begin_block(page);
    g_string_append_printf(page->text, class ? "<%s class=\"%s\">\n" : "<%s>\n", tag, class);
}

void page_close(struct page *page, const char *tag)
{
    if (page->format != PAGE_HTML)
        return;
    begin_block(page);
    g_string_append_printf(page->text, "</%s>\n", tag);
}

void page_markup(struct page *page, const char *html)
{
    begin_block(page);
    g_string_append(page->text, html);
}

size_t page_place_figure(struct page *page)
{
    g_string_append(page->text, page->in_figures ? "" : "<div class=\"figures\">\n");
    page->in_figures = true;
    return page->text->len;
}

static void append_figure(struct page *page, const char *name, const char *caption, const char *svg)
{
    g_string_append_printf(page->text,
                           name ? "<figure id=\"%s\"><figcaption>" : "<figure><figcaption>", name);
    append_text(page, caption);
    if (!svg) {
        g_string_append_printf(
            page->text, "</figcaption>Not drawn. The numbers are in %s.csv.</figure>\n", name);
        return;
    }

    /* gnuplot's SVGs share their ids, so each has to be an image of its own. */
    g_autofree char *encoded = g_base64_encode((const guchar *)svg, strlen(svg));

    append_marked(page, (marks_t){[PAGE_HTML] = {"</figcaption><img alt=\"", "\""}}, caption);
    g_string_append_printf(page->text, " src=\"data:image/svg+xml;base64,%s\"></figure>\n",
                           encoded);
}

void page_fill_figure(struct page *page, size_t place, const char *name, const char *caption,
                      const char *svg)
{
    g_autoptr(GString) figure = g_string_new(NULL);

    append_figure(&(struct page){.format = page->format, .text = figure}, name, caption, svg);
    g_string_insert(page->text, (gssize)place, figure->str);
}

char **page_figure_names(const char *html)
{
    g_autoptr(GRegex) figure = g_regex_new("<figure id=\"([a-z0-9-]+)\">", G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(figure, html, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(names, g_match_info_fetch(match, 1));
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_steal(names, NULL);
}
