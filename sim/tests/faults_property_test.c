/* Seeded random scenarios with every kind of event, delay, gang and limit at once. */
#include "sim/tests/playing.h"

#define PODS 120
#ifdef __SANITIZE_ADDRESS__
#define SCENARIOS 64 /* Each takes ten times as long there. */
#else
#define SCENARIOS 400
#endif

static void add_events(GString *text, GRand *random)
{
    g_string_append(text, "events:\n- {at: 20, do: add-nodes, like: n}\n");
    for (int left = g_rand_int_range(random, 0, 12); left > 0; left--) {
        g_string_append_printf(text, "- {at: %d, ", g_rand_int_range(random, 0, 90));
        if (left % 6 == 0) {
            g_string_append_printf(text, "do: delete-pod, pods: p%d}\n",
                                   g_rand_int_range(random, 0, PODS));
            continue;
        }
        g_string_append_printf(text, "%s, ",
                               any_of(random, KEYS("nodes: all, every: 3", "nodes: n-0", "nodes: n",
                                                   "labels: {a: b}")));
        g_string_append_printf(
            text, "do: %s}\n",
            any_of(random,
                   KEYS("hang-plugin, for: 9", "hang-plugin, only_mig: true, for: 30",
                        "stop-plugin, for: 5", "fail-node, for: 7", "fail-node, for: 2, mtbf: 30",
                        "fail-gpu, for: 11", "fail-gpu, evict: true, for: 3, mtbf: 20",
                        "cordon, for: 6", "drain, for: 4", "drain, for: 0", "uncordon", "recover",
                        "set-mig, mig: dynamic", "set-mig, mig: [off, {3g.40gb: 2}], if_busy: wait",
                        "set-mig, mig: {1g.10gb: 3, 4g.40gb: 1}, if_busy: evict")));
    }
    /* In the end every node is back and can serve anything. */
    g_string_append(text, "- {at: 500, do: set-mig, nodes: all, mig: dynamic, if_busy: evict}\n");
}

/* Pods are spread over `teams` values of the key, which is "team" or "queue". */
static char *random_scenario(guint32 seed, const char *key, int teams)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GString *text = g_string_new(
        "cluster:\n- {name: n, count: 2, " H100 ", gpus: 2, mig: dynamic, cpu: 12}\n"
        "- {name: m, " H100
        ", gpus: 2, labels: {a: b}, pods: 6, plugin_config: {sharing: {timeSlicing: "
        "{failRequestsGreaterThanOne: true, resources: [{name: 3g.40gb, replicas: 2}]}}}}\n");

    g_string_append_printf(
        text, "queue: %s\n",
        any_of(random, KEYS("kubernetes", "kube-scheduler", "fifo", "backfill")));
    g_string_append(text, any_of(random, KEYS("", "", "until: 70\n")));
    g_string_append(
        text, any_of(random, KEYS("",
                                  "delays: {create_instance: 0.5, destroy_instance: 1, mig_mode: "
                                  "2, mig_manager: 4}\n",
                                  "delays: {node_startup: 3, node_loss: 2, pod_startup: 1}\n")));
    if (seed % 3 == 0)
        g_string_append(text, seed % 2 ? "defragment: {after: 1}\n"
                                       : "defragment: {after: 0, moves: 5, checkpoint: 1}\n");
    add_events(text, random);
    g_string_append(text, "workload:\n- pods:\n");
    for (int pod = 0, at = 0; pod < PODS; pod++, at += pod % 3 == 0) {
        g_string_append_printf(text, "  - {name: p%d, at: %d, duration: %d, ", pod, at,
                               g_rand_int_range(random, 0, 9));
        g_string_append_printf(text, "%s: t%d, ", key, pod / 4 % teams);
        if (pod / 4 % 4 == 0)
            g_string_append_printf(text, "gang: g%d, ", pod / (2 + pod / 16 % 2 * 2));
        g_string_append_printf(text, "recreated_by: %s, ",
                               any_of(random, KEYS("none", "job", "deployment")));
        g_string_append(text,
                        any_of(random, KEYS("", "", "", "priority: 1, ", "priority: 2, ",
                                            "node: n-1, ", "node_selector: {a: b}, ",
                                            "pending_timeout: 15, ", "active_deadline: 3, ")));
        g_string_append_printf(text, "requests: {cpu: %d, ", g_rand_int_range(random, 0, 6));
        g_string_append_printf(
            text, "%s}}\n",
            any_of(random, KEYS("gpu: 0", "gpu: 1", "gpu: 2", "gpu: 0.4", "1g.10gb: 1",
                                "1g.10gb: 3", "2g.20gb: 1", "3g.40gb: 1", "3g.40gb: 2",
                                "4g.40gb: 1", "3g.40gb: 1, 2g.20gb: 2")));
    }
    return g_string_free(text, false);
}

