/* A plug-in that prints what it reads through each array of the library, and takes the last option.
 * With GROWN, the headers' structures each have a further field, `added`. */
#include <migpolicy/migpolicy.h>
#include <stdio.h>

static size_t pick(struct mig_context *context, const struct mig_decision *so_far,
                   const struct mig_option *options, size_t count, unsigned *nth_replica)
{
    (void)context, (void)so_far, (void)nth_replica;
    printf("starts");
    for (size_t i = 0; i < count; i++)
        printf(" %u", options[i].device.start);
    printf("\n");
    return count - 1;
}

static bool allocate(struct mig_context *context, const struct mig_pod *pod,
                     struct mig_decision *decision)
{
    const struct mig_request_spec *spec = mig_request_spec(pod->request);
    const struct mig_cluster *cluster = mig_context_cluster(context);
    const struct mig_node_spec *node = mig_node_spec(cluster, decision->node);

    printf("%s has %u GPU, dynamic %d\n", node->name,
           mig_node_status(cluster, decision->node)->gpu_count,
           mig_gpu_status(cluster, decision->node, 0)->dynamic);
    for (size_t i = 0; i < spec->want_count; i++)
        printf("wants %u %s\n", spec->wants[i].count, spec->wants[i].resource);

    bool allocated = mig_allocate_by_picks(context, pod, decision, pick);

#ifdef GROWN
    printf("added %d %d %d %d\n", *node->added, *spec->added, *spec->wants[0].added,
           *spec->wants[1].added);
#endif
    return allocated;
}

const struct mig_policy mig_plugin = {
    .abi = MIG_POLICY_ABI, .name = "reader", .allocate = allocate};
