#include "policies/part_supply.h"

#include "policies/details.h"

/* How many such parts the GPUs have room for, in GPU units, by the scarcest thing that they use. */
static int64_t parts_by_scarcest(const struct device_problem *problem, size_t want)
{
    const struct part *part = &problem->parts[want];
    wide_amount_t parts = INT64_MAX;

    for (size_t amount = 0; amount < PART_AMOUNTS; amount++) {
        wide_amount_t left = 0;

        for (uint32_t i = 0; part->amounts[amount] && i < problem->gpu_count; i++) {
            const struct gpu *gpu = &problem->gpus[i];

            /* What is left beside instances is in the want's other amounts. */
            if (gpu->status.dynamic && gpu->devices && !gpu->share_used && !gpu->status.withheld)
                left += problem->type->sharing.limits[amount];
            else if (need_allows_gpu(problem->needs[want], i))
                left += gpu_left_for_parts(gpu, problem->type, amount);
        }
        if (part->amounts[amount] && left * MIG_GPU_UNITS / part->amounts[amount] < parts)
            parts = left * MIG_GPU_UNITS / part->amounts[amount];
    }
    return (int64_t)parts;
}

static int64_t scaled(int64_t amount, int64_t times, int64_t over)
{
    wide_amount_t result = (wide_amount_t)amount * times / over;

    return result < MOST_PER_NODE ? (int64_t)result : MOST_PER_NODE;
}

struct mig_want_supply supply_in_terms_of_want(struct mig_want_supply supply,
                                               const struct device_problem *problem, size_t want,
                                               int64_t wanted)
{
    const struct part *part = &problem->parts[want];
    int64_t taken = part->count * (part->share ? part->share * UNITS_PER_SHARE : MIG_GPU_UNITS);

    supply.by_memory = scaled(supply.by_memory, wanted, taken);
    supply.by_compute = scaled(supply.by_compute, wanted, taken);
    supply.as_other_profiles = scaled(supply.as_other_profiles, wanted, taken);
    if (part->share)
        supply.by_compute = least(supply.by_compute, scaled(parts_by_scarcest(problem, want),
                                                            wanted, part->count * MIG_GPU_UNITS));
    return supply;
}

static int64_t parts_on_gpu(const struct device_problem *problem, uint32_t gpu, size_t want)
{
    const struct part *part = &problem->parts[want];
    int64_t parts = device_problem_supply(problem, gpu, want) ? ANY_NUMBER : 0;

    for (size_t i = 0; parts && i < PART_AMOUNTS; i++)
        if (part->amounts[i])
            parts = least(parts, gpu_left_for_parts(&problem->gpus[gpu], problem->type, i) /
                                     part->amounts[i]);
    return parts;
}

/* Each pod takes at most one part of a GPU, so a GPU gives no more parts than there are pods. */
int64_t supply_pods_by_want(const struct device_problem *problem, size_t want)
{
    bool in_parts = problem->needs[want].share;

    for (int64_t pods = INT64_MAX;;) {
        int64_t devices = 0;

        for (uint32_t i = 0; i < problem->gpu_count; i++)
            devices += in_parts ? least(parts_on_gpu(problem, i, want), pods)
                                : device_problem_supply(problem, i, want);
        if (!in_parts || problem->missing[want] == 1 || devices / problem->missing[want] == pods)
            return devices / problem->missing[want];
        pods = devices / problem->missing[want];
    }
}
