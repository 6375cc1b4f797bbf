/* What became of each pod in one run. The figures and the pod log are read from it. */
#ifndef SIM_FIGURES_OUTCOMES_H
#define SIM_FIGURES_OUTCOMES_H

#include "sim/engine/seams.h"

#define STILL_WAITING INT64_MAX

extern const char *const pod_state_names[POD_STATES];

struct outcome {
    unsigned char state; /* An enum pod_state. */
    bool started;
    bool is_uneven; /* It finished or outlasted the run, and has an entry in `uneven`. */
};

/* Of a pod that was recreated, or ran at a rate other than 1. */
struct uneven_run {
    int64_t end_ms;   /* STILL_WAITING if it outlasted the run. */
    int64_t run_ms;   /* Without the work that it lost. */
    int64_t alone_ms; /* What its duration takes on the last devices that it had, with no others on
                         them. */
    int64_t late_ms;  /* From when it ran only because others had slowed it; or STILL_WAITING. */
};

/* A recreated pod that has not started again by the end. */
struct down_pod {
    uint32_t index;
    int64_t since_ms;
};

struct outcomes {
    const struct scenario *scenario;
    struct compiled *compiled; /* In its final state, once the run is over. */
    struct mig_scheduler *scheduler;
    const GArray *pods;
    uint32_t submitted; /* The first so many pods arrived before the end. */
    uint32_t warmed_up; /* The first so many arrived during the warm-up. */
    int64_t end_ms;
    int64_t *wait_end_ms; /* The first start, or when the pod left without one; or STILL_WAITING. */
    struct outcome *of_pod;
    struct uneven_run *uneven;  /* By pod. NULL if none was. */
    uint32_t *short_of_devices; /* Per shape. */
    uint32_t placed_unlike_dump;
    bool gave_instance_for_gpu;
    bool *line_is_declined;        /* By the policy, at the end. NULL if no pod was left. */
    GHashTable *changed_shapes;    /* Likewise NULL. See outcomes_shape(). */
    GArray *down_pods;             /* Likewise NULL. Of struct down_pod. */
    const GArray *quota_figures;   /* See quota_use.h. NULL without quotas. */
    struct bill *bill;             /* NULL for a fill. */
    struct placements *placements; /* NULL unless the run has a pod log or a story. */
};

static inline enum pod_state outcomes_state(const struct outcomes *outcomes, uint32_t index)
{
    return outcomes->of_pod[index].state;
}

/* The shape that it arrived with, or that in which it was queued at the end. A flavor or a
 * recreation can change it. */
uint32_t outcomes_shape(const struct outcomes *outcomes, uint32_t index);

static inline int64_t outcomes_alone_ms(const struct outcomes *outcomes, uint32_t index)
{
    return outcomes->of_pod[index].is_uneven ? outcomes->uneven[index].alone_ms
                                             : pod_at(outcomes->pods, index)->duration_ms;
}

/* Is the pod's wait part of the statistics? */
static inline bool outcomes_has_wait(const struct outcomes *outcomes, uint32_t index)
{
    return outcomes_state(outcomes, index) != POD_NEVER_FIT &&
           outcomes_state(outcomes, index) != POD_REJECTED;
}

/* With nothing played yet. It takes over `compiled` and `scheduler`. */
struct outcomes *outcomes_create(const struct scenario *scenario, const GArray *pods,
                                 struct compiled *compiled, struct mig_scheduler *scheduler);
void outcomes_destroy(struct outcomes *outcomes); /* Accepts NULL. */

/* Its state is the outcomes. */
extern const struct observer outcomes_observer;

typedef struct outcomes Outcomes;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcomes, outcomes_destroy)

#endif
