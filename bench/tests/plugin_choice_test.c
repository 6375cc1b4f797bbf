/* The device plugin's allocation against its recordings. */
#include <string.h>

#include "bench/tests/recordings.h"
#include "policies/kube/device_plugin.h"
#include "traces/gpus/topology.h"

#define MOST_DEVICES 32
#define DRAWS 12
#define SHORT_LIST 12

/* The position in `devices` of an id or of one of its replicas; -1 for an unknown one. */
static int device_of(const struct value *recorded, const char *id)
{
    size_t length = strcspn(id, ":");
    int index = 0;

    FOR_EACH_CHILD(device, value_get(recorded, "devices")) {
        if (strlen(value_text(device, "id", "")) == length &&
            strncmp(value_text(device, "id", ""), id, length) == 0)
            return index;
        index++;
    }
    return -1;
}

static unsigned known_device(const struct value *recorded, const char *id)
{
    int device = device_of(recorded, id);

    assert_in_range(device, 0, MOST_DEVICES - 1);
    return (unsigned)device % MOST_DEVICES;
}

static bool is_listed(const struct value *list, const char *id)
{
    FOR_EACH_CHILD(entry, list)
        if (strcmp(entry->text, id) == 0)
            return true;
    return false;
}

static bool was_recorded(const struct value *recorded, const unsigned *counts)
{
    FOR_EACH_CHILD(outcome, value_path(recorded, "result outcomes")) {
        const unsigned *count = counts;
        bool same = true;

        FOR_EACH_CHILD(taken, outcome)
            same &= number_of(taken) == *count++;
        if (same)
            return true;
    }
    return false;
}

static uint32_t mask_of(const struct value *recorded, const struct value *ids)
{
    uint32_t mask = 0;

    FOR_EACH_CHILD(id, ids)
        mask |= 1U << known_device(recorded, id->text);
    return mask;
}

static void check_aligned(const struct value *recorded)
{
    const struct value *topology = value_get(recorded, "topology");
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct value *matrices = value_create(arena, VALUE_MAP, "topology", recorded->at);
    struct mig_node_spec node = {.gpu_count = (unsigned)value_get(recorded, "devices")->count};
    uint16_t available[MOST_DEVICES] = {0};
    struct aligned_request request = {NULL,
                                      node.gpu_count,
                                      available,
                                      0,
                                      mask_of(recorded, value_get(recorded, "must_include")),
                                      (unsigned)number_of(value_get(recorded, "size"))};
    bool shuffled = strcmp(value_text(recorded, "order", ""), "shuffled") == 0;

    value_append(matrices, value_copy(arena, value_get(topology, "pcie")));
    value_append(matrices, value_copy(arena, value_get(topology, "nvlink")));
    assert_true(topology_read(arena, matrices, &node, NULL));
    request.pair_scores = node.pair_scores;
    FOR_EACH_CHILD(id, value_get(recorded, "available"))
        available[request.available_count++] = (uint16_t)device_of(recorded, id->text);
    if (value_path(recorded,
                   "result error")) { /* The real plugin crashed; any full group will do. */
        assert_int_equal(count_bits(aligned_choose(&request)), request.size);
        return;
    }
    if (!shuffled)
        assert_int_equal(aligned_choose(&request),
                         mask_of(recorded, value_path(recorded, "result chosen")));
    for (int draw = 0; shuffled && draw < DRAWS; draw++) {
        unsigned counts[MOST_DEVICES] = {0};

        for (unsigned i = 1; i < request.available_count; i++) {
            gint32 other = g_rand_int_range(random, 0, (gint32)i + 1);
            uint16_t swapped = available[i];

            available[i] = available[other];
            available[other] = swapped;
        }
        FOR_EACH_BIT(gpu, aligned_choose(&request))
            counts[gpu] = 1;
        assert_true(was_recorded(recorded, counts));
    }
}

/* Every pick was of a least loaded device, which is all that 0.14 promises for a long list. */
static bool is_level(const unsigned *loads, const unsigned *picks, size_t count, unsigned replicas)
{
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            if (picks[a] && loads[b] + picks[b] < replicas &&
                loads[a] + picks[a] > loads[b] + picks[b] + 1)
                return false;
    return true;
}

/* A node with a GPU for each device, on which all is taken that the plugin could not pick. */
struct greedy_case {
    struct mig_shared_resource shared;
    struct mig_plugin_config plugin;
    struct mig_node_spec node;
    struct mig_want wants[2];
    struct mig_cluster *cluster;
    unsigned loads[MOST_DEVICES];
    unsigned included[MOST_DEVICES];
    unsigned candidates;
};

