/* least-loss's losses from cuts, against working them out afresh. */
#include "policies/builtin/least_loss/cut_loss.h"
#include "policies/tests/testing.h"

#define NODES 3

static struct cut_losses *create_losses(struct mig_context *context)
{
    struct forecast *forecast = forecast_create(context);
    struct cut_losses *losses = cut_losses_create(context, forecast);

    assert_true(forecast_update(forecast, context->cluster, NULL, 0));
    cut_losses_forget(losses);
    return losses;
}

static void assert_as_if_counted_afresh(struct cut_losses *losses, struct mig_context *context)
{
    struct cut_losses *fresh = create_losses(context);
    struct mig_move move = {.before = MIG_EMPTY_STATE, .profile = 0, .start = 0};

    for (uint32_t gpu = 0; gpu < NODES; gpu++) {
        assert_true(cut_loss_of_move(fresh, gpu, move) < 2);
        assert_near(cut_loss_of_move(losses, gpu, move), cut_loss_of_move(fresh, gpu, move), 0);
    }
}

static void free_blocks_follow_a_node_to_its_new_type(void **state)
{
    static const struct mig_gpu_spec dynamic = {.mode = MIG_MODE_DYNAMIC};
    static const struct mig_slices slices = {0};
    struct mig_node_spec before = {
        .name = "n", .model = mig_catalogue_find("H100-SXM5-80GB"), .gpu_count = 1};
    struct mig_cluster *cluster = NULL;

    (void)state;
    before.gpus = &dynamic;

    struct mig_node_spec nodes[NODES] = {before, before, before};
    struct mig_node_spec after = before;

    after.slices = &slices;
    assert_int_equal(mig_cluster_create(nodes, NODES, &cluster), MIG_OK);
    assert_int_equal(mig_cluster_expect_layout(cluster, &after), MIG_OK);

    struct mig_context context = {.cluster = cluster};
    struct cut_losses *losses = create_losses(&context);

    assert_as_if_counted_afresh(losses, &context);
    assert_int_equal(mig_cluster_set_layout(cluster, 0, &after), MIG_OK);
    assert_int_not_equal(mig_node_status(cluster, 0)->type, mig_node_status(cluster, 1)->type);
    assert_as_if_counted_afresh(losses, &context);
    after.gpus = NULL;
    assert_int_equal(mig_cluster_set_layout(cluster, 1, &after), MIG_OK);
    assert_as_if_counted_afresh(losses, &context);
    pool_free(&context.pool);
    mig_cluster_destroy(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(free_blocks_follow_a_node_to_its_new_type)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
