#include "traces/input/nearest.h"

#include <math.h>
#include <string.h>

#define LONGEST_COMPARED 80

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

unsigned edit_distance(const char *a, const char *b)
{
    size_t rows = MIN(strlen(a), LONGEST_COMPARED);
    size_t columns = MIN(strlen(b), LONGEST_COMPARED);
    unsigned edits[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                edits[i][j] = (unsigned)(i + j);
                continue;
            }

            unsigned best = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;

            best = MIN(best, edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    return edits[rows][columns];
}

/* All the digits of a name as one number, so that 7g.79gb lies nearer 7g.80gb than 7g.40gb. */
static double digits_of(const char *name)
{
    double number = 0;

    for (; *name; name++)
        if (g_ascii_isdigit(*name))
            number = number * 10 + g_ascii_digit_value(*name);
    return number;
}

void nearest_offer(struct nearest *nearest, const char *name)
{
    size_t length = strlen(nearest->typed);
    unsigned edits = edit_distance(nearest->typed, name);
    double gap = fabs(digits_of(nearest->typed) - digits_of(name));

    /* A name that was only cut short is close, however much is missing. */
    if (length >= 3 && g_ascii_strncasecmp(nearest->typed, name, length) == 0) {
        edits = 0;
        gap = 0;
    }
    if (edits > MAX(length, strlen(name)) / 2)
        return;
    if (!nearest->name || edits < nearest->edits ||
        (edits == nearest->edits && gap < nearest->number_gap))
        *nearest = (struct nearest){nearest->typed, name, edits, gap};
}

struct phrase nearest_hint(const struct nearest *nearest)
{
    if (!nearest->name)
        return (struct phrase){""};
    return phrase_printf(" Did you mean \"%s\"?", SHOWN(nearest->name));
}

struct phrase nearest_of(const char *typed, const char *const *names)
{
    struct nearest nearest = {.typed = typed};
    g_autoptr(GString) list = g_string_new(NULL);

    for (size_t i = 0; names[i]; i++) {
        nearest_offer(&nearest, names[i]);
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", SHOWN(names[i]));
    }
    return phrase_printf("%s Expected one of: %s", nearest_hint(&nearest).text, list->str);
}
