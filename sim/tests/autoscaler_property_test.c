/* Seeded random scenarios with autoscaled groups, faults, gangs, quotas, peers and budgets. */
#include "sim/tests/playing.h"

#define PODS 60
#ifdef __SANITIZE_ADDRESS__
#define SCENARIOS 15
#else
#define SCENARIOS 50
#endif

static void add_group(GString *text, GRand *random, const char *keys)
{
    int least = g_rand_int_range(random, 0, 2);

    g_string_append_printf(text, "- {%s, count: %d, autoscale: {min: %d, max: %d, ", keys,
                           least + g_rand_int_range(random, 0, 3), least,
                           g_rand_int_range(random, 3, 8));
    g_string_append(text, any_of(random, KEYS("", "startup: 0, ", "startup: 45, ")));
    g_string_append(text, any_of(random, KEYS("", "", "scale_up_delay: 95, ", "priority: 1, ")));
    g_string_append(text,
                    any_of(random, KEYS("", "utilization_threshold: 1, ", "unready_time: 0, ")));
    g_string_append(text, any_of(random, KEYS("", "unneeded_time: 0, delay_after_add: 0",
                                              "unneeded_time: 65, delay_after_add: 2m")));
    g_string_append(text, "}}\n");
}

static void add_pods(GString *text, GRand *random)
{
    g_string_append(text, "- pods:\n");
    for (int pod = 0, at = 0; pod < PODS; pod++) {
        bool is_member = pod / 3 % 5 == 0;

        at += is_member && pod % 3 ? 0 : 5 * g_rand_int_range(random, 0, 30);
        g_string_append_printf(text, "  - {name: p%d, at: %d, team: t%d, ", pod, at, pod / 3 % 2);
        g_string_append_printf(text, "duration: %d, ", 5 * g_rand_int_range(random, 0, 300));
        if (is_member)
            g_string_append_printf(text, "gang: g%d, ", pod / 3);
        else
            g_string_append(
                text, any_of(random, KEYS("", "", "", "priority: 1, ", "node: r-0, ",
                                          "node_selector: {a: b}, ", "pending_timeout: 100, ")));
        g_string_append_printf(text, "recreated_by: %s, ",
                               any_of(random, KEYS("none", "job", "job", "deployment")));
        g_string_append_printf(text, "requests: {cpu: %d, ", g_rand_int_range(random, 0, 5));
        g_string_append_printf(text, "%s}}\n",
                               any_of(random, KEYS("gpu: 0", "gpu: 1", "gpu: 1", "gpu: 2", "gpu: 4",
                                                   "1g.10gb: 1", "3g.40gb: 1", "4g.40gb: 1")));
    }
}

/* A Deployment under a budget, whose pods spread over the nodes or shun each other. */
static void write_service(GRand *random)
{
    g_autofree char *text = g_strdup_printf(
        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d, namespace: t0}, spec: "
        "{replicas: 3, selector: {matchLabels: {app: d}}, template: {metadata: {labels: {app: d}}, "
        "spec: {%s containers: [{name: c, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}\n---\n"
        "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b, namespace: t0}, "
        "spec: {maxUnavailable: 1, selector: {matchLabels: {app: d}}}}",
        any_of(random,
               KEYS("",
                    "topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, "
                    "whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: d}}}],",
                    "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                    "[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: "
                    "d}}}]}},")));

    write_file("service.yaml", text);
}

static char *random_scenario(guint32 seed, const char *ending)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GString *text = g_string_new("cluster:\n");

    add_group(text, random, "name: x, " H100 ", gpus: 4, mig: dynamic, cpu: 12");
    g_string_append(text, "- {name: r, " H100 ", gpus: 4, mig: dynamic, cpu: 12}\n");
    add_group(text, random, "name: y, " H100 ", gpus: 2, labels: {a: b}, cpu: 16");
    g_string_append_printf(
        text, "queue: %s\n",
        any_of(random, KEYS("kubernetes", "kubernetes", "kube-scheduler", "fifo", "backfill")));
    g_string_append(text, any_of(random, KEYS("", "delays: {node_loss: 20, pod_startup: 15}\n")));
    g_string_append(text, any_of(random, KEYS("", "", "defragment: {after: 20}\n")));
    g_string_append(
        text,
        any_of(random, KEYS("", "quotas: {t0: {gpus: 12, reclaim: true}, t1: {gpus: 12}}\n")));
    g_string_append(text, "events:\n- {at: 900, do: add-nodes, like: y}\n");
    for (int left = g_rand_int_range(random, 0, 4); left > 0; left--) {
        g_string_append_printf(text, "- {at: %d, ", 5 * g_rand_int_range(random, 0, 800));
        g_string_append_printf(text, "nodes: %s, ", any_of(random, KEYS("all", "x", "y", "x-1")));
        g_string_append_printf(
            text, "do: %s}\n",
            any_of(random, KEYS("fail-node, for: 5m, mtbf: 1h", "fail-node, for: 30m",
                                "hang-plugin, for: 20m", "stop-plugin, for: 5m", "cordon, for: 20m",
                                "fail-gpu, evict: true, for: 9m, mtbf: 1h", "drain, for: 1m")));
    }
    write_service(random);
    g_string_append(text, "workload:\n");
    g_string_append(text,
                    any_of(random, KEYS("", "- {file: service.yaml, at: 200, duration: 1h}\n")));
    add_pods(text, random);
    return g_string_free(g_string_append(text, ending), false);
}

static const char *policy_for(guint32 seed)
{
    return KEYS("kube-default", "best-fit", "random", "least-loss", "first-fit")[seed % 5];
}

static void sleeping_through_scans_changes_nothing(void **state)
{
    uint64_t evicted = 0;

    (void)state;
    for (guint32 seed = 1; seed <= SCENARIOS; seed++) {
        g_autofree char *scenario = random_scenario(seed, "until: 3h");
        g_autoptr(Played) fast = play_seed(scenario, policy_for(seed), seed);
        g_autoptr(Played) naive = play_without_shortcuts(scenario, policy_for(seed), seed);

        if (!g_str_equal(fast->log->str, naive->log->str) ||
            fast->run->gpu.allocation != naive->run->gpu.allocation)
            fail_msg("seed %u differs:\n%s", seed, scenario);
        assert_causes(fast, causes_of_run(naive));
        evicted += fast->run->disruption.evicted;
    }
    assert_true(evicted > SCENARIOS);
}

static void a_run_ends_by_itself_with_every_pod_served(void **state)
{
    (void)state;
    for (guint32 seed = 1001; seed <= 1000 + SCENARIOS; seed++) {
        g_autofree char *scenario = random_scenario(seed, "");
        g_autoptr(Played) played = play_seed(scenario, policy_for(seed), seed);
        const struct pod_figures *pods = &played->run->pods;
        double sum_s = 0;

        for (enum cause cause = 0; cause < CAUSES; cause++)
            sum_s += pods->by_cause_s[cause];
        assert_near(sum_s, pods->total_s, 1e-9);
        if (pods->still_pending || played->run->disruption.still_down)
            fail_msg("seed %u leaves a pod behind:\n%s", seed, scenario);
        assert_near(played->run->gpu.allocation_at_end, 0, 0);
        assert_in_range(played->run->cluster.peak_nodes, played->run->cluster.nodes, 2 + 7 + 7);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sleeping_through_scans_changes_nothing),
        cmocka_unit_test(a_run_ends_by_itself_with_every_pod_served),
    };

    return RUN_WITH_FILES(tests);
}
