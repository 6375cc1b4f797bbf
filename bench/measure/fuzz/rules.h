/* What the fuzzers' targets share. */
#ifndef BENCH_MEASURE_FUZZ_RULES_H
#define BENCH_MEASURE_FUZZ_RULES_H

#include <glib.h>
#include <stdbool.h>

/* Larger inputs are only read, so that the fuzzer's time goes to the parsers. */
#define MOST_REPLAYED 64

void fuzz_save(const char *path, const char *text);

/* Save the text as `input`, and what follows a line "#second" in it as `second`. Returns whether
 * there is such a line. */
bool fuzz_save_both(const char *text);

/* A refusal comes with a message, and nothing else does. Returns `accepted`. */
static inline bool fuzz_judge(bool accepted, const GError *error)
{
    g_assert(accepted == !error);
    g_assert(accepted || (*error->message && g_utf8_validate(error->message, -1, NULL)));
    return accepted;
}

#endif
