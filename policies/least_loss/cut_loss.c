#include "policies/least_loss/cut_loss.h"

#include <stdlib.h>
#include <string.h>

#include "policies/gpu_index.h"

/* How long a pod will stay, against a new one, is taken to be NEW + OLD * sqrt(age / mean life). */
#define STAY_NEW 4.4
#define STAY_OLD 2.5
#define USUAL_STAY 8
#define AGE_STEPS_PER_LIFE 16
#define AGE_STEPS 1024
#define SHORTLIST 16
#define PER_STATE 6

struct cut_losses {
    const struct mig_cluster *cluster;
    const struct forecast *forecast;
    struct gpu_index *index;
    uint32_t (*born)[MIG_MAX_SLICES]; /* By GPU and start slice. */
    uint32_t clock;
    uint32_t running; /* By Little's law, also the mean life on this clock. */
    float stays[AGE_STEPS];
    float *by_state[]; /* Per type: [state][profile], or 0 if not worked out yet. */
};

static size_t table_size(const struct mig_cluster *cluster, uint32_t type)
{
    return (size_t)cluster->types[type].geometry->state_count * PROFILE_SLOTS * sizeof(float);
}

struct cut_losses *cut_losses_create(const struct mig_cluster *cluster,
                                     const struct forecast *forecast)
{
    struct cut_losses *losses = calloc(1, sizeof *losses + cluster->type_count * sizeof(float *));

    if (!losses)
        return NULL;
    losses->cluster = cluster;
    losses->forecast = forecast;
    losses->index = gpu_index_create(cluster, GROUP_BY_STATE);
    losses->born = calloc((size_t)cluster->gpu_count + 1, sizeof *losses->born);
    for (size_t step = 0; step < AGE_STEPS; step++)
        losses->stays[step] =
            (float)(STAY_NEW + STAY_OLD * square_root(((double)step + 0.5) / AGE_STEPS_PER_LIFE));

    bool complete = losses->index && losses->born;

    for (uint32_t type = 0; complete && type < cluster->type_count; type++)
        complete = (losses->by_state[type] = calloc(1, table_size(cluster, type))) != NULL;
    if (complete)
        return losses;
    cut_losses_destroy(losses);
    return NULL;
}

void cut_losses_destroy(struct cut_losses *losses)
{
    if (!losses)
        return;
    for (uint32_t type = 0; type < losses->cluster->type_count; type++)
        free(losses->by_state[type]);
    gpu_index_destroy(losses->index);
    free(losses->born);
    free(losses);
}

void cut_losses_forget(struct cut_losses *losses)
{
    for (uint32_t type = 0; type < losses->cluster->type_count; type++)
        memset(losses->by_state[type], 0, table_size(losses->cluster, type));
}

void cut_losses_observe(struct cut_losses *losses, enum mig_event event,
                        const struct mig_decision *decision)
{
    uint32_t first_gpu = losses->cluster->nodes[decision->node].status.first_gpu;

    losses->clock += event == MIG_POD_PLACED;
    losses->running += event == MIG_POD_PLACED ? 1 : losses->running ? UINT32_MAX : 0;
    for (uint32_t i = 0; event == MIG_POD_PLACED && i < decision->device_count; i++)
        losses->born[first_gpu + decision->devices[i].gpu][decision->devices[i].start] =
            losses->clock;
}

static uint32_t slices_of(const struct mig_geometry *geometry, unsigned profile, uint64_t start)
{
    return (BIT(geometry->width[profile]) - 1) << start;
}

/* `stakes` has what each block would lose. */
static float least_over_starts(const struct type_forecast *forecast, const float *stakes,
                               const struct mig_geometry *geometry, unsigned profile,
                               uint32_t starts)
{
    float least = 2;

    FOR_EACH_BIT(start, starts) {
        uint32_t slices = slices_of(geometry, profile, start);
        float loss = 0;

        for (size_t i = 0; i < forecast->block_count; i++)
            loss += forecast->blocks[i].slices & slices ? stakes[i] : 0;
        least = loss < least ? loss : least;
    }
    return least;
}

