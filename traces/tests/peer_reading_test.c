/* What the readers put into `shape.peers`: rules, and the labels that others' rules can see. */
#include "traces/input/document.h"
#include "traces/tests/files.h"
#include "traces/workload/workload.h"

#define CONTAINERS "containers: [{name: c}]"
#define AVOIDS(term)                                                                               \
    CONTAINERS ", affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "   \
               "[{topologyKey: zone, " term "}]}}"
#define AVOIDS_ALIKE(keys) "{spec: {" AVOIDS("labelSelector: {}, matchLabelKeys: [" keys "]") "}}"
#define EXPRESSION(text) "labelSelector: {matchExpressions: [{" text "}]}"
#define OBJECT(kind, metadata, spec)                                                               \
    "---\n{kind: " kind ", metadata: {name: " metadata "}, spec: {" spec "}}\n"
#define POD(metadata, spec) OBJECT("Pod", metadata, spec)
#define RUNNING(metadata, spec)                                                                    \
    "---\n{kind: Pod, metadata: {creationTimestamp: '2026-03-01T00:00:00Z', name: " metadata       \
    "}, spec: {nodeName: n, " spec "}, status: {phase: Running}}\n"

#define ONE_FILE "workload: [{file: pods.yaml}]"

struct loaded {
    struct loader *loader;
    GArray *pods;
    GError *error;
};

static void loaded_clear(struct loaded *loaded)
{
    g_clear_pointer(&loaded->pods, g_array_unref);
    g_clear_error(&loaded->error);
    loader_destroy(loaded->loader);
}

typedef struct loaded Loaded;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loaded, loaded_clear)

static struct loaded load(const char *scenario_text, const char *pods_text)
{
    struct loaded loaded = {.loader = loader_create(".")};
    const struct value *scenario = document_from_text(
        scenario_text, "scenario", (struct location){0}, loaded.loader->arena, NULL);

    write_file("pods.yaml", pods_text);
    assert_true(loader_configure(loaded.loader, scenario, NULL));

    g_autoptr(Workload) workload = workload_read(loaded.loader, scenario, &loaded.error);

    loaded.pods =
        workload ? workload_pods(workload, 0, NULL) : g_array_new(false, false, sizeof(struct pod));
    return loaded;
}

static const struct shape *shape_at(const struct loaded *loaded, guint index)
{
    return shapes_get(loaded->loader->shapes, pod_at(loaded->pods, index)->shape);
}

static void append_selector(GString *text, const struct mig_label_selector *selector)
{
    static const char *const tests[] = {"=", "!=", "?", "!"};

    g_string_append(text, " (");
    for (size_t i = 0; i < selector->expression_count; i++) {
        const struct mig_expression *expression = &selector->expressions[i];

        g_string_append_printf(text, "%s%s%s%s", i ? " " : "", expression->key,
                               tests[expression->test],
                               expression->value_count ? expression->values[0] : "");
    }
    g_string_append(text, ")");
}

static void append_spec(GString *text, const struct mig_peer_spec *spec)
{
    g_string_append_printf(text, " in %s%s", spec->space, spec->terminating ? " terminating" : "");
    for (size_t i = 0; i < spec->label_count; i++)
        g_string_append_printf(text, " %s:%s", spec->labels[i].key, spec->labels[i].value);
    for (size_t i = 0; i < spec->term_count; i++)
        append_selector(text, spec->terms[i].pods);
    for (const struct mig_host_port *port = spec->ports;
         port && port < spec->ports + spec->port_count; port++)
        g_string_append_printf(text, " %d/%s", port->port, port->protocol ? port->protocol : "TCP");
}

/* A line for each pod, or else a part of the error. */
static void check(const char *scenario, const char *pods_text, const char *expected)
{
    g_auto(Loaded) loaded = load(scenario, pods_text);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);

    if (loaded.error) {
        assert_contains(loaded.error->message, expected);
        return;
    }
    for (guint i = 0; i < loaded.pods->len; i++) {
        const struct shape *shape = shape_at(&loaded, i);

        g_string_append(text, pod_name(pod_at(loaded.pods, i), name));
        if (shape->peers)
            append_spec(text, shape->peers);
        if (shape->life.successor)
            assert_ptr_equal(shapes_get(loaded.loader->shapes, shape->life.successor - 1)->peers,
                             shape->peers);
        g_string_append_c(text, '\n');
    }
    assert_string_equal(text->str, expected);
}

