#include "sim/tests/naive_cause.h"

#include <math.h>

#include "migpolicy/peers.h"
#include "policies/support/bits.h"

#define MEMORY 8
#define COMPUTE 7
#define MOST_GPUS 2
#define SLACK 1e-9

struct slices {
    int memory;
    int compute;
};

/* One want on one node, in devices; or for a share, in GPUs. */
struct stock {
    struct slices size;
    double replicas;
    double existing;
    double by_memory;
    double by_compute;
    double other;
};

static struct slices size_of(const struct mig_model *model, unsigned profile)
{
    return profile >= model->profile_count
               ? (struct slices){MEMORY, COMPUTE}
               : (struct slices){(int)model->profiles[profile].memory_slices,
                                 (int)model->profiles[profile].compute_slices};
}

static struct slices uncut(const struct mig_cluster *cluster, uint32_t node, unsigned gpu)
{
    struct mig_device_status devices[MIG_MAX_SLICES];
    struct slices free = {MEMORY, COMPUTE};

    if (!mig_gpu_status(cluster, node, gpu)->dynamic)
        return (struct slices){0};
    for (size_t i = mig_gpu_devices(cluster, node, gpu, devices); i-- > 0;) {
        free.memory -=
            size_of(mig_node_spec(cluster, node)->model, devices[i].instance.profile).memory;
        free.compute -=
            size_of(mig_node_spec(cluster, node)->model, devices[i].instance.profile).compute;
    }
    return free;
}

static void add_gpu(struct stock *stock, const struct mig_cluster *cluster, uint32_t node,
                    unsigned gpu, unsigned profile)
{
    struct mig_device_status devices[MIG_MAX_SLICES];
    bool dynamic = mig_gpu_status(cluster, node, gpu)->dynamic;
    double devices_per_slice = stock->replicas / stock->size.memory;

    stock->by_memory += uncut(cluster, node, gpu).memory * devices_per_slice;
    stock->by_compute += uncut(cluster, node, gpu).compute * stock->replicas / stock->size.compute;
    for (size_t i = mig_gpu_devices(cluster, node, gpu, devices); i-- > 0;) {
        unsigned own = devices[i].instance.profile;
        double replicas = mig_node_replicas(cluster, node, own);
        double left = devices[i].share_used ? 1 - devices[i].share_used / 1e6
                                            : 1 - devices[i].used_replicas / replicas;
        double amount =
            left * size_of(mig_node_spec(cluster, node)->model, own).memory * devices_per_slice;

        if (own == profile || (dynamic && devices[i].share_used)) {
            stock->existing += devices[i].share_used ? 0 : amount;
            stock->by_memory += amount;
            stock->by_compute += amount;
        } else if (!dynamic) {
            stock->other += amount;
        }
    }
}

static struct stock stock_of(const struct mig_cluster *cluster, const struct mig_request *request,
                             uint32_t node, unsigned want)
{
    bool is_share = mig_request_spec(request)->wants[want].share;
    unsigned profile =
        is_share
            ? MIG_WHOLE_GPU
            : lowest_bit(mig_want_profiles(request, mig_node_status(cluster, node)->type, want));
    struct stock stock = {.size = size_of(mig_node_spec(cluster, node)->model, profile),
                          .replicas = mig_node_replicas(cluster, node, profile)};

    if (is_share && stock.replicas > 1)
        return (struct stock){.size = {MEMORY + 1, 0}, .replicas = 1};
    for (unsigned gpu = 0; gpu < mig_node_status(cluster, node)->gpu_count; gpu++)
        add_gpu(&stock, cluster, node, gpu, profile);
    return stock;
}

static bool packs(struct slices *free, const struct slices *items, size_t count)
{
    for (struct slices *gpu = free; count && gpu < free + MOST_GPUS; gpu++) {
        struct slices before = *gpu;

        *gpu = (struct slices){gpu->memory - items->memory, gpu->compute - items->compute};
        if (gpu->memory >= 0 && gpu->compute >= 0 && packs(free, items + 1, count - 1))
            return true;
        *gpu = before;
    }
    return !count;
}

