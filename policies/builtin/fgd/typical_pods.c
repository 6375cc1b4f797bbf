/* The orders of sorting and adding here are the published runs'. The last bit of a sum can decide a
 * placement, so none of them may change. */
#include "policies/builtin/fgd/typical_pods.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TYPICAL_PERCENT 95
#define MODELS_TEXT_SIZE 256
#define MEMO_SLOTS 8192

struct typical_pod {
    struct fgd_pod pod;
    const struct mig_request *request;
    uint64_t count;
    double weight;
    size_t size; /* Which of the distinct `units` it has. */
};

/* What a node has for one size of device. */
struct fit {
    double units;
    double below;  /* The sum of the GPUs that have less. */
    uint32_t gpus; /* The others. */
};

struct memo {
    uint64_t key;
    double fragmentation;
};

struct typical_pods {
    size_t count;
    size_t size_count;
    int64_t most_cpu_milli;
    uint32_t most_gpus;
    struct fit *fits;
    struct memo memos[MEMO_SLOTS];
    struct typical_pod pods[];
};

static void spell_models(const struct mig_request *request, char text[MODELS_TEXT_SIZE])
{
    *text = '\0';
    for (size_t i = 0; i < request->spec.model_count; i++)
        (void)snprintf(text + strlen(text), MODELS_TEXT_SIZE - strlen(text), "%s%s", i ? "|" : "",
                       request->spec.models[i]);
}

static int largest_first(const void *a, const void *b)
{
    const struct typical_pod *first = a;
    const struct typical_pod *second = b;
    char models[2][MODELS_TEXT_SIZE];

    if (first->pod.cpu_milli != second->pod.cpu_milli)
        return first->pod.cpu_milli > second->pod.cpu_milli ? -1 : 1;
    if (first->pod.units != second->pod.units)
        return first->pod.units > second->pod.units ? -1 : 1;
    if (first->pod.gpus != second->pod.gpus)
        return first->pod.gpus > second->pod.gpus ? -1 : 1;
    spell_models(first->request, models[0]);
    spell_models(second->request, models[1]);
    return strcmp(models[1], models[0]);
}

static int commonest_first(const void *a, const void *b)
{
    uint64_t first = ((const struct typical_pod *)a)->count;
    uint64_t second = ((const struct typical_pod *)b)->count;

    return first != second ? (first < second) - (first > second) : largest_first(a, b);
}

static void group(struct typical_pods *typical, size_t count)
{
    qsort(typical->pods, count, sizeof *typical->pods, largest_first);
    for (size_t i = 0; i < count; i++) {
        if (typical->count && !largest_first(&typical->pods[typical->count - 1], &typical->pods[i]))
            typical->pods[typical->count - 1].count += typical->pods[i].count;
        else
            typical->pods[typical->count++] = typical->pods[i];
    }
    qsort(typical->pods, typical->count, sizeof *typical->pods, commonest_first);
}

static void keep_commonest(struct typical_pods *typical, uint64_t all)
{
    uint64_t kept = 0;
    size_t count = 0;

    while (count < typical->count && 100 * kept < TYPICAL_PERCENT * all)
        kept += typical->pods[count++].count;
    typical->count = count;
    for (struct typical_pod *pod = typical->pods; pod < typical->pods + count; pod++) {
        pod->weight = ((double)pod->count / (double)all) / ((double)kept / (double)all);
        while (pod->size < typical->size_count && typical->fits[pod->size].units != pod->pod.units)
            pod->size++;
        typical->fits[pod->size].units = pod->pod.units;
        typical->size_count += pod->size == typical->size_count;
        if (pod->pod.cpu_milli > typical->most_cpu_milli)
            typical->most_cpu_milli = pod->pod.cpu_milli;
        if (pod->pod.gpus > typical->most_gpus)
            typical->most_gpus = pod->pod.gpus;
    }
}

struct typical_pods *typical_pods_create(struct mig_context *context)
{
    const struct mig_demand *mix = context->mix;
    size_t count = context->mix_count;
    struct typical_pods *typical =
        pool_calloc(&context->pool, 1,
                    sizeof *typical + count * (sizeof *typical->pods + sizeof *typical->fits));
    uint64_t all = 0;

    if (!typical)
        return NULL;
    typical->fits = (void *)&typical->pods[count];
    for (size_t i = 0; i < count; i++) {
        typical->pods[i] = (struct typical_pod){fgd_pod_of(context->cluster, &mix[i].pod),
                                                mix[i].pod.request, .count = mix[i].count};
        all += mix[i].count;
    }
    group(typical, count);
    keep_commonest(typical, all);
    return typical;
}