/* A letter for each pod, which is the same for those that have the same spec. */
static void check_alike(const char *scenario, const char *pods_text, const char *expected)
{
    g_auto(Loaded) loaded = load(scenario, pods_text);
    g_autoptr(GPtrArray) specs = g_ptr_array_new();
    g_autoptr(GString) text = g_string_new(NULL);

    assert_null(loaded.error);
    for (guint i = 0; i < loaded.pods->len; i++) {
        guint index = specs->len;

        if (!g_ptr_array_find(specs, shape_at(&loaded, i)->peers, &index))
            g_ptr_array_add(specs, (gpointer)shape_at(&loaded, i)->peers);
        g_string_append_c(text, (char)('a' + index));
    }
    assert_string_equal(text->str, expected);
}

static void a_pod_keeps_only_the_labels_that_selectors_tell_apart(void **state)
{
    (void)state;
    check(
        ONE_FILE,
        POD("a", AVOIDS("labelSelector: {matchLabels: {app: web}}"))
            POD("b", AVOIDS(EXPRESSION("key: tier, operator: Exists")))
                POD("web, labels: {tier: front, id: '1', app: web}", CONTAINERS)
                    POD("db, labels: {app: db}", CONTAINERS)
                        POD("away, namespace: other, labels: {app: web}", CONTAINERS),
        "a in default (app=web)\nb in default (tier?)\nweb in default app:web tier:*\ndb\naway\n");
}

static void a_selector_that_needs_no_label_sees_pods_of_every_source(void **state)
{
    (void)state;
    check("workload: [{file: pods.yaml}, {pods: [{name: near}], namespace: other}, {pods: [{name: "
          "far}]}]",
          POD("a", AVOIDS("namespaces: [other], " EXPRESSION(
                       "key: app, operator: NotIn, values: [web]")))
              POD("db, namespace: other, labels: {app: db}", CONTAINERS),
          "a in default (app!=web)\ndb in other\nnear in other\nfar\n");
}

static void label_keys_take_the_pods_own_values(void **state)
{
    (void)state;
    check(
        ONE_FILE,
        POD("a, labels: {rev: v1, team: x}",
            AVOIDS("labelSelector: {}, matchLabelKeys: [rev, absent], mismatchLabelKeys: [team]")),
        "a in default rev:v1 team:x (rev=v1 team!=x)\n");
}

/* The label was changed after the API server had put its value into the selector. */
static void a_stored_pod_keeps_its_selector_and_hands_it_on(void **state)
{
    (void)state;
    check(
        "workload: [{file: pods.yaml, as: state}]",
        RUNNING(
            "a, labels: {rev: v2}, ownerReferences: [{kind: ReplicaSet, name: r}]",
            AVOIDS("matchLabelKeys: [rev], " EXPRESSION("key: rev, operator: In, values: [v1]")))
            RUNNING("b, labels: {rev: v1}, deletionTimestamp: '2026-03-01T00:00:30Z'", CONTAINERS),
        "a in default (rev=v1)\nb in default terminating rev:v1\n");
}

static void host_ports_are_those_of_containers_and_sidecars(void **state)
{
    (void)state;
    check(ONE_FILE,
          POD("inner", "containers: [{ports: [{containerPort: 80}]}]")
              POD("host",
                  "hostNetwork: true, containers: [{ports: [{containerPort: 53, protocol: UDP}]}], "
                  "initContainers: [{ports: [{containerPort: 1}]}, {restartPolicy: Always, ports: "
                  "[{containerPort: 2}]}]"),
          "inner\nhost in default 53/UDP 2/TCP\n");
}

static void a_namespace_is_needed_only_where_its_labels_decide(void **state)
{
    (void)state;
#define BY_STAGE                                                                                   \
    POD("a", AVOIDS("labelSelector: {matchLabels: {app: web}}, namespaceSelector: {matchLabels: "  \
                    "{stage: live}}"))
#define WEB POD("web, namespace: shop, labels: {app: web}", CONTAINERS)
    check(ONE_FILE, BY_STAGE, "a in default (app=web)\n");
    check(ONE_FILE, BY_STAGE WEB, "the labels of the namespace \"shop\", which is in no file");
    check(ONE_FILE "\nignore: [namespace-labels]", BY_STAGE WEB,
          "a in default (app=web)\nweb in shop app:web\n");

    g_auto(Loaded) loaded =
        load(ONE_FILE, BY_STAGE WEB OBJECT("Namespace", "shop, labels: {stage: live}", ""));
    const struct mig_peer_spec *web = shape_at(&loaded, 1)->peers;

    assert_int_equal(web->namespace_label_count, 2);
    assert_string_equal(web->namespace_labels[0].value, "shop");
    assert_string_equal(web->namespace_labels[1].value, "live");
}

