/* Finds the first waiting pod that the noted nodes are of use to. */
#include "migpolicy/peers.h"
#include "sim/engine/preemption.h"
#include "sim/queue/waiting.h"
#include "sim/queue/waiting_private.h"

/* Over the groups that are pinned to the node, and in which a pod has waited. */
#define FOR_EACH_PINNED(group, waiting, node)                                                      \
    for (const GSList *link_ = (waiting)->pinned_to[node]; link_; link_ = link_->next)             \
        for (struct group *group = link_->data; (group) && (group)->tree.branches; (group) = NULL)

static const struct branch nobody = EMPTY_BRANCH;

static bool is_small_enough(const struct branch *branch, const struct mig_node_status *node)
{
    return branch->least[MEASURE_CPU] <= node->cpu_free_milli &&
           branch->least[MEASURE_MEMORY] <= node->memory_free_bytes;
}

/* The first line below `at` that is small enough for the node and ahead of `best`; else `best`. */
static const struct branch *search(const struct group *group, size_t at,
                                   const struct mig_node_status *node, const struct branch *best)
{
    const struct branch *branch = &group->tree.branches[at];

    if (branch->order >= best->order || !is_small_enough(branch, node))
        return best;
    if (at >= group->tree.leaves)
        return branch;

    size_t earlier = size_tree_earlier_child(&group->tree, at);

    return search(group, earlier ^ 1, node, search(group, earlier, node, best));
}

/* The same, among the lines that their peers let onto the node. */
__attribute__((noinline)) static const struct branch *
search_among_peers(const struct compiled *compiled, const struct group *group, size_t at,
                   uint32_t node, const struct branch *best)
{
    const struct branch *branch = &group->tree.branches[at];

    if (branch->order >= best->order ||
        !is_small_enough(branch, mig_node_status(compiled->cluster, node)))
        return best;
    if (at >= group->tree.leaves)
        return mig_check_peers(compiled->cluster, compiled->shapes[branch->line].pod.request,
                               node) == MIG_FITS
                   ? branch
                   : best;

    size_t earlier = size_tree_earlier_child(&group->tree, at);

    return search_among_peers(compiled, group, earlier ^ 1, node,
                              search_among_peers(compiled, group, earlier, node, best));
}

bool waiting_line_may_use(const struct waiting *waiting, uint32_t line, uint32_t node)
{
    const struct compiled_shape *shapes = waiting->compiled->shapes;
    const struct gang *gang = shapes[line].gang;

    if (!gang)
        return mig_scheduler_fits(waiting->scheduler, &shapes[line].pod, node);
    for (uint32_t i = 0; i < gang->part_count; i++) {
        /* The peers that a member needs may be other members. */
        struct mig_pod member = mig_pod_without_peers(shapes[gang->parts[i].shape].pod);

        if (mig_scheduler_fits(waiting->scheduler, &member, node))
            return true;
    }
    return false;
}

static bool bulk_may_fit(const struct waiting *waiting, struct group *group, size_t at)
{
    const struct branch *branch = &group->tree.branches[at];
    struct pod_size least = {branch->least[MEASURE_CPU], branch->least[MEASURE_MEMORY]};

    if (least.cpu_milli == UNKNOWN_SIZE)
        return true;
    if (!group->bulks)
        group->bulks = ARENA_NEW(waiting->arena, struct pod_demand, group->tree.leaves);
    if (!group->bulks[at].supply)
        group->bulks[at] = bulk_of_line(waiting->engine, branch->line);
    demand_resize(&group->bulks[at], least);
    return demand_fits(&group->bulks[at]);
}

static bool gang_may_fit(const struct waiting *waiting, const struct branch *leaf)
{
    if (waiting->lines[leaf->line].passed_over_at == waiting->notes ||
        (leaf->least[MEASURE_CPU] != UNKNOWN_SIZE &&
         !supplies_may_hold(waiting->engine->supplies, waiting->engine->shapes[leaf->line].gang)))
        return false;
    for (uint32_t i = 0; i < waiting->noted_count; i++)
        if (waiting_line_may_use(waiting, leaf->line, waiting->noted[i]))
            return true;
    return false;
}

