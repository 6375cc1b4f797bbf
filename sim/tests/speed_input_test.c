/* What scenarios, traces and histories say of speed. The law itself is in law_test.c. */
#include "sim/tests/playing.h"
#include "traces/native/writer.h"
#include "traces/workload/workload.h"

#define A100 "gpu: A100-SXM4-80GB"
#define ONE_POD(more) "workload: [{pods: [{name: p, duration: 1h, requests: {gpu: 1}" more "}]}]\n"

#define assert_ends(scenario, pod, end)                                                            \
    do {                                                                                           \
        g_autoptr(Played) once = play(scenario, "first-fit");                                      \
        assert_logged(once, pod, "end", end);                                                      \
    } while (0)

static void durations_are_of_the_first_gpu_group_even_without_nodes(void **state)
{
    (void)state;
    assert_ends("cluster: [{" A100 "}]\n" ONE_POD(""), "p", "3600");
    assert_ends("cluster: [{name: c, cpu: 1}, {name: h, count: 0, " H100 "},"
                " {gpu: H200-141GB}]\n" ONE_POD(""),
                "p", "3000");
    assert_ends("speed: false\ncluster: [{name: h, count: 0, " H100
                "}, {gpu: H200-141GB}]\n" ONE_POD(""),
                "p", "3600");
}

static void a_groups_speed_counts_for_its_model_and_its_added_nodes(void **state)
{
    (void)state;
    assert_ends("cluster: [{" H100 "}, {name: a, count: 0, speed: 0.5, " A100
                "}]\n" ONE_POD(", measured_on: a100-80gb"),
                "p", "1800");
    assert_ends("cluster: [{name: h, count: 0, " H100
                "}, {name: c, cpu: 1}, {name: a, count: 0, speed: 0.5, " A100 "}]\n"
                "events: [{at: 100s, do: add-nodes, like: a, count: 1}]\n" ONE_POD(""),
                "p", "7300");
}

static void an_autoscaled_node_has_its_groups_speed(void **state)
{
    g_autoptr(Played) played = play("cluster: [{count: 0, speed: 0.5, autoscale: {max: 1}, " A100
                                    "}]\n" ONE_POD(", measured_on: H100-SXM5-80GB"),
                                    "first-fit");

    (void)state;
    assert_near(played->run->completion.slowdown_mean, 2, 0);
}

static void a_pod_beats_its_entry(void **state)
{
    g_autoptr(Played) played =
        play("cluster: [{" H100 ", mig: dynamic}]\n"
             "workload:\n"
             "- demand: 6/7\n"
             "  pods: [{name: a, duration: 1h, requests: {3g.40gb: 1}},\n"
             "         {name: b, duration: 1h, requests: {3g.40gb: 1}, demand: 30%}]\n",
             "first-fit");

    (void)state;
    assert_logged(played, "a", "end", "7200");
    assert_logged(played, "b", "end", "3600");
}

static void own_measurements_beat_the_law(void **state)
{
    (void)state;
    write_file("speeds.csv",
               "Model;Profile;Speed\nH100-SXM5-80GB;;2\nH100-SXM5-80GB;1g.10gb;0,25\n");
    assert_ends("cluster: [{" H100 "}]\n" ONE_POD(", speeds: speeds.csv"), "p", "1800");
    assert_ends("cluster: [{" H100
                ", mig: dynamic}]\nworkload: [{speeds: {file: speeds.csv}, pods: "
                "[{name: p, duration: 1h, requests: {1g.10gb: 1}}]}]",
                "p", "14400");
    assert_ends("cluster: [{" H100 "}]\n" ONE_POD(", speeds: {H100-SXM5-80GB: {gpu: 0.5}}"), "p",
                "7200");
}

static void slips_are_refused(void **state)
{
    (void)state;
    assert_refused("cluster: [{" H100 "}]\n" ONE_POD(", demand: 30"),
                   "demand is \"30\"; expected a share");
    assert_refused("cluster: [{" H100 "}]\n" ONE_POD(", demand: 0"), "above 0");
    assert_refused("cluster: [{" H100 "}]\n" ONE_POD(", busy: 3/2"), "a share of the time");
    assert_refused("cluster: [{" H100 "}]\n" ONE_POD(", gpu_memory: 8"), "with its unit");
    assert_refused("cluster: [{" H100 "}]\n" ONE_POD(", measured_on: H100-SXM5-80GX"),
                   "Did you mean");
    assert_refused("cluster: [{" H100 "}]\n" ONE_POD(", speeds: {T4: {1g.10gb: 1}}"),
                   "T4 has no profile");
    assert_refused("cluster: [{" H100 "}]\n" ONE_POD(", speeds: {T4: 1500}"),
                   "takes twice as long");
    assert_refused("cluster: [{" H100 ", speed: 0}]\n" ONE_POD(""), "speed is \"0\"");
    assert_refused("cluster: [{cpu: 1, speed: 2}]\n" ONE_POD(""), "has no \"gpu\"");
}

