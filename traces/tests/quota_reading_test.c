/* What Kueue's objects, ResourceQuotas and the short form come to, and what is refused. The
 * defaults and the checks are those of Kueue 0.19's API types and webhooks. */
#include <string.h>

#include "traces/cluster/cluster.h"
#include "traces/input/document.h"
#include "traces/loader/loader.h"
#include "traces/tests/files.h"
#include "traces/workload/workload.h"

#define OBJECT(version, kind, metadata, rest)                                                      \
    "---\n{apiVersion: kueue.x-k8s.io/" version ", kind: " kind ", metadata: {" metadata           \
    "}, " rest "}\n"
#define GROUP(resources, quotas)                                                                   \
    "{coveredResources: [" resources "], flavors: [{name: f, resources: [" quotas "]}]}"
#define GPUS(more) GROUP("nvidia.com/gpu", "{name: nvidia.com/gpu, nominalQuota: 4, " more "}")
#define QUEUE_OF(version, groups, spec)                                                            \
    OBJECT(version, "ClusterQueue", "name: q", "spec: {resourceGroups: [" groups "], " spec "}")   \
    OBJECT(version, "ResourceFlavor", "name: f", "")                                               \
    OBJECT(version, "LocalQueue", "name: default", "spec: {clusterQueue: q}")
#define QUEUE(spec) QUEUE_OF("v1beta2", GPUS(""), "namespaceSelector: {}, " spec)
#define CONFIG(version, fields)                                                                    \
    "---\n{apiVersion: config.kueue.x-k8s.io/" version ", kind: Configuration, " fields "}\n"
#define CAP(spec)                                                                                  \
    "---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: cap}, spec: {" spec "}}\n"

#define CLUSTER "cluster: [{gpu: H100-SXM5-80GB, gpus: 8, mig: dynamic}]\n"
#define PODS(pods) CLUSTER "workload: [{pods: [" pods "]}]\n"
#define IN_FILE(pods) PODS(pods) "quotas: {file: q.yaml}"
#define ONE_POD IN_FILE("{requests: {gpu: 1}}")
#define MINUTE_MS 60000

typedef struct {
    struct loader *loader;
    GArray *pods;
    GError *error;
} Loaded;

static void unload(Loaded *loaded)
{
    g_clear_pointer(&loaded->pods, g_array_unref);
    g_clear_error(&loaded->error);
    loader_destroy(loaded->loader);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loaded, unload)

static Loaded try_to_load(const char *text, const char *objects)
{
    Loaded loaded = {.loader = loader_create(".")};
    const struct value *scenario =
        document_from_text(text, "scenario", (struct location){0}, loaded.loader->arena, NULL);

    write_file("q.yaml", objects);
    assert_true(loader_configure(loaded.loader, scenario, NULL));
    assert_true(cluster_read(loaded.loader, value_get(scenario, "cluster"), NULL));

    g_autoptr(Workload) workload = workload_read(loaded.loader, scenario, &loaded.error);

    loaded.pods =
        workload ? workload_pods(workload, 1, NULL) : g_array_new(false, false, sizeof(struct pod));
    return loaded;
}

static Loaded load(const char *text, const char *objects)
{
    Loaded loaded = try_to_load(text, objects);

    assert_string_equal(loaded.error ? loaded.error->message : "", "");
    return loaded;
}

static const struct shape_quota *quota_of(const Loaded *loaded, guint pod)
{
    return quota_of_shape(loaded->loader->quotas, pod_at(loaded->pods, pod)->shape);
}

static void assert_has(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text ? text : "", part);
}

static void both_versions_come_to_the_same_queue(void **state)
{
    static const char *const texts[] = {
        QUEUE_OF("v1beta1", GPUS("borrowingLimit: 2"),
                 "cohort: c, flavorFungibility: {whenCanBorrow: Borrow, whenCanPreempt: Preempt}"),
        QUEUE_OF("v1beta2", GPUS("borrowingLimit: 2"),
                 "cohortName: c, flavorFungibility: {whenCanPreempt: MayStopSearch}")};

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_auto(Loaded) loaded = load(ONE_POD, texts[i]);
        const struct quota_node *queue = quota_node_at(loaded.loader->quotas, 0);

        assert_string_equal(quota_node_at(loaded.loader->quotas, queue->parent)->name, "c");
        assert_false(queue->tries_next_if_borrowing || queue->tries_next_if_preempting);
        assert_memory_equal(queue->groups->quotas, (&(struct pair_quota){4, 2, NO_LIMIT}),
                            sizeof(struct pair_quota));
        assert_has(quota_of(&loaded, 0)->barred, "no namespaceSelector");
    }
}

