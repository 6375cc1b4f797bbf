#include "policies/kube/resource_scores.h"

#include <string.h>

#define VIEWS 64
#define UNKNOWN (-1)

struct padding {
    int64_t cpu_milli;
    int64_t memory_bytes;
    uint64_t capacity; /* A hash of the node's, which is nearer at hand here. */
};

/* The scores of all nodes for pods of one size. */
struct view {
    uint64_t key;
    uint64_t seen;
    int32_t *totals;
};

struct resource_scores {
    const struct mig_cluster *cluster;
    const struct mig_kube_profile *profile;
    int64_t cpu_weight;
    int64_t memory_weight;
    bool scores_other_resources;
    struct padding *paddings;
    uint64_t *states; /* By node. */
    uint64_t states_seen;
    uint64_t state_count;
    struct view views[VIEWS];
    size_t next_view;
};

static bool is_cpu_or_memory(const char *name)
{
    return strcmp(name, "cpu") == 0 || strcmp(name, "memory") == 0;
}

struct resource_scores *resource_scores_create(struct mig_context *context,
                                               const struct mig_kube_profile *profile)
{
    size_t nodes = context->cluster->node_count;
    struct resource_scores *scores = POOL_NEW(&context->pool, struct resource_scores, 1);
    struct padding *paddings = POOL_NEW(&context->pool, struct padding, nodes);
    uint64_t *states = POOL_NEW(&context->pool, uint64_t, nodes);
    int32_t *totals = POOL_NEW(&context->pool, int32_t, nodes * VIEWS);

    if (context->pool.failed)
        return NULL;
    *scores = (struct resource_scores){.cluster = context->cluster,
                                       .profile = profile,
                                       .paddings = paddings,
                                       .states = states,
                                       .states_seen = NEVER_CAUGHT_UP};
    for (size_t i = 0; i < profile->resource_count; i++) {
        const struct mig_kube_resource *resource = &profile->resources[i];

        scores->cpu_weight += strcmp(resource->name, "cpu") == 0 ? resource->weight : 0;
        scores->memory_weight += strcmp(resource->name, "memory") == 0 ? resource->weight : 0;
        scores->scores_other_resources |= !is_cpu_or_memory(resource->name);
    }
    for (size_t node = 0; node < nodes; node++)
        paddings[node].capacity =
            hash_number(hash_number(0, (uint64_t)context->cluster->specs[node].cpu_milli),
                        (uint64_t)context->cluster->specs[node].memory_bytes);
    for (size_t i = 0; i < VIEWS; i++)
        scores->views[i] = (struct view){.seen = NEVER_CAUGHT_UP, .totals = &totals[i * nodes]};
    return scores;
}

/* Other resources are too many to read, so with them no two states are taken for alike. */
static void hash_state(void *data, uint32_t node)
{
    struct resource_scores *scores = data;
    const struct mig_node_status *status = &scores->cluster->nodes[node].status;
    const struct padding *padding = &scores->paddings[node];
    uint64_t cpu = (uint64_t)status->cpu_free_milli +
                   mix_bits((uint64_t)padding->cpu_milli + padding->capacity);
    uint64_t memory = (uint64_t)status->memory_free_bytes +
                      mix_bits((uint64_t)padding->memory_bytes + GOLDEN_GAMMA);

    scores->state_count += scores->scores_other_resources;
    scores->states[node] = mix_bits(cpu) + mix_bits(memory) +
                           (2 * scores->state_count + (status->pod_slots_free > 0)) * GOLDEN_GAMMA;
}

const uint64_t *resource_scores_states(struct resource_scores *scores)
{
    change_log_catch_up(&scores->cluster->changed_nodes, &scores->states_seen, hash_state, scores);
    return scores->states;
}

void resource_scores_count(struct resource_scores *scores, const struct mig_pod *pod, uint32_t node,
                           int sign)
{
    scores->paddings[node].cpu_milli += sign * pod->cpu_padding_milli;
    scores->paddings[node].memory_bytes += sign * pod->memory_padding_bytes;
    if (scores->states_seen != NEVER_CAUGHT_UP)
        hash_state(scores, node);
}

/* A resource with the pod added. One with nothing allocatable is left out of the score. */
struct usage {
    int64_t allocatable;
    int64_t used;
};