static void an_unknown_speed_counts_as_equal_with_a_warning(void **state)
{
    g_autoptr(Played) mixed =
        play("cluster: [{gpu: T4}]\n" ONE_POD(", measured_on: a100-80gb"), "first-fit");
    g_autoptr(Played) alone = play("cluster: [{gpu: T4}]\n" ONE_POD(""), "first-fit");

    (void)state;
    assert_logged(mixed, "p", "end", "3600");
    assert_non_null(strstr(mixed->warnings, "the speed of T4 is unknown"));
    assert_null(strstr(alone->warnings, "speed"));
}

#define NODE(product, labels, offered)                                                             \
    "{apiVersion: v1, kind: Node, metadata: {name: n, labels: {nvidia.com/gpu.product: " product   \
    ", " labels "}}, status: {allocatable: {cpu: 8, memory: 8Gi, pods: 110, " offered "}}}"
#define SHARED(strategy)                                                                           \
    NODE("NVIDIA-A100-SXM4-80GB-SHARED",                                                           \
         "nvidia.com/gpu.count: '1', nvidia.com/gpu.replicas: '3', "                               \
         "nvidia.com/gpu.sharing-strategy: " strategy,                                             \
         "nvidia.com/gpu: 3")
#define SINGLE                                                                                     \
    NODE("NVIDIA-A100-SXM4-80GB-MIG-1g.10gb",                                                      \
         "nvidia.com/gpu.count: '7', nvidia.com/mig.strategy: single", "nvidia.com/gpu: 7")

/* Three pods that ran for the same hour. The node of the last has gone. */
static void write_history(void)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i < 3; i++)
        g_string_append_printf(
            text,
            "---\n{apiVersion: v1, kind: Pod, metadata: {name: p%d, creationTimestamp: "
            "'2026-03-01T10:00:00Z'}, spec: {nodeName: %s, containers: [{name: c, resources: "
            "{limits: {nvidia.com/gpu: 1}}}]}, status: {phase: Succeeded, startTime: "
            "'2026-03-01T10:00:00Z', containerStatuses: [{state: {terminated: {finishedAt: "
            "'2026-03-01T11:00:00Z'}}}]}}\n",
            i, i < 2 ? "n" : "gone");
    write_file("history.yaml", text->str);
}

static void append_text(void *text, const char *bytes, size_t size)
{
    g_string_append_len(text, bytes, (gssize)size);
}

static GString *converted(const struct played *played)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GArray) pods = workload_pods(played->scenario->workload, 1, NULL);

    native_write(played->scenario->loader, pods, append_text, text);
    return text;
}

static void a_history_keeps_its_durations_on_its_own_cluster_also_when_converted(void **state)
{
    (void)state;
    write_history();
    for (const char *const *node = KEYS(SHARED("time-slicing"), SHARED("mps"), SINGLE); *node;
         node++) {
        write_file("nodes.yaml", *node);

        g_autoptr(Played) played =
            play("cluster: [{file: nodes.yaml}]\nworkload: [{file: history.yaml}]", "first-fit");
        g_autoptr(GString) trace = converted(played);

        assert_logged(played, "p0", "start end", "0 3600");
        assert_logged(played, "p2", "start end", "0 3600");
        write_file("trace.csv", trace->str);
        assert_ends("cluster: [{file: nodes.yaml}]\nworkload: [{file: trace.csv}]", "p1", "3600");
    }
}

static void a_history_slows_on_what_the_scenario_makes_of_its_nodes(void **state)
{
    (void)state;
    write_history();
    write_file("nodes.yaml",
               NODE("NVIDIA-A100-SXM4-80GB", "nvidia.com/gpu.count: '1'", "nvidia.com/gpu: 1"));
    /* Three busy pods take turns, each at 0.9 / 3. */
    assert_ends("cluster: [{file: nodes.yaml, plugin_config: {version: v1, sharing: {timeSlicing: "
                "{resources: "
                "[{name: nvidia.com/gpu, replicas: 3}]}}}}]\nworkload: [{file: history.yaml}]",
                "p0", "12000");
    assert_ends("cluster: [{file: nodes.yaml, mig: {1g.10gb: 7}, plugin_config: {flags: "
                "{migStrategy: single}}}]\n"
                "workload: [{file: history.yaml}]",
                "p0", "25200");
    assert_ends("cluster: [{name: h, " H100
                "}, {file: nodes.yaml, speed: 0.25}]\nworkload: [{file: history.yaml}]",
                "p0", "900");
}

