#include "policies/tests/world.h"

#include <string.h>

static const struct mig_instance balanced[] = {{4, 4}, {3, 0}, {0, 2}, {0, 3}};
static const struct mig_gpu_spec modes[] = {{MIG_MODE_OFF, NULL, 0},
                                            {MIG_MODE_DYNAMIC, NULL, 0},
                                            {MIG_MODE_DYNAMIC, NULL, 0},
                                            {MIG_MODE_FIXED, balanced, 4}};

/* Two whole GPUs, three whole GPUs, and the 1g.10gb of three GPUs with the fixed layout. */
static const struct mig_published_device whole_gpus[] = {
    {0, MIG_WHOLE_GPU, 0, 0}, {1, MIG_WHOLE_GPU, 0, 0}, {2, MIG_WHOLE_GPU, 0, 0}};
static const struct mig_published_device instances[] = {{0, 0, 2, 0}, {0, 0, 3, 0}, {1, 0, 2, 0},
                                                        {1, 0, 3, 0}, {2, 0, 2, 0}, {2, 0, 3, 0}};
static const struct mig_slices slice_sets[SLICE_SETS] = {
    {whole_gpus, 2}, {whole_gpus, 3}, {instances, 6}};

/* Several nodes have each name, and some requests insist on one of them. */
static const char *const names[] = {"a", "b", "c", "d", "e"};
static const struct mig_expression second_name = {NULL, MIG_IN, &names[1], 1};
static const struct mig_term by_name = {&second_name, 1, 0};

unsigned world_below(const struct world *world, size_t bound)
{
    return (unsigned)g_rand_int_range(world->random, 0, (gint32)bound);
}

static void publish_devices(struct world *world, uint32_t index)
{
    struct mig_node_spec *node = &world->nodes[index];

    node->slices = &slice_sets[world_below(world, SLICE_SETS)];
    node->claims_only = true;
    node->plugin = NULL;
    node->model = mig_catalogue_find("H100-SXM5-80GB");
    node->gpu_count = node->slices->devices[node->slices->device_count - 1].gpu + 1U;
    for (unsigned gpu = 0; gpu < node->gpu_count; gpu++)
        world->gpus[index][gpu] = modes[node->slices->devices == instances ? 3 : 0];
}

static void make_node(struct world *world, uint32_t index)
{
    static const char *const models[] = {"H100-SXM5-80GB", "H100-SXM5-80GB", "A100-SXM4-40GB",
                                         "T4"};
    static const struct mig_shared_resource shared[] = {
        {"nvidia.com/gpu", 2}, {"nvidia.com/mig-3g.40gb", 3}, {"nvidia.com/mig-1g.10gb", 2}};
    static const struct mig_plugin_config time_slicing = {.shared = shared, .shared_count = 3};
    static const struct mig_taint taint = {"reserved", NULL, MIG_EFFECT_NO_SCHEDULE};
    struct mig_node_spec *node = &world->nodes[index];

    *node = (struct mig_node_spec){
        .name = names[index % G_N_ELEMENTS(names)], .gpus = world->gpus[index], .taints = &taint};
    node->model = mig_catalogue_find(models[world_below(world, G_N_ELEMENTS(models))]);
    node->gpu_count = world_below(world, MOST_GPUS + 1);
    node->plugin = world_below(world, 3) ? NULL : &time_slicing;
    node->cpu_milli = world_below(world, 2) ? MIG_NO_LIMIT : 8 + world_below(world, 24);
    node->memory_bytes = node->cpu_milli;
    node->pod_limit = world_below(world, 4) ? 30 : 4;
    node->taint_count = world_below(world, 6) == 0;
    for (unsigned gpu = 0; gpu < node->gpu_count; gpu++)
        world->gpus[index][gpu] =
            modes[node->model->profile_count ? world_below(world, G_N_ELEMENTS(modes)) : 0];
    if (world->kind == WORLD_OF_CUTS && world_below(world, 8)) {
        node->model = mig_catalogue_find(*models);
        node->gpu_count = MOST_GPUS;
        node->plugin = NULL;
        for (unsigned gpu = 0; gpu < node->gpu_count; gpu++)
            world->gpus[index][gpu] = modes[1];
    }
    if (world->kind == WORLD_OF_PARTS) {
        static const struct mig_label labels[][2] = {
            {{MIG_LABEL_MEMORY, "15360"}, {MIG_LABEL_SPLIT, "2"}},
            {{MIG_LABEL_MEMORY, "23028"}, {MIG_LABEL_SPLIT, "10"}},
            {{MIG_LABEL_MEMORY, "287999"}, {MIG_LABEL_CORES, "150"}}};

        node->labels = labels[world_below(world, G_N_ELEMENTS(labels))];
        node->label_count = world_below(world, 4) ? 2 : 1;
    }
    if (world->kind == WORLD_OF_CLAIMS && world_below(world, 6))
        publish_devices(world, index);
    world->ledgers[index].node = node;
}

