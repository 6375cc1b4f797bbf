#include "policies/kube/zones.h"

#include <stdlib.h>
#include <string.h>

#include "migpolicy/health.h"

#define REGION_LABEL "topology.kubernetes.io/region"

static bool same_label(const struct mig_node_spec *a, const struct mig_node_spec *b,
                       const char *key)
{
    const char *first = mig_node_label(a, key);
    const char *second = mig_node_label(b, key);

    return strcmp(first ? first : "", second ? second : "") == 0;
}

bool zones_number(const struct mig_cluster *cluster, bool by_region, uint32_t *zone_of_node)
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

struct turn {
    uint64_t when; /* Its place within its zone, then its zone. */
    uint32_t node;
};

static int earlier_turn(const void *a, const void *b)
{
    uint64_t first = ((const struct turn *)a)->when;
    uint64_t second = ((const struct turn *)b)->when;

    return (first > second) - (first < second);
}

bool zones_order_nodes(const struct mig_cluster *cluster, uint32_t *order, uint32_t *count)
{
    size_t nodes = mig_node_count(cluster);
    struct turn *turns = calloc(nodes + 1, sizeof *turns);
    uint64_t *members = calloc(nodes + 1, sizeof *members);
    bool ready = turns && members && zones_number(cluster, true, order);

    *count = 0;
    for (uint32_t node = 0; ready && node < nodes; node++)
        if (mig_node_service(cluster, node) != MIG_ABSENT)
            turns[(*count)++] = (struct turn){members[order[node]]++ << 32 | order[node], node};
    if (ready)
        qsort(turns, *count, sizeof *turns, earlier_turn);
    for (size_t i = 0; i < *count; i++)
        order[i] = turns[i].node;
    free(turns);
    free(members);
    return ready;
}
