/* least-loss's losses from cuts and its shortlist, against working them out afresh. */
#include <math.h>

#include "policies/builtin/least_loss/shortlist.h"
#include "policies/tests/world.h"

#define NODES 3
#define SEEDS 24
#define STEPS 1200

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

    g_autofree struct mig_node_spec *nodes = g_new(struct mig_node_spec, NODES);
    struct mig_node_spec after = before;

    nodes[0] = nodes[1] = nodes[2] = before;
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

/* The fast parts, and all that the plain way knows beside the cluster. */
static struct twins {
    struct forecast *forecast;
    struct cut_losses *losses;
    struct gpu_index *index;
    struct shortlist *shortlist;
    uint32_t clock;
    uint32_t running;
    uint32_t placed_at[MOST_NODES * MOST_GPUS][MIG_MAX_SLICES];
    float prices[MOST_NODES][MOST_BLOCKS]; /* By type. */
    size_t compared;
} twins;

static uint32_t type_of_gpu(const struct mig_cluster *cluster, uint32_t gpu)
{
    return cluster->nodes[cluster->node_of_gpu[gpu]].status.type;
}

static void count_prices(const struct mig_cluster *cluster)
{
    double free[MOST_NODES][MOST_BLOCKS] = {0};

    for (uint32_t number = 0; number < cluster->gpu_count; number++) {
        const struct mig_gpu_status *gpu = &cluster->gpus[number].status;
        uint32_t type = type_of_gpu(cluster, number);
        const struct type_forecast *own = &twins.forecast->types[type];
        const struct mig_geometry *geometry = cluster->types[type].geometry;

        for (size_t i = 0; gpu->dynamic && gpu->available && i < own->block_count; i++)
            free[type][i] += gpu->held_units
                                 ? !(own->block_slices[i] & mig_used_slices(geometry, gpu->state))
                                 : count_bits(own->block_slices[i]) == geometry->slices;
    }
    for (uint32_t type = 0; type < cluster->type_count; type++)
        for (size_t i = 0; i < twins.forecast->types[type].block_count; i++)
            twins.prices[type][i] = twins.forecast->types[type].block_weights[i] *
                                    (float)(1 / sqrt(1 + free[type][i] / 1.5));
}

static float stay_at(float age)
{
    return (float)(4.4 + 6.8 * sqrt(((int)MIN(age, 1023) + 0.5) / 16));
}

static float stays_on(const struct mig_cluster *cluster, uint32_t number, uint32_t used,
                      uint32_t block)
{
    const struct mig_geometry *geometry = cluster->types[type_of_gpu(cluster, number)].geometry;
    const struct gpu *gpu = &cluster->gpus[number];
    float stays = block & used & ~mig_used_slices(geometry, gpu->status.state) ? stay_at(1023) : 0;

    FOR_EACH_BIT(start, gpu->devices)
        if (block & slices_of(geometry, gpu->profile_at[start], start))
            stays += stay_at((float)(twins.clock - twins.placed_at[number][start]) *
                             (16 / ((float)twins.running + 1)));
    return stays;
}

static float plain_loss(const struct mig_cluster *cluster, uint32_t gpu, struct mig_move move,
                        bool at_usual_age)
{
    uint32_t type = type_of_gpu(cluster, gpu);
    const struct type_forecast *own = &twins.forecast->types[type];
    const struct mig_geometry *geometry = cluster->types[type].geometry;
    const struct geometry_state *states = geometry->states;
    uint32_t used = states[move.before].used;
    uint32_t taken = slices_of(geometry, move.profile, move.start);
    float loss = 0.18F *
                 (float)(states[move.after].stranded_count - states[move.before].stranded_count) /
                 (float)geometry->slices;

    for (size_t i = 0; i < own->block_count; i++)
        if (own->block_slices[i] & taken && !(own->block_slices[i] & used))
            loss += twins.prices[type][i];
    for (size_t i = 0; i < own->block_count; i++)
        if (own->block_slices[i] & taken && own->block_slices[i] & used)
            loss += at_usual_age ? twins.prices[type][i] * (1 / 15.0F)
                                 : twins.prices[type][i] /
                                       (1 + stays_on(cluster, gpu, used, own->block_slices[i]));
    return (float)(move.before == MIG_EMPTY_STATE) + loss;
}

