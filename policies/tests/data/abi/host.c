/* An allocator that passes arrays of nodes and wants, and lets the plug-in that it is linked with
 * place one pod. With GROWN, the headers' structures each have a further field, `added`. */
#include <migpolicy/migpolicy.h>
#include <stdio.h>
#include <string.h>

extern const struct mig_policy mig_plugin;

int main(void)
{
    struct mig_gpu_spec dynamic = {.mode = MIG_MODE_DYNAMIC};
    struct mig_node_spec *nodes =
        (struct mig_node_spec[]){{.name = "empty"},
                                 {.name = "g-0",
                                  .model = mig_catalogue_find("H100-SXM5-80GB"),
                                  .gpu_count = 1,
                                  .gpus = &dynamic,
                                  .pod_limit = 1}};
    struct mig_want wants[2];
    struct mig_request_spec spec = {.wants = wants, .want_count = 2};
    struct mig_cluster *cluster = NULL;
    struct mig_scheduler *scheduler = NULL;
    struct mig_pod pod = {0};
    struct mig_decision decision;

    /* Padding may hold anything, and must not turn into a later field. */
    memset(wants, 0x55, sizeof wants);
    for (int i = 0; i < 2; i++) {
        wants[i].resource = i ? "nvidia.com/mig-1g.10gb" : "nvidia.com/mig-3g.40gb";
        wants[i].count = 1;
        wants[i].share = wants[i].match_count = wants[i].same_gpu = wants[i].one_per_container = 0;
#if MIG_POLICY_ABI >= 2
        wants[i].details = NULL;
#endif
    }
#ifdef GROWN
    *nodes[1].added = 1;
    *spec.added = 2;
    *wants[0].added = 3;
    *wants[1].added = 4;
#endif

    bool failed =
        mig_cluster_create(nodes, 2, &cluster) || mig_cluster_expect_layout(cluster, &nodes[1]) ||
        mig_cluster_set_layout(cluster, 1, &nodes[1]) ||
        mig_request_create(cluster, &spec, &pod.request) ||
        mig_scheduler_create(cluster, &(struct mig_scheduler_spec){.placement = &mig_plugin},
                             &scheduler) ||
        mig_scheduler_decide(scheduler, &pod, &decision) ||
        mig_cluster_commit(cluster, &pod, &decision);

    mig_scheduler_destroy(scheduler);
    mig_cluster_destroy(cluster);
    return failed;
}
