#include "policies/builtin/least_loss/forecast.h"

#include <stdlib.h>
#include <string.h>

#include "migpolicy/supply.h"

#define PRIOR_PODS 0.2  /* Of each profile, so that one not seen yet keeps some room. */
#define END_CHANCE 0.02 /* The odds that no further share arrives. */
#define UNTOUCHED_GPU_VALUE 0.05
#define CPU_MARGIN 1.1
#define HALF_PRICE_AT 1.5 /* The square of the load at which a model has half the top price. */
#define MULTI_GPU_WEIGHT 0.05
#define SCARCITY 0.15
/* With so many times the CPU and memory that its GPUs need, a node never runs out. */
#define HEADROOM 1.5

/* A pod of the mix, as one type of node sees it. */
struct sample {
    double gpus; /* Times its count. */
    double gpus_per[2];
};

double square_root(double x)
{
    double root = x > 1 ? x : 1;

    while (x > 0 && (root + x / root) / 2 < root)
        root = (root + x / root) / 2;
    return x > 0 ? root : 0;
}

struct forecast *forecast_create(struct mig_context *context)
{
    return pool_calloc(&context->pool, 1,
                       sizeof(struct forecast) +
                           context->cluster->type_count * sizeof(struct type_forecast));
}

static void add_block(struct type_forecast *own, uint32_t slices, double weight)
{
    size_t at = 0;

    while (at < own->block_count && own->block_slices[at] != slices)
        at++;
    if (at == MOST_BLOCKS)
        return;
    own->block_count += at == own->block_count;
    own->block_slices[at] = slices;
    own->block_weights[at] += (float)weight;
}

/* A position weighs more for a profile that is common, large, and short of other positions. */
static void weigh_blocks(struct type_forecast *own, const struct mig_geometry *geometry,
                         const double *devices)
{
    float total = 0;

    FOR_EACH_BIT(profile, geometry->states[MIG_EMPTY_STATE].cuttable) {
        uint32_t starts = geometry->states[MIG_EMPTY_STATE].starts[profile];
        double width = geometry->width[profile];

        FOR_EACH_BIT(start, starts)
            add_block(
                own, (BIT(geometry->width[profile]) - 1) << start,
                width * square_root((devices[profile] + PRIOR_PODS) * width / count_bits(starts)));
    }
    for (size_t i = 0; i < own->block_count; i++)
        total += own->block_weights[i];
    for (size_t i = 0; i < own->block_count; i++) {
        own->block_weights[i] /= total;
        own->whole_blocks |= (uint64_t)(count_bits(own->block_slices[i]) == geometry->slices) << i;
        for (uint32_t byte = 0; byte <= UINT8_MAX; byte++) {
            own->overlapping[0][byte] |= (uint64_t) !!(own->block_slices[i] & byte) << i;
            own->overlapping[1][byte] |= (uint64_t) !!(own->block_slices[i] & byte << 8) << i;
        }
    }
}

/* Shares arrive until they stop at random. A GPU takes those that lower its expected waste. */
static void expect_waste(struct type_forecast *own, const double *shares)
{
    uint16_t sizes[SHARE_STEPS];
    size_t size_count = 0;
    double total = 0;

    for (uint16_t size = 1; size < SHARE_STEPS; size++) {
        sizes[size_count] = size;
        size_count += shares[size] > 0;
        total += shares[size];
    }
    for (size_t room = 1; room < SHARE_STEPS; room++) {
        double waste = (double)room / SHARE_STEPS;

        for (int round = 0; total > 0 && round < 3; round++) {
            double sum = END_CHANCE * total * (double)room / SHARE_STEPS;
            double weight = END_CHANCE * total;

            for (const uint16_t *size = sizes; size < sizes + size_count && *size <= room; size++) {
                sum +=
                    own->waste[room - *size] < waste ? shares[*size] * own->waste[room - *size] : 0;
                weight += own->waste[room - *size] < waste ? shares[*size] : 0;
            }
            waste = sum / weight;
        }
        own->waste[room] = (float)waste;
    }
    own->waste[SHARE_STEPS] = (float)-UNTOUCHED_GPU_VALUE;
}

/* The samples that have one value. */
struct run {
    double value;
    size_t number; /* In the order in which the values were first seen. */
};

static int lower_first(const void *a, const void *b)
{
    return (((const struct run *)a)->value > ((const struct run *)b)->value) -
           (((const struct run *)a)->value < ((const struct run *)b)->value);
}

/* Equal samples keep their order, on which the last bits of a sum depend. Most values come many
 * times, so only the distinct ones are compared. NULL for no memory. */
