/* What fgd remembers, against working it out afresh. */
#include "policies/builtin/fgd/typical_pods.h"
#include "policies/tests/testing.h"

#define NODE_STATES 3000

static const struct mig_gpu_spec dynamic = {.mode = MIG_MODE_DYNAMIC};

static struct mig_cluster *one_gpu(struct mig_node_spec *node, const char *model)
{
    struct mig_cluster *cluster = NULL;

    *node = (struct mig_node_spec){
        .name = "n", .model = mig_catalogue_find(model), .gpu_count = 1, .gpus = &dynamic};
    assert_int_equal(mig_cluster_create(node, 1, &cluster), MIG_OK);
    return cluster;
}

/* The mix below has 10, 11 and 12 pods, of which the last want most. */
static double plain_fragmentation(const struct fgd_node *node)
{
    static const struct fgd_pod pods[] = {{1, 1, 500}, {2, 1, 1000}, {3, 2, 1000}};
    double sum = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(pods); i++) {
        double too_small = 0;
        uint32_t gpus = 0;

        for (uint32_t gpu = 0; gpu < node->gpu_count; gpu++) {
            gpus += node->free[gpu] >= pods[i].units;
            too_small += node->free[gpu] < pods[i].units ? node->free[gpu] : 0;
        }
        sum +=
            (10 + (double)i) / 33 *
            (gpus < pods[i].gpus || node->cpu_milli < pods[i].cpu_milli ? node->total : too_small);
    }
    return sum;
}

static void remembered_fragmentation_is_that_of_a_first_look(void **unused)
{
    static const struct mig_want wants[] = {{MIG_GPU_RESOURCE, 1, .share = MIG_FULL_SHARE / 2},
                                            {MIG_GPU_RESOURCE, .count = 1},
                                            {MIG_GPU_RESOURCE, .count = 2}};
    struct mig_node_spec node;
    struct mig_cluster *cluster = one_gpu(&node, "H100-SXM5-80GB");
    struct mig_demand mix[G_N_ELEMENTS(wants)] = {0};
    struct mig_context context = {.cluster = cluster, .mix = mix, .mix_count = G_N_ELEMENTS(mix)};
    GRand *random = g_rand_new_with_seed(1);

    (void)unused;
    for (size_t i = 0; i < G_N_ELEMENTS(mix); i++) {
        mix[i] = (struct mig_demand){{.cpu_milli = 1 + (int64_t)i}, 10 + i};
        assert_int_equal(mig_request_create(cluster,
                                            &(struct mig_request_spec){&wants[i], .want_count = 1},
                                            &mix[i].pod.request),
                         MIG_OK);
    }

    struct typical_pods *seasoned = typical_pods_create(&context);

    for (int i = 0; i < NODE_STATES; i++) {
        struct mig_context fresh = {.cluster = cluster, .mix = mix, .mix_count = context.mix_count};
        struct fgd_node state = {g_rand_int_range(random, 0, 6), .gpu_count = 4};

        for (uint32_t gpu = 0; gpu < state.gpu_count; gpu++)
            state.total += state.free[gpu] = 250.0 * g_rand_int_range(random, 0, 5);
        assert_near(typical_pods_fragmentation(seasoned, 0, &state),
                    typical_pods_fragmentation(typical_pods_create(&fresh), 0, &state), 0);
        assert_near(typical_pods_fragmentation(seasoned, 0, &state), plain_fragmentation(&state),
                    1e-9);
        pool_free(&fresh.pool);
    }
    g_rand_free(random);
    pool_free(&context.pool);
    mig_cluster_destroy(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(remembered_fragmentation_is_that_of_a_first_look)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
