/* The services that a policy calls while it decides. */
#include "policies/context/context.h"

bool context_init(struct mig_context *context, const struct mig_cluster *cluster,
                  const struct mig_policy *policy, const struct mig_kube_settings *kube,
                  uint64_t seed)
{
    size_t gpus = cluster->most_gpus;
    size_t placements = 1;

    for (uint32_t i = 0; i < cluster->geometry_count; i++)
        if (cluster->geometries[i]->placement_count > placements)
            placements = cluster->geometries[i]->placement_count;
    *context = (struct mig_context){.cluster = cluster,
                                    .policy = policy,
                                    .kube = *kube,
                                    .random_state = seed,
                                    .distinct = policy->distinct_devices};
    context->draft = POOL_NEW(&context->pool, struct gpu, gpus);
    context->options = POOL_NEW(&context->pool, struct mig_option, gpus * placements);
    context->converted_options = POOL_NEW(&context->pool, struct mig_option, gpus * placements);
    if (context->pool.failed)
        return false;
    if (policy->create)
        context->state = policy->create(context);
    return (!policy->create || context->state) && !context->pool.failed;
}

void context_clear(struct mig_context *context)
{
    if (context->state && context->policy->destroy)
        context->policy->destroy(context->state);
    pool_free(&context->pool);
}

bool context_explain(struct mig_context *context, const struct mig_pod *pod, char *text,
                     size_t size)
{
    if (!context->policy->explain || !size)
        return false;
    *text = '\0';
    context->policy->explain(context, pod, text, size);
    text[size - 1] = '\0';
    return *text != '\0';
}

const struct mig_cluster *mig_context_cluster(const struct mig_context *context)
{
    return context->cluster;
}

void *mig_context_state(const struct mig_context *context)
{
    return context->state;
}

/* SplitMix64, drawing again where the remainder would favour small results. */
uint64_t mig_random_below(struct mig_context *context, uint64_t bound)
{
    for (;;) {
        uint64_t draw = mix_bits(context->random_state += GOLDEN_GAMMA);
        uint64_t result = draw % bound;

        if (draw - result <= UINT64_MAX - (bound - 1))
            return result;
    }
}

void mig_ask_for_retry(struct mig_context *context, int64_t after_ms)
{
    context->retry_ms = after_ms > 0 ? after_ms : 0;
}

bool mig_fits(const struct mig_context *context, const struct mig_pod *pod, uint32_t node)
{
    return node < context->cluster->node_count && context_fits(context, pod, node);
}

uint32_t mig_next_fit(const struct mig_context *context, const struct mig_pod *pod, uint32_t from)
{
    for (;;) {
        uint32_t node = fit_next_node(context->cluster, pod, from, context->distinct);

        if (node == MIG_NO_NODE || !context->declined || !bitset_has(context->declined, node))
            return node;
        for (from = node + 1; from % 64 == 0 && from / 64 < context->cluster->node_words - 1 &&
                              context->declined[from / 64] == UINT64_MAX;)
            from += 64;
    }
}
