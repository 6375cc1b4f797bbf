#include "policies/builtin/least_loss/node_loss.h"

#include "migpolicy/supply.h"

#define STRANDING 0.9
#define MEMORY_STRANDING 0.25
/* What instances lose with an untouched dynamic GPU, if all demand is for them. */
#define DYNAMIC_GPU 0.5
#define WORST_LOSS 1e3

static double waste_of(const struct type_forecast *forecast, uint32_t share_room)
{
    return forecast->waste[share_room / (MIG_FULL_SHARE / SHARE_STEPS)];
}

static double usable_of(const struct type_forecast *forecast, uint32_t share_room)
{
    return share_room == MIG_FULL_SHARE
               ? 1
               : (double)share_room / MIG_FULL_SHARE - waste_of(forecast, share_room);
}

static double stranded(const double *gpus_per_unit, double amount, double gpus)
{
    double sum = 0;

    for (size_t i = 0; i < QUANTILES; i++) {
        double rest = gpus - amount * gpus_per_unit[i];

        sum += rest > 0 ? rest : 0;
    }
    return sum / QUANTILES;
}

static double loss_of_state(const struct type_forecast *forecast, double cpu_milli,
                            double memory_bytes, double gpus, uint32_t untouched)
{
    return STRANDING * stranded(forecast->gpus_per_cpu, cpu_milli, gpus) +
           MEMORY_STRANDING * stranded(forecast->gpus_per_memory, memory_bytes, gpus) -
           forecast
               ->multi_gpu_value[untouched < MOST_COUNTED_GPUS ? untouched : MOST_COUNTED_GPUS] -
           forecast->price * gpus;
}

static bool is_untouched(const struct mig_gpu_status *gpu)
{
    return !gpu->held_units && gpu->available & BIT(MIG_WHOLE_GPU);
}

struct node_estimate estimate_node(const struct mig_cluster *cluster,
                                   const struct forecast *forecast, const struct mig_pod *pod,
                                   uint32_t node)
{
    const struct mig_node_status *status = &cluster->nodes[node].status;
    const struct gpu *gpus = gpus_of_node(cluster, node);
    struct node_estimate estimate = {.forecast = &forecast->types[status->type],
                                     .cpu_milli = (double)(status->cpu_free_milli - pod->cpu_milli),
                                     .memory_bytes =
                                         (double)(status->memory_free_bytes - pod->memory_bytes)};

    for (const struct gpu *gpu = gpus; gpu < gpus + status->gpu_count; gpu++) {
        if (gpu->status.share_room)
            estimate.usable_gpus += usable_of(estimate.forecast, gpu->status.share_room);
        else if (gpu->status.available)
            estimate.usable_gpus +=
                1 - (double)(gpu->status.held_units + gpu->status.stranded_units) / MIG_GPU_UNITS;
        estimate.untouched += is_untouched(&gpu->status);
    }
    estimate.loss_before =
        loss_of_state(estimate.forecast, (double)status->cpu_free_milli,
                      (double)status->memory_free_bytes, estimate.usable_gpus, estimate.untouched);
    return estimate;
}

static double loss_beyond_gpus(const struct node_estimate *estimate, double gpus_used,
                               uint32_t touched)
{
    return loss_of_state(estimate->forecast, estimate->cpu_milli, estimate->memory_bytes,
                         estimate->usable_gpus - gpus_used, estimate->untouched - touched) -
           estimate->loss_before;
}

static double loss_on_gpu(const struct type_forecast *forecast, const struct mig_gpu_status *gpu,
                          uint32_t share)
{
    return waste_of(forecast, gpu->share_room - share) - waste_of(forecast, gpu->share_room) +
           (gpu->dynamic && !gpu->held_units ? DYNAMIC_GPU * forecast->instance_demand : 0);
}

double loss_by_share(const struct node_estimate *estimate, const struct mig_gpu_status *gpu,
                     uint32_t share)
{
    return loss_on_gpu(estimate->forecast, gpu, share) +
           loss_beyond_gpus(estimate,
                            usable_of(estimate->forecast, gpu->share_room) -
                                usable_of(estimate->forecast, gpu->share_room - share),
                            is_untouched(gpu));
}

/* A device that exists already takes nothing from other kinds of pod. */
static double loss_of_device(const struct node_estimate *estimate, struct cut_losses *cuts,
                             uint32_t type, const struct gpu *gpu, struct need need)
{
    double least = WORST_LOSS;

    if (need.share ||
        (gpu->status.share_room == MIG_FULL_SHARE && need.profiles & BIT(MIG_WHOLE_GPU)))
        return loss_on_gpu(estimate->forecast, &gpu->status,
                           need.share ? need.share : MIG_FULL_SHARE);
    FOR_EACH_BIT(profile, gpu->status.available & need.profiles) {
        double loss = gpu->spare & BIT(profile)
                          ? 0
                          : cut_loss_by_state(cuts, type, gpu->status.state, (unsigned)profile);

        least = loss < least ? loss : least;
    }
    return least;
}

/* Each device of a want is assumed to lose as much as the first. */
double node_loss(const struct mig_cluster *cluster, const struct forecast *forecast,
                 struct cut_losses *cuts, const struct mig_pod *pod, uint32_t node)
{
    const struct mig_request *request = pod->request;
    const struct mig_node_status *status = &cluster->nodes[node].status;
    const struct gpu *gpus = gpus_of_node(cluster, node);
    struct node_estimate estimate = estimate_node(cluster, forecast, pod, node);
    double weight = (double)mig_request_units(cluster, request) / MIG_GPU_UNITS;
    double total = request->device_count ? 0 : loss_beyond_gpus(&estimate, 0, 0);

    for (size_t want = 0; want < request->spec.want_count; want++) {
        struct need need = request_need(request, status->type, want);
        double least = WORST_LOSS;

        for (uint32_t i = 0; i < status->gpu_count; i++) {
            if (!need_allows_gpu(need, i) || !gpu_can_supply(&gpus[i].status, need) ||
                (i && gpus[i].status.held_units + gpus[i - 1].status.held_units == 0 &&
                 gpus[i].status.available == gpus[i - 1].status.available && !need.barred_gpus) ||
                (request->detailed && !mig_gpu_serves(cluster, request, node, i, (unsigned)want)))
                continue;

            uint32_t touched = weight >= 1 ? (uint32_t)weight : is_untouched(&gpus[i].status);
            double loss =
                need.share && request->device_count == 1
                    ? loss_by_share(&estimate, &gpus[i].status, need.share)
                    : request_parts(request, status->type)[want].count *
                              loss_of_device(&estimate, cuts, status->type, &gpus[i], need) +
                          (want ? 0
                                : loss_beyond_gpus(
                                      &estimate, weight,
                                      touched < estimate.untouched ? touched : estimate.untouched));

            least = loss < least ? loss : least;
        }
        total += least;
    }
    return total;
}
