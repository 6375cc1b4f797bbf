#include "policies/moves/positions.h"

#include <string.h>

/* One for each profile and start of a GPU. */
#define MOST_OPTIONS (PROFILE_SLOTS * MIG_MAX_SLICES)

/* Room is worth more in one piece. On a dynamic GPU it is worth what instances could use of it, as
 * a mean over the profiles. */
static int64_t worth_of_gpu(const struct gpu *gpu, const struct node_type *type)
{
    const struct mig_geometry *geometry = type->geometry;
    int64_t free_share = (MIG_GPU_UNITS - gpu->status.held_units) / UNITS_PER_SHARE;
    int64_t slices = 0;

    if (!gpu->status.available)
        return 0;
    if (!gpu->status.dynamic || !gpu->status.held_units || gpu->share_used)
        return free_share * free_share / MIG_FULL_SHARE;
    for (unsigned profile = 0; profile < geometry->model->profile_count; profile++)
        slices +=
            (int64_t)geometry->states[gpu->status.state].room[profile] * geometry->width[profile];
    return slices * MIG_FULL_SHARE / geometry->slices /
           (int64_t)(geometry->model->profile_count + 1);
}

/* Untouched GPUs are worth more on one node, for the pods that want several. */
static int64_t worth_of_node(const struct gpu *gpus, uint32_t count, const struct node_type *type)
{
    int64_t worth = 0;
    int64_t idle = 0;

    for (uint32_t i = 0; i < count; i++) {
        worth += worth_of_gpu(&gpus[i], type);
        idle += !gpus[i].status.held_units && gpus[i].status.available;
    }
    return worth + (idle > 1 ? idle * (idle - 1) * MIG_FULL_SHARE / count : 0);
}

/* What the movers from `turn` to the end of their order still want of the node. */
static void describe_rest(const struct draft *draft, const struct draft_node *node,
                          const uint8_t *order, uint32_t turn, struct mig_decision so_far,
                          struct joint_problem *joint)
{
    uint32_t type = draft->cluster->nodes[node->node].status.type;

    joint_problem_init(joint, draft, node->node, draft->cluster->scratch_gpus);
    for (uint32_t i = turn; i < draft->mover_count; i++)
        if (draft->movers[order[i]].to == node)
            joint_problem_add(joint, draft->movers[order[i]].pod->pod->request, type,
                              i == turn ? so_far : NO_DEVICES);
}

static bool has_device(const struct mig_decision *place, struct mig_device device)
{
    for (uint32_t i = 0; i < place->device_count; i++)
        if (place->devices[i].gpu == device.gpu && place->devices[i].start == device.start &&
            place->devices[i].want == device.want)
            return true;
    return false;
}

/* Of the devices that leave room for all the rest, take the one that costs least. */
static bool give_device(struct draft *draft, const struct draft_node *node, const uint8_t *order,
                        uint32_t turn, uint8_t want, struct mig_decision *place)
{
    const struct mig_request *request = draft->movers[order[turn]].pod->pod->request;
    uint32_t type_number = draft->cluster->nodes[node->node].status.type;
    const struct node_type *type = &draft->cluster->types[type_number];
    const struct part *part = part_of(request, type_number, want);
    struct gpu *gpus = draft->cluster->scratch_gpus;
    struct joint_problem now;
    struct mig_device best = {0};
    struct gpu best_gpu = {0};
    int64_t least_loss = INT64_MAX;

    describe_rest(draft, node, order, turn, *place, &now); /* So its want is the problem's first. */
    for (uint16_t gpu = 0; gpu < (uint16_t)now.problem.gpu_count; gpu++) {
        const struct gpu before = gpus[gpu];
        struct mig_option options[MOST_OPTIONS];
        size_t count = device_problem_supply(&now.problem, gpu, 0)
                           ? gpu_list_options(&before, type, now.problem.needs[0], options)
                           : 0;

        for (size_t i = 0; i < count; i++, gpus[gpu] = before) {
            struct mig_device device = {gpu, options[i].device.profile, options[i].device.start, 0,
                                        want};
            struct joint_problem rest;

            if (((draft->distinct || part) && has_device(place, device)) ||
                !gpu_take(&gpus[gpu], type, (struct mig_instance){device.profile, device.start},
                          part))
                continue;

            int64_t loss = worth_of_gpu(&before, type) - worth_of_gpu(&gpus[gpu], type);

            if (loss >= least_loss)
                continue;
            place->devices[place->device_count] = device;
            describe_rest(
                draft, node, order, turn,
                (struct mig_decision){node->node, place->device_count + 1, place->devices}, &rest);
            draft->work++;
            if (device_search_solve(draft->cluster->search, &rest.problem)) {
                best = device;
                best_gpu = gpus[gpu];
                least_loss = loss;
            }
        }
    }
    if (least_loss == INT64_MAX)
        return false;
    gpus[best.gpu] = best_gpu;
    place->devices[place->device_count++] = best;
    return true;
}

int64_t positions_arrange(struct draft *draft, const struct draft_node *node,
                          struct mig_decision *places)
{
    const struct mig_node_status *status = &draft->cluster->nodes[node->node].status;
    const struct node_type *type = type_of_node(draft->cluster, node->node);
    uint8_t order[MOST_MOVERS];

    draft_sequence(draft, order);
    memcpy(draft->cluster->scratch_gpus, node->gpus, status->gpu_count * sizeof *node->gpus);
    for (uint32_t turn = 0; turn < draft->mover_count; turn++) {
        uint8_t i = order[turn];
        const struct mig_request *request = draft->movers[i].pod->pod->request;

        if (draft->movers[i].to != node)
            continue;
        places[i].node = node->node;
        places[i].device_count = 0;
        for (size_t want = 0; want < request->spec.want_count; want++)
            for (uint32_t n = 0; n < request_parts(request, status->type)[want].count; n++)
                if (!give_device(draft, node, order, turn, (uint8_t)want, &places[i]))
                    return NO_ARRANGEMENT;
    }
    return worth_of_node(draft->cluster->scratch_gpus, status->gpu_count, type) -
           worth_of_node(gpus_of_node(draft->cluster, node->node), status->gpu_count, type);
}
