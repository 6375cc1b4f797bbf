/* Errors and warnings about input: where, what was found, and what would be right. */
#ifndef TRACES_INPUT_MESSAGE_H
#define TRACES_INPUT_MESSAGE_H

#include <glib.h>
#include <stdbool.h>

/* The path of input that the user cannot open, such as a server's answer. Messages give no line. */
#define UNSEEN_INPUT(name) "<" name ">"

struct location {
    const char *path;
    size_t line; /* 0 for the file as a whole. */
};

void input_set_error(GError **error, struct location at, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Set the error and yield false. */
#define INPUT_FAIL(...) (input_set_error(__VA_ARGS__), false)

/* Add to a list of owned strings, unless the same warning is there already. */
void input_warn(GPtrArray *warnings, struct location at, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Likewise, a copy of each of `more`. */
void texts_append(GPtrArray *texts, const GPtrArray *more);

/* A short text returned by value. Use it within one expression. */
struct phrase {
    char text[400];
};

struct phrase phrase_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
#define FORMATTED(...) (phrase_printf(__VA_ARGS__).text)

/* A user's text made safe to print: valid UTF-8, no control characters, cut if long. */
struct phrase phrase_printable(const char *text);
#define SHOWN(user_text) (phrase_printable(user_text).text)

/* "1 pod", "8,152 pods". With an empty noun, the number alone. */
struct phrase phrase_count(guint64 count, const char *noun);
#define COUNTED(count, noun) (phrase_count(count, noun).text)

/* A mean of counts: "8,152", "2.33". */
struct phrase phrase_mean_count(double count);

#endif
