/* The engine against a naive one, on seeded random scenarios. The naive engine offers every waiting
 * pod to the policy after every start and finish, so no pod waits there while it fits; and it adds
 * up the figures and causes afresh from the whole cluster at each step. */
#include <string.h>

#include "migpolicy/scheduler.h"
#include "sim/compiled/compile.h"
#include "sim/compiled/compiled.h"
#include "sim/tests/naive_cause.h"
#include "sim/tests/peer_pods.h"
#include "sim/tests/playing.h"
#include "traces/workload/workload.h"

#define PODS 150
#define MOST_DEVICES 8

/* What kube-scheduler keeps of a waiting pod. */
struct naive_wait {
    int failures;
    int64_t failed_ms;
    int64_t stamp;  /* Orders failures, also within a millisecond. */
    int64_t window; /* The second in which its back-off ends, while that counts; else -1. */
};

struct naive {
    const struct scenario *scenario;
    const GArray *pods;
    struct compiled *compiled;
    struct mig_scheduler *scheduler;
    guint arrived;
    int64_t now_ms;
    int64_t start_ms[PODS];
    bool holding[PODS];
    struct mig_decision held[PODS];
    struct mig_device devices[PODS][MOST_DEVICES];
    struct naive_wait waits[PODS];
    guint order[PODS]; /* Of all that have arrived. */
    int64_t failures;
    bool is_woken;
    struct gpu_figures sums;
    double by_cause_s[CAUSES];
};

static const struct compiled_shape *naive_shape(const struct naive *naive, guint pod)
{
    return &naive->compiled->shapes[pod_at(naive->pods, pod)->shape];
}

static bool release_due(struct naive *naive)
{
    bool any = false;

    for (guint i = 0; i < naive->arrived; i++) {
        if (naive->holding[i] &&
            naive->start_ms[i] + pod_at(naive->pods, i)->duration_ms == naive->now_ms) {
            assert_int_equal(mig_cluster_release(naive->compiled->cluster,
                                                 &naive_shape(naive, i)->pod, &naive->held[i]),
                             MIG_OK);
            naive->holding[i] = false;
            any = naive->is_woken = true;
        }
    }
    return any;
}

static bool try_start(struct naive *naive, guint pod)
{
    struct mig_decision *held = &naive->held[pod];

    if (mig_scheduler_decide(naive->scheduler, &naive_shape(naive, pod)->pod, held) != MIG_OK)
        return false;
    held->devices =
        memcpy(naive->devices[pod], held->devices, held->device_count * sizeof *held->devices);
    assert_int_equal(
        mig_cluster_commit(naive->compiled->cluster, &naive_shape(naive, pod)->pod, held), MIG_OK);
    naive->start_ms[pod] = naive->now_ms;
    naive->holding[pod] = true;
    release_due(naive);
    return true;
}

static bool waits(const struct naive *naive, guint pod)
{
    return naive->start_ms[pod] < 0 && naive_shape(naive, pod)->can_run;
}

static bool comes_before(const struct naive *naive, guint a, guint b)
{
    int32_t priorities[] = {naive_shape(naive, a)->source->priority,
                            naive_shape(naive, b)->source->priority};

    if (naive->waits[a].window != naive->waits[b].window)
        return naive->waits[a].window < naive->waits[b].window;
    return priorities[0] != priorities[1] ? priorities[0] > priorities[1]
                                          : naive->waits[a].stamp < naive->waits[b].stamp;
}

static void sort_pods(struct naive *naive)
{
    for (guint i = 1; i < naive->arrived; i++) {
        guint pod = naive->order[i];
        guint at = i;

        for (; at && comes_before(naive, pod, naive->order[at - 1]); at--)
            naive->order[at] = naive->order[at - 1];
        naive->order[at] = pod;
    }
}

static void note_failure(struct naive *naive, guint pod)
{
    naive->waits[pod] =
        (struct naive_wait){naive->waits[pod].failures + 1, naive->now_ms, naive->failures++, -1};
}