static void each_version_of_the_configuration_has_its_own_defaults(void **state)
{
    static const struct {
        const char *text;
        int64_t timeout_minutes;
        int64_t recovery_minutes;
        bool blocks;
        unsigned strategies;
    } cases[] = {
        {QUEUE(""), 30, 30, false, 0},
        {QUEUE("") CONFIG("v1beta2", "waitForPodsReady: {timeout: 10m0s}"), 10, 10, false, 0},
        {QUEUE("") CONFIG("v1beta2", "featureGates: {DisableWaitForPodsReady: true}, fairSharing: "
                                     "{preemptionStrategies: [LessThanInitialShare]}"),
         0, 0, false, BELOW_INITIAL_SHARE},
        {QUEUE("") CONFIG("v1beta1", "fairSharing: {enable: false}"), 0, 0, false, 0},
        {QUEUE("")
             CONFIG("v1beta1", "waitForPodsReady: {enable: true}, fairSharing: {enable: true}"),
         5, 0, true, AT_MOST_FINAL_SHARE | BELOW_INITIAL_SHARE},
    };

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Loaded) loaded = load(ONE_POD, cases[i].text);
        const struct quotas *quotas = loaded.loader->quotas;

        assert_int_equal(quotas->pods_ready.timeout_ms, cases[i].timeout_minutes * MINUTE_MS);
        assert_int_equal(quotas->pods_ready.recovery_timeout_ms,
                         cases[i].recovery_minutes * MINUTE_MS);
        assert_int_equal(quotas->pods_ready.blocks_admission, cases[i].blocks);
        assert_int_equal(quotas->fair_strategies, cases[i].strategies);
    }
}

static void assert_requests(const char *scenario, const char *objects, const char *expected)
{
    g_auto(Loaded) loaded = load(scenario, objects);
    g_autoptr(GString) text = g_string_new(NULL);
    const struct shape_quota *quota = quota_of(&loaded, 0);
    const struct quotas *quotas = loaded.loader->quotas;

    for (uint32_t i = 0; i < quota->request_count; i++)
        g_string_append_printf(text, "%s=%" G_GINT64_FORMAT " ",
                               (char *)quotas->resources->pdata[quota->requests[i].index],
                               quota->requests[i].amount);
    for (uint32_t i = 0; i < quota->charge_count; i++)
        g_string_append_printf(
            text, "%s=%" G_GINT64_FORMAT " ",
            g_array_index(quotas->limits, struct namespace_limit, quota->charges[i].index).resource,
            quota->charges[i].amount);
    assert_string_equal(g_strchomp(text->str), expected);
}

static void requests_are_counted_as_the_configuration_says(void **state)
{
#define MIXED IN_FILE("{requests: {1g.10gb: 3, cpu: 700m, memory: 1Ki}}")
#define RESOURCES(fields) QUEUE("") CONFIG("v1beta2", "resources: {" fields "}")
    (void)state;
    assert_requests(MIXED, QUEUE(""), "cpu=700 memory=1024 nvidia.com/mig-1g.10gb=3");
    assert_requests(MIXED, RESOURCES("excludeResourcePrefixes: [mem, nvidia.com/]"), "cpu=700");
    assert_requests(MIXED,
                    RESOURCES("quotaCheckStrategy: IgnoreUndeclared, transformations: [{input: "
                              "nvidia.com/mig-1g.10gb, outputs: {nvidia.com/gpu: 0.5}}]"),
                    "nvidia.com/gpu=2");
    assert_requests(MIXED,
                    RESOURCES("transformations: [{input: cpu, strategy: Replace, outputs: {credit: "
                              "10}}, {input: memory, strategy: Replace, multiplyBy: "
                              "nvidia.com/mig-1g.10gb, outputs: {credit: 1}}]"),
                    "nvidia.com/mig-1g.10gb=3 credit=3079");
    assert_requests(IN_FILE("{}"),
                    QUEUE_OF("v1beta2", GROUP("pods", "{name: pods, nominalQuota: 1Ei}"),
                             "namespaceSelector: {}"),
                    "pods=1");
}

