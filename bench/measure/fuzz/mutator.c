/* Most changes of single bytes break a file's syntax, and so never reach its reader. Two in three
 * changes therefore put one whole value in the place of another. */
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SEPARATORS " \n,:|='\"]}"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

static const char *const odd_values[] = {
    "",           "0",     "1",    "2",    "3",       "65",
    "-1",         "0.001", "0.5",  "1e18", "1e-9",    "null",
    "[]",         "{}",    "[{}]", "true", "false",   "2147483647",
    "4294967296", "nan",   "''",   "é",    "1m",      "7Ei",
    "100%",       "9999d", "1000", "[[]]", "{a: {}}", "9223372036854775807",
};

struct span {
    size_t start;
    size_t end;
};

static bool is_in_word(char letter)
{
    return !strchr(SEPARATORS "[{", letter);
}

/* A word, or a pair of brackets with all that they hold. It is empty at the end of the text. */
static struct span pick_value(const char *text, GRand *random)
{
    size_t start = (size_t)g_rand_int_range(random, 0, (gint32)strlen(text) + 1);

    /* In YAML and JSON, go past the key. */
    if (g_rand_int_range(random, 0, 4) && strstr(text + start, ": "))
        start = (size_t)(strstr(text + start, ": ") - text);
    start += strspn(text + start, SEPARATORS);
    while (start && is_in_word(text[start]) && is_in_word(text[start - 1]))
        start--;

    size_t end = start;

    for (int depth = 0; text[end] && (depth || end == start || is_in_word(text[end])); end++)
        depth += (text[end] == '[' || text[end] == '{') - (text[end] == ']' || text[end] == '}');
    return (struct span){start, end};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    if (seed % 3 == 0)
        return LLVMFuzzerMutate(data, size, most);

    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    struct span old = pick_value(text, random);
    struct span other = pick_value(text, random);
    g_autoptr(GString) changed = g_string_new_len(text, (gssize)old.start);

    if (g_rand_int_range(random, 0, 3))
        g_string_append(changed, odd_values[g_rand_int_range(random, 0, G_N_ELEMENTS(odd_values))]);
    else
        g_string_append_len(changed, text + other.start, (gssize)(other.end - other.start));
    g_string_append(changed, text + old.end);
    size = MIN(changed->len, most);
    memcpy(data, changed->str, size);
    return size;
}
