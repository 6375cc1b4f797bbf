#include "policies/kube/spread.h"

#include <stdlib.h>
#include <string.h>

#define HOST_MAX_SKEW 3
#define ZONE_MAX_SKEW 5
#define ZONE_LABEL "topology.kubernetes.io/zone"
#define REGION_LABEL "topology.kubernetes.io/region"

/* The nodes of one owner's pods, with repeats. */
struct owner_pods {
    uint32_t *nodes;
    size_t count;
    size_t capacity;
};

/* Indexed by node and, in its last two members, by zone. */
struct tally {
    bool has_hostname;
    bool has_zone;
    uint32_t on_node;
    uint32_t in_zone;
    bool zone_is_feasible;
};

struct spread {
    const struct mig_cluster *cluster;
    struct pool *pool;
    struct owner_pods *owners;
    size_t owner_count;
    uint32_t *zone_of_node;
    struct tally *tallies;
};

static bool same_label(const struct mig_node_spec *a, const struct mig_node_spec *b,
                       const char *key)
{
    const char *first = mig_node_label(a, key);
    const char *second = mig_node_label(b, key);

    return strcmp(first ? first : "", second ? second : "") == 0;
}

/* Number each node by the value of its zone label, from 0; no label is one more value. With
 * `by_region`, zones of one name in different regions differ. False for no memory. */
static bool zones_number(const struct mig_cluster *cluster, bool by_region, uint32_t *zone_of_node)
{
    uint32_t *first_of_zone = calloc((size_t)mig_node_count(cluster) + 1, sizeof *first_of_zone);
    uint32_t zones = 0;

    if (!first_of_zone)
        return false;
    for (uint32_t node = 0; node < mig_node_count(cluster); node++) {
        const struct mig_node_spec *spec = mig_node_spec(cluster, node);
        uint32_t zone = 0;

        for (; zone < zones; zone++) {
            const struct mig_node_spec *other = mig_node_spec(cluster, first_of_zone[zone]);

            if (same_label(spec, other, ZONE_LABEL) &&
                (!by_region || same_label(spec, other, REGION_LABEL)))
                break;
        }
        if (zone == zones)
            first_of_zone[zones++] = node;
        zone_of_node[node] = zone;
    }
    free(first_of_zone);
    return true;
}

struct visit {
    uint64_t when; /* Its place within its zone, then its zone. */
    uint32_t node;
};

static int earlier_visit(const void *a, const void *b)
{
    uint64_t first = ((const struct visit *)a)->when;
    uint64_t second = ((const struct visit *)b)->when;

    return (first > second) - (first < second);
}

bool zones_order_nodes(const struct mig_cluster *cluster, uint32_t *order, uint32_t *count)
{
    size_t nodes = mig_node_count(cluster);
    struct visit *visits = calloc(nodes + 1, sizeof *visits);
    uint64_t *members = calloc(nodes + 1, sizeof *members);
    bool ready = visits && members && zones_number(cluster, true, order);

    *count = 0;
    for (uint32_t node = 0; ready && node < nodes; node++)
        if (mig_node_service(cluster, node) != MIG_ABSENT)
            visits[(*count)++] = (struct visit){members[order[node]]++ << 32 | order[node], node};
    if (ready)
        qsort(visits, *count, sizeof *visits, earlier_visit);
    for (size_t i = 0; i < *count; i++)
        order[i] = visits[i].node;
    free(visits);
    free(members);
    return ready;
}

struct spread *spread_create(struct mig_context *context)
{
    const struct mig_cluster *cluster = context->cluster;
    struct pool *pool = &context->pool;
    struct spread *spread = POOL_NEW(pool, struct spread, 1);
    size_t nodes = cluster->node_count;

    if (!spread)
        return NULL;
    *spread = (struct spread){.cluster = cluster,
                              .pool = pool,
                              .zone_of_node = POOL_NEW(pool, uint32_t, nodes),
                              .tallies = POOL_NEW(pool, struct tally, nodes)};
    pool->failed = pool->failed || !zones_number(cluster, false, spread->zone_of_node);
    if (pool->failed)
        return NULL;
    for (uint32_t node = 0; node < nodes; node++) {
        spread->tallies[node].has_hostname =
            mig_node_label(mig_node_spec(cluster, node), "kubernetes.io/hostname") != NULL;
        spread->tallies[node].has_zone =
            mig_node_label(mig_node_spec(cluster, node), ZONE_LABEL) != NULL;
    }
    return spread;
}