static void make_part(struct world *world, size_t index, size_t want)
{
    static const uint32_t sizes[] = {1000, 5120, 7676, 7681, 20000, 96000};
    static const uint32_t cores[] = {0, 0, 0, 30, 50, 50, 100};
    struct mig_want_details *details = &world->details[index][want];

    details->cores = cores[world_below(world, G_N_ELEMENTS(cores))];
    if (world_below(world, 4))
        details->memory_mib = sizes[world_below(world, G_N_ELEMENTS(sizes))];
    else
        details->memory_percent = 25 * (1 + world_below(world, 4));
    world->wants[index][want] = (struct mig_want){.resource = MIG_GPU_RESOURCE,
                                                  .count = world_below(world, 4) ? 1 : 2,
                                                  .share = world_below(world, 5) ? 1 : 300000};
    world->wants[index][want].details = world->wants[index][want].share == 1 ? details : NULL;
}

/* Its selectors accept some GPUs of each set of slices. It takes one or two of their devices or, as
 * under allocationMode All, every one; and of whole GPUs perhaps only some of each capacity. */
static void make_claim(struct world *world, size_t index, size_t at)
{
    static const uint32_t amounts[] = {125000000, 333333333, 333333334, 500000000,
                                       MIG_FULL_CAPACITY};
    struct mig_claim_match *matches = world->matches[index][at];
    struct mig_claim_use *uses = world->uses[index][at];
    struct mig_want *want = &world->wants[index][at];
    bool takes_all = world_below(world, 4) == 0;
    bool consumes = world_below(world, 3) != 0;

    *want = (struct mig_want){.resource = "gpu.nvidia.com",
                              .count = takes_all ? UINT32_MAX : 1 + !world_below(world, 4),
                              .matches = matches,
                              .match_count = SLICE_SETS};
    for (size_t set = 0; set < SLICE_SETS; set++) {
        const struct mig_slices *slices = &slice_sets[set];

        matches[set] = (struct mig_claim_match){slices, 1U << slices->devices->profile,
                                                1 + world_below(world, set ? 7 : 3)};
        for (size_t i = 0; takes_all && i < slices->device_count; i++)
            uses[set].count += (matches[set].gpus >> slices->devices[i].gpu & 1) != 0;
        want->count = takes_all ? MIN(want->count, uses[set].count) : want->count;
        if (!consumes || slices->devices == instances)
            continue;
        for (size_t i = 0; i < MIG_MAX_CAPACITIES; i++)
            uses[set].consumes[i] =
                i && world_below(world, 2) ? 0 : amounts[world_below(world, i ? 5 : 4)];
        want->share = MIN(want->share ? want->share : MIG_FULL_SHARE, uses[set].consumes[0] / 1000);
    }
    world->details[index][at].uses = uses;
    want->details = &world->details[index][at];
}