static struct usage limited(int64_t allocatable, int64_t left, int64_t wanted)
{
    return allocatable == MIG_NO_LIMIT ? (struct usage){0}
                                       : (struct usage){allocatable, allocatable - left + wanted};
}

static struct usage other_usage(const struct mig_cluster *cluster,
                                const struct mig_request_spec *request, uint32_t node,
                                const char *name)
{
    int counter = fit_find_counter(&cluster->specs[node], name);
    int64_t wanted = 0;

    for (size_t i = 0; i < request->want_count; i++)
        wanted += strcmp(request->wants[i].resource, name) == 0 ? request->wants[i].count : 0;
    for (size_t i = 0; i < request->counter_count; i++)
        wanted +=
            strcmp(request->counters[i].resource, name) == 0 ? request->counters[i].amount : 0;
    if (!wanted && strcmp(name, "ephemeral-storage") != 0)
        return (struct usage){0};
    if (counter >= 0)
        return limited(cluster->specs[node].counters[counter].amount,
                       fit_counter_left(cluster, node, name), wanted);

    struct mig_stock stock = mig_node_stock(cluster, node, name);

    return limited(stock.allocatable, stock.left, wanted);
}

static int64_t follow_shape(const struct mig_kube_profile *profile, int64_t percent)
{
    const struct mig_kube_shape_point *point = profile->shape;
    const struct mig_kube_shape_point *last = point + profile->shape_count - 1;

    if (!profile->shape_count)
        return 0;
    while (point < last && percent > point->utilization)
        point++;
    if (point == profile->shape || percent > point->utilization)
        return 10 * point->score;
    return 10 * point[-1].score + 10 * (point->score - point[-1].score) *
                                      (percent - point[-1].utilization) /
                                      (point->utilization - point[-1].utilization);
}

static inline int64_t score_usage(const struct mig_kube_profile *profile, struct usage usage)
{
    int64_t used = usage.used < usage.allocatable ? usage.used : usage.allocatable;

    if (profile->strategy == MIG_KUBE_LEAST_ALLOCATED)
        return (usage.allocatable - used) * MAX_SCORE / usage.allocatable;

    int64_t percent = used * MAX_SCORE / usage.allocatable;

    return profile->strategy == MIG_KUBE_MOST_ALLOCATED ? percent : follow_shape(profile, percent);
}

struct mean {
    int64_t sum;
    int64_t weights;
};

static inline struct mean add_usage(struct mean mean, const struct mig_kube_profile *profile,
                                    struct usage usage, int64_t weight)
{
    int64_t score = usage.allocatable ? score_usage(profile, usage) : 0;

    if (!usage.allocatable || (!score && profile->strategy == MIG_KUBE_REQUESTED_TO_CAPACITY_RATIO))
        return mean;
    return (struct mean){mean.sum + score * weight, mean.weights + weight};
}

__attribute__((noinline)) static struct mean add_others(struct mean mean,
                                                        const struct resource_scores *scores,
                                                        const struct mig_pod *pod, uint32_t node)
{
    const struct mig_kube_profile *profile = scores->profile;

    for (size_t i = 0; i < profile->resource_count; i++) {
        const struct mig_kube_resource *resource = &profile->resources[i];

        if (!is_cpu_or_memory(resource->name))
            mean =
                add_usage(mean, profile,
                          other_usage(scores->cluster, &pod->request->spec, node, resource->name),
                          resource->weight);
    }
    return mean;
}

static int64_t fit_score(const struct resource_scores *scores, const struct mig_pod *pod,
                         uint32_t node, struct usage cpu, struct usage memory)
{
    const struct mig_kube_profile *profile = scores->profile;
    struct mean mean = {0};

    cpu.used += scores->paddings[node].cpu_milli + pod->cpu_padding_milli;
    memory.used += scores->paddings[node].memory_bytes + pod->memory_padding_bytes;
    mean = add_usage(mean, profile, cpu, scores->cpu_weight);
    mean = add_usage(mean, profile, memory, scores->memory_weight);
    if (scores->scores_other_resources)
        mean = add_others(mean, scores, pod, node);
    if (!mean.weights)
        return 0;
    return profile->strategy == MIG_KUBE_REQUESTED_TO_CAPACITY_RATIO
               ? (2 * mean.sum + mean.weights) / (2 * mean.weights)
               : mean.sum / mean.weights;
}

