#include "sim/causes/slice_totals.h"

#include <glib.h>
#include <string.h>

#include "migpolicy/health.h"

struct slice_totals *slice_totals_create(const struct mig_cluster *cluster,
                                         const enum cause *obstacles)
{
    struct slice_totals slice_totals = {cluster,
                                        obstacles,
                                        g_new0(struct counted_slices, mig_node_count(cluster)),
                                        g_new0(struct slice_sum, mig_type_count(cluster)),
                                        {0}};

    if (!change_log_init(&slice_totals.notable, mig_node_count(cluster)))
        g_error("out of memory"); /* As GLib's own allocators do. */
    return g_memdup2(&slice_totals, sizeof slice_totals);
}

void slice_totals_destroy(struct slice_totals *slice_totals)
{
    free(slice_totals->notable.ring);
    g_free(slice_totals->nodes);
    g_free(slice_totals->sums);
    g_free(slice_totals);
}

static inline void add(struct slice_sum *restrict sum, const struct slice_counts *restrict counts,
                       int sign)
{
    for (size_t i = 0; i < SLICE_KINDS; i++)
        sum->slices[i] += sign * counts->slices[i];
    for (size_t i = 0; counts->slices[FREE_IN_LAYOUTS] && i < COUNT_SLOTS; i++)
        sum->spare[i] += sign * counts->spare[i];
}

static bool is_spent(const struct counted_slices *node)
{
    static const uint8_t none[COUNT_SLOTS];

    return node->is_plain && memcmp(node->counts.by_size, none, sizeof none) == 0;
}

void slice_totals_refresh(void *slice_totals, uint32_t node)
{
    struct slice_totals *all = slice_totals;
    struct counted_slices *own = &all->nodes[node];
    bool was_spent = is_spent(own);

    add(&all->sums[own->type], &own->counts, -1);
    own->type = mig_node_status(all->cluster, node)->type;
    if (all->obstacles[node] == NO_CAUSE && mig_node_service(all->cluster, node) == MIG_IN_SERVICE)
        own->is_plain = slice_counts_of_node(all->cluster, node, &own->counts);
    else
        *own = (struct counted_slices){0};
    add(&all->sums[own->type], &own->counts, 1);
    if (!was_spent || !is_spent(own))
        change_log_add(&all->notable, node);
}
