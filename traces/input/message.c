#include "traces/input/message.h"

#include <math.h>
#include <string.h>

#define MOST_SHOWN_CHARACTERS 90

G_GNUC_PRINTF(2, 0)
static char *located(struct location at, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_autofree char *line = at.line ? g_strdup_printf(":%zu", at.line) : g_strdup("");
    bool is_unseen = at.path && *at.path == '<' && g_str_has_suffix(at.path, ">");
    g_autofree char *whole =
        is_unseen ? g_strdup_printf("%.*s: %s", (int)strlen(at.path) - 2, at.path + 1, text)
        : at.path ? g_strconcat(at.path, line, ": ", text, NULL)
                  : g_strdup(text);

    return g_utf8_make_valid(whole, -1);
}

void input_set_error(GError **error, struct location at, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = located(at, format, arguments);
    va_end(arguments);
    g_set_error_literal(error, g_quark_from_static_string("migsim_input_error"), 0, text);
}

void input_warn(GPtrArray *warnings, struct location at, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = located(at, format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(warnings, text, g_str_equal, NULL))
        g_ptr_array_add(warnings, g_steal_pointer(&text));
}

void texts_append(GPtrArray *texts, const GPtrArray *more)
{
    for (guint i = 0; i < more->len; i++)
        input_warn(texts, (struct location){0}, "%s", (const char *)more->pdata[i]);
}

struct phrase phrase_printf(const char *format, ...)
{
    struct phrase phrase;
    va_list arguments;

    va_start(arguments, format);
    (void)g_vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

struct phrase phrase_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) shown = g_string_new(NULL);
    const char *at = valid;

    for (int count = 0; *at && count < MOST_SHOWN_CHARACTERS; count++, at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);

        if (g_unichar_iscntrl(character))
            g_string_append_printf(shown, "\\x%02x", character);
        else
            g_string_append_unichar(shown, character);
    }
    return phrase_printf("%s%s", shown->str, *at ? "..." : "");
}

struct phrase phrase_count(guint64 count, const char *noun)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%" G_GUINT64_FORMAT, count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return phrase_printf("%s%s%s%s", text->str, *noun ? " " : "", noun,
                         *noun && count != 1 ? "s" : "");
}

struct phrase phrase_mean_count(double count)
{
    return count == floor(count) || count >= 100 ? phrase_count((guint64)llround(count), "")
                                                 : phrase_printf("%.3g", count);
}