static void check_figures(const struct pod_figures *pods)
{
    double sum_s = 0;

    for (enum cause cause = 0; cause < CAUSES; cause++) {
        assert_true(pods->by_cause_s[cause] >= 0);
        sum_s += pods->by_cause_s[cause];
    }
    assert_near(sum_s, pods->total_s, 1e-9);
    assert_int_equal(pods->started + pods->still_pending + pods->never_fit + pods->rejected +
                         pods->abandoned,
                     pods->submitted);
}

/* Each pod has one row, and the rows tell the same tale as the figures. */
static void check_log(const struct played *played, unsigned *states)
{
    g_auto(GStrv) rows = g_strsplit(played->log->str, "\n", -1);
    double waits_s = 0;
    uint64_t started = 0;

    assert_int_equal(g_strv_length(rows), PODS + 1);
    for (int pod = 0; pod < PODS; pod++) {
        g_auto(GStrv) cells = g_strsplit(rows[pod], ",", 11);
        enum pod_state state = 0;

        assert_string_equal(cells[2], phrase_printf("p%d", pod).text);
        while (!g_str_equal(pod_state_names[state], cells[6]))
            state++;
        states[state]++;
        started += *cells[4] != '\0';
        if (state != POD_NEVER_FIT && state != POD_REJECTED)
            waits_s += (*cells[4] || *cells[5] ? g_ascii_strtod(cells[*cells[4] ? 4 : 5], NULL)
                                               : (double)played->run->end_ms / 1000) -
                       g_ascii_strtod(cells[3], NULL);
        if (played->scenario->until_ms == NO_END &&
            (state == POD_RUNNING || state == POD_RESTARTING || state == POD_PENDING))
            fail_msg("left behind: %s", rows[pod]);
    }
    assert_int_equal(started, played->run->pods.started);
    assert_near(waits_s, played->run->pods.total_s, 1e-9);
}

static void check_run(const struct played *played, unsigned *states)
{
    check_figures(&played->run->pods);
    FOR_EACH_BREAKDOWN(breakdown)
        for (guint i = 0; i < played->run->by[breakdown]->len; i++)
            check_figures(&g_array_index(played->run->by[breakdown], struct pod_figures, i));
    check_log(played, states);
    states[POD_MOVED] += (unsigned)played->run->figures.moved;
    if (played->scenario->until_ms == NO_END)
        assert_near(played->run->gpu.allocation_at_end, 0, 0);
}

static void every_pod_is_accounted_for_and_nothing_is_left_held(void **state)
{
    const char *const *policies =
        KEYS("kube-default", "random", "best-fit", "kube-default+first-fit", "first-fit");
    unsigned states[POD_STATES] = {0};

    (void)state;
    for (guint32 seed = 1; seed <= SCENARIOS; seed++) {
        g_autofree char *scenario = random_scenario(seed, "team", 3);
        g_autoptr(Played) played = play_seed(scenario, policies[seed % 5], seed);

        check_run(played, states);
    }
    for (enum pod_state each = 0; each < POD_STATES; each++)
        if (!states[each])
            fail_msg("no pod was ever %s", pod_state_names[each]);
}

static void teams_divide_the_figures_and_change_none(void **state)
{
    g_autoptr(GRegex) team = g_regex_new(",t[0-9]$", G_REGEX_MULTILINE, 0, NULL);

    (void)state;
    for (guint32 seed = 1; seed <= SCENARIOS / 8; seed++) {
        g_autofree char *one_team = random_scenario(seed, "team", 1);
        g_autofree char *five_teams = random_scenario(seed, "team", 5);
        g_autoptr(Played) one = play_seed(one_team, "kube-default", seed);
        g_autoptr(Played) five = play_seed(five_teams, "kube-default", seed);
        g_autofree char *log = g_regex_replace(team, five->log->str, -1, 0, ",t0", 0, NULL);
        struct pod_figures sum = {0};

        assert_string_equal(log, one->log->str);
        for (guint i = 0; i < five->run->by[BY_TEAM]->len; i++) {
            const struct pod_figures *own =
                &g_array_index(five->run->by[BY_TEAM], struct pod_figures, i);

            sum.gpu_hours += own->gpu_hours;
            for (enum cause cause = 0; cause < CAUSES; cause++)
                sum.by_cause_s[cause] += own->by_cause_s[cause];
        }
        assert_near(sum.gpu_hours, figures_by(one, BY_TEAM, "t0")->gpu_hours, 1e-9);
        for (enum cause cause = 0; cause < CAUSES; cause++)
            assert_near(sum.by_cause_s[cause], one->run->pods.by_cause_s[cause], 1e-9);
    }
}

static void a_quota_that_is_never_short_changes_nothing(void **state)
{
    (void)state;
    for (guint32 seed = 1; seed <= SCENARIOS / 8; seed++) {
        g_autofree char *plain = random_scenario(seed, "team", 2);
        g_autofree char *limited =
            g_strconcat(plain, "quotas: {t0: {gpus: 999}, t1: {gpus: 999}}", NULL);
        g_autoptr(Played) without = play_seed(plain, "best-fit", seed);
        g_autoptr(Played) with = play_seed(limited, "best-fit", seed);

        assert_string_equal(with->log->str, without->log->str);
    }
}