static void a_slurm_job_was_measured_on_its_node_or_its_type(void **state)
{
    g_autoptr(Played) played = NULL;

    (void)state;
    write_file(
        "sacct.txt",
        "JobID|Submit|Start|End|NodeList|AllocTRES\n"
        "1|2026-03-01T10:00:00|2026-03-01T10:00:00|2026-03-01T11:00:00|old-[1-1]|gres/"
        "gpu=1,node=1\n"
        "2|2026-03-01T10:00:00|2026-03-01T10:00:00|2026-03-01T11:00:00|x|gres/gpu:a100=1,node=1\n");
    played = play("cluster: [{" H100 "}, {name: old, count: 2, speed: 0.5, " A100
                  "}]\nworkload: [{file: sacct.txt}]",
                  "first-fit");
    assert_logged(played, "1", "node end", "node-0 1800");
    assert_logged(played, "2", "node end", "old-0 3600");
}

#define SERIES(name, labels, values)                                                               \
    "{\"metric\": {\"__name__\": \"" name "\", " labels "}, \"values\": [" values "]}"
#define BOTH(first, second) "[1772359200, \"" first "\"], [1772359260, \"" second "\"]"
#define OF(pod) "\"namespace\": \"ml\", \"pod\": \"" pod "\""
#define EXPORTED(pod)                                                                              \
    "\"pod\": \"dcgm\", \"exported_namespace\": \"ml\", \"exported_pod\": \"" pod                  \
    "\", \"modelName\": \"NVIDIA A100-SXM4-80GB\""
#define ASKS(pod, resource)                                                                        \
    SERIES("kube_pod_created", OF(pod), BOTH("1772359200", "1772359200"))                          \
    "," SERIES("kube_pod_container_resource_requests", OF(pod) ", \"resource\": \"" resource "\"", \
               BOTH("1", "1")) ","
#define ON_3G EXPORTED("b") ", \"GPU_I_PROFILE\": \"3g.40gb\""

static void dcgm_gives_busy_demand_and_memory(void **state)
{
    static const char *const series[] = {
        ASKS("a", "nvidia_com_gpu") ASKS("b", "nvidia_com_mig_3g_40gb") ASKS("c", "nvidia_com_gpu"),
        SERIES("DCGM_FI_PROF_GR_ENGINE_ACTIVE", EXPORTED("a"), BOTH("0.41", "0.61")) ",",
        SERIES("DCGM_FI_PROF_SM_ACTIVE", EXPORTED("a"), BOTH("0.1", "0.2")) ",",
        SERIES("DCGM_FI_DEV_FB_USED", EXPORTED("a"), BOTH("9500", "100")) ",",
        SERIES("DCGM_FI_PROF_GR_ENGINE_ACTIVE:sum", ON_3G, BOTH("6", "2")) ",",
        SERIES("DCGM_FI_PROF_GR_ENGINE_ACTIVE:count", ON_3G, BOTH("6", "4")) ",",
        SERIES("DCGM_FI_PROF_SM_ACTIVE", ON_3G, BOTH("0.56", "NaN")) ",",
        SERIES("DCGM_FI_DEV_GPU_UTIL", EXPORTED("c"), BOTH("20", "2147483632")),
        NULL};
    g_autofree char *all = g_strjoinv("", (char **)series);
    g_autofree char *text = g_strdup_printf(
        "{\"status\": \"success\", \"data\": {\"resultType\": \"matrix\", \"result\": [%s]}}", all);

    (void)state;
    write_file("export.json", text);

    g_autoptr(Played) played =
        play("cluster: [{" A100 ", gpus: 3, mig: dynamic}]\nworkload: [{file: export.json}]",
             "first-fit");
    g_autoptr(GString) trace = converted(played);

    assert_non_null(strstr(trace->str, ",demand,busy,measured_on,gpu_memory\n"));
    assert_non_null(strstr(trace->str, ",0.3,0.5,NVIDIA A100-SXM4-80GB,9728Mi\n"));
    assert_non_null(strstr(trace->str, ",0.3,0.8,NVIDIA A100-SXM4-80GB,\n")); /* 0.7 of 3/7. */
    assert_non_null(strstr(trace->str, ",1,0.2,NVIDIA A100-SXM4-80GB,\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_are_of_the_first_gpu_group_even_without_nodes),
        cmocka_unit_test(a_groups_speed_counts_for_its_model_and_its_added_nodes),
        cmocka_unit_test(an_autoscaled_node_has_its_groups_speed),
        cmocka_unit_test(a_pod_beats_its_entry),
        cmocka_unit_test(own_measurements_beat_the_law),
        cmocka_unit_test(slips_are_refused),
        cmocka_unit_test(an_unknown_speed_counts_as_equal_with_a_warning),
        cmocka_unit_test(a_history_keeps_its_durations_on_its_own_cluster_also_when_converted),
        cmocka_unit_test(a_history_slows_on_what_the_scenario_makes_of_its_nodes),
        cmocka_unit_test(a_slurm_job_was_measured_on_its_node_or_its_type),
        cmocka_unit_test(dcgm_gives_busy_demand_and_memory),
    };

    return RUN_WITH_FILES(tests);
}
