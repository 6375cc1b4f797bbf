/* A gate: `migsim check` on one scenario, with its expect lines and its baseline. */
#ifndef BENCH_GATE_GATE_H
#define BENCH_GATE_GATE_H

#include "bench/gate/baseline.h"
#include "bench/gate/evaluation.h"
#include "bench/study/study.h"

struct gate_options {
    struct scenario_options scenario;
    struct seeds seeds;
    bool seeds_are_given; /* Otherwise the baseline's are used. */
    char **tolerances;
    bool updates_baseline;
    struct workers *workers;
    struct arena *arena; /* Owns the gates. */
};

struct checked_line {
    const struct expectation *expectation;
    const char *policy;
    struct evaluation evaluation;
};

struct gate {
    const char *path;
    const char *baseline_path; /* Or NULL. */
    bool was_compared;
    bool updates_baseline; /* Then a movement is no failure. */
    struct scenario *scenario;
    struct study *study;
    GArray *expectations;
    GArray *lines;       /* Of struct checked_line. */
    GArray *movements;   /* Of struct movement. */
    GPtrArray *unserved; /* Messages on pods that were not served. Any fails the gate. */
    guint missed_lines;
    guint regressions;
};

/* `baseline_path` may be NULL. Having nothing to check is an error. */
struct gate *gate_run(const char *path, const char *baseline_path,
                      const struct gate_options *options, GError **error);

bool gate_passes(const struct gate *gate);
bool gates_pass(const GPtrArray *gates);

#endif
