/* Runs a scenario given as text, and looks into what came of it. */
#ifndef SIM_TESTS_PLAYING_H
#define SIM_TESTS_PLAYING_H

#include "sim/figures/outcomes.h"
#include "sim/run/replay.h"
#include "traces/tests/files.h"

#define H100 "gpu: H100-SXM5-80GB"

struct played {
    struct scenario *scenario;
    GArray *runs;
    const struct run_result *run; /* The only one. */
    GString *log;
    char *warnings; /* A line each. */
    char *found;
};

/* Fails the test if the scenario does not load or run. */
struct played *play(const char *scenario, const char *policy);
struct played *play_seed(const char *scenario, const char *policy, uint64_t seed);
/* The same with the scenario's `takes_no_shortcuts`. One with an autoscaler needs `until`. */
struct played *play_without_shortcuts(const char *scenario, const char *policy, uint64_t seed);
/* The same, with a change to the scenario once it has loaded. */
struct played *play_changed(const char *scenario, const char *policy, uint64_t seed,
                            void (*change)(struct scenario *scenario, void *data), void *data);
void played_destroy(struct played *played);

/* Columns of a pod's row in the log, named and joined with spaces: "start node devices".
 * The text lasts until the next call. */
const char *logged(struct played *played, const char *pod, const char *columns);
#define assert_logged(played, pod, columns, expected)                                              \
    assert_string_equal(logged(played, pod, columns), expected)

const struct pod_figures *figures_by(const struct played *played, enum breakdown breakdown,
                                     const char *key);
#define figures_for(played, resource) figures_by(played, BY_RESOURCE, resource)

/* Pending time by cause, in seconds and in the order of testing: "queue 5, capacity 100". The text
 * lasts until the next call of this or logged(). */
const char *causes_of_run(struct played *played);
#define assert_causes(played, expected) assert_string_equal(causes_of_run(played), expected)

const char *any_of(GRand *random, const char *const *choices);

/* Loading the text, as the file s.yaml, fails with a message that holds `part`. */
#define assert_refused(scenario, part) check_refused(scenario, part, __FILE__, __LINE__)
void check_refused(const char *scenario, const char *part, const char *file, int line);

typedef struct played Played;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Played, played_destroy)

#endif
