#include "sim/engine/outlook.h"

#include "migpolicy/health.h"
#include "migpolicy/supply.h"
#include "sim/fragmentation.h"

/* What is summed over the nodes. Three more follow for each want. */
enum {
    WITH_DEVICES,
    BY_SIZE,
    FREE_UNITS,
    FIRST_WANT
};

/* How many pods a node has the devices and slots for. */
struct offer {
    int64_t cpu_milli;
    int64_t memory_bytes;
    uint32_t now;
    uint32_t but_for_obstacle;
    uint32_t elsewhere;
    enum cause obstacle;
};

struct outlook {
    struct testbed *testbed;
    struct mig_pod pod;
    const struct mig_request_spec *spec;
    const enum cause *obstacles;
    int64_t units; /* The weight of one pod's devices. */
    struct offer *offers;
    /* An offer that is large enough for every lone pod is counted once for all of them. The others
     * are tight, unless they are too small for any. */
    struct asker smallest;
    struct asker largest;
    GPtrArray *askers[2]; /* Lone pods, and parts of gangs. */
    uint32_t tight_offers;
    bool is_settled;
    enum cause common_cause;
    size_t width;
    int64_t *amounts; /* [node][width] */
    int64_t totals[FIRST_WANT + 3 * MIG_MAX_WANTS];
};

struct outlook *outlook_create(struct testbed *testbed, const struct mig_pod *pod,
                               const enum cause *obstacles)
{
    struct outlook *outlook = g_new(struct outlook, 1);
    size_t nodes = mig_node_count(testbed->cluster);
    size_t width = FIRST_WANT + 3 * mig_request_spec(pod->request)->want_count;

    *outlook = (struct outlook){
        .testbed = testbed,
        .pod = *pod,
        .spec = mig_request_spec(pod->request),
        .obstacles = obstacles,
        .units = mig_request_units(testbed->cluster, pod->request),
        .smallest = {.cpu_milli = INT64_MAX, .memory_bytes = INT64_MAX, .together = 1},
        .largest = {.together = 1},
        .askers = {g_ptr_array_new(), g_ptr_array_new()},
        .offers = g_new0(struct offer, nodes),
        .width = width,
        .amounts = g_new0(int64_t, nodes * width)};
    for (const struct compiled_shape *shape = testbed->shapes;
         shape < testbed->shapes + testbed->shape_count; shape++) {
        if (shape->pod.request != pod->request)
            continue;
        outlook->smallest.cpu_milli = MIN(outlook->smallest.cpu_milli, shape->pod.cpu_milli);
        outlook->smallest.memory_bytes =
            MIN(outlook->smallest.memory_bytes, shape->pod.memory_bytes);
        outlook->largest.cpu_milli = MAX(outlook->largest.cpu_milli, shape->pod.cpu_milli);
        outlook->largest.memory_bytes = MAX(outlook->largest.memory_bytes, shape->pod.memory_bytes);
    }
    return outlook;
}

void outlook_destroy(struct outlook *outlook)
{
    if (!outlook)
        return;
    g_ptr_array_unref(outlook->askers[0]);
    g_ptr_array_unref(outlook->askers[1]);
    g_free(outlook->offers);
    g_free(outlook->amounts);
    g_free(outlook);
}

static bool is_enough_for(const struct offer *offer, const struct asker *asker)
{
    return (offer->now | offer->but_for_obstacle | offer->elsewhere) &&
           asker->cpu_milli <= offer->cpu_milli && asker->memory_bytes <= offer->memory_bytes;
}

static bool is_tight(const struct outlook *outlook, const struct offer *offer)
{
    return is_enough_for(offer, &outlook->smallest) && !is_enough_for(offer, &outlook->largest);
}

static void count_offer(struct asker *asker, const struct offer *offer, int64_t sign)
{
    int64_t most = asker->together;

    if (!is_enough_for(offer, asker))
        return;
    if (most > 1 && asker->cpu_milli)
        most = MIN(most, offer->cpu_milli / asker->cpu_milli);
    if (most > 1 && asker->memory_bytes)
        most = MIN(most, offer->memory_bytes / asker->memory_bytes);
    asker->fit_now += sign * MIN(most, offer->now);
    asker->fit_elsewhere += sign * MIN(most, offer->elsewhere);
    if (offer->but_for_obstacle)
        asker->fit_but_for[offer->obstacle] +=
            sign * (MIN(most, offer->but_for_obstacle) - MIN(most, offer->now));
}

static inline void count_for_askers(struct outlook *outlook, const struct offer *offer, int sign)
{
    if (!is_enough_for(offer, &outlook->smallest))
        return;

    bool tight = is_tight(outlook, offer);

    outlook->tight_offers += tight ? (uint32_t)sign : 0;
    count_offer(&outlook->largest, offer, sign);
    for (size_t list = !tight; list < 2; list++)
        for (guint i = 0; i < outlook->askers[list]->len; i++)
            count_offer(outlook->askers[list]->pdata[i], offer, sign);
}

/* False if the node is of no use now, and then `supply` is not to be counted. */
static bool look_at(const struct outlook *outlook, uint32_t node, struct offer *offer,
                    struct mig_supply *supply)
{
    const struct mig_cluster *cluster = outlook->testbed->cluster;
    const struct mig_request *request = outlook->pod.request;
    const struct mig_node_status *status = mig_node_status(cluster, node);

