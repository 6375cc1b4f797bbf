#include "sim/figures/queue_growth.h"

#include <math.h>

#include "sim/figures/offered_load.h"
#include "traces/model/node.h"

#define CHECKPOINTS 10
#define SMALLEST_QUEUE 5
#define NEAR_PEAK 0.8
#define PASSING_LOAD 0.5
#define PODS_PER_STRAGGLER 50
#define NOTICE_MS 60000 /* An autoscaler has asked for a node by then. */
#define LEAST_TAIL 0.05 /* Of the time of arrivals. */

/* The queue of one request, or of all, just before each tenth of the time of arrivals. Overloaded
 * shared GPUs build up a backlog with no queue, so pods that would have finished alone count too.
 */
struct trend {
    int64_t lengths[CHECKPOINTS + 1];
    int64_t late[CHECKPOINTS + 1]; /* So many of them. */
    uint64_t arrivals;
};

static int64_t checkpoint_ms(const int64_t span_ms[2], unsigned checkpoint)
{
    return span_ms[0] + (span_ms[1] - span_ms[0]) * checkpoint / CHECKPOINTS;
}

static bool is_late_at(const struct outcomes *outcomes, uint32_t pod, int64_t at_ms)
{
    return outcomes->of_pod[pod].is_uneven && outcomes->uneven[pod].late_ms < at_ms &&
           outcomes->uneven[pod].end_ms >= at_ms;
}

/* The longest that a pod waits if an autoscaler gets it a node; 0 without one. */
static int64_t scale_up_ms(const GArray *groups)
{
    int64_t longest_ms = 0;

    for (guint i = 0; i < groups->len; i++) {
        const struct autoscaling *rules = g_array_index(groups, struct node_group, i).autoscale;

        if (rules && rules->min < rules->max)
            longest_ms = MAX(longest_ms, NOTICE_MS + rules->scale_up_delay_ms + rules->startup_ms);
    }
    return longest_ms;
}

/* One trend per request, and then one of all. */
static struct trend *measure_trends(const struct outcomes *outcomes, const int64_t span_ms[2])
{
    const struct compiled *compiled = outcomes->compiled;
    struct trend *trends = g_new0(struct trend, compiled->request_count + 1);
    struct trend *all = &trends[compiled->request_count];
    int64_t usual_ms = scale_up_ms(outcomes->scenario->loader->groups);

