/* The rules for any dump that `migsim status` is given. */
#ifndef BENCH_MEASURE_FUZZ_STATUS_H
#define BENCH_MEASURE_FUZZ_STATUS_H

#include <stdbool.h>

/* A second file in the text is for --fit. Returns whether the text was accepted. */
bool fuzz_status(const char *text);

#endif