    *offer = (struct offer){status->cpu_free_milli, status->memory_free_bytes,
                            .obstacle = outlook->obstacles[node]};
    if (!mig_request_permits(request, node) || (outlook->pod.bound && outlook->pod.node != node)) {
        if (mig_node_service(cluster, node) == MIG_IN_SERVICE) {
            mig_node_supply(cluster, testbed_unconstrained(outlook->testbed, request), node,
                            supply);
            offer->elsewhere = MIN(supply->pods, supply->room);
        }
        return false;
    }
    mig_node_supply(cluster, request, node, supply);
    if (offer->obstacle != NO_CAUSE)
        offer->but_for_obstacle = MIN(supply->pods_if_repaired, supply->room);
    if (!mig_request_allows(request, node))
        return false;
    offer->now = MIN(supply->pods, supply->room);
    return true;
}

static void set_amount(struct outlook *outlook, int64_t *amounts, size_t at, int64_t amount)
{
    outlook->totals[at] += amount - amounts[at];
    amounts[at] = amount;
}

void outlook_refresh(struct outlook *outlook, uint32_t node)
{
    int64_t *amounts = &outlook->amounts[node * outlook->width];
    struct offer *offer = &outlook->offers[node];
    struct mig_supply supply;

    outlook->is_settled = false;
    count_for_askers(outlook, offer, -1);
    if (!look_at(outlook, node, offer, &supply))
        supply = (struct mig_supply){0};
    count_for_askers(outlook, offer, 1);
    set_amount(outlook, amounts, WITH_DEVICES, supply.pods);
    set_amount(outlook, amounts, BY_SIZE, supply.pods_by_size);
    set_amount(outlook, amounts, FREE_UNITS, supply.free_units);
    for (size_t want = 0, at = FIRST_WANT; at < outlook->width; want++) {
        set_amount(outlook, amounts, at++, supply.wants[want].by_memory);
        set_amount(outlook, amounts, at++, supply.wants[want].by_compute);
        set_amount(outlook, amounts, at++, supply.wants[want].as_other_profiles);
    }
}

void outlook_add(struct outlook *outlook, struct asker *asker)
{
    bool is_lone = asker->together == 1;
    GPtrArray *list = outlook->askers[!is_lone];

    *asker = (struct asker){asker->cpu_milli, asker->memory_bytes, asker->together,
                            .position = list->len};
    g_ptr_array_add(list, asker);
    for (uint32_t node = 0;
         (!is_lone || outlook->tight_offers) && node < mig_node_count(outlook->testbed->cluster);
         node++)
        if (!is_lone || is_tight(outlook, &outlook->offers[node]))
            count_offer(asker, &outlook->offers[node], 1);
}

void outlook_remove(struct outlook *outlook, struct asker *asker)
{
    GPtrArray *list = outlook->askers[asker->together > 1];

    ((struct asker *)list->pdata[list->len - 1])->position = asker->position;
    g_ptr_array_remove_index_fast(list, asker->position);
}

static bool is_enough_free(const struct outlook *outlook, int64_t pods, bool with_other_profiles)
{
    const int64_t *sums = &outlook->totals[FIRST_WANT];

    for (size_t want = 0; want < outlook->spec->want_count; want++, sums += 3)
        if (MIN(sums[0], sums[1]) + (with_other_profiles ? sums[2] : 0) <
            (wide_t)pods * mig_want_amount(&outlook->spec->wants[want]))
            return false;
    return outlook->spec->want_count &&
           outlook->totals[FREE_UNITS] >= (wide_t)pods * outlook->units;
}

static enum cause cause_by_counts(const struct outlook *outlook, const struct asker *asker)
{
    int64_t wanted = asker->together;
    int64_t would_fit = asker->fit_now;

    if (would_fit >= wanted)
        return CAUSE_QUEUE;
    for (enum cause obstacle = 0; obstacle < OBSTACLES; obstacle++)
        if (asker->fit_now + asker->fit_but_for[obstacle] >= wanted)
            return obstacle;
    for (enum cause obstacle = OBSTACLES; obstacle-- > 0;) /* A gang may need several gone. */
        if ((would_fit += asker->fit_but_for[obstacle]) >= wanted)
            return obstacle;
    if (outlook->totals[WITH_DEVICES] >= wanted)
        return CAUSE_CPU_MEMORY;
    if (outlook->totals[BY_SIZE] >= wanted)
        return CAUSE_GEOMETRY;
    if (is_enough_free(outlook, wanted, true))
        return is_enough_free(outlook, wanted, false) ? CAUSE_FRAGMENTATION : CAUSE_LAYOUT;
    return asker->fit_now + asker->fit_elsewhere >= wanted ? CAUSE_CONSTRAINTS : CAUSE_CAPACITY;
}

enum cause outlook_common_cause(struct outlook *outlook)
{
    if (!outlook->is_settled)
        outlook->common_cause = cause_by_counts(outlook, &outlook->largest);
    outlook->is_settled = true;
    return outlook->tight_offers && outlook->common_cause != CAUSE_QUEUE ? NO_CAUSE
                                                                         : outlook->common_cause;
}

enum cause outlook_cause(struct outlook *outlook, const struct asker *asker)
{
    int64_t own_offers = asker->fit_elsewhere;

    if (asker->together > 1)
        return cause_by_counts(outlook, asker);
    if (outlook_common_cause(outlook) == CAUSE_QUEUE || asker->fit_now)
        return CAUSE_QUEUE;
    for (enum cause obstacle = 0; obstacle < OBSTACLES; obstacle++)
        own_offers += asker->fit_but_for[obstacle];
    /* The order of the causes is that of their testing. */
    return own_offers ? MIN(outlook->common_cause, cause_by_counts(outlook, asker))
                      : outlook->common_cause;
}

int64_t outlook_free_units(const struct outlook *outlook)
{
    return outlook->totals[FREE_UNITS];
}
