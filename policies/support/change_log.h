/* The latest changed nodes or GPUs, in a ring, so that an index can catch up when it is next used.
 * One that has fallen too far behind looks at everything again. */
#ifndef POLICIES_SUPPORT_CHANGE_LOG_H
#define POLICIES_SUPPORT_CHANGE_LOG_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define NEVER_CAUGHT_UP UINT64_MAX

struct change_log {
    uint32_t *ring; /* The owner frees it. */
    uint64_t mask;
    uint64_t count;
    uint32_t members;
};

static inline bool change_log_init(struct change_log *log, uint32_t members)
{
    *log = (struct change_log){.members = members};
    while (log->mask < members)
        log->mask = 2 * log->mask + 1;
    log->ring = calloc(log->mask + 1, sizeof *log->ring);
    return log->ring != NULL;
}

static inline void change_log_add(struct change_log *log, uint32_t member)
{
    log->ring[log->count++ & log->mask] = member;
}

/* Call `refresh` for each member changed since `*seen`, which starts as NEVER_CAUGHT_UP. */
static inline void change_log_catch_up(const struct change_log *log, uint64_t *seen,
                                       void (*refresh)(void *index, uint32_t member), void *index)
{
    const struct change_log own = *log; /* Or it is read again after each store. */

    if (*seen == NEVER_CAUGHT_UP || own.count - *seen > own.members)
        for (uint32_t member = 0; member < own.members; member++)
            refresh(index, member);
    else
        for (uint64_t change = *seen; change < own.count; change++)
            refresh(index, own.ring[change & own.mask]);
    *seen = log->count;
}

#endif
