/* kube-scheduler's choice of node against a plain search, on seeded random clusters that are large
 * enough to be sampled. */
#include "policies/kube/node_choice.h"
#include "policies/oracle/scan.h"
#include "policies/tests/testing.h"

#include "migpolicy/scheduler.h"

#define SEEDS 8
#define MOST_NODES 330
#define STEPS 3000
#define REQUESTS 4
#define PERCENTAGE 40

struct running {
    struct mig_pod pod;
    uint32_t node;
    struct mig_device devices[2];
};

struct trial {
    GRand *random;
    uint32_t node_count;
    struct mig_node_spec nodes[MOST_NODES];
    struct mig_cluster *cluster;
    struct mig_scheduler *scheduler;
    const struct mig_request *requests[REQUESTS];
    struct running running[STEPS];
    unsigned running_count;
    bool has_many_sizes; /* More than one memo holds. */
};

static struct mig_kube_profile profile;
static struct resource_scores *plain_scores;
static struct scan_round plain;

static unsigned below(const struct trial *trial, unsigned bound)
{
    return (unsigned)g_rand_int_range(trial->random, 0, (gint32)bound);
}

static void *create(struct mig_context *context)
{
    static uint32_t order[2 * MOST_NODES];

    plain_scores = resource_scores_create(context, &profile);
    plain = (struct scan_round){plain_scores, .order = order};
    return node_choice_create(context, &profile);
}

static uint32_t place(struct mig_context *context, const struct mig_pod *pod)
{
    struct mig_context same_draws = *context;
    uint32_t node = node_choice_place(context, pod);

    assert_int_equal(node,
                     scan_best_of_sample(&same_draws, pod, &plain, profile.percentage_to_score));
    assert_int_equal(context->random_state, same_draws.random_state);
    return node;
}

static void observe(struct mig_context *context, enum mig_event event, const struct mig_pod *pod,
                    const struct mig_decision *decision)
{
    uint64_t before = resource_scores_states(plain_scores)[decision->node];

    node_choice_observe(context, event, pod, decision);
    resource_scores_count(plain_scores, pod, decision->node, event == MIG_POD_PLACED ? 1 : -1);
    if (pod->memory_padding_bytes)
        assert_int_not_equal(resource_scores_states(plain_scores)[decision->node], before);
}

static void make_cluster(struct trial *trial)
{
    static const struct mig_label zones[] = {{"topology.kubernetes.io/zone", "a"},
                                             {"topology.kubernetes.io/zone", "b"}};
    static const struct mig_want wants[] = {{.resource = MIG_GPU_RESOURCE, .count = 1},
                                            {.resource = MIG_GPU_RESOURCE, .count = 2}};
    static const char *const rare = "rare";
    static const struct mig_expression has_rare_name = {NULL, MIG_IN, &rare, 1};
    static const struct mig_term term = {&has_rare_name, 1, 0};
    static const struct mig_request_spec specs[REQUESTS] = {
        {.wants = wants, .want_count = 1},
        {.wants = wants + 1, .want_count = 1},
        {.selector = zones, .selector_count = 1},
        {.affinity = &term, .affinity_count = 1}};

    for (uint32_t node = 0; node < trial->node_count; node++)
        trial->nodes[node] = (struct mig_node_spec){.name = node % 30 ? "common" : rare,
                                                    .model = mig_catalogue_find("T4"),
                                                    .gpu_count = 4,
                                                    .cpu_milli = 8 << below(trial, 2),
                                                    .memory_bytes = 16,
                                                    .pod_limit = 5,
                                                    .labels = &zones[!below(trial, 4)],
                                                    .label_count = 1};
    assert_int_equal(mig_cluster_create(trial->nodes, trial->node_count, &trial->cluster), MIG_OK);
    for (size_t i = 0; i < REQUESTS; i++)
        assert_int_equal(mig_request_create(trial->cluster, &specs[i], &trial->requests[i]),
                         MIG_OK);
}

static void offer_one(struct trial *trial)
{
    struct running *running = &trial->running[trial->running_count];
    struct mig_decision decision;

    running->pod = (struct mig_pod){.request = trial->requests[below(trial, REQUESTS)]};
    running->pod.cpu_milli = 1 + below(trial, 3);
    running->pod.memory_bytes = trial->has_many_sizes || !below(trial, 20) ? below(trial, 11) : 2;
    running->pod.memory_padding_bytes = running->pod.memory_bytes ? 0 : 3;
    if (mig_scheduler_decide(trial->scheduler, &running->pod, &decision) != MIG_OK)
        return;
    assert_int_equal(mig_cluster_commit(trial->cluster, &running->pod, &decision), MIG_OK);
    mig_scheduler_observe(trial->scheduler, MIG_POD_PLACED, &running->pod, &decision);
    running->node = decision.node;
    for (uint32_t i = 0; i < decision.device_count; i++)
        running->devices[i] = decision.devices[i];
    trial->running_count++;
}

static void release_one(struct trial *trial)
{
    struct running *running = &trial->running[below(trial, trial->running_count)];
    struct mig_decision held = {running->node, mig_request_device_count(running->pod.request),
                                running->devices};

    assert_int_equal(mig_cluster_release(trial->cluster, &running->pod, &held), MIG_OK);
    mig_scheduler_observe(trial->scheduler, MIG_POD_RELEASED, &running->pod, &held);
    *running = trial->running[--trial->running_count];
}

static void play(struct trial *trial)
{
    static const enum mig_service services[] = {MIG_DOWN, MIG_ABSENT, MIG_IN_SERVICE};

    for (unsigned step = 0; step < STEPS; step++) {
        if (step % 150 == 149)
            mig_cluster_set_service(trial->cluster, below(trial, 8) * 7, services[step / 150 % 3]);
        else if (trial->running_count && !below(trial, 4))
            release_one(trial);
        else
            offer_one(trial);
    }
}

static void the_node_is_that_of_a_plain_search(void **state)
{
    static const struct mig_policy policy = {.abi = MIG_POLICY_ABI,
                                             .name = "both",
                                             .create = create,
                                             .place = place,
                                             .observe = observe};
    static const struct mig_kube_resource with_gpus[] = {{"cpu", 1}, {MIG_GPU_RESOURCE, 2}};
    static const uint32_t node_counts[] = {MOST_NODES, 256, 150, 64};

    (void)state;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autofree struct trial *trial = g_new0(struct trial, 1);

        trial->random = g_rand_new_with_seed(seed);
        profile = *mig_kube_default_profile();
        profile.strategy = seed < SEEDS / 2 ? MIG_KUBE_LEAST_ALLOCATED : MIG_KUBE_MOST_ALLOCATED;
        profile.weights[MIG_KUBE_RESOURCES_FIT] = 1 + seed % 3;
        trial->node_count = node_counts[seed % G_N_ELEMENTS(node_counts)];
        trial->has_many_sizes = seed == 0;
        profile.percentage_to_score = trial->has_many_sizes ? 100 : PERCENTAGE;
        if (seed % 4 == 1) {
            profile.resources = with_gpus;
            profile.resource_count = G_N_ELEMENTS(with_gpus);
        }
        make_cluster(trial);
        assert_int_equal(mig_scheduler_create(trial->cluster,
                                              &(struct mig_scheduler_spec){.placement = &policy},
                                              &trial->scheduler),
                         MIG_OK);
        play(trial);
        assert_true(trial->running_count > 2 * trial->node_count); /* Many nodes filled up. */
        mig_scheduler_destroy(trial->scheduler);
        mig_cluster_destroy(trial->cluster);
        g_rand_free(trial->random);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_node_is_that_of_a_plain_search)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