    for (uint32_t i = 0; i < outcomes->submitted; i++) {
        const struct pod *pod = pod_at(outcomes->pods, i);
        struct trend *trend =
            &trends[mig_request_id(mig_request_base(compiled->shapes[pod->shape].pod.request))];
        int64_t left_ms = outcomes_has_wait(outcomes, i) ? outcomes->wait_end_ms[i] : 0;

        trend->arrivals++;
        all->arrivals++;
        for (unsigned at = 1; left_ms > pod->arrival_ms + usual_ms && at <= CHECKPOINTS; at++) {
            bool waits = pod->arrival_ms < checkpoint_ms(span_ms, at) &&
                         left_ms >= checkpoint_ms(span_ms, at);

            trend->lengths[at] += waits;
            all->lengths[at] += waits;
        }
        for (unsigned at = 1; outcomes->of_pod[i].is_uneven && at <= CHECKPOINTS; at++) {
            bool is_late = is_late_at(outcomes, i, checkpoint_ms(span_ms, at));

            trend->lengths[at] += is_late;
            trend->late[at] += is_late;
            all->lengths[at] += is_late;
            all->late[at] += is_late;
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

/* A queue in balance wanders by about the square root of its arrivals. Late pods prove nothing
 * without an overload: a policy that packs fills one GPU with them before it takes the next. */
static bool rises_beyond_chance(const struct trend *trend)
{
    int64_t waiting = rise(trend) - trend->late[CHECKPOINTS] + trend->late[CHECKPOINTS / 2];

    return is_rising(trend) &&
           (double)waiting >= fmax(SMALLEST_QUEUE, sqrt((double)trend->arrivals));
}

/* Mark the nodes that could serve the pods which wait in a rising queue, and count them. */
static uint64_t mark_contended_nodes(const struct outcomes *outcomes, const struct compiled *empty,
                                     const struct trend *trends, int64_t last_ms, bool *contended)
{
    g_autofree bool *marked = g_new0(bool, empty->request_count + 1);
    const struct trend *worst = trends;
    uint64_t count = 0;

    for (uint32_t i = 0; i < empty->request_count; i++)
        worst = rise(&trends[i]) > rise(worst) ? &trends[i] : worst;
    for (uint32_t i = 0; i < outcomes->submitted; i++) {
        struct mig_pod probe =
            mig_pod_without_peers(empty->shapes[pod_at(outcomes->pods, i)->shape].pod);
        uint32_t id = mig_request_id(probe.request);

        if (marked[id] ||
            (outcomes->wait_end_ms[i] < last_ms && !is_late_at(outcomes, i, last_ms)) ||
            !outcomes_has_wait(outcomes, i) ||
            (&trends[id] != worst && !rises_beyond_chance(&trends[id])))
            continue;
        marked[id] = !probe.bound;
        probe.cpu_milli = probe.memory_bytes = 0;
        for (uint32_t node = mig_cluster_next_fit(empty->cluster, &probe, 0); node != MIG_NO_NODE;
             node = mig_cluster_next_fit(empty->cluster, &probe, node + 1)) {
            count += !contended[node];
            contended[node] = true;
        }
    }
    return count;
}

/* The queue of the pods that could use one of those nodes. What waits for others is no sign that
 * these are overloaded. */
static struct trend trend_on(const struct compiled *empty, const struct trend *trends,
                             const bool *contended)
{
    g_autofree bool *is_added = g_new0(bool, empty->request_count + 1);
    struct trend sum = {0};

    for (uint32_t i = 0; i < empty->shape_count; i++) {
        if (!empty->shapes[i].can_run)
            continue;

        struct mig_pod probe = mig_pod_without_peers(empty->shapes[i].pod);
        uint32_t id = mig_request_id(probe.request);
        uint32_t node = 0;

        probe.cpu_milli = probe.memory_bytes = 0;
        while (!is_added[id] &&
               (node = mig_cluster_next_fit(empty->cluster, &probe, node)) != MIG_NO_NODE &&
               !contended[node])
            node++;
        for (unsigned at = 1; !is_added[id] && node != MIG_NO_NODE && at <= CHECKPOINTS; at++)
            sum.lengths[at] += trends[id].lengths[at];
        is_added[id] |= node != MIG_NO_NODE || !probe.bound;
    }
    return sum;
}

static bool is_mostly_faults(const struct outcomes *outcomes)
{
    double lead_ms = 0;

    for (uint32_t i = 0; i < outcomes->compiled->categories->len; i++)
        for (enum cause cause = 0; cause < CAUSES; cause++)
            lead_ms += (cause < OBSTACLES && cause != CAUSE_QUOTA ? 1 : -1) *
                       ((const struct category *)outcomes->compiled->categories->pdata[i])
                           ->waits.ms[cause];
    return lead_ms > 0;
}

static struct queue_growth judge_at_last_arrival(const struct outcomes *outcomes,
                                                 const struct compiled *empty, int64_t first_ms)
{
    const int64_t span_ms[2] = {first_ms,
                                pod_at(outcomes->pods, outcomes->submitted - 1)->arrival_ms};
    g_autofree struct trend *trends = measure_trends(outcomes, span_ms);
    const struct trend *all = &trends[empty->request_count];
    struct queue_growth growth = {.waiting = (uint64_t)all->lengths[CHECKPOINTS],
                                  .late = (uint64_t)all->late[CHECKPOINTS]};

    for (const struct trend *trend = trends; trend <= all; trend++)
        growth.growing |= rises_beyond_chance(trend);
    if (!growth.growing && !is_rising(all))
        return growth;

    g_autofree bool *contended = g_new0(bool, mig_node_count(empty->cluster));

    growth.node_count = mark_contended_nodes(outcomes, empty, trends, span_ms[1], contended);

    struct offered_load overall = offered_load_measure(outcomes, empty, contended, span_ms[0]);

    growth.load = overall.load;
    growth.scarcest = overall.of;
    growth.late_load =
        offered_load_measure(outcomes, empty, contended, checkpoint_ms(span_ms, CHECKPOINTS - 1))
            .load;

    struct trend there = trend_on(empty, trends, contended);

    /* A last small burst on an idle cluster is no trend, and nor is a passing fault. */
    growth.growing =
        (growth.load > 1 && (growth.growing || is_rising(&there))) ||
        (growth.growing && !(is_mostly_faults(outcomes) && growth.late_load < PASSING_LOAD) &&
         (all->lengths[CHECKPOINTS - 1] || growth.late_load > 1));
    return growth;
}

struct queue_growth queue_growth_judge(const struct outcomes *outcomes,
                                       const struct compiled *empty, struct strays strays)
{
    struct outcomes bulk = *outcomes;
    int64_t first_ms = pod_at(outcomes->pods, strays.early)->arrival_ms;

    bulk.submitted -= strays.late;

    struct queue_growth growth = judge_at_last_arrival(&bulk, empty, first_ms);
    int64_t last_ms = pod_at(outcomes->pods, bulk.submitted - 1)->arrival_ms;

    if (growth.growing || bulk.submitted < PODS_PER_STRAGGLER)
        return growth;
    /* Stragglers too near to be strays would still give an overloaded cluster time to catch up. */
    bulk.submitted -= bulk.submitted / PODS_PER_STRAGGLER;
    if ((double)(last_ms - pod_at(outcomes->pods, bulk.submitted - 1)->arrival_ms) <=
        LEAST_TAIL * (double)(last_ms - first_ms))
        return growth;

    struct queue_growth earlier = judge_at_last_arrival(&bulk, empty, first_ms);

    return earlier.growing && earlier.load > 1 ? earlier : growth;
}
