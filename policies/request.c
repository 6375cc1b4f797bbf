/* Compiles a request's names and constraints into masks, once, for one cluster. */
#include <stdlib.h>

#include "policies/cluster_state.h"
#include "policies/details.h"

static bool spec_is_valid(const struct mig_request_spec *spec)
{
    if (spec->want_count > MIG_MAX_WANTS)
        return false;
    for (size_t i = 0; i < spec->want_count; i++) {
        const struct mig_want *want = &spec->wants[i];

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
        needs[i] = details_resolve(&request->spec.wants[i], type, &parts[i]);
        request->profiles_anywhere[i] |= needs[i].profiles;
        request->time_sliced |= (needs[i].profiles & type->time_sliced) != 0;
        request->single &= !needs[i].barred_gpus;
    }
    if (request_device_count_on(request, index) > request->device_count)
        request->device_count = request_device_count_on(request, index);
}

void request_refresh_node(struct mig_request *request, const struct mig_cluster *cluster,
                          uint32_t node)
{
    enum mig_service service = cluster->nodes[node].service;
    bool allowed =
        bitset_has(request->permitted, node) &&
        (service == MIG_IN_SERVICE || (service == MIG_CORDONED && request->tolerates_cordon));

    if (allowed == bitset_has(request->allowed, node))
        return;
    bitset_flip(request->allowed, node);
    request->allowed_count += allowed ? 1 : UINT32_MAX;
}

enum mig_status mig_request_create(struct mig_cluster *cluster, const struct mig_request_spec *spec,
                                   const struct mig_request **out)
{
    if (!spec_is_valid(spec))
        return MIG_BAD_REQUEST;

    struct mig_request *request = calloc(1, sizeof *request);

    if (!request)
        return MIG_NO_MEMORY;
    request->spec = *spec;
    request->permitted = calloc(cluster->node_words, sizeof *request->permitted);
    request->allowed = calloc(cluster->node_words, sizeof *request->allowed);
    request->needs = calloc(cluster->type_count * spec->want_count + 1, sizeof *request->needs);
    request->parts = calloc(cluster->type_count * spec->want_count + 1, sizeof *request->parts);
    if (!request->permitted || !request->allowed || !request->needs || !request->parts) {
        request_destroy(request);
        return MIG_NO_MEMORY;
    }
    for (size_t i = 0; i < spec->want_count; i++) {
        request->device_count += spec->wants[i].count;
        request->detailed |= mig_want_details(&spec->wants[i]) != NULL;
    }
    request->single = request->device_count == 1 && !request->detailed;
    cluster->has_detailed_requests |= request->detailed;
    for (uint32_t type = 0; type < cluster->type_count; type++)
        resolve_wants(request, cluster, type);
    request->tolerates_cordon = request_tolerates_cordon(spec);
    for (uint32_t node = 0; node < cluster->node_count; node++) {
        if (mig_check_constraints(spec, &cluster->specs[node]) == MIG_FITS)
            bitset_flip(request->permitted, node);
        request_refresh_node(request, cluster, node);
    }
    request->older = cluster->newest_request;
    request->id = request->older ? request->older->id + 1 : 0;
    cluster->newest_request = request;
    *out = request;
    return MIG_OK;
}

void request_destroy(struct mig_request *request)
{
    free(request->permitted);
    free(request->allowed);
    free(request->needs);
    free(request->parts);
    free(request);
}

const struct mig_request_spec *mig_request_spec(const struct mig_request *request)
{
    return &request->spec;
}

uint32_t mig_request_id(const struct mig_request *request)
{
    return request->id;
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
