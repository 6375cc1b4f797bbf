/* What least-loss lists once and fgd remembers, against working it out afresh. */
#include "policies/builtin/fgd/typical_pods.h"
#include "policies/builtin/least_loss/cut_terms.h"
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

/* Returns the mask of the obstructed blocks that the cut takes. */
static uint64_t check_cut(const struct cut *cut, const struct type_forecast *forecast,
                          uint32_t slices, uint32_t used)
{
    uint64_t obstructed = 0;
    size_t count = 0;

    for (size_t term = 0; term < OBSTRUCTED + forecast->block_count; term++) {
        uint32_t own = forecast->blocks[term % OBSTRUCTED].slices;

        if (!(own & slices) || !(own & used) != (term < OBSTRUCTED))
            continue;
        assert_int_equal(cut->terms[count++], term);
        obstructed |= (uint64_t)(term >= OBSTRUCTED) << term % OBSTRUCTED;
    }
    assert_int_equal(cut->term_count, count);
    return obstructed;
}

static void check_cuts(const struct cuts *cuts, const struct type_forecast *forecast,
                       const struct mig_geometry *geometry, unsigned state, unsigned profile)
{
    uint64_t taken = 0;
    uint64_t listed = 0;
    uint32_t starts = 0;

    for (const struct cut *cut = cuts->each; cut < cuts->each + cuts->count; cut++) {
        starts |= BIT(cut->start);
        taken |= check_cut(cut, forecast, slices_of(geometry, profile, cut->start),
                           geometry->states[state].used);
    }
    for (size_t i = 0; i < (size_t)cuts->obstructed_count * LANES; i++) {
        const struct obstructed_blocks *own = &cuts->obstructed[i / LANES];

        listed |= UINT64_C(1) << own->blocks[i % LANES];
        assert_int_equal(own->slices[i % LANES], forecast->blocks[own->blocks[i % LANES]].slices);
    }
    assert_int_equal(starts, geometry->states[state].starts[profile]);
    assert_int_equal(listed, taken);
}

static void each_cut_lists_the_blocks_that_it_overlaps_with_the_free_ones_first(void **unused)
{
    struct mig_node_spec node;
    struct mig_cluster *cluster = one_gpu(&node, "H100-SXM5-80GB");
    struct mig_context context = {.cluster = cluster};
    struct forecast *forecast = forecast_create(&context);
    const struct mig_geometry *geometry = mig_node_geometry(cluster, 0);

    (void)unused;
    assert_true(forecast_update(forecast, cluster, NULL, 0));
    assert_int_equal(forecast->types->block_count, 7 + 4 + 2 + 1);
    for (unsigned state = 0; state < geometry->state_count; state++)
        FOR_EACH_BIT(profile, geometry->states[state].cuttable)
            check_cuts(
                cuts_create(&context.pool, forecast->types, geometry, state, (unsigned)profile),
                forecast->types, geometry, state, (unsigned)profile);
    pool_free(&context.pool);
    mig_cluster_destroy(cluster);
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
        pool_free(&fresh.pool);
    }
    g_rand_free(random);
    pool_free(&context.pool);
    mig_cluster_destroy(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cut_lists_the_blocks_that_it_overlaps_with_the_free_ones_first),
        cmocka_unit_test(remembered_fragmentation_is_that_of_a_first_look)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