float cut_loss_by_state(struct cut_losses *losses, uint32_t type, unsigned state, unsigned profile)
{
    const struct type_forecast *forecast = &losses->forecast->types[type];
    const struct mig_geometry *geometry = losses->cluster->types[type].geometry;
    float *loss = &losses->by_state[type][(size_t)state * PROFILE_SLOTS + profile];
    float stakes[MOST_BLOCKS];

    if (*loss > 0)
        return *loss;
    for (size_t i = 0; i < forecast->block_count; i++)
        stakes[i] =
            forecast->blocks[i].weight /
            (1 +
             (forecast->blocks[i].slices & geometry->states[state].used ? (float)USUAL_STAY : 0));
    return *loss = least_over_starts(forecast, stakes, geometry, profile,
                                     geometry->states[state].starts[profile]);
}

static float loss_on_gpu(const struct cut_losses *losses, uint32_t number, unsigned state,
                         unsigned profile, uint32_t starts)
{
    const struct mig_cluster *cluster = losses->cluster;
    uint32_t type = cluster->nodes[cluster->node_of_gpu[number]].status.type;
    const struct type_forecast *forecast = &losses->forecast->types[type];
    const struct mig_geometry *geometry = cluster->types[type].geometry;
    const struct gpu *gpu = &cluster->gpus[number];
    uint32_t own_picks =
        geometry->states[state].used & ~(uint32_t)geometry->states[gpu->status.state].used;
    float steps_per_tick = AGE_STEPS_PER_LIFE / ((float)losses->running + 1);
    float stakes[MOST_BLOCKS];

    for (size_t i = 0; i < forecast->block_count; i++)
        stakes[i] = forecast->blocks[i].slices & own_picks ? 1 + losses->stays[AGE_STEPS - 1] : 1;
    FOR_EACH_BIT(start, gpu->devices) {
        uint32_t slices = slices_of(geometry, gpu->profile_at[start], start);
        float step = (float)(losses->clock - losses->born[number][start]) * steps_per_tick;
        float stay = losses->stays[step < AGE_STEPS ? (size_t)step : AGE_STEPS - 1];

        for (size_t i = 0; i < forecast->block_count; i++)
            stakes[i] += forecast->blocks[i].slices & slices ? stay : 0;
    }
    for (size_t i = 0; i < forecast->block_count; i++)
        stakes[i] = forecast->blocks[i].weight / stakes[i];
    return least_over_starts(forecast, stakes, geometry, profile, starts);
}

float cut_loss_of_move(const struct cut_losses *losses, uint32_t gpu, struct mig_move move)
{
    return loss_on_gpu(losses, gpu, move.before, move.profile, BIT(move.start));
}

static int64_t cost_by_state(const void *data, const struct gpu_likeness *gpu, struct need need)
{
    return gpu->spare & need.profiles
               ? 0
               : (int64_t)(cut_loss_by_state((void *)data, gpu->type, gpu->state,
                                             lowest_bit(need.profiles)) *
                           1e6F);
}

uint32_t cut_losses_best_node(struct cut_losses *losses, struct mig_context *context,
                              const struct mig_pod *pod)
{
    const struct mig_cluster *cluster = losses->cluster;
    uint32_t gpus[SHORTLIST];
    size_t count = gpu_index_shortlist(losses->index, context, pod, cost_by_state, losses,
                                       PER_STATE, gpus, SHORTLIST);
    uint32_t best = MIG_NO_NODE;
    float least = 2;

    for (size_t i = 0; i < count && least > 0; i++) {
        uint32_t node = cluster->node_of_gpu[gpus[i]];
        const struct gpu *gpu = &cluster->gpus[gpus[i]];
        uint32_t profiles =
            request_need(pod->request, cluster->nodes[node].status.type, 0).profiles;
        unsigned profile = lowest_bit(profiles);
        float loss = gpu->spare & profiles
                         ? 0
                         : loss_on_gpu(losses, gpus[i], gpu->status.state, profile,
                                       type_of_node(cluster, node)
                                           ->geometry->states[gpu->status.state]
                                           .starts[profile]);

        best = loss < least ? node : best;
        least = loss < least ? loss : least;
    }
    return best;
}
