/* One file of a sweep: every policy at one point and seed. It appears whole or not at all, and says
 * which sweep it belongs to, so a folder needs no other record. */
#ifndef BENCH_SWEEP_PART_H
#define BENCH_SWEEP_PART_H

#include "bench/study/study.h"

struct part_label {
    const char *sweep; /* A hash of all that decides the results. */
    int64_t number;    /* By point, and then by seed. */
    int64_t parts;
    int64_t seeds;
    int64_t shards; /* A part belongs to the shard `number` % `shards`. */
};

/* Free it with g_free(). */
char *part_path(const char *directory, int64_t number);

/* The paths of the directory's parts, sorted. A directory that is not there has none. */
GPtrArray *parts_in(const char *directory);

/* `study` has the part's one point, and for one part of a sweep also the report's details. */
bool part_write(const char *directory, const struct part_label *label, const struct study *study,
                GError **error);

/* The label's text lasts as long as the study. */
struct study *part_read(const char *path, struct part_label *label, GError **error);

/* Remove the temporary files that a killed process of this shard left behind. */
void parts_remove_unfinished(const char *directory, int64_t shard, int64_t shards);

#endif
