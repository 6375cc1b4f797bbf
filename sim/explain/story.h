/* All that happens to one pod in one run, for `migsim explain`. */
#ifndef SIM_EXPLAIN_STORY_H
#define SIM_EXPLAIN_STORY_H

#include "sim/causes/causes.h"
#include "sim/explain/placements.h"
#include "sim/figures/outcomes.h"

struct story_entry {
    int64_t from_ms;
    int64_t to_ms;    /* The same, unless it is a wait. */
    enum cause cause; /* NO_CAUSE unless it is a wait. */
    bool is_pending;  /* A wait before the first start. */
    const char *what;
    char *detail;   /* May be NULL, like the next two. */
    char *refusals; /* What each node, or the quota, said as the wait began, in lines. */
    char *drawing;  /* The GPUs that came nearest to fitting, or those that it got. */
};

struct story {
    uint32_t pod;
    GArray *entries;
    unsigned detailed_waits; /* Those that have their refusals and drawing. */
    bool has_detailed_wait[CAUSES];
    /* Set by story_conclude(). */
    enum pod_state state;
    char *asks_for;
    char *reason;              /* Why it had not started by the end, or NULL. */
    uint32_t distinct_devices; /* At its last start. */
    uint32_t devices;
};

struct story *story_create(uint32_t pod);
void story_destroy(struct story *story); /* Accepts NULL. */

/* The state of the observer, which must be added after that of the causes. */
struct story_recorder {
    struct story *story;
    const struct outcomes *outcomes;
    const struct causes *causes;
};

extern const struct observer story_observer;

/* After the run. `empty` is as for reason_for_pod(). */
bool story_conclude(struct story *story, const struct outcomes *outcomes,
                    const struct compiled *empty, GError **error);

typedef struct story Story;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Story, story_destroy)

#endif
