#include "sim/queue_growth.h"

#include <math.h>

#define CHECKPOINTS 10
#define SMALLEST_QUEUE 5
#define NEAR_PEAK 0.8

/* The queue of one request, or of all, just before each tenth of the time of arrivals. */
struct trend {
    int64_t lengths[CHECKPOINTS + 1];
    uint64_t arrivals;
};

static int64_t checkpoint_ms(const int64_t span_ms[2], unsigned checkpoint)
{
    return span_ms[0] + (span_ms[1] - span_ms[0]) * checkpoint / CHECKPOINTS;
}

/* One trend per request, and then one of all. */
static struct trend *measure_trends(const struct history *history, const int64_t span_ms[2])
{
    const struct testbed *testbed = history->testbed;
    struct trend *trends = g_new0(struct trend, testbed->request_count + 1);
    struct trend *all = &trends[testbed->request_count];

    for (uint32_t i = 0; i < history->submitted; i++) {
        const struct pod *pod = pod_at(history->pods, i);
        struct trend *trend = &trends[mig_request_id(testbed->shapes[pod->shape].pod.request)];
        int64_t left_ms =
            history_state(history, i) == POD_PENDING ? INT64_MAX : history->start_ms[i];

        trend->arrivals++;
        all->arrivals++;
        for (unsigned at = 1; left_ms > pod->arrival_ms && at <= CHECKPOINTS; at++) {
            bool waits = pod->arrival_ms < checkpoint_ms(span_ms, at) &&
                         left_ms >= checkpoint_ms(span_ms, at);

            trend->lengths[at] += waits;
            all->lengths[at] += waits;
        }
    }
    return trends;
}

static int64_t rise(const struct trend *trend)
{
    return trend->lengths[CHECKPOINTS] - trend->lengths[CHECKPOINTS / 2];
}

static bool is_rising(const struct trend *trend)
{
    int64_t last = trend->lengths[CHECKPOINTS];

    for (unsigned at = 1; at < CHECKPOINTS; at++)
        if ((double)last < NEAR_PEAK * (double)trend->lengths[at])
            return false;
    return last >= SMALLEST_QUEUE && rise(trend) > 0;
}

/* A queue in balance wanders by about the square root of its arrivals. */
static bool rises_beyond_chance(const struct trend *trend)
{
    return is_rising(trend) &&
           (double)rise(trend) >= fmax(SMALLEST_QUEUE, sqrt((double)trend->arrivals));
}

/* The GPUs' worth that the request holds on a node that can serve it. */
static double gpus_held(const struct mig_cluster *cluster, const struct mig_request *request,
                        uint32_t node)
{
    const struct mig_request_spec *spec = mig_request_spec(request);
    const struct mig_model *model = mig_node_spec(cluster, node)->model;
    const struct mig_node_status *status = mig_node_status(cluster, node);
    double gpus = 0;

    for (unsigned i = 0; i < spec->want_count; i++) {
        unsigned profile = (unsigned)__builtin_ctz(mig_want_profiles(request, status->type, i) &
                                                   status->available);

        if (spec->wants[i].share)
            gpus += (double)spec->wants[i].share / MIG_FULL_SHARE;
        else
            gpus += (double)spec->wants[i].count / mig_node_replicas(cluster, node, profile) *
                    (profile == MIG_WHOLE_GPU
                         ? 1
                         : (double)model->profiles[profile].memory_slices / model->memory_slices);
    }
    return gpus;
}

/* Mark the nodes that could serve the requests whose queues rise, and count their GPUs. */
static uint64_t mark_contended_nodes(const struct testbed *empty, const struct mig_pod *probes,
                                     const struct trend *trends, bool *contended)
{
    const struct trend *worst = trends;
    uint64_t gpus = 0;

    for (uint32_t i = 0; i < empty->request_count; i++)
        worst = rise(&trends[i]) > rise(worst) ? &trends[i] : worst;
    for (uint32_t i = 0; i < empty->request_count; i++) {
        if (!probes[i].request || (&trends[i] != worst && !rises_beyond_chance(&trends[i])))
            continue;
        for (uint32_t node = mig_cluster_next_fit(empty->cluster, &probes[i], 0);
             node != MIG_NO_NODE;
             node = mig_cluster_next_fit(empty->cluster, &probes[i], node + 1)) {
            gpus += contended[node] ? 0 : mig_node_status(empty->cluster, node)->gpu_count;
            contended[node] = true;
        }
    }
    return gpus;
}

/* What the request holds if it can run on contended nodes only; else 0. */
static double confined_gpus(const struct mig_cluster *cluster, const struct mig_pod *probe,
                            const bool *contended)
{
    uint32_t first = probe->request ? mig_cluster_next_fit(cluster, probe, 0) : MIG_NO_NODE;

    for (uint32_t node = first; node != MIG_NO_NODE;
         node = mig_cluster_next_fit(cluster, probe, node + 1))
        if (!contended[node])
            return 0;
    return first == MIG_NO_NODE ? 0 : gpus_held(cluster, probe->request, first);
}

static void measure_load(const struct history *history, const struct testbed *empty,
                         const struct trend *trends, const int64_t span_ms[2],
                         struct queue_growth *growth)
{
    g_autofree struct mig_pod *probes = g_new0(struct mig_pod, empty->request_count + 1);
    g_autofree double *run_ms = g_new0(double, empty->request_count + 1);
    g_autofree double *late_run_ms = g_new0(double, empty->request_count + 1);
    g_autofree bool *contended = g_new0(bool, mig_node_count(empty->cluster));
    int64_t late_from_ms = checkpoint_ms(span_ms, CHECKPOINTS - 1);

    for (uint32_t i = 0; i < history->submitted; i++) {
        const struct pod *pod = pod_at(history->pods, i);
        const struct compiled_shape *shape = &empty->shapes[pod->shape];
        uint32_t id = mig_request_id(shape->pod.request);

        if (!shape->can_run)
            continue;
        probes[id].request = shape->pod.request;

        int64_t duration_ms =
            pod->duration_ms == RUNS_TO_THE_END ? span_ms[1] - pod->arrival_ms : pod->duration_ms;

        run_ms[id] += (double)duration_ms;
        late_run_ms[id] += pod->arrival_ms >= late_from_ms ? (double)duration_ms : 0;
    }
    growth->gpu_count = mark_contended_nodes(empty, probes, trends, contended);
    for (uint32_t i = 0; growth->gpu_count && i < empty->request_count; i++) {
        double share =
            confined_gpus(empty->cluster, &probes[i], contended) / (double)growth->gpu_count;

        growth->load += share * run_ms[i] / (double)(span_ms[1] - span_ms[0]);
        growth->late_load += share * late_run_ms[i] / (double)(span_ms[1] - late_from_ms);
    }
}

struct queue_growth queue_growth_judge(const struct history *history, const struct testbed *empty)
{
    const int64_t span_ms[2] = {pod_at(history->pods, 0)->arrival_ms,
                                pod_at(history->pods, history->submitted - 1)->arrival_ms};
    g_autofree struct trend *trends = measure_trends(history, span_ms);
    const struct trend *all = &trends[empty->request_count];
    struct queue_growth growth = {.waiting = (uint64_t)all->lengths[CHECKPOINTS]};

    for (const struct trend *trend = trends; trend <= all; trend++)
        growth.growing |= rises_beyond_chance(trend);
    if (growth.growing || is_rising(all))
        measure_load(history, empty, trends, span_ms, &growth);
    growth.growing |= growth.load > 1;
    return growth;
}