static struct sample *sort_samples(struct pool *pool, const struct sample *samples, size_t count,
                                   size_t resource)
{
    struct sample *sorted = POOL_NEW(pool, struct sample, count);
    struct run *runs = POOL_NEW(pool, struct run, count);
    size_t *run_of = POOL_NEW(pool, size_t, count);
    size_t *places =
        POOL_NEW(pool, size_t, count); /* By run: its length, and then its next place. */
    struct number_map numbers = {0};   /* Plus one. */

    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;

        memcpy(&bits, &samples[i].gpus_per[resource], sizeof bits);

        size_t number = (size_t)number_map_get(&numbers, bits);

        if (pool->failed || (!number && !number_map_reserve(&numbers, pool, 1)))
            return NULL;
        if (!number) {
            runs[numbers.count] = (struct run){samples[i].gpus_per[resource], numbers.count};
            number = (size_t)number_map_add(&numbers, bits, (int64_t)numbers.count + 1);
        }
        places[run_of[i] = number - 1]++;
    }
    if (pool->failed)
        return NULL;
    qsort(runs, numbers.count, sizeof *runs, lower_first);
    for (size_t i = 0, place = 0; i < numbers.count; i++) {
        size_t length = places[runs[i].number];

        places[runs[i].number] = place;
        place += length;
    }
    for (size_t i = 0; i < count; i++)
        sorted[places[run_of[i]]++] = samples[i];
    return sorted;
}

/* Leaves the samples sorted. False for no memory. */
static bool find_quantiles(struct sample *samples, size_t count, double total, size_t resource,
                           double stretch, double *quantiles)
{
    struct pool pool = {0};
    const struct sample *sorted = sort_samples(&pool, samples, count, resource);
    double below = 0;
    size_t found = 0;

    if (sorted)
        memcpy(samples, sorted, count * sizeof *samples);
    pool_free(&pool);
    for (size_t i = 0; i < count; i++)
        for (below += samples[i].gpus;
             found < QUANTILES && below * QUANTILES >= total * ((double)found + 0.5); found++)
            quantiles[found] = samples[i].gpus_per[resource] * stretch;
    for (; found < QUANTILES; found++)
        quantiles[found] = 1;
    return !pool.failed;
}

struct tallies {
    double devices[PROFILE_SLOTS];
    double shares[SHARE_STEPS + 1];
    double whole_gpus[MOST_COUNTED_GPUS + 1]; /* GPUs, by how many a pod wants. */
    double instances;
    double gpus;
    double cpu_milli;
    double memory_bytes;
};

static void tally_wants(struct tallies *tallies, const struct mig_demand *demand, uint32_t type,
                        double gpus)
{
    const struct mig_request *request = demand->pod.request;

    for (size_t i = 0; i < request->spec.want_count; i++) {
        struct need need = request_need(request, type, i);
        unsigned profile =
            need.share ? MIG_WHOLE_GPU : lowest_bit(need.profiles | BIT(MIG_WHOLE_GPU));
        uint32_t count = request_parts(request, type)[i].count;

        tallies->devices[profile] += (double)demand->count * count;
        tallies
            ->shares[((uint64_t)need.share * SHARE_STEPS + MIG_FULL_SHARE - 1) / MIG_FULL_SHARE] +=
            need.share ? (double)demand->count : 0;
        if (profile == MIG_WHOLE_GPU && count > 1)
            tallies->whole_gpus[count < MOST_COUNTED_GPUS ? count : MOST_COUNTED_GPUS] +=
                (double)demand->count * count;
        tallies->instances += profile != MIG_WHOLE_GPU && !i ? gpus : 0;
    }
    tallies->gpus += gpus;
    tallies->cpu_milli += (double)demand->count * (double)demand->pod.cpu_milli;
    tallies->memory_bytes += (double)demand->count * (double)demand->pod.memory_bytes;
}

static bool has_headroom(const struct mig_cluster *cluster, uint32_t type,
                         const struct tallies *tallies)
{
    for (uint32_t node = 0; node < cluster->node_count; node++) {
        const struct mig_node_spec *spec = &cluster->specs[node];

        if (cluster->nodes[node].status.type == type &&
            ((double)spec->cpu_milli * tallies->gpus <
                 HEADROOM * spec->gpu_count * tallies->cpu_milli ||
             (double)spec->memory_bytes * tallies->gpus <
                 HEADROOM * spec->gpu_count * tallies->memory_bytes))
            return false;
    }
    return true;
}

static bool suits(const struct mig_request *request, uint32_t type)
{
    return request->device_count && request_need(request, type, 0).profiles;
}