static float plain_least(const struct mig_context *context, const struct mig_pod *pod,
                         uint32_t number, bool at_usual_age)
{
    const struct mig_cluster *cluster = context->cluster;
    uint32_t type = type_of_gpu(cluster, number);
    struct mig_option options[MIG_MAX_SLICES];
    size_t count = gpu_list_options(&cluster->gpus[number], &cluster->types[type],
                                    request_need(pod->request, type, 0), options);
    float least = FLT_MAX;

    for (const struct mig_option *option = options; option < options + count; option++) {
        if (option->move.before == option->move.after)
            return 0;
        least = fminf(least, plain_loss(cluster, number, option->move, at_usual_age));
    }
    return least;
}

struct plain_offer {
    const struct gpu_group *group;
    int64_t cost;
};

/* The order of the groups is the index's own. */
static size_t plain_offers(const struct mig_context *context, const struct mig_pod *pod,
                           struct plain_offer *offers)
{
    struct gpu_groups groups = gpu_index_catch_up(twins.index);
    size_t count = 0;

    for (uint32_t i = 0; i < groups.count; i++) {
        uint32_t gpu = 0;

        while (!bitset_has(groups.each[i]->members, gpu))
            gpu++;

        float loss = plain_least(context, pod, gpu, true);

        if (loss < FLT_MAX)
            offers[count++] = (struct plain_offer){groups.each[i], (int64_t)(1e6F * loss)};
    }
    return count;
}

static uint32_t plain_best_node(const struct mig_context *context, const struct mig_pod *pod)
{
    const struct mig_cluster *cluster = context->cluster;
    struct plain_offer offers[MOST_NODES * MOST_GPUS];
    uint32_t best = MIG_NO_NODE;
    float least = FLT_MAX;

    for (size_t count = plain_offers(context, pod, offers), listed = 0; count; count--) {
        struct plain_offer *cheapest = offers;

        for (size_t i = 1; i < count; i++)
            cheapest = offers[i].cost < cheapest->cost ? &offers[i] : cheapest;

        size_t end = MIN(SHORTLIST, listed + (cheapest->group->key.held_units ? PER_GROUP : 1));

        for (uint32_t gpu = 0; gpu < cluster->gpu_count && listed < end && least > 0; gpu++) {
            if (!bitset_has(cheapest->group->members, gpu) ||
                !mig_fits(context, pod, cluster->node_of_gpu[gpu]))
                continue;

            float loss = plain_least(context, pod, gpu, false);

            best = loss < least ? cluster->node_of_gpu[gpu] : best;
            least = fminf(least, loss);
            listed++;
        }
        *cheapest = offers[count - 1];
    }
    return best;
}

static void *create(struct mig_context *context)
{
    twins = (struct twins){.forecast = forecast_create(context),
                           .index = gpu_index_create(context),
                           .compared = twins.compared};
    twins.losses = cut_losses_create(context, twins.forecast);
    twins.shortlist = shortlist_create(context, twins.losses, twins.index);
    assert_true(forecast_update(twins.forecast, context->cluster, NULL, 0));
    cut_losses_forget(twins.losses);
    return &twins;
}

static uint32_t place(struct mig_context *context, const struct mig_pod *pod)
{
    if (!pod->request->single ||
        pod->request->profiles_anywhere[0] & (BIT(MIG_WHOLE_GPU) | BIT(MIG_SHARE_OF_GPU)))
        return mig_next_fit(context, pod, 0);

    uint32_t node = shortlist_best_node(twins.shortlist, context, pod);

    assert_int_equal(node, plain_best_node(context, pod));
    twins.compared += node != MIG_NO_NODE;
    return node;
}

/* A pick at random leaves GPUs in many more states than least-loss would. */
static size_t pick(struct mig_context *context, const struct mig_decision *so_far,
                   const struct mig_option *options, size_t count, unsigned *nth_replica)
{
    size_t at = mig_random_below(context, count);
    uint32_t gpu =
        mig_node_status(context->cluster, so_far->node)->first_gpu + options[at].device.gpu;

    (void)nth_replica;
    if (options[at].move.before != options[at].move.after)
        assert_near(cut_loss_of_move(twins.losses, gpu, options[at].move),
                    plain_loss(context->cluster, gpu, options[at].move, false), 0);
    return at;
}

static bool allocate(struct mig_context *context, const struct mig_pod *pod,
                     struct mig_decision *decision)
{
    return mig_allocate_by_picks(context, pod, decision, pick);
}

