/* Walks through a file of recorded cases. */
#ifndef BENCH_TESTS_RECORDINGS_H
#define BENCH_TESTS_RECORDINGS_H

#include "bench/measure/conformance/kube_replay.h"
#include "sim/tests/playing.h"

#define RECORDINGS SOURCE_DIR "/bench/tests/data/"

/* Call `check` on each case; it returns how many decisions it checked. Returns their sum. */
unsigned for_each_recording(const char *file, unsigned (*check)(const struct value *recorded));

/* Write one JSON document for each entry of the list, or for each entry's `key` if that is given.
 */
void write_objects(const char *file, const struct value *list, const char *key);

int64_t number_of(const struct value *value);

#endif