static bool start_first_that_fits(struct naive *naive)
{
    for (guint i = 0; i < naive->arrived; i++) {
        if (!waits(naive, naive->order[i]))
            continue;
        if (try_start(naive, naive->order[i]))
            return true;
        if (naive->scenario->queue == QUEUE_fifo)
            return false;
    }
    return false;
}

static void wake_all(struct naive *naive)
{
    for (guint i = 0; i < naive->arrived; i++) {
        struct naive_wait *wait = &naive->waits[i];
        int64_t second =
            wait->failed_ms / 1000 + (wait->failures > 4 ? 10 : 1 << wait->failures >> 1);

        wait->window = waits(naive, i) && second >= naive->now_ms / 1000 ? second : -1;
    }
}

static void offer_all_waiting(struct naive *naive)
{
    do {
        bool is_round = naive->is_woken && naive->scenario->queue == QUEUE_kube_scheduler;

        naive->is_woken = false;
        if (is_round)
            wake_all(naive);
        sort_pods(naive);
        while (start_first_that_fits(naive))
            continue;
        for (guint i = 0; is_round && i < naive->arrived; i++)
            note_failure(naive, naive->order[i]);
    } while (naive->is_woken);
}

static void retry_long_parked(struct naive *naive)
{
    sort_pods(naive);
    for (guint i = 0; i < naive->arrived; i++)
        if (naive->now_ms - naive->waits[naive->order[i]].failed_ms > 300000)
            note_failure(naive, naive->order[i]);
}

static void take_arrival(struct naive *naive)
{
    guint pod = naive->arrived++;

    naive->order[pod] = pod;
    naive->start_ms[pod] = -1;
    note_failure(naive, pod);
    offer_all_waiting(naive);
}

static double useless_gpus(const struct mig_cluster *cluster, const struct mig_request *request,
                           uint32_t node)
{
    const struct mig_request_spec *spec = mig_request_spec(request);
    bool node_can = mig_devices_fit(cluster, request, node);
    double useless = 0;

    for (unsigned i = 0; i < mig_node_status(cluster, node)->gpu_count; i++) {
        const struct mig_gpu_status *gpu = mig_gpu_status(cluster, node, i);
        bool gpu_can = false;

        for (unsigned want = 0; want < spec->want_count; want++)
            gpu_can |= gpu->available &
                           mig_want_profiles(request, mig_node_status(cluster, node)->type, want) &&
                       gpu->share_room >= spec->wants[want].share;
        if (!node_can || !gpu_can)
            useless += 1 - (double)(gpu->held_units + gpu->stranded_units) / MIG_GPU_UNITS;
    }
    return useless;
}

static void add_up(struct naive *naive, double share_of_window)
{
    const struct mig_cluster *cluster = naive->compiled->cluster;
    double weight = share_of_window / mig_gpu_count(cluster);
    double useless = 0;
    double gpu_pods = 0;

    for (uint32_t node = 0; node < mig_node_count(cluster); node++) {
        for (unsigned i = 0; i < mig_node_status(cluster, node)->gpu_count; i++) {
            naive->sums.allocation +=
                weight * (double)mig_gpu_status(cluster, node, i)->held_units / MIG_GPU_UNITS;
            naive->sums.stranded +=
                weight * (double)mig_gpu_status(cluster, node, i)->stranded_units / MIG_GPU_UNITS;
        }
    }
    for (const struct compiled_shape *shape = naive->compiled->shapes;
         shape < naive->compiled->shapes + naive->compiled->shape_count; shape++) {
        if (!shape->pod_count || !mig_request_device_count(shape->pod.request))
            continue;
        gpu_pods += shape->pod_count;
        for (uint32_t node = 0; node < mig_node_count(cluster); node++)
            useless += shape->pod_count * useless_gpus(cluster, shape->pod.request, node);
    }
    naive->sums.fragmentation += weight * useless / gpu_pods;
}

