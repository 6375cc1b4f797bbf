/* Compiles a request's names and constraints into masks, once, for one cluster. */
#include <string.h>

#include "policies/cluster/node_set.h"

#define BILLIONTHS_PER_SHARE (MIG_FULL_CAPACITY / MIG_FULL_SHARE)

uint32_t mig_capacity_part(int64_t amount, int64_t capacity)
{
    uint32_t part = amount ? (uint32_t)((wide_amount_t)amount * MIG_FULL_CAPACITY / capacity) : 0;

    return amount && !part ? 1 : part;
}

static bool uses_are_valid(const struct mig_claim_use *uses, size_t count, uint32_t share)
{
    for (const struct mig_claim_use *use = uses; uses && use < uses + count; use++)
        for (size_t i = 0; i < MIG_MAX_CAPACITIES; i++)
            if (use->consumes[i] > (share ? MIG_FULL_CAPACITY : 0) ||
                use->count > MIG_MAX_DEVICE_COUNT)
                return false;
    return true;
}

static bool details_are_valid(const struct mig_want *want)
{
    const struct mig_want_details *details = want->details;
    uint64_t in_containers = 0;

    if (!details)
        return !want->share || !want->match_count;
    for (size_t i = 0; i < details->container_count; i++)
        in_containers += details->containers[i];
    return (!details->container_count || in_containers == want->count) &&
           details->memory_percent <= 100 && details->cores <= MIG_ALL_CORES &&
           (want->share || !(details->memory_mib || details->memory_percent || details->cores)) &&
           uses_are_valid(details->uses, want->match_count, want->share);
}

/* Turn the need into one for a part of a GPU. The amounts of `part` are set already. */
static struct need need_of_part(struct need need, struct part *part)
{
    if (part->amounts[PART_MEMORY] < BILLIONTHS_PER_SHARE)
        part->amounts[PART_MEMORY] = BILLIONTHS_PER_SHARE;
    part->amounts[PART_SLOTS] = 1;
    need.share = part->share = part->amounts[PART_MEMORY] / BILLIONTHS_PER_SHARE;
    need.profiles = need.profiles & BIT(MIG_WHOLE_GPU) ? BIT(MIG_SHARE_OF_GPU) : 0;
    return need;
}

/* False if the GPU is too small, or of unknown size. */
static bool resolve_memory(const struct mig_want_details *details, const struct node_type *type,
                           struct part *part)
{
    int64_t size = type->sharing.memory_mib;

    size -= details->memory_step_mib ? size % details->memory_step_mib : 0;

    int64_t mib = details->memory_mib ? details->memory_mib : size * details->memory_percent / 100;

    if (mib && mib <= size)
        part->amounts[PART_MEMORY] = mig_capacity_part(mib, size);
    else if (details->memory_percent && !details->memory_mib)
        part->amounts[PART_MEMORY] = MIG_FULL_CAPACITY / 100 * details->memory_percent;
    return mib <= size;
}

static struct need resolve_resource(const struct mig_want *want, const struct node_type *type,
                                    struct part *part)
{
    const struct mig_want_details *details = want->details;
    const char *scheme = details ? details->scheme : NULL;
    bool offered = !type->claims_only && (!scheme || details->any_scheme);

    offered |= scheme && strcmp(scheme, type->sharing.scheme) == 0;

    struct need need = {.profiles = offered ? node_type_profiles(type, want->resource) : 0};

    if (!want->share)
        return need;
    part->amounts[PART_MEMORY] = want->share * BILLIONTHS_PER_SHARE;
    part->amounts[PART_CORES] = details ? details->cores : 0;
    if (details && need.profiles && !resolve_memory(details, type, part))
        need.profiles = 0;
    return need_of_part(need, part);
}

static struct need resolve_match(const struct mig_want *want, size_t index,
                                 const struct node_type *type, struct part *part)
{
    const struct mig_want_details *details = want->details;
    struct mig_claim_use use =
        details && details->uses ? details->uses[index] : (struct mig_claim_use){0};
    /* A claim does not take a device that the plugin slices. */
    struct need need = {.profiles = want->matches[index].profiles & ~type->time_sliced &
                                    ~BIT(MIG_SHARE_OF_GPU),
                        .barred_gpus = ~want->matches[index].gpus};
    bool consumes = false;

    *part = (struct part){.count = use.count ? use.count : want->count};
    for (size_t i = 0; i < MIG_MAX_CAPACITIES; i++)
        consumes |= (part->amounts[PART_MEMORY + i] = use.consumes[i]) != 0;
    return consumes ? need_of_part(need, part) : need;
}

static struct need resolve_want(const struct mig_want *want, const struct node_type *type,
                                struct part *part)
{
    *part = (struct part){.count = want->count};

    struct need need = resolve_resource(want, type, part);
    size_t matches = type->slices ? want->match_count : 0;

    for (size_t i = 0; !need.profiles && i < matches; i++)
        if (want->matches[i].slices == type->slices)
            need = resolve_match(want, i, type, part);
    return need;
}

static bool spec_is_valid(const struct mig_request_spec *spec, uint32_t abi)
{
    struct mig_want wants[MIG_MAX_WANTS];

    if (spec->want_count > MIG_MAX_WANTS)
        return false;
    abi_convert(ABI_WANT, wants, MIG_POLICY_ABI, spec->wants, abi, spec->want_count);
    for (size_t i = 0; i < spec->want_count; i++) {
        const struct mig_want *want = &wants[i];

        if (!want->resource || !want->count || want->count > MIG_MAX_DEVICE_COUNT ||
            want->share > MIG_FULL_SHARE || !details_are_valid(want) ||
            want->same_gpu > MIG_MAX_WANTS)
            return false;
    }
    for (size_t i = 0; i < spec->counter_count; i++)
        if (spec->counters[i].amount < 0)
            return false;
    return true;
}