int64_t typical_pods_most_cpu(const struct typical_pods *typical)
{
    return typical->most_cpu_milli;
}

/* The six partial sums of the paper's code. */
enum {
    LACKS_BOTH,
    LACKS_GPUS,
    LACKS_CPU,
    CPU_ONLY_FITS,
    CPU_ONLY_DOES_NOT,
    OTHER_MODEL,
    SUMS
};

static uint64_t bits_of(double amount)
{
    uint64_t bits = 0;

    memcpy(&bits, &amount, sizeof bits);
    return bits;
}

static uint64_t add_to_key(uint64_t key, double amount, uint64_t number)
{
    return key * GOLDEN_GAMMA + mix_bits(bits_of(amount) + number * GOLDEN_GAMMA);
}

/* Fill `fits`, and add to the hash all that add_up() can tell of them. */
static uint64_t measure(struct typical_pods *typical, uint64_t key, const double *free,
                        uint32_t count)
{
    for (struct fit *fit = typical->fits; fit < typical->fits + typical->size_count; fit++) {
        double below = 0;
        uint32_t gpus = 0;

        for (uint32_t gpu = 0; gpu < count; gpu++) {
            bool is_enough = free[gpu] >= fit->units;
            const double either[] = {free[gpu], 0}; /* A branch here could not be predicted. */

            below += either[is_enough];
            gpus += is_enough;
        }
        *fit = (struct fit){fit->units, below, gpus};
        key = add_to_key(key, below, gpus < typical->most_gpus ? gpus : typical->most_gpus);
    }
    return key;
}

static double add_up(const struct typical_pods *typical, uint32_t type, const struct fgd_node *node)
{
    double sums[SUMS] = {0};
    double total = 0;

    for (const struct typical_pod *each = typical->pods; each < typical->pods + typical->count;
         each++) {
        const struct fit *fit = &typical->fits[each->size];
        bool has_cpu = node->cpu_milli >= each->pod.cpu_milli;

        if (!each->pod.gpus)
            sums[has_cpu ? CPU_ONLY_FITS : CPU_ONLY_DOES_NOT] += each->weight * node->total;
        else if (!request_need(each->request, type, 0).profiles)
            sums[OTHER_MODEL] += each->weight * node->total;
        else if (fit->gpus < each->pod.gpus)
            sums[has_cpu ? LACKS_GPUS : LACKS_BOTH] += each->weight * node->total;
        else
            sums[has_cpu ? LACKS_GPUS : LACKS_CPU] +=
                each->weight * (has_cpu ? fit->below : node->total);
    }
    for (size_t i = 0; i < SUMS; i++)
        total += sums[i];
    return total;
}

static struct memo *memo_of(struct typical_pods *typical, uint64_t key)
{
    return &typical->memos[mix_bits(key) % MEMO_SLOTS];
}

/* It is remembered under two keys: what the GPUs have left, and what that comes to for each size.
 * The first is quicker to make, and the second is shared by more nodes. */
double typical_pods_fragmentation(struct typical_pods *typical, uint32_t type,
                                  const struct fgd_node *node)
{
    int64_t cpu_milli =
        node->cpu_milli < typical->most_cpu_milli ? node->cpu_milli : typical->most_cpu_milli;
    uint64_t key = add_to_key(mix_bits(type + GOLDEN_GAMMA), node->total, (uint64_t)cpu_milli);
    double free[MIG_MAX_GPUS_PER_NODE];
    uint32_t count = 0;

    /* A full GPU adds nothing to any sum. */
    for (uint32_t gpu = 0; gpu < node->gpu_count; gpu++) {
        free[count] = node->free[gpu];
        count += bits_of(node->free[gpu]) != 0;
    }

    uint64_t by_gpus = ~key;

    for (uint32_t gpu = 0; gpu < count; gpu++)
        by_gpus = add_to_key(by_gpus, free[gpu], 0);

    struct memo *memo = memo_of(typical, by_gpus);

    if (memo->key == by_gpus)
        return memo->fragmentation;

    uint64_t by_sizes = measure(typical, key, free, count);
    struct memo *shared = memo_of(typical, by_sizes);

    if (shared->key != by_sizes)
        *shared = (struct memo){by_sizes, add_up(typical, type, node)};
    *memo = (struct memo){by_gpus, shared->fragmentation};
    return memo->fragmentation;
}