static void add_up_causes(struct naive *naive)
{
    bool is_first = true;

    for (int priority = 2; priority >= 0; priority--) {
        for (guint i = 0; i < naive->arrived; i++) {
            if (naive->start_ms[i] >= 0 || !naive_shape(naive, i)->can_run ||
                naive_shape(naive, i)->source->priority != priority)
                continue;

            enum cause cause = naive_cause(naive->compiled, &naive_shape(naive, i)->pod);

            if (cause == CAUSE_QUEUE && (is_first || naive->scenario->queue != QUEUE_fifo))
                cause = CAUSE_POLICY;
            naive->by_cause_s[cause]++;
            is_first = false;
        }
    }
}

/* All times are whole seconds, so the naive clock simply ticks. */
static void run_naively(struct naive *naive, int64_t end_ms)
{
    int64_t first_ms = pod_at(naive->pods, 0)->arrival_ms;
    int64_t last_ms = pod_at(naive->pods, PODS - 1)->arrival_ms;

    for (naive->now_ms = first_ms; naive->now_ms <= end_ms; naive->now_ms += 1000) {
        if (release_due(naive))
            offer_all_waiting(naive);
        if (naive->scenario->queue == QUEUE_kube_scheduler && naive->now_ms % 30000 == 0)
            retry_long_parked(naive);
        while (naive->arrived < PODS &&
               pod_at(naive->pods, naive->arrived)->arrival_ms == naive->now_ms)
            take_arrival(naive);
        if (naive->now_ms < end_ms)
            add_up_causes(naive);
        if (naive->now_ms < last_ms)
            add_up(naive, 1000.0 / (double)(last_ms - first_ms));
    }
}

static char *random_scenario(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GString *text = g_string_new(KEYS("queue: fifo\n", "", "queue: kube-scheduler\n")[seed % 3]);

    g_string_append(text, "preemption: false\nspeed: false\ncluster:\n- {name: n, count: 2, " H100
                          ", gpus: 2, mig: dynamic, cpu: 12, memory: 12}\n");
    for (int group = g_rand_int_range(random, 0, 4); group > 0; group--) {
        g_string_append_printf(text, "- {name: g%d, " H100 ", gpus: 2, ", group);
        g_string_append_printf(text, "%s, ",
                               any_of(random, KEYS("mig: off", "mig: dynamic",
                                                   "mig: [off, {3g.40gb: 1, 1g.10gb: 2}]")));
        g_string_append_printf(
            text, "%s}\n",
            any_of(random, KEYS("cpu: 9", "pods: 3", "labels: {a: b}",
                                "plugin_config: {sharing: {timeSlicing: {resources: [{name: gpu, "
                                "replicas: 2}, {name: 3g.40gb, replicas: 3}]}}}")));
    }
    g_string_append(text, "workload:\n- pods:\n");
    for (int pod = 0; pod < PODS; pod++) {
        g_string_append_printf(text, "  - {name: p%d, at: %d, ", pod,
                               g_rand_int_range(random, 0, 60));
        g_string_append_printf(text, "duration: %d, ", g_rand_int_range(random, 0, 12));
        g_string_append_printf(
            text, "%s, ",
            any_of(random, KEYS("priority: 0", "priority: 0", "priority: 0", "priority: 1",
                                "priority: 2", "node: n-1", "node_selector: {a: b}")));
        g_string_append_printf(text, "requests: {cpu: %d, ", g_rand_int_range(random, 0, 6));
        g_string_append_printf(text, "memory: %d, ", g_rand_int_range(random, 0, 6));
        g_string_append_printf(
            text, "%s}}\n",
            any_of(random, KEYS("gpu: 0", "gpu: 1", "gpu: 2", "gpu: 0.4", "gpu: 0.7", "1g.10gb: 1",
                                "1g.10gb: 3", "2g.20gb: 1", "3g.40gb: 1", "3g.40gb: 2",
                                "4g.40gb: 1", "3g.40gb: 1, 2g.20gb: 2", "gpu: 0.4, 1g.10gb: 1")));
    }
    return g_string_free(text, false);
}

