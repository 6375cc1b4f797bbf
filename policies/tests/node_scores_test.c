/* node_scores against a plain scan, on seeded random clusters. The score is a hash of all that a
 * score may depend on, so a stale or wrongly shared one soon changes a choice. */
#include "policies/oracle/scan.h"
#include "policies/tests/world.h"

#define SEEDS 120
#define STEPS 1500
#define AMPLE_CPU 6

struct scorer {
    struct node_scores *scores;
    uint32_t marks[MOST_NODES];
    bool ignores_ample_cpu;
    bool ignores_full_gpus;
    uint64_t salt;
    uint64_t levels; /* Few levels make ties common. */
};

static struct scorer scorer;

static uint64_t add(uint64_t hash, int64_t value)
{
    return mix_bits(hash + (uint64_t)value);
}

static int32_t score(struct mig_context *context, const struct mig_pod *pod, uint32_t node)
{
    const struct mig_node_status *status = mig_node_status(context->cluster, node);
    uint64_t hash = add(add(add(scorer.salt, pod->request->id), status->type), scorer.marks[node]);

    hash = add(hash, status->gpu_count);
    if (!scorer.ignores_ample_cpu || status->cpu_free_milli - pod->cpu_milli < AMPLE_CPU)
        hash = add(add(add(add(hash, pod->cpu_milli), pod->memory_bytes), status->cpu_free_milli),
                   status->memory_free_bytes);
    for (unsigned i = 0; i < status->gpu_count; i++) {
        const struct mig_gpu_status *gpu = mig_gpu_status(context->cluster, node, i);
        const int64_t fields[] = {gpu->held_units,
                                  gpu->stranded_units,
                                  gpu->available,
                                  gpu->share_room,
                                  gpu->state,
                                  gpu->dynamic,
                                  gpu->withheld,
                                  pod->request->device_count &&
                                      mig_gpu_serves(context->cluster, pod->request, node, i, 0)};

        if (scorer.ignores_full_gpus && gpu->held_units == MIG_GPU_UNITS && !gpu->available)
            continue;
        for (size_t field = 0; field < G_N_ELEMENTS(fields); field++)
            hash = add(hash, fields[field]);
    }
    return (int32_t)(hash % scorer.levels) - 2;
}

static void *create(struct mig_context *context)
{
    scorer.scores = node_scores_create(context, score, scorer.marks);
    if (scorer.ignores_ample_cpu)
        node_scores_ignore_cpu_above(scorer.scores, AMPLE_CPU);
    if (scorer.ignores_full_gpus)
        node_scores_ignore_full_gpus(scorer.scores);
    if (!scorer.ignores_ample_cpu && !scorer.ignores_full_gpus && scorer.levels < 10)
        node_scores_remember_nothing(scorer.scores);
    return scorer.scores;
}

static uint32_t place(struct mig_context *context, const struct mig_pod *pod)
{
    uint32_t node = node_scores_best(scorer.scores, pod);

    assert_int_equal(node, scan_highest_score(context, pod, score));
    return node;
}

static void disturb(struct world *world, struct mig_scheduler *scheduler)
{
    uint32_t node = world_below(world, world->node_count);
    unsigned gpus = world->nodes[node].gpu_count;

    if (gpus)
        mig_cluster_withhold_gpu(world->cluster, node, world_below(world, gpus),
                                 !world_below(world, 3));
    mig_cluster_set_service(world->cluster, world_below(world, world->node_count),
                            world_below(world, 4) ? MIG_IN_SERVICE : MIG_DOWN);
    for (uint32_t each = 0; each < world->node_count; each++)
        mig_scheduler_avoid(scheduler, each, each == node && node % 3 == 0);
    if (!world_below(world, 20)) {
        scorer.salt++;
        node_scores_forget(scorer.scores);
    }
}

/* True if the pod was placed. Later pods come in more sizes than there are cached tables. */
static bool offer_one(struct world *world, struct mig_scheduler *scheduler, unsigned sizes)
{
    struct mig_pod pod = {.request = world->requests[world_below(world, REQUESTS)]};
    struct mig_decision decision;

    pod.cpu_milli = world_below(world, 3) ? world_below(world, sizes) : sizes - 1;
    pod.memory_bytes = world_below(world, sizes);
    if (mig_scheduler_decide(scheduler, &pod, &decision) != MIG_OK)
        return false;
    world_commit(world, &pod, &decision);
    scorer.marks[decision.node] = world_below(world, 2);
    return true;
}

static void the_best_node_is_that_of_a_plain_scan(void **state)
{
    static const struct mig_policy policy = {
        .abi = MIG_POLICY_ABI, .name = "hash", .create = create, .place = place};
    unsigned placed = 0;

    (void)state;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        struct world *world = world_create(seed, seed % WORLD_KINDS, MOST_NODES);
        struct mig_scheduler *scheduler = NULL;
        uint32_t backwards[MOST_NODES];

        scorer = (struct scorer){.ignores_ample_cpu = seed % 2,
                                 .ignores_full_gpus = seed % 7 < 4,
                                 .levels = seed % 4 < 2 ? 5 : 1000};
        assert_int_equal(mig_scheduler_create(world->cluster,
                                              &(struct mig_scheduler_spec){.placement = &policy},
                                              &scheduler),
                         MIG_OK);
        for (uint32_t i = 0; i < world->node_count; i++)
            backwards[i] = world->node_count - 1 - i;
        if (seed % 5 < 2)
            mig_scheduler_tell_order(scheduler, backwards);
        for (unsigned step = 0; step < STEPS; step++) {
            unsigned draw = world_below(world, 20);

            if (draw == 0)
                disturb(world, scheduler);
            else if (world->running_count == MOST_RUNNING || (world->running_count && draw < 6))
                world_release_one(world);
            else
                placed += offer_one(world, scheduler, 1 + MIN(step / 10, 16));
        }
        mig_scheduler_destroy(scheduler);
        world_destroy(world);
    }
    assert_in_range(placed, SEEDS * STEPS / 5, SEEDS * STEPS / 2); /* Both outcomes were tried. */
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_best_node_is_that_of_a_plain_scan)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
