/* Joins the parts in a directory into one study. A sweep in one process also goes through its
 * files, so its result cannot differ from that of a sharded one. */
#ifndef BENCH_SWEEP_MERGE_H
#define BENCH_SWEEP_MERGE_H

#include "bench/study/study.h"

/* It is an error if a part is missing, damaged or of another sweep. */
struct study *sweep_merge(const char *directory, GError **error);

#endif