static void check_against_naive(guint32 seed, struct played *played)
{
    const struct policy_choice *policy =
        &g_array_index(played->scenario->policies, struct policy_choice, 0);
    g_autoptr(GArray) pods = workload_pods(played->scenario->workload, seed, NULL);
    g_autoptr(Compiled) compiled = compiled_create(played->scenario, pods, NULL);
    g_autofree struct naive *naive = g_new0(struct naive, 1);

    naive->scenario = played->scenario;
    naive->pods = pods;
    naive->compiled = compiled;
    assert_int_equal(
        mig_scheduler_create(compiled->cluster,
                             &(struct mig_scheduler_spec){.placement = policy->placement,
                                                          .allocation = policy->allocation,
                                                          .seed = seed},
                             &naive->scheduler),
        MIG_OK);
    run_naively(naive, played->run->end_ms);
    for (guint i = 0; i < PODS; i++) {
        g_autofree char *expected =
            naive->start_ms[i] < 0
                ? g_strdup("-")
                : g_strdup_printf("%d %s", (int)(naive->start_ms[i] / 1000),
                                  mig_node_spec(compiled->cluster, naive->held[i].node)->name);

        assert_logged(played, pod_at(pods, i)->name,
                      naive->start_ms[i] < 0 ? "start" : "start node", expected);
        assert_false(naive->holding[i]);
    }
    assert_near(played->run->gpu.allocation, naive->sums.allocation, 1e-12);
    assert_near(played->run->gpu.stranded, naive->sums.stranded, 1e-12);
    assert_near(played->run->gpu.fragmentation, naive->sums.fragmentation, 1e-12);
    for (enum cause cause = 0; cause < CAUSES; cause++)
        if (played->run->pods.by_cause_s[cause] != naive->by_cause_s[cause])
            fail_msg("seed %u: %s is %g s, and not %g s", seed, cause_names[cause],
                     played->run->pods.by_cause_s[cause], naive->by_cause_s[cause]);
    mig_scheduler_destroy(naive->scheduler);
}

static void the_engine_equals_a_naive_one(void **state)
{
    const char *const *policies =
        KEYS("random", "first-fit", "best-fit", "replica-aware", "random+replica-aware");
    uint64_t waited = 0;
    double by_cause_s[CAUSES] = {0};

    (void)state;
    for (guint32 seed = 1; seed <= 45; seed++) {
        g_autofree char *plain = random_scenario(seed);
        /* An event that changes nothing takes the run down the engine's other path. */
        g_autofree char *scenario =
            g_strconcat(plain, seed % 2 ? "" : "events: [{at: 0, do: recover, nodes: all}]", NULL);
        g_autoptr(Played) played = play_seed(scenario, policies[seed % 5], seed);
        const struct pod_figures *pods = &played->run->pods;

        check_against_naive(seed, played);
        assert_int_equal(pods->started + pods->still_pending + pods->never_fit, PODS);
        waited += pods->waited;
        for (enum cause cause = 0; cause < CAUSES; cause++)
            by_cause_s[cause] += pods->by_cause_s[cause];
    }
    assert_true(waited > 45 * PODS / 4);
    for (enum cause cause = OBSTACLES; cause < CAUSES; cause++)
        assert_true(by_cause_s[cause] > 0);
}

static void it_does_so_among_peers_too(void **state)
{
    double constrained_s = 0;

    (void)state;
    for (guint32 seed = 1; seed <= 16; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) text =
            g_string_new(KEYS("queue: fifo\n", "", "queue: kube-scheduler\n", "")[seed % 4]);

        g_string_append(text, "preemption: false\ncluster:\n"
                              "- {name: n, count: 3, " H100 ", gpus: 2, labels: {zone: a}}\n"
                              "- {name: m, count: 2, " H100 ", gpus: 2, labels: {zone: b}}\n"
                              "- {name: o, " H100 ", gpus: 2}\nworkload:\n");
        for (int pod = 0; pod < PODS; pod++)
            append_random_peer_pod(text, random, pod, NULL);

        g_autoptr(Played) played =
            play_seed(text->str, KEYS("random", "first-fit", "best-fit")[seed % 3], seed);

        check_against_naive(seed, played);
        constrained_s += played->run->pods.by_cause_s[CAUSE_CONSTRAINTS];
    }
    assert_true(constrained_s > 1000);
}