static void offer_one(struct world *world, struct mig_scheduler *scheduler)
{
    struct mig_pod pod = {world->requests[world_below(world, REQUESTS)],
                          .cpu_milli = world_below(world, 6)};
    struct mig_decision decision;

    /* Those that go to a node at random make more GPUs alike than the shortlist holds. */
    pod.bound = !world_below(world, 2);
    pod.node = world_below(world, world->node_count);
    count_prices(world->cluster);
    if (mig_scheduler_decide(scheduler, &pod, &decision) != MIG_OK || !world_below(world, 6))
        return;
    world_commit(world, &pod, &decision);
    if (!world_below(world, 6)) { /* A caller may decide again before it tells the policy. */
        count_prices(world->cluster);
        mig_scheduler_decide(scheduler, &pod, &decision);
        decision = world->running[world->running_count - 1].held;
    }
    cut_losses_observe(twins.losses, MIG_POD_PLACED, &decision);
    twins.clock++;
    twins.running++;
    for (uint32_t i = 0; i < decision.device_count; i++)
        twins.placed_at[mig_node_status(world->cluster, decision.node)->first_gpu +
                        decision.devices[i].gpu][decision.devices[i].start] = twins.clock;
}

static void losses_and_choices_are_those_of_plain_sums(void **state)
{
    static const struct mig_policy policy = {.abi = MIG_POLICY_ABI,
                                             .name = "twins",
                                             .create = create,
                                             .place = place,
                                             .allocate = allocate};

    (void)state;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        struct world *world = world_create(seed, WORLD_OF_CUTS, MOST_NODES);
        struct mig_scheduler *scheduler = NULL;

        assert_int_equal(mig_scheduler_create(world->cluster,
                                              &(struct mig_scheduler_spec){.placement = &policy},
                                              &scheduler),
                         MIG_OK);
        for (unsigned step = 0; step < STEPS; step++) {
            if (step % 100 == 0)
                mig_scheduler_avoid(scheduler, step / 200 % world->node_count, step % 200 == 0);
            if (world_below(world, 4 * (size_t)world->node_count) >= world->running_count) {
                offer_one(world, scheduler);
                continue;
            }
            world_release_one(world);
            cut_losses_observe(twins.losses, MIG_POD_RELEASED, &(struct mig_decision){0});
            twins.running--;
        }
        mig_scheduler_destroy(scheduler);
        world_destroy(world);
    }
    assert_in_range(twins.compared, SEEDS * STEPS / 20, SEEDS * STEPS);
}

/* On so many GPUs, a group's set has three words of summary. Only the last two have members. */
static void a_group_lists_its_lowest_gpus_on_a_large_cluster(void **state)
{
    static const struct mig_want want = {MIG_GPU_RESOURCE, .count = 1};
    static const uint32_t members[] = {4096, 4097, 4200, 8191, 8192, 8999};
    g_autofree struct mig_node_spec *nodes = g_new(struct mig_node_spec, 9000);
    struct mig_cluster *cluster = NULL;
    struct mig_pod pod = {0};
    uint32_t gpus[PER_GROUP];

    (void)state;
    for (size_t i = 0; i < 9000; i++)
        nodes[i] = (struct mig_node_spec){"n", mig_catalogue_find("T4"), 1, .pod_limit = 1};
    assert_int_equal(mig_cluster_create(nodes, 9000, &cluster), MIG_OK);
    assert_int_equal(mig_request_create(cluster, &(struct mig_request_spec){&want, .want_count = 1},
                                        &pod.request),
                     MIG_OK);
    for (uint32_t node = 0, next = 0; node < 9000; node++) {
        mig_cluster_withhold_gpu(cluster, node, 0, node != members[next]);
        next += node == members[next];
    }

    struct mig_context context = {.cluster = cluster};
    struct gpu_index *index = gpu_index_create(&context);
    const struct gpu_group *group = *gpu_index_catch_up(index).each;

    assert_int_equal(gpu_index_list(index, group, &context, &pod, gpus, PER_GROUP),
                     G_N_ELEMENTS(members));
    assert_memory_equal(gpus, members, sizeof members);
    pool_free(&context.pool);
    mig_cluster_destroy(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(free_blocks_follow_a_node_to_its_new_type),
        cmocka_unit_test(losses_and_choices_are_those_of_plain_sums),
        cmocka_unit_test(a_group_lists_its_lowest_gpus_on_a_large_cluster)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
