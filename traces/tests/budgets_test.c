/* Which disruption budgets cover which pods, and what a dump says of its pending pods. */
#include "traces/input/document.h"
#include "traces/tests/files.h"
#include "traces/workload/workload.h"

#define BUDGET(name, space, spec)                                                                  \
    "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: " name               \
    ", namespace: " space "}, spec: {" spec "}}\n"
#define POD(name, labels)                                                                          \
    "---\n{kind: Pod, metadata: {name: " name ", labels: {" labels                                 \
    "}}, spec: {containers: [{name: c}]}}\n"
#define RECORDED(name, metadata, spec, status)                                                     \
    "---\n{kind: Pod, metadata: {name: " name                                                      \
    ", creationTimestamp: '2026-03-01T00:00:00Z'" metadata                                         \
    "}, spec: {containers: [{name: c}]" spec "}, status: {" status "}}\n"
#define PENDING(name, scheduler, message)                                                          \
    RECORDED(                                                                                      \
        name, "", ", schedulerName: " scheduler,                                                   \
        "phase: Pending, conditions: [{type: PodScheduled, status: 'False', message: \"" message   \
        "\"}]")

static void append_budgets(GString *text, const struct loader *loader, const struct shape *shape)
{
    for (uint32_t i = 0; i < shape->budget_count; i++) {
        const struct disruption_budget *budget =
            &g_array_index(loader->budgets, struct disruption_budget, shape->budgets[i]);

        g_string_append_printf(text, " %s%s%c%d%s", i < shape->scheduler_budget_count ? "" : "~",
                               budget->name, budget->is_maximum ? '<' : '>', budget->amount,
                               budget->is_percent ? "%" : "");
    }
}

/* Read pods.yaml and then more.yaml. The result has a line for each pod, or else the error. */
static void check(const char *pods_text, const char *more_text, const char *expected)
{
    g_autoptr(Loader) loader = loader_create(".");
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    const struct value *scenario =
        document_from_text(*more_text ? "workload: [{file: pods.yaml}, {file: more.yaml}]"
                                      : "workload: [{file: pods.yaml, as: state}]",
                           "scenario", (struct location){0}, loader->arena, NULL);

    write_file("pods.yaml", pods_text);
    write_file("more.yaml", more_text);

    g_autoptr(Workload) workload = workload_read(loader, scenario, &error);

    if (!workload) {
        assert_contains(error->message, expected);
        return;
    }

    g_autoptr(GArray) pods = workload_pods(workload, 0, NULL);

    for (guint i = 0; i < pods->len; i++) {
        const struct shape *shape = shapes_get(loader->shapes, pod_at(pods, i)->shape);

        g_string_append(text, pod_name(pod_at(pods, i), name));
        append_budgets(text, loader, shape);
        if (shape->life.successor)
            append_budgets(g_string_append(text, " then"), loader,
                           shapes_get(loader->shapes, shape->life.successor - 1));
        if (shape->gate)
            g_string_append(text, " gated");
        g_string_append(text, shape->life.was_unschedulable ? " unschedulable\n" : "\n");
    }
    assert_string_equal(text->str, expected);
}

/* Only the Eviction API minds those that are marked "~". */
static void selectors_match_as_in_kubernetes(void **state)
{
    (void)state;
    check(POD("web", "app: web, tier: front") POD("db", "app: db") POD("bare", ""),
          BUDGET("a", "default", "minAvailable: 2, selector: {matchLabels: {app: web}}") BUDGET(
              "b", "default",
              "maxUnavailable: 25%, selector: {matchExpressions: [{key: tier, operator: "
              "DoesNotExist}]}") BUDGET("c", "default",
                                        "selector: {matchLabels: {tier: front}, matchExpressions: "
                                        "[{key: app, operator: NotIn, values: [db]}]}")
              BUDGET("empty", "default", "minAvailable: 1, selector: {}")
                  BUDGET("none", "default", "minAvailable: 1") BUDGET(
                      "elsewhere", "other", "minAvailable: 1, selector: {matchLabels: {app: web}}"),
          "web a>2 c<0 ~empty>1\ndb b<25% ~empty>1\nbare ~b<25% ~empty>1\n");
}

static void a_budget_covers_the_pods_of_an_operator(void **state)
{
    (void)state;
    check("{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: t}, spec: "
          "{pytorchReplicaSpecs: {Worker: {replicas: 2, template: {spec: {containers: [{name: "
          "c}]}}}}}}",
          BUDGET("a", "default", "minAvailable: 9") BUDGET(
              "a", "default",
              "minAvailable: 50%, selector: {matchLabels: {training.kubeflow.org/job-name: t}}"),
          "t-worker-0 a>50%\nt-worker-1 a>50%\n");
}

static void a_budget_covers_a_recorded_pod_and_its_replacement(void **state)
{
    (void)state;
    check(RECORDED("web", ", labels: {app: web}, ownerReferences: [{kind: ReplicaSet, name: r}]",
                   ", nodeName: n", "phase: Running")
              BUDGET("a", "default", "maxUnavailable: 1, selector: {matchLabels: {app: web}}"),
          "", "web a<1 then a<1\n");
}

static void a_budget_that_the_api_server_would_refuse_is_an_error(void **state)
{
    (void)state;
    check(POD("p", ""), BUDGET("a", "default", "minAvailable: 1, maxUnavailable: 1"), "not both");
    check(POD("p", ""), BUDGET("a", "default", "minAvailable: 101%"), "from 0% to 100%");
    check(POD("p", ""), BUDGET("a", "default", "selector: {app: web}"), "matchLabels");
    check(POD("p", ""),
          BUDGET("a", "default", "selector: {matchExpressions: [{key: k, operator: In}]}"),
          "with values");
}

static void a_pod_stays_pending_for_what_is_not_modelled(void **state)
{
    (void)state;
    check(PENDING("ports", "default-scheduler",
                  "1 node(s) didn't have free ports for the requested pod ports.")
              PENDING("apart", "default-scheduler",
                      "1 node(s) didn't satisfy existing pods anti-affinity rules.")
                  PENDING("spread", "volcano",
                          "1 node(s) didn't match pod topology spread constraints.")
                      PENDING("selector", "default-scheduler",
                              "1 node(s) didn't match Pod's node affinity/selector.")
                          PENDING("quota", "volcano", "queue resource quota insufficient")
                              PENDING("full", "volcano",
                                      "0/1 nodes are unavailable: 1 Insufficient nvidia.com/gpu.")
                                  PENDING("gang", "volcano",
                                          "pod group is not ready, 2 Pending, 2 minAvailable")
                                      RECORDED("new", "", "", "phase: Pending"),
          "",
          "ports unschedulable\napart unschedulable\nspread unschedulable\nselector "
          "unschedulable\nquota "
          "gated\nfull unschedulable\ngang unschedulable\nnew\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(selectors_match_as_in_kubernetes),
        cmocka_unit_test(a_budget_covers_the_pods_of_an_operator),
        cmocka_unit_test(a_budget_covers_a_recorded_pod_and_its_replacement),
        cmocka_unit_test(a_budget_that_the_api_server_would_refuse_is_an_error),
        cmocka_unit_test(a_pod_stays_pending_for_what_is_not_modelled),
    };

    return RUN_WITH_FILES(tests);
}