static void a_resource_quota_charges_the_pods_in_its_scope(void **state)
{
#define MANIFEST CLUSTER "workload: [{file: q.yaml}]"
#define POD                                                                                        \
    "---\n{kind: PriorityClass, metadata: {name: low}, value: 1}\n"                                \
    "---\n{kind: Pod, metadata: {name: p}, spec: {priorityClassName: low,"                         \
    " initContainers: [{resources: {requests: {cpu: 1}, limits: {cpu: 3}}}],"                      \
    " containers: [{resources: {requests: {cpu: 2}, limits: {cpu: 2500m, nvidia.com/gpu: "         \
    "1}}}]}}\n"
#define OF_CLASS(test)                                                                             \
    "hard: {pods: 9}, scopeSelector: {matchExpressions: [{scopeName: PriorityClass, " test "}]}"
    (void)state;
    assert_requests(
        MANIFEST,
        POD CAP("hard: {cpu: 9, limits.cpu: 9, requests.nvidia.com/gpu: 9, services: 1, "
                "limits.nvidia.com/gpu: 0}"),
        "cpu=2000 limits.cpu=3000 requests.nvidia.com/gpu=1");
    assert_requests(MANIFEST, POD CAP(OF_CLASS("operator: In, values: [low]")), "pods=1");
    assert_requests(MANIFEST, POD CAP(OF_CLASS("operator: NotIn, values: [low]")), "");
    assert_requests(MANIFEST, POD CAP(OF_CLASS("operator: DoesNotExist")), "");
    assert_requests(MANIFEST, POD CAP("hard: {pods: 9}, scopes: [BestEffort]"), "");
    assert_requests(MANIFEST, POD CAP("hard: {pods: 9}, scopes: [NotTerminating]"), "pods=1");
}

static void the_short_form_holds_the_gpu_pods_of_its_teams(void **state)
{
    g_auto(Loaded) loaded =
        load(PODS("{team: a, requests: {gpu: 1}}, {team: a, requests: {cpu: 1}},"
                  "{team: a, gang: g}, {team: a, gang: g, requests: {gpu: 1}},"
                  "{team: other, requests: {gpu: 1}}") "quotas: {file: {gpus: 1}, a: {gpus: 1.5}}",
             "");
    const struct quotas *quotas = loaded.loader->quotas;

    (void)state;
    for (guint pod = 0; pod < loaded.pods->len; pod++)
        assert_int_equal(quota_of(&loaded, pod)->is_managed, "10110"[pod] == '1');
    assert_int_equal(quota_node_at(quotas, quota_of(&loaded, 0)->queue)->groups->quotas->nominal,
                     MIG_GPU_UNITS * 3 / 2);
    assert_int_equal(quotas->pods_ready.timeout_ms, 0);
    assert_has(loaded.loader->warnings->pdata[0], "the team other is not listed");
}

static void a_namespace_selector_sees_the_labels_of_namespaces(void **state)
{
#define SPACE(name, tier)                                                                          \
    "---\n{kind: Namespace, metadata: {name: " name ", labels: {tier: " tier "}}}\n" OBJECT(       \
        "v1beta2", "LocalQueue", "name: default, namespace: " name, "spec: {clusterQueue: q}")
    g_auto(Loaded) loaded =
        load(IN_FILE("{namespace: a}, {namespace: b}, {namespace: kube-system}, {namespace: c}"),
             QUEUE_OF("v1beta2", GPUS(""), "namespaceSelector: {matchLabels: {tier: gold}}")
                 SPACE("a", "gold") SPACE("b", "tin") SPACE("kube-system", "gold"));

    (void)state;
    assert_true(quota_of(&loaded, 0)->is_managed && !quota_of(&loaded, 0)->barred);
    assert_has(quota_of(&loaded, 1)->barred, "leaves out b");
    assert_false(quota_of(&loaded, 2)->is_managed || quota_of(&loaded, 3)->is_managed);
}