/* Gaps between finishes run from none to many times the five minutes that a pod stays parked. */
static void and_with_the_back_off_of_kube_scheduler(void **state)
{
    (void)state;
    for (guint32 seed = 1; seed <= 8; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) text =
            g_string_new("queue: kube-scheduler\npreemption: false\ncluster: [{gpu: T4, gpus: 4}]\n"
                         "workload:\n- pods:\n");
        int arrivals_s = seed > 6 ? 1500 : 100 * (int)seed;

        for (int pod = 0; pod < PODS; pod++) {
            bool is_long = seed > 6 && pod < 3;
            int at_s = is_long ? 500 * pod : g_rand_int_range(random, 0, arrivals_s);
            int duration_s = g_rand_int_range(random, 0, 14) + 50 * is_long * (7 + 3 * pod);

            g_string_append_printf(text, "  - {name: p%d, at: %d, duration: %d, ", pod, at_s,
                                   duration_s);
            g_string_append_printf(text, "priority: %d, ",
                                   seed % 2 ? 0 : g_rand_int_range(random, 0, 3));
            g_string_append_printf(text, "requests: {gpu: %d}}\n",
                                   is_long ? 4 : g_rand_int_range(random, 1, 5));
        }

        g_autoptr(Played) played = play_seed(text->str, "first-fit", seed);

        check_against_naive(seed, played);
    }
}

static uint32_t place_once_node_0_is_empty(struct mig_context *context, const struct mig_pod *pod)
{
    return mig_node_status(mig_context_cluster(context), 0)->held_units
               ? MIG_NO_NODE
               : mig_next_fit(context, pod, 0);
}

static bool choose_gpu_0(struct mig_context *context, const struct mig_pod *pod,
                         struct mig_decision *decision)
{
    (void)context, (void)pod;
    decision->node = 0;
    decision->devices[decision->device_count++] = (struct mig_device){.profile = MIG_WHOLE_GPU};
    return true;
}

/* The pod log, or the error. */
static char *run_with(const struct mig_policy *policy)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Scenario) scenario = scenario_load(
        write_file(
            "s.yaml",
            "cluster: [{name: t4, gpu: T4}, {name: l4, gpu: L4}]\nworkload: [{pods: ["
            "{name: a, duration: 5, requests: {gpu: 1}}, {name: b, at: 1, gpu_spec: 'T4|L4', "
            "node_selector: {kubernetes.io/hostname: l4-0}, requests: {gpu: 1}}]}]"),
        NULL, NULL);
    g_autoptr(GArray) pods = workload_pods(scenario->workload, 1, NULL);
    GString *log = g_string_new(NULL);
    struct run_result result;

    if (!replay_run(&(struct replay){.scenario = scenario,
                                     .pods = pods,
                                     .policy = &(struct policy_choice){.name = policy->name,
                                                                       .placement = policy,
                                                                       .allocation = policy},
                                     .pod_log = log},
                    &result, &error))
        g_string_assign(log, error->message);
    run_result_clear(&result);
    return g_string_free(log, false);
}

static void a_declined_pod_is_offered_again_after_any_finish(void **state)
{
    g_autofree char *log = run_with(&(struct mig_policy){
        .abi = MIG_POLICY_ABI, .name = "shy", .place = place_once_node_0_is_empty});

    (void)state;
    assert_contains(log, "b,1,5,,running,l4-0");
}

static void an_illegal_decision_stops_the_run(void **state)
{
    g_autofree char *message = run_with(
        &(struct mig_policy){.abi = MIG_POLICY_ABI, .name = "rash", .choose = choose_gpu_0});

    (void)state;
    assert_contains(message, "policy rash, pod \"b\" at 1 s: illegal decision");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_engine_equals_a_naive_one),
        cmocka_unit_test(it_does_so_among_peers_too),
        cmocka_unit_test(and_with_the_back_off_of_kube_scheduler),
        cmocka_unit_test(a_declined_pod_is_offered_again_after_any_finish),
        cmocka_unit_test(an_illegal_decision_stops_the_run),
    };

    return RUN_WITH_FILES(tests);
}
