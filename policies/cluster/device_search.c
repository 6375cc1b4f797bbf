/* Goes through the GPUs in turn and tries what each could contribute. Bounds on what the later
 * GPUs could give, and a memory of dead ends, keep the search short. */
#include "policies/cluster/device_search.h"

#include "policies/support/bits.h"

#define DEAD_END_SLOTS 16384

/* Upper bounds on what one GPU and all after it could give. */
struct bounds {
    uint32_t supply[MIG_MAX_WANTS];
    int64_t free_units;
    int64_t free_compute;
};

struct dead_end {
    uint64_t problem_number;
    uint64_t position;
};

struct device_search {
    const struct device_problem *problem;
    uint32_t missing[MIG_MAX_WANTS];
    int64_t least_units[MIG_MAX_WANTS];
    int64_t least_compute[MIG_MAX_WANTS];
    uint64_t problem_number;
    struct dead_end dead_ends[DEAD_END_SLOTS];
    struct bounds bounds[];
};

struct device_search *device_search_create(struct pool *pool, uint32_t most_gpus)
{
    return pool_calloc(pool, 1,
                       sizeof(struct device_search) + (most_gpus + 1) * sizeof(struct bounds));
}

/* Number the pair of a GPU and the counts still missing; false if 64 bits are too few. */
static bool number_position(const struct device_search *search, uint32_t gpu, uint64_t *position)
{
    *position = gpu;
    for (size_t want = 0; want < search->problem->want_count; want++)
        if (__builtin_mul_overflow(*position, search->problem->missing[want] + 1, position) ||
            __builtin_add_overflow(*position, search->missing[want], position))
            return false;
    return true;
}

static bool may_use(const struct device_problem *problem, uint32_t gpu, struct need need)
{
    return need_allows_gpu(need, gpu) &&
           (!problem->busy_only || problem->gpus[gpu].status.held_units);
}

static bool solve_from(struct device_search *search, uint32_t gpu);

/* Take a device as fully as the want can use it; return how many replicas that was. */
static uint32_t take_fully(const struct device_search *search, struct gpu *gpu, size_t want,
                           struct mig_instance device)
{
    const struct device_problem *problem = search->problem;
    uint32_t most = problem->distinct || problem->needs[want].share ? 1 : search->missing[want];
    uint32_t taken = 0;

    while (taken < most && gpu_take(gpu, problem->type, device, problem_part(problem, want)))
        taken++;
    return taken;
}

/* Is it safe to add this want to any set? Not if it is a part that the GPU may have given already,
 * or whose cores could exclude another. */
static bool may_come_last(const struct device_problem *problem, size_t want)
{
    return !problem->needs[want].share ||
           (problem->missing[want] == 1 && !problem->parts[want].amounts[PART_CORES]);
}

/* Taking more from one GPU never makes the rest harder, so the search only continues from sets to
 * which nothing can be added. */
static bool could_give_more(const struct device_search *search, uint32_t index,
                            const struct gpu *gpu)
{
    const struct device_problem *problem = search->problem;

    for (size_t want = 0; want < problem->want_count; want++) {
        struct need need = problem->needs[want];

        if (search->missing[want] && !problem->same_gpu[want] &&
            !(problem->distinct && (need.profiles & problem->type->time_sliced)) &&
            may_use(problem, index, need) && gpu_can_supply(&gpu->status, need) &&
            may_come_last(problem, want) && problem_admits(problem, gpu, want))
            return true;
    }
    return false;
}

/* Try each set of devices on one GPU: by want, and within a want by rising start slice. */
static bool solve_on(struct device_search *search, uint32_t index, const struct gpu *gpu,
                     size_t want, unsigned first_start)
{
    const struct device_problem *problem = search->problem;

    if (want == problem->want_count)
        return !could_give_more(search, index, gpu) && solve_from(search, index + 1);

    struct need need = problem->needs[want];
    bool wanted = search->missing[want] && may_use(problem, index, need) &&
                  gpu_can_supply(&gpu->status, need) && problem_admits(problem, gpu, want);
    uint32_t profiles = need.share ? BIT(MIG_WHOLE_GPU) : need.profiles & gpu->status.available;

    FOR_EACH_BIT(profile, wanted ? profiles : 0) {
        uint32_t starts =
            mig_free_starts(problem->type->geometry, gpu->status.state, (unsigned)profile);

        FOR_EACH_BIT(start, (starts | gpu->devices) & ~(BIT(first_start) - 1)) {
            struct gpu trial = *gpu;
            struct mig_instance device = {(uint8_t)profile, (uint8_t)start};
            uint32_t taken = take_fully(search, &trial, want, device);

            search->missing[want] -= taken;
            if (taken && solve_on(search, index, &trial, want, device.start + 1U))
                return true;
            search->missing[want] += taken;
        }
    }
    return solve_on(search, index, gpu, want + 1, 0);
}

