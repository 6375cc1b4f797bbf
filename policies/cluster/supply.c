/* One device, or one replica of it, counts as MIG_GPU_UNITS in a want's amounts; a share counts as
 * what it weighs. */
#include "migpolicy/supply.h"

#include <string.h>

#include "policies/cluster/fit.h"

#define MOST_PACKING_STEPS 20000
#define MOST_PER_NODE (INT64_C(1) << 42) /* So that the sum over any cluster fits 64 bits. */
#define ANY_NUMBER (UINT32_C(1) << 24)

struct size {
    unsigned memory;
    unsigned compute;
};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static struct size free_size(const struct mig_geometry *geometry, const struct gpu *gpu)
{
    const struct geometry_state *state = &geometry->states[gpu->status.state];

    return !gpu->status.dynamic || gpu->status.withheld
               ? (struct size){0}
               : (struct size){state->free_memory, state->free_compute};
}

static unsigned smallest_profile(const struct node_type *type, struct need need)
{
    unsigned smallest = need.share ? MIG_WHOLE_GPU : lowest_bit(need.profiles);

    FOR_EACH_BIT(profile, need.share ? 0 : need.profiles & (need.profiles - 1))
        if (type->geometry->width[profile] < type->geometry->width[smallest])
            smallest = (unsigned)profile;
    return smallest;
}

/* One want on one node, GPU by GPU. */
struct tally {
    const struct node_type *type;
    struct need need;
    unsigned profile;
    struct size size;
    struct size free;     /* On dynamic GPUs. */
    uint32_t existing;    /* Free replicas of devices that exist. */
    uint32_t shared_gpus; /* Those in use that could give the share. */
    uint32_t cuts;        /* New instances. */
    uint32_t cuts_by_size;
    int64_t shared_units; /* Left on GPUs that give shares. */
    int64_t other_units;
};

static inline void tally_uncut(struct tally *tally, const struct geometry_state *state)
{
    tally->free.memory += state->free_memory;
    tally->free.compute += state->free_compute;
    tally->cuts += state->room[tally->profile];
    tally->cuts_by_size += state->room_by_size[tally->profile];
}

static void tally_gpu(struct tally *tally, const struct gpu *gpu, const struct part *part)
{
    const struct node_type *type = tally->type;
    int64_t other_units = MIG_GPU_UNITS - gpu->status.held_units - gpu->status.stranded_units;

    if (gpu->share_used) {
        bool usable = gpu->status.dynamic || tally->profile == MIG_WHOLE_GPU;

        tally->shared_gpus += part && gpu_admits_part(gpu, type, part);
        *(usable ? &tally->shared_units : &tally->other_units) += other_units;
        return;
    }
    FOR_EACH_BIT(start, gpu->open) {
        unsigned profile = gpu->profile_at[start];

        if (tally->need.share ? gpu->status.share_room : tally->need.profiles & BIT(profile)) {
            tally->existing += (uint32_t)(type->replicas[profile] - gpu->used_at[start]);
            other_units -= type->slice_units * type->geometry->width[profile] -
                           type->replica_units[profile] * gpu->used_at[start];
        }
    }
    if (gpu->status.dynamic)
        tally_uncut(tally, &type->geometry->states[gpu->status.state]);
    else
        tally->other_units += other_units;
}

static struct tally tally_want(const struct device_problem *problem, size_t want)
{
    struct tally tally = {.type = problem->type, .need = problem->needs[want]};

    if (!tally.need.profiles ||
        (tally.need.share && problem->type->time_sliced & BIT(MIG_WHOLE_GPU)))
        return (struct tally){.type = problem->type, .profile = MIG_WHOLE_GPU, .size = {1, 1}};
    tally.profile = smallest_profile(problem->type, tally.need);
    tally.size = (struct size){problem->type->geometry->width[tally.profile],
                               problem->type->geometry->compute[tally.profile]};
    for (uint32_t i = 0; i < problem->gpu_count; i++) {
        const struct gpu *gpu = &problem->gpus[i];

        if (!gpu->status.withheld && need_allows_gpu(tally.need, i))
            tally_gpu(&tally, gpu, problem_part(problem, want));
    }
    return tally;
}

