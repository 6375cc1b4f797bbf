#include "migpolicy/trial.h"

#include <stdlib.h>

#include "policies/support/pool.h"

struct step {
    struct mig_pod pod;
    struct mig_decision decision;
    uint32_t device_capacity; /* A step's devices are kept for the next one at its depth. */
    bool was_lifted;
    struct mig_scheduler *scheduler;
};

struct mig_trial {
    struct mig_cluster *cluster;
    struct step *steps;
    size_t count;
    size_t capacity;
    struct pool pool;
};

struct mig_trial *mig_trial_create(struct mig_cluster *cluster)
{
    struct mig_trial *trial = calloc(1, sizeof *trial);

    if (trial)
        trial->cluster = cluster;
    return trial;
}

void mig_trial_destroy(struct mig_trial *trial)
{
    if (trial)
        pool_free(&trial->pool);
    free(trial);
}

size_t mig_trial_begin(const struct mig_trial *trial)
{
    return trial->count;
}

/* Write the next step down before taking it, so that a lack of memory changes nothing. */
static struct step *prepare_step(struct mig_trial *trial, const struct mig_pod *pod,
                                 const struct mig_decision *decision)
{
    if (trial->count == trial->capacity) {
        size_t capacity = 2 * trial->capacity + 16;
        struct step *steps =
            pool_grow(&trial->pool, trial->steps, trial->capacity, capacity, sizeof *steps);

        if (!steps)
            return NULL;
        trial->steps = steps;
        trial->capacity = capacity;
    }

    struct step *step = &trial->steps[trial->count];

    if (decision->device_count > step->device_capacity) {
        struct mig_device *devices =
            POOL_NEW(&trial->pool, struct mig_device, 2 * (size_t)decision->device_count);

        if (!devices)
            return NULL;
        step->decision.devices = devices;
        step->device_capacity = 2 * decision->device_count;
    }
    step->pod = *pod;
    step->decision.node = decision->node;
    step->decision.device_count = decision->device_count;
    for (uint32_t i = 0; i < decision->device_count; i++)
        step->decision.devices[i] = decision->devices[i];
    return step;
}

enum mig_status mig_trial_lift(struct mig_trial *trial, const struct mig_pod *pod,
                               const struct mig_decision *held)
{
    struct step *step = prepare_step(trial, pod, held);
    enum mig_status status = step ? mig_cluster_release(trial->cluster, pod, held) : MIG_NO_MEMORY;

    if (status == MIG_OK) {
        step->was_lifted = true;
        trial->count++;
    }
    return status;
}

enum mig_status mig_trial_place(struct mig_trial *trial, struct mig_scheduler *scheduler,
                                const struct mig_pod *pod, const struct mig_decision *decision)
{
    struct step *step = prepare_step(trial, pod, decision);
    enum mig_status status =
        step ? mig_cluster_commit(trial->cluster, pod, decision) : MIG_NO_MEMORY;

    if (status != MIG_OK)
        return status;
    step->was_lifted = false;
    step->scheduler = scheduler;
    trial->count++;
    if (scheduler)
        mig_scheduler_observe(scheduler, MIG_POD_PLACED, pod, decision);
    return MIG_OK;
}

void mig_trial_roll_back(struct mig_trial *trial, size_t mark)
{
    while (trial->count > mark) {
        const struct step *step = &trial->steps[--trial->count];

        if (step->was_lifted) {
            mig_cluster_restore(trial->cluster, &step->pod, &step->decision);
            continue;
        }
        mig_cluster_release(trial->cluster, &step->pod, &step->decision);
        if (step->scheduler)
            mig_scheduler_observe(step->scheduler, MIG_POD_RELEASED, &step->pod, &step->decision);
    }
}

void mig_trial_keep(struct mig_trial *trial, size_t mark)
{
    if (!mark) /* Else an outer trial may still roll these steps back. */
        trial->count = 0;
}