void spread_add(struct spread *spread, uint32_t owner, uint32_t node)
{
    if (owner >= spread->owner_count) {
        size_t count = 2 * (size_t)owner + 1;
        struct owner_pods *owners =
            pool_grow(spread->pool, spread->owners, spread->owner_count, count, sizeof *owners);

        if (!owners)
            return;
        spread->owners = owners;
        spread->owner_count = count;
    }

    struct owner_pods *pods = &spread->owners[owner];

    if (pods->count == pods->capacity) {
        uint32_t *nodes = pool_grow(spread->pool, pods->nodes, pods->count, 2 * pods->capacity + 1,
                                    sizeof *nodes);

        if (!nodes)
            return;
        pods->nodes = nodes;
        pods->capacity = 2 * pods->capacity + 1;
    }
    pods->nodes[pods->count++] = node;
}

void spread_remove(struct spread *spread, uint32_t owner, uint32_t node)
{
    struct owner_pods *pods = owner < spread->owner_count ? &spread->owners[owner] : NULL;

    for (size_t i = 0; pods && i < pods->count; i++) {
        if (pods->nodes[i] == node) {
            pods->nodes[i] = pods->nodes[--pods->count];
            return;
        }
    }
}

/* For x of 1 or more, by the series of artanh. log() would make the library need libm. */
static double natural_log(double x)
{
    double halvings = 0;
    double sum = 0;

    while (x > 1.5) {
        x /= 2;
        halvings++;
    }

    double ratio = (x - 1) / (x + 1);

    for (int odd = 27; odd > 0; odd -= 2)
        sum = sum * ratio * ratio + 1.0 / odd;
    return halvings * 0.69314718055994530942 + 2 * ratio * sum;
}

double spread_weight(double domains)
{
    return natural_log(domains + 2);
}

void spread_normalize(int64_t *scores, size_t count)
{
    uint64_t lowest = INT64_MAX; /* Unsigned, so that a score below 0 is never the lowest. */
    int64_t highest = 0;

    for (size_t i = 0; i < count; i++) {
        lowest = (uint64_t)scores[i] < lowest ? (uint64_t)scores[i] : lowest;
        highest = scores[i] > highest ? scores[i] : highest;
    }
    for (size_t i = 0; i < count; i++)
        scores[i] = scores[i] < 0 ? 0
                    : highest     ? 100 * (highest + (int64_t)lowest - scores[i]) / highest
                                  : 100;
}

/* Add `step` for each pod of the same owner, but only on nodes that this pod selects. */
static void count_owner_pods(struct spread *spread, const struct mig_pod *pod, uint32_t step)
{
    for (size_t i = 0; pod->owner < spread->owner_count && i < spread->owners[pod->owner].count;
         i++) {
        uint32_t node = spread->owners[pod->owner].nodes[i];

        if (!request_selects(&pod->request->spec, &spread->cluster->specs[node]))
            continue;
        spread->tallies[node].on_node += step;
        spread->tallies[spread->zone_of_node[node]].in_zone += step;
    }
}

void spread_score(struct spread *spread, const struct mig_pod *pod, const uint32_t *nodes,
                  size_t count, int64_t *scores)
{
    double zones = 0;

    for (size_t i = 0; i < count; i++) {
        bool *seen = &spread->tallies[spread->zone_of_node[nodes[i]]].zone_is_feasible;

        zones += !*seen;
        *seen = true;
    }

    double host_weight = spread_weight((double)count);
    double zone_weight = spread_weight(zones);

    count_owner_pods(spread, pod, 1);
    for (size_t i = 0; i < count; i++) {
        const struct tally *node = &spread->tallies[nodes[i]];
        struct tally *zone = &spread->tallies[spread->zone_of_node[nodes[i]]];
        double raw = (node->has_hostname ? node->on_node * host_weight + (HOST_MAX_SKEW - 1) : 0) +
                     (node->has_zone ? zone->in_zone * zone_weight + (ZONE_MAX_SKEW - 1) : 0);

        scores[i] = spread_round(raw);
        zone->zone_is_feasible = false;
    }
    count_owner_pods(spread, pod, UINT32_MAX);
    spread_normalize(scores, count);
}