/* Between two GPUs, wants that must share one are either all untouched or all served. */
static bool splits_a_group(const struct device_search *search)
{
    const struct device_problem *problem = search->problem;
    uint32_t begun = 0;
    uint32_t unfinished = 0;

    for (size_t want = 0; want < problem->want_count; want++) {
        begun |= (uint32_t)(search->missing[want] < problem->missing[want])
                 << problem->same_gpu[want];
        unfinished |= (uint32_t)(search->missing[want] > 0) << problem->same_gpu[want];
    }
    return (begun & unfinished) > 1;
}

static bool solve_from(struct device_search *search, uint32_t gpu)
{
    const struct bounds *bound = &search->bounds[gpu];
    int64_t missing_units = 0;
    int64_t missing_compute = 0;
    uint64_t position = 0;

    for (size_t want = 0; want < search->problem->want_count; want++) {
        if (search->missing[want] > bound->supply[want])
            return false;
        missing_units += search->missing[want] * search->least_units[want];
        missing_compute += search->missing[want] * search->least_compute[want];
    }
    if (missing_units == 0 || missing_units > bound->free_units ||
        missing_compute > bound->free_compute)
        return missing_units == 0;

    if (splits_a_group(search))
        return false;

    bool numbered = number_position(search, gpu, &position);
    struct dead_end *dead_end = &search->dead_ends[mix_bits(position) % DEAD_END_SLOTS];

    if (numbered && dead_end->problem_number == search->problem_number &&
        dead_end->position == position)
        return false;
    if (solve_on(search, gpu, &search->problem->gpus[gpu], 0, 0))
        return true;
    if (numbered)
        *dead_end = (struct dead_end){search->problem_number, position};
    return false;
}

/* Replicas share their device's slices, so they are left out of this bound, like whole GPUs. */
static int64_t least_compute(const struct node_type *type, struct need need)
{
    int64_t least = MIG_MAX_SLICES;

    if (need.profiles & (type->time_sliced | BIT(MIG_WHOLE_GPU) | BIT(MIG_SHARE_OF_GPU)))
        return 0;
    FOR_EACH_BIT(profile, need.profiles)
        if (type->geometry->model->profiles[profile].compute_slices < least)
            least = type->geometry->model->profiles[profile].compute_slices;
    return least;
}

static int64_t free_compute(const struct node_type *type, const struct gpu *gpu)
{
    int64_t all = type->geometry->model->profile_count ? type->geometry->model->compute_slices : 1;

    return gpu->status.dynamic ? all - type->geometry->states[gpu->status.state].compute : all;
}

uint32_t device_problem_supply(const struct device_problem *problem, uint32_t gpu, size_t want)
{
    struct need need = problem->needs[want];

    return may_use(problem, gpu, need) && problem_admits(problem, &problem->gpus[gpu], want)
               ? gpu_supply(&problem->gpus[gpu], problem->type, need, problem->distinct)
               : 0;
}

static bool supply_suffices(const struct device_problem *problem, size_t want)
{
    uint32_t supply = 0;

    for (uint32_t i = 0; i < problem->gpu_count && supply < problem->missing[want]; i++)
        supply += device_problem_supply(problem, i, want);
    return supply >= problem->missing[want];
}

bool device_search_solve(struct device_search *search, const struct device_problem *problem)
{
    unsigned competing = 0; /* With one profile and no GPU to share, counting is exact. */

    for (size_t want = 0; want < problem->want_count; want++) {
        if (!supply_suffices(problem, want))
            return false;
        if (problem->missing[want])
            competing += count_bits(problem->needs[want].profiles) + problem->same_gpu[want];
    }
    if (competing <= 1)
        return true;

    search->problem = problem;
    search->problem_number++;
    search->bounds[problem->gpu_count] = (struct bounds){0};
    for (uint32_t i = problem->gpu_count; i-- > 0;) {
        const struct gpu *gpu = &problem->gpus[i];
        struct bounds *bound = &search->bounds[i];

        *bound = bound[1];
        bound->free_compute += free_compute(problem->type, gpu);
        bound->free_units += MIG_GPU_UNITS - gpu->status.held_units - gpu->status.stranded_units;
        for (size_t want = 0; want < problem->want_count; want++)
            bound->supply[want] += device_problem_supply(problem, i, want);
    }
    for (size_t want = 0; want < problem->want_count; want++) {
        search->missing[want] = problem->missing[want];
        search->least_compute[want] = least_compute(problem->type, problem->needs[want]);
        search->least_units[want] = need_least_units(problem->type, problem->needs[want]);
    }
    return solve_from(search, 0);
}