static void resolve_wants(struct mig_request *request, const struct mig_cluster *cluster,
                          uint32_t index)
{
    const struct node_type *type = &cluster->types[index];
    struct need *needs = &request->needs[index * request->spec.want_count];
    struct part *parts = &request->parts[index * request->spec.want_count];
    bool accepted = request_accepts_model(&request->spec, type->geometry->model);

    for (size_t i = 0; i < request->spec.want_count; i++) {
        parts[i].count = request->spec.wants[i].count;
        if (!accepted)
            continue;
        needs[i] = resolve_want(&request->spec.wants[i], type, &parts[i]);
        request->profiles_anywhere[i] |= needs[i].profiles;
        request->time_sliced |= (needs[i].profiles & type->time_sliced) != 0;
        request->single &= !needs[i].barred_gpus;
    }
    if (request_device_count_on(request, index) > request->device_count)
        request->device_count = request_device_count_on(request, index);
}

/* Keep the spec in the layout of each ABI, since a plug-in's may differ from the caller's. */
static void convert_spec(struct mig_request *request, struct mig_cluster *cluster,
                         const struct mig_request_spec *given)
{
    for (uint32_t abi = 1; abi <= MIG_POLICY_ABI; abi++) {
        struct mig_request_spec *spec = &request->spec_in_abi[abi - 1];

        abi_convert(ABI_REQUEST_SPEC, spec, MIG_POLICY_ABI, given, cluster->abi, 1);
        if (abi != cluster->abi)
            spec->wants = abi_copy(&cluster->pool, ABI_WANT, abi, given->wants, cluster->abi,
                                   given->want_count);
    }
    request->spec = request->spec_in_abi[MIG_POLICY_ABI - 1];
}

static int64_t least_units(const struct mig_request *request, const struct mig_cluster *cluster)
{
    int64_t units = 0;

    for (size_t want = 0; want < request->spec.want_count; want++) {
        int64_t lightest = MIG_GPU_UNITS;

        for (uint32_t type = 0; type < cluster->type_count; type++) {
            int64_t own =
                need_least_units(&cluster->types[type], request_need(request, type, want));

            lightest = own < lightest ? own : lightest;
        }
        units += lightest * request->spec.wants[want].count;
    }
    return units;
}

static void compile(struct mig_request *request, const struct mig_cluster *cluster)
{
    const struct mig_request_spec *spec = &request->spec;

    for (size_t i = 0; i < spec->want_count; i++) {
        request->device_count += spec->wants[i].count;
        request->detailed |= spec->wants[i].details != NULL;
    }
    request->single = request->device_count == 1 && !request->detailed;
    for (uint32_t type = 0; type < cluster->type_count; type++)
        resolve_wants(request, cluster, type);
    request->plain = request->single && !spec->wants->share && !request->time_sliced;
    request->units = least_units(request, cluster);
    request->allowed = request->nodes->allowed;
    if (request->nodes->few)
        request->few = (struct few_nodes){request->nodes->few, request->nodes->permitted_count};
}

enum mig_status mig_request_create(struct mig_cluster *cluster, const struct mig_request_spec *spec,
                                   const struct mig_request **out)
{
    struct pool *pool = &cluster->pool;

    if (!spec_is_valid(spec, cluster->abi))
        return MIG_BAD_REQUEST;
    pool->failed = false; /* The cluster stays usable after a request that failed. */

    struct mig_request *request = POOL_NEW(pool, struct mig_request, 1);

    if (!request)
        return MIG_NO_MEMORY;
    convert_spec(request, cluster, spec);
    request->nodes = pool->failed ? NULL : node_set_find(cluster, &request->spec);
    request->needs = POOL_NEW(pool, struct need, cluster->type_count * spec->want_count + 1);
    request->parts = POOL_NEW(pool, struct part, cluster->type_count * spec->want_count + 1);
    if (pool->failed)
        return MIG_NO_MEMORY;
    compile(request, cluster);
    cluster->has_detailed_requests |= request->detailed;
    request->older = cluster->newest_request;
    request->id = cluster->request_count++;
    request->base = request;
    request->has_extras = request->spec.counter_count > 0;
    cluster->newest_request = request;
    *out = request;
    return MIG_OK;
}

const struct mig_request_spec *mig_request_spec_for_abi(const struct mig_request *request,
                                                        uint32_t abi)
{
    return abi && abi < MIG_POLICY_ABI ? &request->spec_in_abi[abi - 1] : &request->spec;
}

uint32_t mig_request_id(const struct mig_request *request)
{
    return request->id;
}

struct few_nodes request_few_nodes(const struct mig_request *request)
{
    return request->few;
}

uint32_t mig_request_device_count(const struct mig_request *request)
{
    return request->device_count;
}

uint32_t mig_want_profiles(const struct mig_request *request, uint32_t type, unsigned want)
{
    return request_need(request, type, want).profiles;
}

uint32_t mig_want_count(const struct mig_request *request, uint32_t type, unsigned want)
{
    return request_parts(request, type)[want].count;
}

uint32_t mig_want_share(const struct mig_request *request, uint32_t type, unsigned want)
{
    return request_need(request, type, want).share;
}
