/* The rules for any body of a request to `migsim serve`. */
#ifndef BENCH_MEASURE_FUZZ_EXTENDER_H
#define BENCH_MEASURE_FUZZ_EXTENDER_H

#include <stdbool.h>

/* Send it to each verb of a server with a small state. Returns whether some verb accepted it. */
bool fuzz_extender(const char *text);

#endif
