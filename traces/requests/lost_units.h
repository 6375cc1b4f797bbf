/* Amounts that people have written without their unit: 512 for 512Gi, or 64000 for 64 CPUs. A bare
 * number is bytes or cores, which is right for a toy cluster, so the nodes and the pods are judged
 * by each other. */
#ifndef TRACES_REQUESTS_LOST_UNITS_H
#define TRACES_REQUESTS_LOST_UNITS_H

#include "traces/loader/loader.h"

#define LEAST_REAL_MEMORY 1000000

/* Is this amount of memory a bare number, and too small for any container? */
bool memory_lacks_unit(const char *text, int64_t bytes);

/* The pods that ask for memory, and those of them that ask for less than LEAST_REAL_MEMORY. */
struct memory_tally {
    size_t all;
    size_t tiny;
};

static inline void memory_tally_add(struct memory_tally *tally, int64_t bytes)
{
    tally->all += bytes > 0;
    tally->tiny += bytes > 0 && bytes < LEAST_REAL_MEMORY;
}

static inline bool memory_is_mostly_tiny(struct memory_tally tally)
{
    return 2 * tally.tiny > tally.all;
}

/* The entry that is being read has such an amount. */
void lost_units_note(const struct loader *loader, int64_t bytes, struct location at);

bool some_node_has_real_memory(const struct loader *loader);

/* Was one noted since the last judgement, although some node has a real amount? */
bool lost_units_are_noted(const struct loader *loader);

/* The entry is refused if its amounts are mostly tiny. A few get a warning, since real pods do ask
 * for "400m" by mistake, and `migsim convert` writes that as 1. */
bool lost_units_judge_pods(struct loader *loader, struct memory_tally pods, GError **error);

/* The scenario's node groups, once all pods have been read. */
bool lost_units_judge_nodes(struct loader *loader, GError **error);

#endif
