/* Whether runs meet an `expect` line. */
#ifndef BENCH_GATE_JUDGEMENT_H
#define BENCH_GATE_JUDGEMENT_H

#include "bench/gate/expectation.h"

/* A line is met only if it holds for every seed, and however long pending pods go on waiting. */
struct judgement {
    bool met;
    bool wants_fewer_nodes; /* It is missed, and more nodes would take it further off. */
    double value;           /* Of the seed, and the key, that does worst. */
    struct phrase found;
};

/* The other `expectations` may allow for pods that are not served. */
struct judgement expectation_judge(const GArray *expectations, const struct expectation *line,
                                   const struct point *point, guint policy);

#endif
