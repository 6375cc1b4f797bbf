/* A cluster is its nodes: how they are divided into groups and files changes nothing. */
#include <string.h>

#include "migpolicy/migpolicy.h"
#include "sim/tests/playing.h"

#define WORKLOAD                                                                                   \
    "]\nworkload:\n- generate: {count: 250, arrivals: {poisson: 0.06}, duration: {exponential: "   \
    "10m}, mix: [{weight: 4, requests: {1g.10gb: 1}}, {weight: 2, requests: {3g.40gb: 1}}, "       \
    "{weight: 1, requests: {gpu: 1}}, {weight: 1, requests: {gpu: 2}}]}\n"
#define CLAIMS "- {file: claims.yaml, at: 10m, duration: 20m}\n"
#define ROOM "cpu: 64, memory: 1Ti, pods: 110"

static uint32_t count_kinds(const struct played *played)
{
    const GArray *nodes = played->scenario->loader->nodes;
    struct mig_cluster *cluster = NULL;

    assert_int_equal(mig_cluster_create((const void *)nodes->data, nodes->len, &cluster), MIG_OK);

    uint32_t count = mig_type_count(cluster);

    mig_cluster_destroy(cluster);
    return count;
}

static void assert_same_runs(const char *first, const char *second, uint64_t seed)
{
    for (size_t i = 0; i < mig_builtin_count(); i++) {
        g_autoptr(Played) one = play_seed(first, mig_builtin_policy(i)->name, seed);
        g_autoptr(Played) other = play_seed(second, mig_builtin_policy(i)->name, seed);

        assert_int_equal(count_kinds(one), count_kinds(other));
        assert_int_equal(one->run->pods.started, other->run->pods.started);
        assert_near(one->run->pods.total_s, other->run->pods.total_s, 0);
        assert_near(one->run->gpu.allocation, other->run->gpu.allocation, 0);
    }
}

static void regrouping_changes_no_result(void **state)
{
    (void)state;
    write_file(
        "claims.yaml",
        "kind: ResourceClaimTemplate\nmetadata: {name: t}\nspec: {spec: {devices: {requests: "
        "[{name: r, exactly: {deviceClassName: mig.nvidia.com}}]}}}\n---\n"
        "kind: Pod\nmetadata: {name: p}\nspec: {containers: [{name: c}], resourceClaims: "
        "[{name: c, resourceClaimTemplateName: t}]}\n");
    for (guint32 seed = 1; seed <= 8; seed++) {
        GRand *random = g_rand_new_with_seed(seed);
        g_autoptr(GString) whole = g_string_new("cluster: [");
        g_autoptr(GString) divided = g_string_new("cluster: [");

        for (int group = 0; group < 2; group++) {
            int count = g_rand_int_range(random, 2, 5);
            const char *gpus =
                any_of(random, KEYS("gpus: 2, mig: dynamic", "gpus: 4, mig: dynamic", "gpus: 2",
                                    "gpus: 2, mig: {1g.10gb: 4, 3g.40gb: 1}", "mig: [dynamic, off]",
                                    "gpus: 1, plugin_config: {version: v1, sharing: {timeSlicing: "
                                    "{resources: [{name: nvidia.com/gpu, replicas: 2}]}}}"));

            g_string_append_printf(whole, "{name: g%d, count: %d, " H100 ", %s}, ", group, count,
                                   gpus);
            for (int part = 0; count; count -= part) {
                part = g_rand_int_range(random, 1, MIN(count, 2) + 1);
                g_string_append_printf(
                    divided, "{name: g%d-%d, count: %d, labels: {rack: r%d}, " H100 ", %s}, ",
                    group, 9 - count, part, count, gpus);
            }
        }
        g_rand_free(random);
        assert_same_runs(g_string_append(whole, seed % 2 ? WORKLOAD : WORKLOAD CLAIMS)->str,
                         g_string_append(divided, seed % 2 ? WORKLOAD : WORKLOAD CLAIMS)->str,
                         seed);
    }
}

static void nodes_of_a_file_are_like_those_of_a_group(void **state)
{
    (void)state;
    write_file("n.yaml",
               "kind: Node\nmetadata: {name: b-0, labels: {nvidia.com/gpu.product: "
               "NVIDIA-H100-80GB-HBM3}}\nstatus: {allocatable: {" ROOM ", nvidia.com/gpu: 4}}\n");
    assert_same_runs("cluster: [{name: a, count: 2, gpus: 4, " H100 ", " ROOM "}" WORKLOAD,
                     "cluster: [{name: a, gpus: 4, " H100 ", " ROOM "}, {file: n.yaml}" WORKLOAD,
                     1);
}

static void the_order_in_which_slices_list_devices_makes_no_kind(void **state)
{
    g_autoptr(GString) text = g_string_new(NULL);

    (void)state;
    for (int node = 0; node < 4; node++) {
        g_string_append_printf(text,
                               "---\nkind: ResourceSlice\nspec:\n  driver: gpu.nvidia.com\n"
                               "  nodeName: n%d\n  devices:\n",
                               node);
        for (int gpu = 0; gpu < 4; gpu++)
            g_string_append_printf(
                text,
                "  - {name: gpu-%d, attributes: {type: {string: gpu}, uuid: {string: "
                "GPU-%d%d}, productName: {string: NVIDIA H100 80GB HBM3}}}\n",
                node + (gpu + node) % 4, node, gpu);
    }
    write_file("n.yaml", text->str);

    g_autoptr(Played) played =
        play("cluster: [{file: n.yaml}]\nworkload: [{pods: [{replicas: 17, requests: "
             "{deviceclass.resource.kubernetes.io/gpu.nvidia.com: 1}}]}]",
             "kube-default");

    assert_int_equal(count_kinds(played), 1);
    assert_int_equal(played->run->pods.started, 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regrouping_changes_no_result),
        cmocka_unit_test(nodes_of_a_file_are_like_those_of_a_group),
        cmocka_unit_test(the_order_in_which_slices_list_devices_makes_no_kind),
    };

    return RUN_WITH_FILES(tests);
}