static void what_kueue_rejects_or_is_not_modelled_is_refused_with_its_line(void **state)
{
    static const char *const cases[][2] = {
        {QUEUE("admissionChecks: [a]"), "q.yaml:2: admissionChecks asks for admission checks"},
        {QUEUE("admissionChecksStrategy: {admissionChecks: [{name: a}]}"), "admission checks"},
        {QUEUE("admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}"), "fair sharing"},
        {QUEUE("") OBJECT("v1beta2", "ResourceFlavor", "name: f", "spec: {topologyName: t}"),
         "q.yaml:8: topologyName"},
        {QUEUE("cohortNme: c"), "did you mean \"cohortName\""},
        {QUEUE("") CONFIG("v1beta2", "featureGates: {FlavorFungibility: false}"), "other rules"},
        {QUEUE("") CONFIG("v1beta2", "fairSharing: {}"), "needs preemptionStrategies"},
        {QUEUE("") CONFIG("v1beta2", "fairSharing: {preemptionStrategies: [LessThanInitialShare, "
                                     "LessThanOrEqualToFinalShare]}"),
         "takes one strategy"},
        {QUEUE("flavorFungibility: {preference: PreemptionOverBorrowing}"), "needs both"},
        {QUEUE("preemption: {borrowWithinCohort: {policy: LowerPriority}}"), "reclaimWithinCohort"},
        {QUEUE("preemption: {withinClusterQueue: Any}"), "is \"Any\". Expected"},
        {QUEUE_OF("v1beta2", GPUS("borrowingLimit: 1"), ""), "needs a cohort"},
        {QUEUE_OF("v1beta2", GPUS("lendingLimit: 5"), "cohortName: c"),
         "no more than nominalQuota"},
        {QUEUE_OF("v1beta2", GPUS("borrowingLimit: -1"), "cohortName: c"), "0 or more"},
        {QUEUE_OF("v1beta2", GPUS("") "," GPUS(""), ""), "listed twice"},
        {QUEUE_OF("v1beta2", GROUP("cpu, memory", "{name: cpu, nominalQuota: 1}"), ""),
         "no quota for memory"},
        {QUEUE_OF("v1", GPUS(""), ""), "v1beta1 or v1beta2"},
        {QUEUE_OF("v1beta2", GPUS(""), "namespaceSelector: {matchLabels: {a: b}}"),
         "namespace-labels"},
        {QUEUE("cohortName: c") OBJECT("v1beta2", "Cohort", "name: c", "spec: {parentName: c}"),
         "form a circle"},
        {OBJECT("v1beta2", "ClusterQeue", "name: q", ""), "Did you mean \"ClusterQueue\""},
        {CAP("hard: {count/jobs.batch: 1}"), "count/jobs.batch is not modelled"},
        {"{kind: Service}", "no quota is in these files"},
    };

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Loaded) loaded = try_to_load(ONE_POD, cases[i][0]);

        assert_has(loaded.error ? loaded.error->message : NULL, cases[i][1]);
    }
}

static void a_refusal_can_be_ignored_and_spares_queues_that_no_pod_uses(void **state)
{
    g_auto(Loaded) ignored =
        load(ONE_POD "\nignore: [admissionChecks]", QUEUE("admissionChecks: [a]"));
    g_auto(Loaded) unused = load(CLUSTER "workload: [{file: q.yaml}, {pods: [{namespace: a}]}]",
                                 QUEUE("admissionChecks: [a]"));

    (void)state;
    assert_true(quota_of(&ignored, 0)->is_managed);
    assert_null(unused.loader->quotas);
}

/* Four workloads of two pods each, over three hours. */
static void copies_of_a_workload_are_whole_workloads_of_their_own(void **state)
{
    g_auto(Loaded) loaded =
        load(CLUSTER "workload: [{file: q.yaml}]\ngrowth: 2.5\nresample: 1h\n"
                     "quotas: {default: {gpus: 1}}",
             "arrival,duration,resource,kueue_workload\n"
             "1,9,gpu,a\n1,8,gpu,a\n3601,9,gpu,b\n3601,8,gpu,b\n7201,9,gpu,c\n7201,8,gpu,c\n"
             "10700,9,gpu,d\n10700,8,gpu,d\n");
    g_autoptr(GHashTable) sizes = g_hash_table_new(g_str_hash, g_str_equal);

    (void)state;
    for (guint i = 0; i < loaded.pods->len; i++) {
        gpointer name =
            (gpointer)shapes_get(loaded.loader->shapes, pod_at(loaded.pods, i)->shape)->workload;
        guint size = GPOINTER_TO_UINT(g_hash_table_lookup(sizes, name)) + 1;

        assert_true(size <= 2 && quota_of(&loaded, i)->is_managed);
        g_hash_table_insert(sizes, name, GUINT_TO_POINTER(size));
    }
    assert_true(loaded.pods->len >= 12);
    assert_int_equal(2 * g_hash_table_size(sizes), loaded.pods->len);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_versions_come_to_the_same_queue),
        cmocka_unit_test(each_version_of_the_configuration_has_its_own_defaults),
        cmocka_unit_test(requests_are_counted_as_the_configuration_says),
        cmocka_unit_test(a_resource_quota_charges_the_pods_in_its_scope),
        cmocka_unit_test(the_short_form_holds_the_gpu_pods_of_its_teams),
        cmocka_unit_test(a_namespace_selector_sees_the_labels_of_namespaces),
        cmocka_unit_test(what_kueue_rejects_or_is_not_modelled_is_refused_with_its_line),
        cmocka_unit_test(a_refusal_can_be_ignored_and_spares_queues_that_no_pod_uses),
        cmocka_unit_test(copies_of_a_workload_are_whole_workloads_of_their_own),
    };

    return RUN_WITH_FILES(tests);
}