static void make_request(struct world *world, size_t index)
{
    static const char *const resources[] = {"nvidia.com/gpu",
                                            "nvidia.com/mig-4g.40gb",
                                            "nvidia.com/mig-3g.40gb",
                                            "nvidia.com/mig-2g.20gb",
                                            "nvidia.com/mig-1g.20gb",
                                            "nvidia.com/mig-1g.10gb",
                                            "nvidia.com/mig-1g.10gb.me",
                                            "nvidia.com/mig-1g.5gb"};
    static const struct mig_toleration toleration = {.any_value = true};
    static const size_t kinds[] = {0, 1, 1, 1, 1, 1, 2, 2, 3};
    struct mig_request_spec spec = {.wants = world->wants[index], .tolerations = &toleration};
    unsigned resource = world_below(world, G_N_ELEMENTS(resources));

    spec.want_count = kinds[world_below(world, G_N_ELEMENTS(kinds))];
    spec.toleration_count = world_below(world, 2);
    spec.affinity = &by_name;
    spec.affinity_count = index % 6 == 5;
    for (size_t i = 0; i < spec.want_count;
         i++, resource = (resource + 1 + world_below(world, 2)) % G_N_ELEMENTS(resources)) {
        struct mig_want *want = &world->wants[index][i];

        *want = (struct mig_want){.resource = resources[resource], .count = 1};
        if (world->kind == WORLD_OF_CLAIMS)
            make_claim(world, index, i);
        else if (world->kind == WORLD_OF_PARTS && world_below(world, 4))
            make_part(world, index, i);
        else if (resource == 0 && world_below(world, 2))
            want->share = (1 + world_below(world, 9)) * 100000;
        else if (world_below(world, 2))
            want->count += world_below(world, spec.want_count == 1 ? 3 : 2);
    }
    assert_int_equal(mig_request_create(world->cluster, &spec, &world->requests[index]), MIG_OK);
}

struct world *world_create(guint32 seed, enum world_kind kind, uint32_t most_nodes)
{
    struct world *world = g_new0(struct world, 1);

    world->random = g_rand_new_with_seed(seed);
    world->kind = kind;
    world->node_count = 1 + world_below(world, most_nodes);
    for (uint32_t i = 0; i < world->node_count; i++)
        make_node(world, i);
    assert_int_equal(mig_cluster_create(world->nodes, world->node_count, &world->cluster), MIG_OK);
    for (size_t i = 0; i < REQUESTS; i++)
        make_request(world, i);
    return world;
}

void world_release_one(struct world *world)
{
    struct running *running = &world->running[world_below(world, world->running_count)];
    struct mig_decision held = {running->held.node, running->held.device_count, running->devices};

    assert_int_equal(mig_cluster_release(world->cluster, &running->pod, &held), MIG_OK);
    assert_int_equal(mig_cluster_restore(world->cluster, &running->pod, &held), MIG_OK);
    assert_int_equal(mig_cluster_release(world->cluster, &running->pod, &held), MIG_OK);
    ledger_give_back(&world->ledgers[held.node], &running->pod, &held);
    *running = world->running[--world->running_count];
}

void world_commit(struct world *world, const struct mig_pod *pod,
                  const struct mig_decision *decision)
{
    ledger_take(&world->ledgers[decision->node], pod, decision);
    assert_int_equal(mig_cluster_commit(world->cluster, pod, decision), MIG_OK);
    assert_near((double)mig_node_status(world->cluster, decision->node)->held_units / MIG_GPU_UNITS,
                ledger_gpus_held(&world->ledgers[decision->node]), 1e-9);

    struct running *running = &world->running[world->running_count++];

    *running = (struct running){.pod = *pod, .held = *decision};
    memcpy(running->devices, decision->devices, decision->device_count * sizeof *decision->devices);
}

void world_destroy(struct world *world)
{
    while (world->running_count)
        world_release_one(world);
    for (uint32_t node = 0; node < world->node_count; node++)
        assert_int_equal(mig_node_status(world->cluster, node)->held_units, 0);
    mig_cluster_destroy(world->cluster);
    g_rand_free(world->random);
    g_free(world);
}