/* As search(), but it is the offers of all nodes together that must be enough. */
static const struct branch *search_gangs(const struct waiting *waiting, struct group *group,
                                         size_t at, const struct branch *best)
{
    const struct branch *branch = &group->tree.branches[at];

    if (branch->order >= best->order)
        return best;
    if (at >= group->tree.leaves)
        return gang_may_fit(waiting, branch) ? branch : best;

    size_t earlier = size_tree_earlier_child(&group->tree, at);

    if (group->tree.branches[earlier ^ 1].order != NO_ORDER && !bulk_may_fit(waiting, group, at))
        return best;
    return search_gangs(waiting, group, earlier ^ 1, search_gangs(waiting, group, earlier, best));
}

static inline const struct branch *search_for_node(const struct waiting *waiting,
                                                   struct group *group, uint32_t node)
{
    if (group->smallest.request && !mig_scheduler_fits(waiting->scheduler, &group->smallest, node))
        return &nobody;
    if (group->is_of_gangs)
        return search_gangs(waiting, group, 1, &nobody);
    return group->minds_peers
               ? search_among_peers(waiting->compiled, group, 1, node, &nobody)
               : search(group, 1, mig_node_status(waiting->compiled->cluster, node), &nobody);
}

static const struct branch *earlier_of(const struct branch *a, const struct branch *b)
{
    return a->order < b->order ? a : b;
}

static const struct branch *search_group(const struct waiting *waiting, struct group *group,
                                         const struct branch *best)
{
    for (uint32_t i = group->spent_nodes;
         i < waiting->noted_count && root_of(group)->order < best->order; i++) {
        const struct branch *found = search_for_node(waiting, group, waiting->noted[i]);

        if (found == &nobody && i == group->spent_nodes)
            group->spent_nodes++;
        best = earlier_of(found, best);
        if (found != &nobody && group->is_of_gangs)
            break; /* That search was of all noted nodes. */
    }
    return best;
}

uint32_t waiting_next_fitting(struct waiting *waiting)
{
    const struct branch *best = &nobody;
    const struct mig_node_status *only =
        waiting->noted_count == 1 ? mig_node_status(waiting->compiled->cluster, *waiting->noted)
                                  : NULL;

    for (uint32_t i = 0; i < waiting->busy_count; i++) {
        struct group *group = &waiting->groups[waiting->busy[i]];

        if (!only || !group->profiles ||
            (group->profiles & only->available && is_small_enough(root_of(group), only)))
            best = search_group(waiting, group, best);
    }
    for (uint32_t at = 0; waiting->pinned_to && at < waiting->noted_count; at++)
        FOR_EACH_PINNED(group, waiting, waiting->noted[at])
            if (root_of(group)->order < best->order)
                best = earlier_of(search_for_node(waiting, group, waiting->noted[at]), best);
    waiting->has_spent_nodes = true;
    return best->line;
}

/* The first line below `at` that evictions on the node would help and that is ahead of `best`; else
 * `best`. A branch is judged as one pod with the highest priority and the least needs. */
static const struct branch *search_preemptors(const struct engine *engine,
                                              const struct group *group, size_t at, uint32_t node,
                                              const struct branch *best)
{
    const struct branch *branch = &group->tree.branches[at];

    if (branch->order >= best->order ||
        !preemption_may_help(engine,
                             &(struct mig_pod){group->smallest.request, branch->least[MEASURE_CPU],
                                               branch->least[MEASURE_MEMORY],
                                               .priority = (int32_t)-branch->least[MEASURE_OTHER]},
                             node))
        return best;
    if (at >= group->tree.leaves)
        return preemption_would_help(engine, &engine->shapes[branch->line].pod, node) ? branch
                                                                                      : best;

    size_t earlier = size_tree_earlier_child(&group->tree, at);

    return search_preemptors(engine, group, earlier ^ 1, node,
                             search_preemptors(engine, group, earlier, node, best));
}

uint32_t waiting_first_preemptor(const struct waiting *waiting, uint64_t order)
{
    const struct branch given = {order, .line = NO_SHAPE};
    const struct branch *best = &given;

    for (uint32_t i = 0; i < waiting->busy_count; i++) {
        const struct group *group = &waiting->groups[waiting->busy[i]];

        for (uint32_t at = 0;
             group->may_preempt && root_of(group)->order < best->order && at < waiting->noted_count;
             at++)
            best = search_preemptors(waiting->engine, group, 1, waiting->noted[at], best);
    }
    for (uint32_t at = 0; waiting->pinned_to && at < waiting->noted_count; at++)
        FOR_EACH_PINNED(group, waiting, waiting->noted[at])
            if (group->may_preempt)
                best = search_preemptors(waiting->engine, group, 1, waiting->noted[at], best);
    return best->line;
}
