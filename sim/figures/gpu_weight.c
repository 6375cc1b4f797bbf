#include "sim/figures/gpu_weight.h"

#include "migpolicy/supply.h"
#include "traces/requests/resource_name.h"

/* Do the nodes that the request may use offer nvidia.com/gpu only as replicas or instances? */
static bool is_part_of_gpu(const struct mig_cluster *cluster, const struct mig_request *request)
{
    bool is_offered = false;

    for (uint32_t node = 0; node < mig_node_count(cluster); node++) {
        int64_t offered = mig_request_permits(request, node)
                              ? mig_node_stock(cluster, node, MIG_GPU_RESOURCE).allocatable
                              : 0;

        if (offered && offered <= mig_node_status(cluster, node)->gpu_count)
            return false;
        is_offered |= offered > 0;
    }
    return is_offered;
}

static double weigh_device(const struct loader *loader, struct compiled *compiled,
                           const struct flavor *flavor, const char *resource)
{
    struct resource_name name = resource_name_as_given(loader, resource);
    struct mig_request_spec spec = {
        .wants = &(struct mig_want){.resource = name.name, .count = 1},
        .want_count = 1,
        .selector = flavor ? flavor->labels : NULL,
        .selector_count = flavor ? flavor->label_count : 0,
        .tolerations = &(struct mig_toleration){.any_value = true, .effect = MIG_EFFECT_ANY},
        .toleration_count = 1};
    const struct mig_request *request = NULL;

    if (name.kind != RESOURCE_DEVICE ||
        require_memory(mig_request_create(compiled->cluster, &spec, &request)) != MIG_OK)
        return 0;
    if (g_str_equal(name.name, MIG_GPU_RESOURCE) && !is_part_of_gpu(compiled->cluster, request))
        return 1;
    return (double)mig_request_units(compiled->cluster, request) / MIG_GPU_UNITS;
}

/* The output of a transformation weighs what a whole GPU gives of it, or else the first input. It
 * does not count if it stands for more than GPUs, or if its inputs have quotas themselves. */
static double weigh_output(const struct loader *loader, struct compiled *compiled,
                           const struct flavor *flavor, const char *resource)
{
    const struct quotas *quotas = loader->quotas;
    double weight = 0;

    for (guint i = 0; i < quotas->transformations->len; i++) {
        const struct transformation *rule =
            &g_array_index(quotas->transformations, struct transformation, i);

        if (!g_str_equal(rule->output, resource) || rule->amount <= 0)
            continue;

        double input = weigh_device(loader, compiled, flavor, rule->input);

        if (input == 0 ||
            g_ptr_array_find_with_equal_func(quotas->resources, rule->input, g_str_equal, NULL))
            return 0;
        if (weight == 0 || g_str_equal(rule->input, MIG_GPU_RESOURCE))
            weight = input / rule->amount;
    }
    return weight;
}

double gpu_weight(const struct loader *loader, struct compiled *compiled,
                  const struct flavor *flavor, const char *resource)
{
    if (loader->quotas->is_short_form && g_str_equal(resource, GPU_WEIGHT_RESOURCE))
        return 1.0 / MIG_GPU_UNITS;

    double weight = weigh_device(loader, compiled, flavor, resource);

    return weight > 0 ? weight : weigh_output(loader, compiled, flavor, resource);
}
