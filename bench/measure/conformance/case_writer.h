/* Writes random pieces of a case's files. */
#ifndef BENCH_MEASURE_CONFORMANCE_CASE_WRITER_H
#define BENCH_MEASURE_CONFORMANCE_CASE_WRITER_H

#include "traces/input/value.h"

struct case_size {
    int nodes;
    int pods;
    bool has_peers;
};

/* The text so far, and the random numbers. Each call draws once, so that the order of draws is
 * fixed. */
struct writer {
    GRand *random;
    GString *text;
    struct case_size size;
};

static inline bool chance(const struct writer *out, int percent)
{
    return g_rand_int_range(out->random, 0, 100) < percent;
}

static inline void put(const struct writer *out, const char *text)
{
    g_string_append(out->text, text);
}

static inline void put_any(const struct writer *out, const char *const *choices)
{
    put(out, choices[g_rand_int_range(out->random, 0, (gint32)g_strv_length((char **)choices))]);
}

static inline void put_number(const struct writer *out, const char *before, int least, int most,
                              const char *after)
{
    g_string_append_printf(out->text, "%s%d%s", before,
                           g_rand_int_range(out->random, least, most + 1), after);
}

#endif