/* `gpus` has the weight of one pod of each demand. False for no memory. */
static bool forecast_type(struct forecast *forecast, const struct mig_cluster *cluster,
                          uint32_t type, const struct mig_demand *mix, const double *gpus,
                          size_t count, struct sample *samples)
{
    struct type_forecast *own = &forecast->types[type];
    struct tallies tallies = {0};
    size_t sample_count = 0;

    for (size_t i = 0; i < count; i++) {
        const struct mig_pod *pod = &mix[i].pod;

        if (!suits(pod->request, type))
            continue;
        tally_wants(&tallies, &mix[i], type, gpus[i] * (double)mix[i].count);
        samples[sample_count++] = (struct sample){gpus[i] * (double)mix[i].count,
                                                  {gpus[i] / ((double)pod->cpu_milli + 1e-3),
                                                   gpus[i] / ((double)pod->memory_bytes + 1e-3)}};
    }
    weigh_blocks(own, cluster->types[type].geometry, tallies.devices);
    expect_waste(own, tallies.shares);
    own->instance_demand = tallies.gpus > 0 ? (float)(tallies.instances / tallies.gpus) : 0;
    for (size_t size = 2; size <= MOST_COUNTED_GPUS; size++)
        for (size_t untouched = size;
             tallies.whole_gpus[size] > 0 && untouched <= MOST_COUNTED_GPUS; untouched++)
            own->multi_gpu_value[untouched] +=
                MULTI_GPU_WEIGHT * square_root(tallies.whole_gpus[size] / tallies.gpus) *
                (double)(untouched - untouched % size);
    forecast->only_gpus_matter &=
        own->multi_gpu_value[MOST_COUNTED_GPUS] <= 0 && has_headroom(cluster, type, &tallies);
    return find_quantiles(samples, sample_count, tallies.gpus, 0, CPU_MARGIN, own->gpus_per_cpu) &&
           find_quantiles(samples, sample_count, tallies.gpus, 1, 1, own->gpus_per_memory);
}

/* A model's load is the demand of the pods that need it, each spread evenly over the GPUs that it
 * can use. */
static bool set_prices(struct forecast *forecast, const struct mig_cluster *cluster,
                       const struct mig_demand *mix, const double *gpus, size_t count)
{
    double *capacities = calloc((size_t)cluster->type_count + 1, sizeof *capacities);
    double total = 0;

    for (uint32_t node = 0; capacities && node < cluster->node_count; node++)
        capacities[cluster->nodes[node].status.type] += cluster->nodes[node].status.gpu_count;
    for (size_t i = 0; i < count; i++)
        total += gpus[i] * (double)mix[i].count;
    for (size_t i = 0; capacities && i < count; i++) {
        double usable = 0;

        for (uint32_t type = 0; type < cluster->type_count; type++)
            usable += suits(mix[i].pod.request, type) ? capacities[type] : 0;
        for (uint32_t type = 0;
             usable > 0 && usable < cluster->gpu_count && type < cluster->type_count; type++) {
            forecast->types[type].price +=
                suits(mix[i].pod.request, type)
                    ? gpus[i] * (double)mix[i].count / total * cluster->gpu_count / usable
                    : 0;
            forecast->only_gpus_matter = false;
        }
    }
    for (uint32_t type = 0; type < cluster->type_count; type++) {
        double load = forecast->types[type].price;

        forecast->types[type].price = SCARCITY * load * load / (load * load + HALF_PRICE_AT);
    }
    free(capacities);
    return capacities != NULL;
}

bool forecast_update(struct forecast *forecast, const struct mig_cluster *cluster,
                     const struct mig_demand *mix, size_t count)
{
    struct sample *samples = malloc((count + 1) * sizeof *samples);
    double *gpus = malloc((count + 1) * sizeof *gpus);
    bool complete = samples && gpus;

    memset(forecast->types, 0, cluster->type_count * sizeof *forecast->types);
    forecast->only_gpus_matter = true;
    for (size_t i = 0; complete && i < count; i++)
        gpus[i] = (double)mig_request_units(cluster, mix[i].pod.request) / MIG_GPU_UNITS;
    for (uint32_t type = 0; complete && type < cluster->type_count; type++)
        complete = forecast_type(forecast, cluster, type, mix, gpus, count, samples);
    complete = complete && set_prices(forecast, cluster, mix, gpus, count);
    free(samples);
    free(gpus);
    return complete;
}

void forecast_favour_full_gpus(struct forecast *forecast, const struct mig_cluster *cluster)
{
    for (uint32_t type = 0; type < cluster->type_count; type++) {
        for (size_t step = 1; step < SHARE_STEPS; step++) {
            double room = (double)step / SHARE_STEPS;

            forecast->types[type].waste[step] += (float)(room * (1 - room));
        }
    }
}
