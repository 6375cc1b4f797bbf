/* Reading a scenario: YAML's features, --set, and the messages for bad input. */
#include "sim/tests/playing.h"

#define NO_PODS "workload: []\n"
#define ONE_NODE "cluster: [{name: h100, " H100 "}]\n"

static void mistakes_get_file_line_and_the_nearest_name(void **state)
{
    (void)state;
    assert_refused(ONE_NODE "worklod: []",
                   "s.yaml:2: unknown key \"worklod\" in the scenario. Did you mean \"workload\"?");
    assert_refused(NO_PODS "cluster:\n- name: a\n  memroy: 1",
                   "s.yaml:4: unknown key \"memroy\" in cluster. Did you mean \"memory\"?");
    assert_refused(
        NO_PODS "cluster:\n- gpu: H100-SXM5-80G",
        "s.yaml:3: unknown GPU model \"H100-SXM5-80G\". Did you mean \"H100-SXM5-80GB\"?");
    assert_refused(NO_PODS "cluster:\n- gpu: H100", "Did you mean \"H100-SXM5-80GB\"?");
    assert_refused(
        NO_PODS "cluster:\n- " H100 "\n  mig:\n    7g.79gb: 1",
        "s.yaml:5: H100-SXM5-80GB has no MIG profile \"7g.79gb\". Did you mean \"7g.80gb\"?");
    assert_refused(
        ONE_NODE "workload:\n- pods:\n  - requests: {nvidia.com/mig-7g.79gb: 1}",
        "s.yaml:4: unknown MIG profile \"nvidia.com/mig-7g.79gb\". Did you mean \"7g.80gb\"?");
    assert_refused(ONE_NODE "workload:\n- pods:\n  - at: -5m", "s.yaml:4: at is \"-5m\"");
    assert_refused(ONE_NODE NO_PODS "until: tomorrow", "s.yaml:3: until is \"tomorrow\"");
    assert_refused(ONE_NODE NO_PODS "policies: [bestfit]",
                   "s.yaml:3: unknown policy \"bestfit\". Did you mean \"best-fit\"?");
    assert_refused(ONE_NODE NO_PODS "version: 2", "s.yaml:3: version is \"2\"");
    assert_refused(ONE_NODE "workload: [{file: absent.csv}]", "s.yaml:2: cannot open absent.csv");
    assert_refused(ONE_NODE, "needs \"workload\"");
    assert_refused(ONE_NODE NO_PODS ONE_NODE, "s.yaml:3: the key \"cluster\" appears twice");
    assert_refused(NO_PODS "cluster: [{name: a}, {name: a}]", "there is already a node \"a-0\"");
    assert_refused(NO_PODS "cluster:\n\t- name: a", "s.yaml:3: not valid YAML");
    assert_refused("name,arrival\na,0\n", "this is not a scenario");
}

static void impossible_layouts_say_what_is_exceeded(void **state)
{
    (void)state;
    assert_refused(
        NO_PODS "cluster: [{gpu: A100-SXM4-40GB, mig: {1g.10gb: 4, 1g.5gb: 3}}]",
        "s.yaml:2: impossible layout for A100-SXM4-40GB: it needs 11 memory slices of 8");
    assert_refused(NO_PODS "cluster: [{" H100 ", mig: {1g.10gb: 8}}]", "8 compute slices of 7");
    assert_refused(NO_PODS "cluster: [{" H100 ", mig: {1g.10gb+me: 2}}]", "2 +me instances");
    assert_refused(NO_PODS "cluster: [{gpu: T4, mig: dynamic}]", "T4 has no MIG");
    assert_refused(NO_PODS "cluster: [{" H100 ", gpus: 3, mig: [off, dynamic]}]",
                   "2 layouts for 3 GPUs");
    assert_refused(NO_PODS "cluster: [{" H100
                           ", mig: dynamic, plugin_config: {flags: {migStrategy: single}}}]",
                   "single strategy");
    assert_refused(
        NO_PODS
        "cluster: [{" H100
        ", plugin_config: {sharing: {timeSlicing: {resources: [{name: gpu, replicas: 1}]}}}}]",
        "replicas is \"1\"");
}

