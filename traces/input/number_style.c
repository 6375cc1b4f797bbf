#include "traces/input/number_style.h"

static const char *skip_digits(const char *text)
{
    while (g_ascii_isdigit(*text))
        text++;
    return text;
}

/* How many groups of three follow the first one to three digits, and where they end. */
static unsigned count_groups(const char *text, char mark, const char **end)
{
    unsigned groups = 0;

    *end = skip_digits(text);
    if (*text == '0' || *end == text || *end - text > 3)
        return 0;
    for (; **end == mark && skip_digits(*end + 1) == *end + 4; *end += 4)
        groups++;
    return groups;
}

static void remove_all(char *text, char mark)
{
    char *to = text;

    for (; *text; text++)
        if (*text != mark)
            *to++ = *text;
    *to = '\0';
}

bool number_style_normalise(struct number_style *style, struct field field, char *text,
                            GError **error)
{
    const char *end = skip_digits(text);
    char mark = *end;

    if (mark != '.' && mark != ',' && mark != ' ' && mark != '\'')
        return true;

    unsigned groups = count_groups(text, mark, &end);

    if (groups > 1 || (groups && (mark == ' ' || mark == '\'' || *end == '.' || *end == ','))) {
        if (*end != mark || mark == ' ') {
            remove_all(text, mark);
            g_strdelimit(text, ",", '.');
        }
        return true;
    }
    if (mark == ',' && groups && !style->comma_is_decimal)
        return FIELD_FAIL(field, error,
                          "no comma, which here could be a decimal mark or group thousands");
    if (mark == '.' || mark == ',') {
        size_t *line = mark == '.'
                           ? (groups ? &style->point.doubtful_line : &style->point.certain_line)
                           : (groups ? &style->comma.doubtful_line : &style->comma.certain_line);

        *line = *line ? *line : field.at.line;
        text[skip_digits(text) - text] = '.';
    }

    size_t comma_line = MAX(style->comma.certain_line, style->comma.doubtful_line);
    size_t point_line = MAX(style->point.certain_line, style->point.doubtful_line);

    style->trusts_point = style->point.doubtful_line && !comma_line &&
                          (!style->comma_is_decimal || style->point.certain_line);
    if (comma_line && point_line && (style->point.doubtful_line || style->comma.doubtful_line))
        return INPUT_FAIL(error, field.at,
                          "numbers have a comma on line %zu and a point on line %zu, so one of the "
                          "two may group thousands; use one decimal mark and no grouping",
                          comma_line, point_line);
    return true;
}