static bool fits_by_size(const struct mig_cluster *cluster, const struct mig_request *request,
                         uint32_t node)
{
    const struct mig_request_spec *spec = mig_request_spec(request);
    struct slices free[MOST_GPUS] = {uncut(cluster, node, 0), uncut(cluster, node, 1)};
    struct slices items[MEMORY];
    size_t count = 0;

    for (unsigned want = 0; want < spec->want_count; want++) {
        struct stock stock = stock_of(cluster, request, node, want);
        bool has_share = false;

        for (unsigned gpu = 0; spec->wants[want].share && gpu < MOST_GPUS; gpu++)
            has_share |= mig_gpu_status(cluster, node, gpu)->held_units &&
                         mig_gpu_status(cluster, node, gpu)->share_room >= spec->wants[want].share;
        for (long cuts =
                 has_share
                     ? 0
                     : lround(ceil((spec->wants[want].count - stock.existing) / stock.replicas -
                                   SLACK));
             cuts > 0; cuts--)
            items[count++] = stock.size;
    }
    return packs(free, items, count);
}

static bool may_use(const struct mig_cluster *cluster, const struct mig_pod *pod, uint32_t node)
{
    return (!pod->bound || pod->node == node) &&
           mig_check_constraints(mig_request_spec(pod->request), mig_node_spec(cluster, node)) ==
               MIG_FITS;
}

static bool is_enough_free(const struct mig_cluster *cluster, const struct mig_pod *pod,
                           bool with_other)
{
    const struct mig_request_spec *spec = mig_request_spec(pod->request);
    double free_gpus = 0;
    double wanted_gpus = 0;

    for (unsigned want = 0; want < spec->want_count; want++) {
        double wanted =
            spec->wants[want].share ? spec->wants[want].share / 1e6 : spec->wants[want].count;
        struct stock all = {0};
        double lightest = 1;

        for (uint32_t node = 0; node < mig_node_count(cluster); node++) {
            struct stock stock = stock_of(cluster, pod->request, node, want);

            lightest = fmin(lightest, stock.size.memory / stock.replicas / MEMORY);
            if (!may_use(cluster, pod, node))
                continue;
            all.by_memory += stock.by_memory;
            all.by_compute += stock.by_compute;
            all.other += with_other ? stock.other : 0;
            free_gpus += want ? 0
                              : MOST_GPUS - (double)mig_node_status(cluster, node)->held_units /
                                                MIG_GPU_UNITS;
        }
        if (fmin(all.by_memory, all.by_compute) + all.other < wanted - SLACK)
            return false;
        wanted_gpus += wanted * lightest;
    }
    return spec->want_count && free_gpus >= wanted_gpus - SLACK;
}

enum cause naive_cause(struct compiled *compiled, const struct mig_pod *pod)
{
    const struct mig_cluster *cluster = compiled->cluster;
    struct mig_pod unconstrained = {compiled_unconstrained(compiled, pod->request), pod->cpu_milli,
                                    pod->memory_bytes, .bound = false};
    enum cause cause = mig_cluster_next_fit(cluster, &unconstrained, 0) != MIG_NO_NODE
                           ? CAUSE_CONSTRAINTS
                           : CAUSE_CAPACITY;
    struct mig_pod plain = mig_pod_without_peers(*pod);
    bool has_room = false;

    if (is_enough_free(cluster, pod, true))
        cause = is_enough_free(cluster, pod, false) ? CAUSE_FRAGMENTATION : CAUSE_LAYOUT;
    for (uint32_t node = 0; node < mig_node_count(cluster); node++) {
        if (!may_use(cluster, pod, node))
            continue;
        if (mig_cluster_check(cluster, pod, node) == MIG_FITS)
            return CAUSE_QUEUE;
        has_room |= mig_cluster_check(cluster, &plain, node) == MIG_FITS;
        if (mig_devices_fit(cluster, pod->request, node))
            cause = CAUSE_CPU_MEMORY;
        else if (fits_by_size(cluster, pod->request, node))
            cause = MIN(cause, CAUSE_GEOMETRY);
    }
    return has_room ? CAUSE_CONSTRAINTS : cause;
}
