/* What became of each pod in one run. The engine writes it; figures and logs are read from it. */
#ifndef SIM_FIGURES_OUTCOMES_H
#define SIM_FIGURES_OUTCOMES_H

#include "sim/compiled/compiled.h"
#include "sim/figures/snapshot.h"
#include "sim/results/cause.h"

#define STILL_WAITING INT64_MAX
#define NOT_ENDED INT64_C(-1)
#define NEVER_RAN SIZE_MAX
#define NOWHERE ((struct placement){MIG_NO_NODE, 0, NEVER_RAN, NOT_ENDED, NULL})
#define ADMISSION_ERROR                                                                            \
    "UnexpectedAdmissionError: the device plugin refuses more than one replica of a shared "       \
    "resource (failRequestsGreaterThanOne)"

enum pod_state {
    POD_FINISHED,
    POD_RUNNING,
    POD_PENDING,
    POD_NEVER_FIT,
    POD_REJECTED,
    POD_RESTARTING, /* It had started, was recreated, and waits again. */
    POD_PREEMPTED,
    POD_EVICTED,
    POD_LOST,
    POD_DELETED,
    POD_DEADLINE_EXCEEDED,
    POD_TIMED_OUT,
    POD_STATES
};

extern const char *const pod_state_names[POD_STATES];

struct outcome {
    unsigned char state; /* An enum pod_state. */
    bool started;
};

/* A pod's latest place. */
struct placement {
    uint32_t node; /* MIG_NO_NODE unless it is bound, or ended so. */
    uint32_t device_count;
    size_t first_device; /* NEVER_RAN unless it has started there. */
    int64_t end_ms;      /* Or NOT_ENDED. */
    const char *reason;  /* If it is the pod's own, and not that of all its shape. */
};

struct logged_device {
    struct mig_device device;
    uint8_t created_as; /* The profile of the instance that served it, or MIG_WHOLE_GPU. */
};

struct outcomes {
    const struct scenario *scenario;
    struct compiled *compiled; /* In its final state, once the run is over. */
    struct mig_scheduler *scheduler;
    const GArray *pods;
    uint64_t seed;
    bool is_part;       /* As in struct replay. */
    uint32_t submitted; /* The first so many pods arrived before the end. */
    uint32_t warmed_up; /* The first so many arrived during the warm-up. */
    int64_t end_ms;
    int64_t *wait_end_ms; /* The first start, or when the pod left without one; or STILL_WAITING. */
    struct outcome *of_pod;
    const bool *uncounted;      /* Pods whose wait gets no cause; may be NULL. */
    uint32_t *short_of_devices; /* Per shape. */
    bool gave_instance_for_gpu;
    uint32_t first_in_queue;      /* The line that a fifo queue stopped at. */
    struct placement *placements; /* Per pod, or NULL if no log is wanted. */
    /* From a pod's number to what the policy said of it, if it has not been tried again since. */
    GHashTable *last_words;
    GArray *devices;                   /* Of struct logged_device. */
    const struct snapshots *snapshots; /* May be NULL. */
    struct story *story;               /* Of one pod; may be NULL. */
};

static inline enum pod_state outcomes_state(const struct outcomes *outcomes, uint32_t index)
{
    return outcomes->of_pod[index].state;
}

/* Is the pod's wait part of the statistics? */
static inline bool outcomes_has_wait(const struct outcomes *outcomes, uint32_t index)
{
    return outcomes_state(outcomes, index) != POD_NEVER_FIT &&
           outcomes_state(outcomes, index) != POD_REJECTED;
}

/* With nothing played yet. It takes over the compiled and the scheduler. */
struct outcomes *outcomes_create(const struct scenario *scenario, const GArray *pods,
                                 struct compiled *compiled, struct mig_scheduler *scheduler,
                                 bool with_placements);
void outcomes_destroy(struct outcomes *outcomes); /* Accepts NULL. */

/* The pod has started, or started again. */
void outcomes_note_start(struct outcomes *outcomes, uint32_t pod, uint32_t shape,
                         const struct mig_decision *held, int64_t now_ms);

typedef struct outcomes Outcomes;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcomes, outcomes_destroy)

#endif
