/* Shares of many sizes make hundreds of groups, which come and go. The worlds of property_test.c
 * have too few for that. */
#include "migpolicy/migpolicy.h"
#include "policies/tests/testing.h"

#define NODES 50
#define GPUS 4
#define SIZES 300
#define STEPS 6000

struct placed {
    struct mig_pod pod;
    uint32_t node;
    struct mig_device device;
};

/* The lowest of the fullest GPUs in use that have room, counted across the cluster; or -1. */
static int fullest_with_room(const uint32_t *used, uint32_t share)
{
    int best = -1;

    for (int gpu = 0; gpu < NODES * GPUS; gpu++)
        if (used[gpu] && used[gpu] + share <= MIG_FULL_SHARE &&
            (best < 0 || used[gpu] > used[best]))
            best = gpu;
    return best;
}

static uint32_t share_of(const struct placed *placed)
{
    return mig_request_spec(placed->pod.request)->wants->share;
}

static void best_fit_finds_the_fullest_among_many_groups(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) running = g_array_new(false, false, sizeof(struct placed));
    g_autofree struct mig_node_spec *nodes = g_new(struct mig_node_spec, NODES);
    struct mig_want wants[SIZES];
    const struct mig_request *requests[SIZES];
    uint32_t used[NODES * GPUS] = {0};
    struct mig_cluster *cluster = NULL;
    struct mig_scheduler *scheduler = NULL;
    int on_busy_gpus = 0;

    (void)state;
    for (int i = 0; i < NODES; i++)
        nodes[i] = (struct mig_node_spec){
            .name = "n", .model = mig_catalogue_model(0), .gpu_count = GPUS, .pod_limit = STEPS};
    assert_int_equal(mig_cluster_create(nodes, NODES, &cluster), MIG_OK);
    for (uint32_t i = 0; i < SIZES; i++) {
        wants[i] = (struct mig_want){MIG_GPU_RESOURCE, .count = 1, .share = 100000 + 1999 * i};
        assert_int_equal(
            mig_request_create(cluster,
                               &(struct mig_request_spec){.wants = &wants[i], .want_count = 1},
                               &requests[i]),
            MIG_OK);
    }
    assert_int_equal(mig_scheduler_create(
                         cluster,
                         &(struct mig_scheduler_spec){.placement = mig_builtin_find("best-fit")},
                         &scheduler),
                     MIG_OK);
    for (int step = 0; step < STEPS; step++) {
        struct placed next = {.pod.request = requests[g_rand_int_range(random, 0, SIZES)]};
        int expected = fullest_with_room(used, share_of(&next));
        struct mig_decision decision;

        assert_int_equal(mig_scheduler_decide(scheduler, &next.pod, &decision), MIG_OK);
        next.node = decision.node;
        next.device = *decision.devices;

        uint32_t gpu = next.node * GPUS + next.device.gpu;

        assert_int_equal(used[gpu] ? (int)gpu : -1, expected);
        assert_int_equal(mig_cluster_commit(cluster, &next.pod, &decision), MIG_OK);
        on_busy_gpus += expected >= 0;
        used[gpu] += share_of(&next);
        g_array_append_val(running, next);
        /* The load swings, so that the groups grow many and few by turns. */
        while (running->len > (step / 1000 % 2 ? 40 : 350)) {
            guint at = (guint)g_rand_int_range(random, 0, (gint32)running->len);
            struct placed *ended = &g_array_index(running, struct placed, at);

            assert_int_equal(
                mig_cluster_release(cluster, &ended->pod,
                                    &(struct mig_decision){ended->node, 1, &ended->device}),
                MIG_OK);
            used[ended->node * GPUS + ended->device.gpu] -= share_of(ended);
            g_array_remove_index_fast(running, at);
        }
    }
    assert_in_range(on_busy_gpus, STEPS / 2, STEPS - 100); /* Both outcomes were well tried. */
    mig_scheduler_destroy(scheduler);
    mig_cluster_destroy(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(best_fit_finds_the_fullest_among_many_groups),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
