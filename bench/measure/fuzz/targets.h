/* What must hold for any text given to one of our parsers. */
#ifndef BENCH_MEASURE_FUZZ_TARGETS_H
#define BENCH_MEASURE_FUZZ_TARGETS_H

#include <stdbool.h>

/* Give the text to the parser of this name, and abort if a rule is broken. Returns whether the text
 * was accepted. It writes scratch files into the current directory. */
bool fuzz_parser(const char *name, const char *text);

#endif
