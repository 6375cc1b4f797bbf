#include "sim/engine/sketches.h"

#include <glib.h>
#include <string.h>

#include "migpolicy/health.h"

struct sketches *sketches_create(const struct mig_cluster *cluster, const enum cause *obstacles)
{
    struct sketches sketches = {cluster,
                                obstacles,
                                g_new0(struct sketched_node, mig_node_count(cluster)),
                                g_new0(struct sketch_sum, mig_type_count(cluster)),
                                {0}};

    if (!change_log_init(&sketches.notable, mig_node_count(cluster)))
        g_error("out of memory"); /* As GLib's own allocators do. */
    return g_memdup2(&sketches, sizeof sketches);
}

void sketches_destroy(struct sketches *sketches)
{
    free(sketches->notable.ring);
    g_free(sketches->nodes);
    g_free(sketches->sums);
    g_free(sketches);
}

static inline void add(struct sketch_sum *restrict sum, const struct sketch *restrict sketch,
                       int sign)
{
    for (size_t i = 0; i < SKETCH_SUMS; i++)
        sum->slices[i] += sign * sketch->slices[i];
    for (size_t i = 0; sketch->slices[FREE_IN_LAYOUTS] && i < SKETCH_SLOTS; i++)
        sum->spare[i] += sign * sketch->spare[i];
}

static bool is_spent(const struct sketched_node *node)
{
    static const uint8_t none[SKETCH_SLOTS];

    return node->is_plain && memcmp(node->sketch.by_size, none, sizeof none) == 0;
}

void sketches_refresh(void *sketches, uint32_t node)
{
    struct sketches *all = sketches;
    struct sketched_node *own = &all->nodes[node];
    bool was_spent = is_spent(own);

    add(&all->sums[own->type], &own->sketch, -1);
    own->type = mig_node_status(all->cluster, node)->type;
    if (all->obstacles[node] == NO_CAUSE && mig_node_service(all->cluster, node) == MIG_IN_SERVICE)
        own->is_plain = sketch_node(all->cluster, node, &own->sketch);
    else
        *own = (struct sketched_node){0};
    add(&all->sums[own->type], &own->sketch, 1);
    if (!was_spent || !is_spent(own))
        change_log_add(&all->notable, node);
}