/* Three queues in a cohort that counts only CPU, with two flavors that every node has. */
static void write_queues(guint32 seed)
{
    const char *kueue = "---\n{apiVersion: kueue.x-k8s.io/v1beta2, kind:";
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(
        text,
        "{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration, resources: "
        "{excludeResourcePrefixes: [nvidia.com]}, waitForPodsReady: {timeout: 6s, recoveryTimeout: "
        "3s, blockAdmission: %s, requeuingStrategy: {backoffBaseSeconds: 2}}%s}\n",
        seed % 5 ? "false" : "true",
        seed % 2 ? "" : ", fairSharing: {preemptionStrategies: [LessThanInitialShare]}");
    for (int i = 0; i < 2; i++)
        g_string_append_printf(text,
                               "%s ResourceFlavor, metadata: {name: f%d}, spec: {tolerations: "
                               "[{key: k%d, operator: Exists}]}}\n",
                               kueue, i, i);
    for (int i = 0; i < 3; i++)
        g_string_append_printf(
            text,
            "%s LocalQueue, metadata: {name: t%d, namespace: default}, spec: {clusterQueue: t%d}}\n"
            "%s ClusterQueue, metadata: {name: t%d}, spec: {cohortName: all, namespaceSelector: {},"
            " preemption: {reclaimWithinCohort: Any, withinClusterQueue: LowerPriority},"
            " resourceGroups: [{coveredResources: [cpu], flavors: [{name: f0, resources: [{name: "
            "cpu, nominalQuota: 7}]}, {name: f1, resources: [{name: cpu, nominalQuota: 2}]}]}]}}\n",
            kueue, i, i, kueue, i);
    write_file("queues.yaml", text->str);
}

static void every_pod_is_accounted_for_under_quotas_too(void **state)
{
    unsigned states[POD_STATES] = {0};
    double quota_s = 0;

    (void)state;
    for (guint32 seed = 1; seed <= SCENARIOS / 4; seed++) {
        bool is_short = seed % 4 == 0;
        g_autofree char *pods = random_scenario(seed, is_short ? "team" : "queue", 3);
        g_autofree char *scenario =
            g_strconcat(pods,
                        is_short ? "quotas: {t0: {gpus: 1}, t1: {gpus: 2, reclaim: true}, "
                                   "t2: {gpus: 5, reclaim: true}}"
                                 : "quotas: {file: queues.yaml}",
                        NULL);

        write_queues(seed);

        g_autoptr(Played) played =
            play_seed(scenario, seed % 2 ? "kube-default" : "best-fit", seed);

        check_run(played, states);
        quota_s += played->run->pods.by_cause_s[CAUSE_QUOTA];
    }
    assert_true(quota_s > 0);
}

/* Nothing overtakes it under fifo, so there it starts as early as it can. */
static void backfill_never_puts_off_the_first_pod_that_waits(void **state)
{
    (void)state;
    for (guint32 seed = 1; seed <= SCENARIOS * 3 / 20; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) text =
            g_string_new("cluster: [{count: 2, " H100
                         ", gpus: 2, mig: dynamic, cpu: 12}]\nworkload:\n- pods:\n");

        for (int pod = 0; pod < 40; pod++) {
            g_string_append_printf(text, "  - {name: p%d, at: %d, duration: %d, ", pod, pod,
                                   g_rand_int_range(random, 1, 60));
            g_string_append_printf(text, "requests: {cpu: 2, %s}}\n",
                                   any_of(random, KEYS("gpu: 2", "gpu: 1", "1g.10gb: 1",
                                                       "1g.10gb: 1", "2g.20gb: 1", "4g.40gb: 1")));
        }

        g_autofree char *in_order = g_strconcat(text->str, "queue: fifo", NULL);
        g_autoptr(Played) fifo = play(in_order, "best-fit");
        g_autoptr(Played) backfill =
            play(g_string_append(text, "queue: backfill")->str, "best-fit");
        int first = 0;

        while (g_ascii_strtod(logged(fifo, phrase_printf("p%d", first).text, "start"), NULL) ==
               first)
            first++;
        assert_logged(backfill, phrase_printf("p%d", first).text, "start",
                      logged(fifo, phrase_printf("p%d", first).text, "start"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pod_is_accounted_for_and_nothing_is_left_held),
        cmocka_unit_test(teams_divide_the_figures_and_change_none),
        cmocka_unit_test(a_quota_that_is_never_short_changes_nothing),
        cmocka_unit_test(every_pod_is_accounted_for_under_quotas_too),
        cmocka_unit_test(backfill_never_puts_off_the_first_pod_that_waits),
    };

    return RUN_WITH_FILES(tests);
}