/* slices / each in GPU units, from a table because division is slow. */
static int64_t amount_of_slices(unsigned slices, unsigned each)
{
#define FOUR_FROM(n)                                                                               \
    MIG_GPU_UNITS / (n), MIG_GPU_UNITS / ((n) + 1), MIG_GPU_UNITS / ((n) + 2),                     \
        MIG_GPU_UNITS / ((n) + 3)
    static const int64_t parts[MIG_MAX_SLICES + 1] = {0, FOUR_FROM(1), FOUR_FROM(5), FOUR_FROM(9),
                                                      FOUR_FROM(13)};

    return parts[each] * slices;
}

static struct mig_want_supply amounts_of(const struct tally *tally)
{
    int64_t replicas = tally->type->replicas[tally->profile];
    int64_t slices = tally->type->geometry->slices;
    int64_t shared = tally->shared_units ? tally->shared_units * slices / tally->size.memory : 0;
    int64_t other = tally->other_units ? tally->other_units * slices / tally->size.memory : 0;
    int64_t existing = tally->existing * MIG_GPU_UNITS;

    return (struct mig_want_supply){
        least(existing +
                  replicas * (shared + amount_of_slices(tally->free.memory, tally->size.memory)),
              MOST_PER_NODE),
        least(existing +
                  replicas * (shared + amount_of_slices(tally->free.compute, tally->size.compute)),
              MOST_PER_NODE),
        least(replicas * other, MOST_PER_NODE)};
}

