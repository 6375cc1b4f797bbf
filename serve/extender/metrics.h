/* What GET /metrics shows, in Prometheus's text format. Any thread may call these functions. */
#ifndef SERVE_EXTENDER_METRICS_H
#define SERVE_EXTENDER_METRICS_H

#include "serve/extender/verdict.h"

#define BUCKETS 13

struct histogram {
    uint64_t counts[BUCKETS + 1]; /* The last is of those above every bound. */
    int64_t sum_us;
};

/* Start zeroed, and initialise the lock. */
struct metrics {
    GMutex lock;
    struct histogram times[VERBS + 1]; /* The last is of the answers that wrote an allocation. */
    uint64_t outcomes[OUTCOMES];
    uint64_t bad_requests;
};

void metrics_count_answer(struct metrics *metrics, enum verb verb, const struct verdict *verdict,
                          int64_t took_us);
void metrics_count_bad_request(struct metrics *metrics);

void metrics_write(struct metrics *metrics, struct books *books, GString *out);

#endif