static double fraction_used(struct usage usage)
{
    double fraction = (double)usage.used / (double)usage.allocatable;

    return fraction < 1 ? fraction : 1;
}

/* In doubles and in this order, as the scheduler does it. */
static int64_t balance_score(const struct mig_pod *pod, struct usage cpu, struct usage memory)
{
    if (!pod->cpu_milli && !pod->memory_bytes)
        return 0;
    if (!cpu.allocatable || !memory.allocatable)
        return MAX_SCORE;

    double spread = (fraction_used(cpu) - fraction_used(memory)) / 2;

    return (int64_t)((1 - (spread < 0 ? -spread : spread)) * MAX_SCORE);
}

int32_t resource_scores_of_node(const struct resource_scores *scores, const struct mig_pod *pod,
                                uint32_t node)
{
    const struct mig_node_spec *spec = &scores->cluster->specs[node];
    const struct mig_node_status *status = &scores->cluster->nodes[node].status;
    const int64_t *weights = scores->profile->weights;
    struct usage cpu = limited(spec->cpu_milli, status->cpu_free_milli, pod->cpu_milli);
    struct usage memory = limited(spec->memory_bytes, status->memory_free_bytes, pod->memory_bytes);

    return (int32_t)(weights[MIG_KUBE_RESOURCES_FIT] * fit_score(scores, pod, node, cpu, memory) +
                     weights[MIG_KUBE_BALANCED_ALLOCATION] * balance_score(pod, cpu, memory));
}

size_t resource_scores_bound(const struct resource_scores *scores)
{
    const struct mig_kube_profile *profile = scores->profile;
    int64_t fit = profile->weights[MIG_KUBE_RESOURCES_FIT];
    int64_t balance = profile->weights[MIG_KUBE_BALANCED_ALLOCATION];
    bool is_usual = fit >= 0 && fit <= INT16_MAX && balance >= 0 && balance <= INT16_MAX;

    for (size_t i = 0; i < profile->resource_count; i++)
        is_usual &= profile->resources[i].weight >= 0;
    for (size_t i = 0; i < profile->shape_count; i++)
        is_usual &= profile->shape[i].score >= 0 && 10 * profile->shape[i].score <= MAX_SCORE;
    return is_usual ? (size_t)(fit + balance) * MAX_SCORE + 1 : SIZE_MAX;
}

uint64_t resource_scores_key(const struct resource_scores *scores, const struct mig_pod *pod)
{
    const int64_t amounts[] = {pod->cpu_milli, pod->memory_bytes, pod->cpu_padding_milli,
                               pod->memory_padding_bytes};
    uint64_t key = scores->scores_other_resources ? pod->request->id : 0;

    for (size_t i = 0; i < sizeof amounts / sizeof *amounts; i++)
        key = mix_bits((key + 1) * GOLDEN_GAMMA + (uint64_t)amounts[i]);
    return key;
}

static struct view *find_view(struct resource_scores *scores, const struct mig_pod *pod)
{
    uint64_t key = resource_scores_key(scores, pod);

    for (struct view *view = scores->views; view < scores->views + VIEWS; view++)
        if (view->key == key)
            return view;

    struct view *oldest = &scores->views[scores->next_view++ % VIEWS];

    oldest->key = key;
    oldest->seen = NEVER_CAUGHT_UP;
    return oldest;
}

static void forget_node(void *totals, uint32_t node)
{
    ((int32_t *)totals)[node] = UNKNOWN;
}

void resource_scores_fill(struct resource_scores *scores, const struct mig_pod *pod,
                          const uint32_t *nodes, size_t count, int64_t base, int64_t *totals)
{
    if (pod->request->few.nodes) {
        for (size_t i = 0; i < count; i++)
            totals[i] = base + resource_scores_of_node(scores, pod, nodes[i]);
        return;
    }

    struct view *view = find_view(scores, pod);
    int32_t *known = view->totals;

    change_log_catch_up(&scores->cluster->changed_nodes, &view->seen, forget_node, known);
    for (size_t i = 0; i < count; i++) {
        if (known[nodes[i]] == UNKNOWN)
            known[nodes[i]] = resource_scores_of_node(scores, pod, nodes[i]);
        totals[i] = base + known[nodes[i]];
    }
}