/* How many such parts the GPUs have room for, in GPU units, by the scarcest thing that they use. */
static int64_t parts_by_scarcest(const struct device_problem *problem, size_t want)
{
    const struct part *part = &problem->parts[want];
    wide_amount_t parts = INT64_MAX;

    for (size_t amount = 0; amount < PART_AMOUNTS; amount++) {
        wide_amount_t left = 0;

        for (uint32_t i = 0; part->amounts[amount] && i < problem->gpu_count; i++) {
            const struct gpu *gpu = &problem->gpus[i];

            /* A GPU that holds instances counts as empty here; `by_memory` limits it. */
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

/* Rescale the amounts, since what a want takes on this node may differ from mig_want_amount(). */
static struct mig_want_supply supply_in_terms_of_want(struct mig_want_supply supply,
                                                      const struct device_problem *problem,
                                                      size_t want, int64_t wanted)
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

/* For how many pods the GPUs could serve one want, if there were no other want. Each pod takes at
 * most one part of a GPU, so a GPU gives no more parts than there are pods. */
static int64_t supply_pods_by_want(const struct device_problem *problem, size_t want)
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

/* Bin packing of instances into the free slices of the GPUs, by size and ignoring legal starts. */
struct packing {
    struct size free[MIG_MAX_GPUS_PER_NODE];
    uint32_t gpu_count;
    struct size sizes[MIG_MAX_WANTS];
    uint32_t counts[MIG_MAX_WANTS];
    size_t kinds;
    int steps_left;
};

/* As many of a kind as possible on each GPU in turn, and then fewer. */
static bool pack(struct packing *packing, size_t kind, uint32_t left, uint32_t gpu)
{
    if (!left)
        return ++kind >= packing->kinds || pack(packing, kind, packing->counts[kind], 0);
    if (gpu == packing->gpu_count || packing->steps_left-- < 0)
        return false;

    struct size before = packing->free[gpu];
    struct size size = packing->sizes[kind];

    for (uint32_t taken = (uint32_t)least(left, least(before.memory / size.memory,
                                                      before.compute / size.compute)) +
                          1;
         taken-- > 0;) {
        packing->free[gpu] = (struct size){before.memory - taken * size.memory,
                                           before.compute - taken * size.compute};
        if (pack(packing, kind, left - taken, gpu + 1))
            return true;
    }
    return false;
}

/* Wants that must share a GPU are packed as one. */
static bool fits_by_size(const struct device_problem *problem, const struct tally *tallies)
{
    struct packing packing;
    size_t kind_of_group[MIG_MAX_WANTS + 1] = {0}; /* Plus one. */

    packing.gpu_count = problem->gpu_count;
    packing.kinds = 0;
    packing.steps_left = MOST_PACKING_STEPS;
    for (size_t want = 0; want < problem->want_count; want++) {
        const struct tally *tally = &tallies[want];
        uint32_t replicas = problem->type->replicas[tally->profile];
        uint8_t group = problem->same_gpu[want];
        uint32_t had =
            group ? 0
                  : (uint32_t)least(tally->existing + tally->shared_gpus, problem->missing[want]);
        uint32_t cuts = (problem->missing[want] - had + replicas - 1) / replicas;

        if (cuts > tally->cuts_by_size)
            return false;
        if (!group || !kind_of_group[group]) {
            packing.sizes[packing.kinds] = (struct size){0};
            packing.counts[packing.kinds] = group ? 1 : cuts;
            kind_of_group[group] = ++packing.kinds;
        }
        packing.sizes[kind_of_group[group] - 1].memory += tally->size.memory * (group ? cuts : 1);
        packing.sizes[kind_of_group[group] - 1].compute += tally->size.compute * (group ? cuts : 1);
    }
    for (uint32_t i = 0; i < problem->gpu_count; i++)
        packing.free[i] = free_size(problem->type->geometry, &problem->gpus[i]);
    return !packing.kinds || pack(&packing, 0, packing.counts[0], 0);
}

static uint32_t count_pods(const struct mig_cluster *cluster, const struct device_problem *problem)
{
    int64_t pods = ANY_NUMBER;

    for (size_t want = 0; pods && want < problem->want_count; want++)
        pods = least(pods, supply_pods_by_want(problem, want));
    return pods && device_search_solve(cluster->search, problem) ? (uint32_t)pods : 0;
}

static uint32_t count_if_repaired(const struct mig_cluster *cluster, struct device_problem problem)
{
    struct gpu *repaired =
        memcpy(cluster->scratch_gpus, problem.gpus, problem.gpu_count * sizeof *repaired);

    for (uint32_t i = 0; i < problem.gpu_count; i++)
        gpu_withhold(&repaired[i], problem.type, false);
    problem.gpus = repaired;
    return count_pods(cluster, &problem);
}

static uint32_t count_room(const struct mig_cluster *cluster, const struct mig_request *request,
                           uint32_t node)
{
    int64_t room = least(cluster->nodes[node].status.pod_slots_free, ANY_NUMBER);

    for (size_t i = 0; i < request->spec.counter_count; i++) {
        const struct mig_counter *wanted = &request->spec.counters[i];
        int64_t left = fit_counter_left(cluster, node, wanted->resource);

        room = wanted->amount ? least(room, left / wanted->amount) : room;
    }
    return (uint32_t)room;
}

static int64_t free_units_of(const struct mig_cluster *cluster, uint32_t node)
{
    const struct node *own = &cluster->nodes[node];
    const struct gpu *gpus = gpus_of_node(cluster, node);
    int64_t units = own->status.gpu_count * MIG_GPU_UNITS - own->status.held_units;

    for (uint32_t i = 0; own->withheld_gpus && i < own->status.gpu_count; i++)
        units -= gpus[i].status.withheld ? MIG_GPU_UNITS - gpus[i].status.held_units : 0;
    return units;
}

/* The commonest case: one instance, and only dynamic GPUs with nothing shared or withheld. */
static bool supply_one_instance(const struct mig_cluster *cluster,
                                const struct mig_request *request, uint32_t node,
                                struct mig_supply *out)
{
    const struct mig_node_status *status = &cluster->nodes[node].status;
    const struct node_type *type = &cluster->types[status->type];
    const struct gpu *gpus = gpus_of_node(cluster, node);
    uint32_t profiles = request->single ? request_need(request, status->type, 0).profiles : 0;

    if (!profiles || profiles & (profiles - 1) || profiles == BIT(MIG_SHARE_OF_GPU) ||
        type->time_sliced || cluster->nodes[node].withheld_gpus)
        return false;

    struct tally tally = {.profile = lowest_bit(profiles)};

    for (uint32_t i = 0; i < status->gpu_count; i++) {
        if (!gpus[i].status.dynamic || gpus[i].share_used)
            return false;
        tally_uncut(&tally, &type->geometry->states[gpus[i].status.state]);
    }
    out->pods = out->pods_if_repaired = tally.cuts;
    out->pods_by_size = tally.cuts_by_size;
    out->free_units = status->gpu_count * MIG_GPU_UNITS - status->held_units;
    out->wants[0] = (struct mig_want_supply){
        least(amount_of_slices(tally.free.memory, type->geometry->width[tally.profile]),
              MOST_PER_NODE),
        least(amount_of_slices(tally.free.compute, type->geometry->compute[tally.profile]),
              MOST_PER_NODE),
        0};
    return true;
}

__attribute__((noinline)) static void supply_in_general(const struct mig_cluster *cluster,
                                                        const struct mig_request *request,
                                                        uint32_t node, struct mig_supply *out)
{
    struct tally tallies[MIG_MAX_WANTS];
    struct device_problem problem;
    uint32_t profiles = 0;

    fit_describe_problem(cluster, request, node, false, &problem);
    for (size_t want = 0; want < problem.want_count; want++) {
        tallies[want] = tally_want(&problem, want);
        out->wants[want] = amounts_of(&tallies[want]);
        profiles |= problem.needs[want].profiles;
        if (request->detailed || (problem.needs[want].share && *problem.type->sharing.scheme))
            out->wants[want] = supply_in_terms_of_want(out->wants[want], &problem, want,
                                                       mig_want_amount(&request->spec.wants[want]));
    }
    if (problem.want_count == 1 && !problem.same_gpu[0] && !problem.needs->share &&
        !(profiles & (profiles - 1))) {
        uint32_t replicas = problem.type->replicas[tallies->profile];

        out->pods = (tallies->existing + tallies->cuts * replicas) / problem.missing[0];
        out->pods_by_size =
            (tallies->existing + tallies->cuts_by_size * replicas) / problem.missing[0];
    } else {
        out->pods = count_pods(cluster, &problem);
        out->pods_by_size = out->pods || profiles == BIT(MIG_SHARE_OF_GPU)
                                ? out->pods
                                : fits_by_size(&problem, tallies);
    }
    out->pods_if_repaired =
        cluster->nodes[node].withheld_gpus ? count_if_repaired(cluster, problem) : out->pods;
    out->free_units = profiles ? free_units_of(cluster, node) : 0;
}

void mig_node_supply(const struct mig_cluster *cluster, const struct mig_request *request,
                     uint32_t node, struct mig_supply *out)
{
    if (!supply_one_instance(cluster, request, node, out))
        supply_in_general(cluster, request, node, out);
    out->room = count_room(cluster, request, node);
}

int64_t mig_want_amount(const struct mig_want *want)
{
    return want->count * (want->share ? want->share * UNITS_PER_SHARE : MIG_GPU_UNITS);
}

int64_t mig_request_units(const struct mig_cluster *cluster, const struct mig_request *request)
{
    (void)cluster;
    return request->units;
}

bool mig_request_permits(const struct mig_request *request, uint32_t node)
{
    return bitset_has(request->nodes->permitted, node);
}

bool mig_request_allows(const struct mig_request *request, uint32_t node)
{
    return bitset_has(request->allowed, node);
}