static void set_up_greedy(const struct value *recorded, struct greedy_case *test)
{
    const struct value *included = value_get(recorded, "must_include");
    unsigned replicas = (unsigned)number_of(value_get(recorded, "replicas"));
    struct mig_pod holder = {0};

    test->shared = (struct mig_shared_resource){MIG_GPU_RESOURCE, replicas};
    test->plugin = (struct mig_plugin_config){.shared = &test->shared, .shared_count = 1};
    test->node =
        (struct mig_node_spec){.model = mig_catalogue_find("T4"),
                               .gpu_count = (unsigned)value_get(recorded, "devices")->count,
                               .plugin = &test->plugin,
                               .pod_limit = MIG_NO_LIMIT};
    test->wants[0] = (struct mig_want){.resource = MIG_GPU_RESOURCE, .count = 1};
    assert_int_equal(mig_cluster_create(&test->node, 1, &test->cluster), MIG_OK);
    assert_int_equal(
        mig_request_create(test->cluster,
                           &(struct mig_request_spec){.wants = test->wants, .want_count = 1},
                           &holder.request),
        MIG_OK);
    for (unsigned gpu = 0; gpu < test->node.gpu_count; gpu++)
        test->loads[gpu] = replicas;
    FOR_EACH_CHILD(id, value_get(recorded, "available")) {
        int device = device_of(recorded, id->text);

        if (device >= 0 && !is_listed(included, id->text)) {
            test->loads[device]--;
            test->candidates++;
        }
    }
    FOR_EACH_CHILD(id, included)
        test->included[known_device(recorded, id->text)]++;
    for (unsigned gpu = 0; gpu < test->node.gpu_count; gpu++)
        for (unsigned replica = 0; replica < test->loads[gpu]; replica++)
            assert_int_equal(
                mig_cluster_commit(
                    test->cluster, &holder,
                    &(struct mig_decision){0, 1,
                                           &(struct mig_device){.gpu = (uint16_t)gpu,
                                                                .profile = MIG_WHOLE_GPU,
                                                                .replica = (uint16_t)replica}}),
                MIG_OK);
}

static void check_greedy(const struct value *recorded)
{
    int64_t picks = number_of(value_get(recorded, "size")) -
                    (int64_t)value_get(recorded, "must_include")->count;
    struct mig_scheduler_spec spec = {
        .placement = mig_builtin_find(
            phrase_printf("nvidia-%s", value_text(recorded, "algorithm", "")).text),
        .kube.old_device_plugin = strcmp(value_text(recorded, "version", ""), "v0.14.5") == 0};
    struct greedy_case test = {0};
    struct mig_scheduler *scheduler = NULL;
    struct mig_pod pod = {0};

    set_up_greedy(recorded, &test);
    test.wants[1] =
        (struct mig_want){.resource = MIG_GPU_RESOURCE, .count = (uint32_t)MAX(picks, 0)};
    assert_int_equal(mig_request_create(test.cluster,
                                        &(struct mig_request_spec){.wants = &test.wants[1],
                                                                   .want_count = picks > 0},
                                        &pod.request),
                     MIG_OK);
    assert_int_equal(mig_scheduler_create(test.cluster, &spec, &scheduler), MIG_OK);
    for (int draw = 0; draw < DRAWS; draw++) {
        struct mig_decision decision;
        unsigned picked[MOST_DEVICES] = {0};
        unsigned counts[MOST_DEVICES];
        enum mig_status status = mig_scheduler_decide(scheduler, &pod, &decision);

        assert_int_equal(status, value_path(recorded, "result error") ? MIG_NO_PLACE : MIG_OK);
        for (uint32_t i = 0; i < decision.device_count; i++)
            picked[decision.devices[i].gpu]++;
        for (size_t i = 0; i < MOST_DEVICES; i++)
            counts[i] = picked[i] + test.included[i];
        if (status == MIG_OK && !was_recorded(recorded, counts) &&
            !(spec.kube.old_device_plugin && test.candidates > SHORT_LIST &&
              is_level(test.loads, picked, test.node.gpu_count, test.shared.replicas)))
            fail_msg("%s has an outcome that was never recorded", value_text(recorded, "id", ""));
    }
    mig_scheduler_destroy(scheduler);
    mig_cluster_destroy(test.cluster);
}

static unsigned check_case(const struct value *recorded)
{
    (strcmp(value_text(recorded, "algorithm", ""), "aligned") == 0 ? check_aligned
                                                                   : check_greedy)(recorded);
    return 1;
}

static void every_recorded_choice_of_devices_matches(void **state)
{
    (void)state;
    assert_int_equal(for_each_recording(RECORDINGS "plugin_choice.jsonl.gz", check_case), 607);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_recorded_choice_of_devices_matches),
    };

    return RUN_WITH_FILES(tests);
}