static void kubernetes_controllers_label_their_pods(void **state)
{
    (void)state;
    check(ONE_FILE,
          OBJECT("StatefulSet", "s",
                 "ordinals: {start: 4}, template: " AVOIDS_ALIKE(
                     "statefulset.kubernetes.io/pod-name")),
          "s-4 in default statefulset.kubernetes.io/pod-name:s-4 "
          "(statefulset.kubernetes.io/pod-name=s-4)\n");
#define JOB(name, mode, key)                                                                       \
    OBJECT("Job", name, "parallelism: 2, completionMode: " mode ", template: " AVOIDS_ALIKE(key))
#define INDEX "batch.kubernetes.io/job-completion-index"
    check_alike(ONE_FILE,
                JOB("j", "Indexed", INDEX) JOB("k", "Indexed", INDEX) JOB("l", "NonIndexed", INDEX),
                "ababcc");
    check_alike(ONE_FILE,
                JOB("j", "Indexed", "controller-uid") JOB("k", "Indexed", "controller-uid"),
                "aabb");
#define DEPLOYMENT(name, image)                                                                    \
    OBJECT("Deployment", name,                                                                     \
           "replicas: 2, template: {metadata: {labels: {image: " image                             \
           "}}, spec: {" AVOIDS("labelSelector: {}, matchLabelKeys: [pod-template-hash]") "}}")
    check_alike(ONE_FILE, DEPLOYMENT("d", "x") DEPLOYMENT("e", "y") DEPLOYMENT("f", "x"), "aabbaa");
    check_alike(
        "until: 2h\nworkload: [{file: pods.yaml, duration: 1m}]",
        OBJECT(
            "CronJob", "c",
            "schedule: '30 * * * *', jobTemplate: {spec: {parallelism: 2, template: " AVOIDS_ALIKE(
                "job-name") "}}"),
        "aabb");
}

static void operators_label_their_pods(void **state)
{
    (void)state;
#define GROUPS(key)                                                                                \
    OBJECT("LeaderWorkerSet", "l",                                                                 \
           "replicas: 2, leaderWorkerTemplate: {size: 3, workerTemplate: " AVOIDS_ALIKE(           \
               "leaderworkerset.sigs.k8s.io/" key) "}")
    check_alike(ONE_FILE, GROUPS("group-key"), "abaabb");
    check_alike(ONE_FILE, GROUPS("worker-index"), "aabcbc");
#define JOBS(key)                                                                                  \
    OBJECT("JobSet", "s",                                                                          \
           "replicatedJobs: [{name: w, replicas: 2, template: {spec: {parallelism: 2, "            \
           "template: " AVOIDS_ALIKE(key) "}}}]")
    check_alike(ONE_FILE, JOBS("jobset.sigs.k8s.io/job-index"), "aabb");
    check_alike(ONE_FILE, JOBS("jobset.sigs.k8s.io/replicatedjob-name"), "aaaa");
    check_alike(ONE_FILE, JOBS(INDEX), "abab");
    check(ONE_FILE,
          OBJECT("PyTorchJob", "t",
                 "pytorchReplicaSpecs: {Worker: {template: " AVOIDS_ALIKE(
                     "training.kubeflow.org/replica-type") "}}")
              OBJECT("RayCluster", "r",
                     "headGroupSpec: {template: " AVOIDS_ALIKE(
                         "ray.io/node-type") "}, workerGroupSpecs: [{groupName: gpu, replicas: 1, "
                                             "template: " AVOIDS_ALIKE("ray.io/group") "}]"),
          "t-worker-0 in default training.kubeflow.org/replica-type:worker "
          "(training.kubeflow.org/replica-type=worker)\n"
          "r-head-0 in default ray.io/node-type:head (ray.io/node-type=head)\n"
          "r-gpu-0 in default ray.io/group:gpu (ray.io/group=gpu)\n");
}

static void growth_copies_rules_but_no_daemons(void **state)
{
    (void)state;
#define PORT "containers: [{ports: [{containerPort: 1, hostPort: 9}]}]"
    check("growth: 2\nworkload: [{file: pods.yaml, as: state}]",
          RUNNING("p", PORT) RUNNING("agent, ownerReferences: [{kind: DaemonSet, name: d}]", PORT),
          "p in default 9/TCP\nagent in default 9/TCP\np+1 in default 9/TCP\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pod_keeps_only_the_labels_that_selectors_tell_apart),
        cmocka_unit_test(a_selector_that_needs_no_label_sees_pods_of_every_source),
        cmocka_unit_test(label_keys_take_the_pods_own_values),
        cmocka_unit_test(a_stored_pod_keeps_its_selector_and_hands_it_on),
        cmocka_unit_test(host_ports_are_those_of_containers_and_sidecars),
        cmocka_unit_test(a_namespace_is_needed_only_where_its_labels_decide),
        cmocka_unit_test(kubernetes_controllers_label_their_pods),
        cmocka_unit_test(operators_label_their_pods),
        cmocka_unit_test(growth_copies_rules_but_no_daemons),
    };

    return RUN_WITH_FILES(tests);
}