static void input_past_a_limit_is_refused(void **state)
{
    g_autofree char *deep = g_strnfill(100000, '[');
    g_autoptr(GString) bomb = g_string_new("a0: &a0 [x, x]\n");
    g_autofree char *endless = g_strnfill(5 << 20, 'x');
    g_autofree char *in_yaml = g_strconcat("kind: ", endless, NULL);
    g_autofree char *in_json = g_strconcat("{\"kind\": \"", endless, NULL);
    g_autofree char *in_csv = g_strconcat("arrival,name\n0,", endless, NULL);

    (void)state;
    write_file("long.yaml", in_yaml);
    write_file("long.json", in_json);
    write_file("long.csv", in_csv);
    for (int i = 1; i < 40; i++)
        g_string_append_printf(bomb, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    assert_refused(deep, "nested deeper than the limit");
    assert_refused(ONE_NODE "workload: [{file: long.yaml}]", "longer than the limit of 4 MiB");
    assert_refused(ONE_NODE "workload: [{file: long.json}]", "longer than the limit of 4 MiB");
    assert_refused(ONE_NODE "workload: [{file: long.csv}]", "1 MiB");
    assert_refused(bomb->str, "aliases expand past the limit");
    assert_refused(NO_PODS "cluster: [{count: 200000, " H100 ", gpus: 1000}]", "passes the limit");
    assert_refused(ONE_NODE "workload: [{pods: [{replicas: 3e7}]}, {pods: [{replicas: 3e7}]}]",
                   "passes the limit of 50,000,000 pods");
    assert_refused(ONE_NODE "workload: [{pods: [{replicas: 1e9}]}]", "replicas is \"1e9\"");
}

static const struct mig_node_spec *node_of(const struct scenario *scenario, guint index)
{
    return &g_array_index(scenario->loader->nodes, struct mig_node_spec, index);
}

static void anchors_merge_and_set_changes_only_its_target(void **state)
{
    char *overrides[] = {"cluster.b.count=2",
                         "cluster.0.labels.nvidia.com/pool=x",
                         "cluster.a.mig={3g.40gb: 1}",
                         "cluster.a.mig.3g.40gb=2",
                         "until=1h",
                         NULL};
    g_autoptr(Scenario) scenario = scenario_load(
        write_file("s.yaml",
                   NO_PODS "cluster:\n- &base {name: a, " H100
                           ", gpus: 8, labels: {zone: z}}\n- {gpus: 4, <<: *base, name: b}\n"),
        &(struct scenario_options){.overrides = overrides}, NULL);

    (void)state;
    assert_int_equal(scenario->loader->nodes->len, 3);
    assert_int_equal(scenario->until_ms, 3600000);
    assert_string_equal(mig_node_label(node_of(scenario, 0), "nvidia.com/pool"), "x");
    assert_int_equal(node_of(scenario, 0)->gpus[7].instance_count, 2);
    assert_string_equal(node_of(scenario, 2)->name, "b-1");
    assert_int_equal(node_of(scenario, 2)->gpu_count, 4);
    assert_null(mig_node_label(node_of(scenario, 2), "nvidia.com/pool"));
    assert_string_equal(mig_node_label(node_of(scenario, 2), "nvidia.com/gpu.product"),
                        "NVIDIA-H100-80GB-HBM3");
}

static void check_override_refused(const char *override, const char *part)
{
    g_autoptr(GError) error = NULL;

    assert_null(scenario_load(
        write_file("s.yaml", ONE_NODE NO_PODS),
        &(struct scenario_options){.overrides = (char *[]){(char *) override, NULL}}, &error));
    assert_contains(error->message, part);
}

static void a_mistyped_set_is_refused(void **state)
{
    (void)state;
    check_override_refused(
        "cluster.h10.count=2",
        "--set cluster.h10.count=2: cluster has no entry \"h10\". Did you mean \"h100\"?");
    check_override_refused("cluster.h100.cuont=2", "Did you mean \"count\"?");
    check_override_refused("cluster.h100.count=many",
                           "--set cluster.h100.count=many: count is \"many\"");
    check_override_refused("cluster.h100.count=", "the value is empty");
    check_override_refused("until", "expected PATH=VALUE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_get_file_line_and_the_nearest_name),
        cmocka_unit_test(impossible_layouts_say_what_is_exceeded),

        cmocka_unit_test(input_past_a_limit_is_refused),
        cmocka_unit_test(anchors_merge_and_set_changes_only_its_target),
        cmocka_unit_test(a_mistyped_set_is_refused),
    };

    return RUN_WITH_FILES(tests);
}
