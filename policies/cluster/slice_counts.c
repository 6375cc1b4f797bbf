#include "policies/support/slice_counts.h"

#include <string.h>

#include "policies/cluster/cluster.h"

#define WHOLE_SLOT (COUNT_SLOTS - 1)
#define MOST_GPUS (UINT8_MAX / MIG_MAX_SLICES)

typedef uint8_t slot_lanes __attribute__((vector_size(COUNT_SLOTS)));

static slot_lanes lanes_of(const uint8_t *by_slot)
{
    slot_lanes lanes;

    memcpy(&lanes, by_slot, sizeof lanes);
    return lanes;
}

static unsigned slot_of(unsigned profile)
{
    return profile == MIG_WHOLE_GPU ? WHOLE_SLOT : profile;
}

static bool is_plain(const struct node_type *type)
{
    return !type->time_sliced && type->geometry &&
           type->geometry->model->profile_count <= WHOLE_SLOT;
}

/* False if the GPU gives shares. */
static bool add_layout(const struct mig_geometry *geometry, const struct gpu *gpu,
                       struct slice_counts *counts)
{
    counts->slices[FREE_IN_ALL] += geometry->states[gpu->status.state].free_memory;
    FOR_EACH_BIT(start, gpu->open) {
        unsigned profile = gpu->profile_at[start];

        counts->spare[slot_of(profile)]++;
        counts->slices[FREE_IN_LAYOUTS] += geometry->width[profile];
    }
    return !gpu->share_used;
}

bool slice_counts_of_node(const struct mig_cluster *cluster, uint32_t node,
                          struct slice_counts *out)
{
    const struct node *own = &cluster->nodes[node];
    const struct mig_geometry *geometry = cluster->types[own->status.type].geometry;
    slot_lanes uncut = {0};
    unsigned whole = 0;
    unsigned memory = 0;
    unsigned compute = 0;

    *out = (struct slice_counts){0};
    if (!is_plain(&cluster->types[own->status.type]) || own->withheld_gpus ||
        own->status.gpu_count > MOST_GPUS)
        return false;
    for (uint32_t gpu = own->status.first_gpu; gpu < own->status.first_gpu + own->status.gpu_count;
         gpu++) {
        if (cluster->dynamic_states[gpu] != MIG_NO_STATE) {
            const struct geometry_state *state = &geometry->states[cluster->dynamic_states[gpu]];

            uncut += lanes_of(state->room_by_size);
            whole += state->room_by_size[MIG_WHOLE_GPU];
            memory += state->free_memory;
            compute += state->free_compute;
        } else if (!add_layout(geometry, &cluster->gpus[gpu], out)) {
            *out = (struct slice_counts){0};
            return false;
        }
    }
    uncut += lanes_of(out->spare);
    uncut[WHOLE_SLOT] += (uint8_t)whole;
    memcpy(out->by_size, &uncut, sizeof uncut);
    out->slices[UNCUT_MEMORY] = (uint8_t)memory;
    out->slices[UNCUT_COMPUTE] = (uint8_t)compute;
    out->slices[FREE_IN_ALL] += (uint8_t)(memory + out->slices[FREE_IN_LAYOUTS]);
    return true;
}

bool slice_key(const struct mig_cluster *cluster, const struct mig_request *request, uint32_t type,
               struct slice_key *out)
{
    const struct node_type *own = &cluster->types[type];
    const struct mig_want *want = request->spec.wants;

    *out = (struct slice_key){.slot = NO_SLOT};
    if (request->spec.want_count != 1 || want->share || want->match_count || want->details ||
        want->same_gpu)
        return false;

    uint32_t profiles = request_need(request, type, 0).profiles;

    if (!profiles || !is_plain(own))
        return true;

    unsigned profile = lowest_bit(profiles);

    *out = (struct slice_key){slot_of(profile), own->geometry->width[profile],
                              MIG_GPU_UNITS / own->geometry->width[profile],
                              MIG_GPU_UNITS / own->geometry->compute[profile], own->slice_units};
    return profiles == BIT(profile);
}
