/* `migsim check` on one scenario, and the accounts of it. */
#ifndef BENCH_GATE_GATE_H
#define BENCH_GATE_GATE_H

#include "bench/gate/baseline.h"
#include "bench/gate/judgement.h"
#include "bench/study.h"
#include "plots/page.h"

struct gate_options {
    struct scenario_options scenario;
    struct seeds seeds;
    bool seeds_are_given; /* Otherwise the baseline's are used. */
    char **tolerances;
    bool updates_baseline;
    struct workers *workers;
};

struct checked_line {
    const struct expectation *expectation;
    const char *policy;
    struct judgement judgement;
};

struct gate {
    const char *path;
    char *baseline_path; /* Or NULL. */
    bool was_compared;
    bool updates_baseline; /* Then a movement is no failure. */
    struct scenario *scenario;
    struct study *study;
    GArray *expectations;
    GArray *lines;       /* Of struct checked_line. */
    GArray *movements;   /* Of struct movement. */
    GPtrArray *unserved; /* Texts, each of which fails the gate. */
    guint missed_lines;
    guint regressions;
};

/* `baseline_path` may be NULL. Having nothing to check is an error. */
struct gate *gate_run(const char *path, const char *baseline_path,
                      const struct gate_options *options, GError **error);
void gate_destroy(void *gate); /* Accepts NULL. */

bool gate_passes(const struct gate *gate);

/* These take a list of gates. Free the texts with g_free(). */
bool gates_pass(const GPtrArray *gates);
char *gates_page(const GPtrArray *gates, enum page_format format);
char *gates_junit(const GPtrArray *gates);
char *gates_json(const GPtrArray *gates);

/* What stands in for those accounts when a check did not finish. */
char *unfinished_markdown(const char *why);
char *unfinished_junit(const char *why);

/* Does the text begin as any JUnit report does, or one of our summaries? */
bool is_gate_account(const char *text);

#endif
