#include "sim/autoscaler/pool.h"

#include "migpolicy/demand.h"
#include "migpolicy/health.h"
#include "policies/support/bits.h"
#include "sim/engine/eviction.h"

#define REMOVED "the autoscaler removed its node"

void pool_pretend(const struct pool *pool, uint32_t node, bool is_there)
{
    struct mig_cluster *cluster = pool->engine->cluster;

    mig_cluster_set_service(cluster, node, is_there ? MIG_IN_SERVICE : MIG_ABSENT);
    for (unsigned gpu = 0; gpu < pool->group_of[node]->pattern->gpu_count; gpu++)
        mig_cluster_withhold_gpu(cluster, node, gpu, !is_there);
}

static void set_presence(const struct pool *pool, uint32_t node, bool is_there)
{
    pool_pretend(pool, node, is_there);
    pool->engine->nodes[node] = (struct node_record){.obstacle = NO_CAUSE};
    engine_note_node(pool->engine, node);
}

static void add_group(struct pool *pool, const struct node_group *given)
{
    struct scaled_group *group = &pool->groups[pool->group_count++];

    *group = (struct scaled_group){given->autoscale, given->pattern, given->first,
                                   given->first + given->count, given->autoscale->start};
    for (uint32_t node = group->first; node < group->end; node++) {
        pool->group_of[node] = group;
        pool->is_removable[node] = group->rules->min < group->rules->max;
        if (node >= group->first + group->size)
            set_presence(pool, node, false);
    }
}

struct pool *pool_create(struct engine *engine)
{
    const GArray *groups = engine->scenario->loader->groups;
    struct arena *arena = engine->arena;
    struct pool *pool = NULL;

    for (guint i = 0; i < groups->len; i++) {
        const struct node_group *group = &g_array_index(groups, struct node_group, i);

        if (group->autoscale && !pool)
            pool = ARENA_MAKE(
                arena, struct pool, .engine = engine,
                .groups = ARENA_NEW(arena, struct scaled_group, groups->len),
                .group_of =
                    ARENA_NEW(arena, struct scaled_group *, mig_node_count(engine->cluster)),
                .is_removable = ARENA_NEW(arena, bool, mig_node_count(engine->cluster)),
                .coming = arena_array(arena, sizeof(uint32_t)), .last_scale_up_ms = -TIME_LIMIT_MS);
        if (group->autoscale)
            add_group(pool, group);
    }
    if (pool)
        mig_scheduler_tell_removable(engine->scheduler, pool->is_removable);
    return pool;
}

uint32_t pool_next_vacancy(const struct pool *pool, const struct scaled_group *group, uint32_t from)
{
    for (uint32_t node = from; group->size < group->rules->max && node < group->end; node++)
        if (!pool->engine->nodes[node].is_on_its_way &&
            mig_node_service(pool->engine->cluster, node) == MIG_ABSENT)
            return node;
    return MIG_NO_NODE;
}

static void join(struct engine *engine, struct timed_task task)
{
    struct pool *pool = task.state;
    guint at = 0;

    (void)engine;
    while (g_array_index(pool->coming, uint32_t, at) != task.subject)
        at++;
    g_array_remove_index(pool->coming, at);
    set_presence(pool, task.subject, true);
}

void pool_request(struct pool *pool, uint32_t node)
{
    struct engine *engine = pool->engine;
    struct scaled_group *group = pool->group_of[node];

    group->size++;
    g_array_append_val(pool->coming, node);
    engine->nodes[node].is_on_its_way = true;
    engine->nodes[node].obstacle = CAUSE_STARTUP;
    engine_note_node(engine, node);
    engine_schedule(engine, (struct timed_task){engine->now_ms + group->rules->startup_ms,
                                                TASK_NODE, node, join, .state = pool});
}

void pool_remove(struct pool *pool, uint32_t node)
{
    struct engine *engine = pool->engine;

    mig_cluster_set_service(engine->cluster, node, MIG_DOWN); /* So that no pod comes back. */
    for (struct pod_record *pod = NULL; (pod = engine_first_pod_on(engine, node));) {
        const struct compiled_shape *shape = shape_of(engine, pod);

        if (shape->pod.bound && !shape->gang &&
            pod_recreated_by(engine, pod) == CONTROLLER_DAEMON_SET)
            pod_lose_place(engine, pod, (struct loss){POD_EVICTED, REMOVED, .for_good = true});
        else
            pod_disrupt(engine, pod, POD_EVICTED, REMOVED, 0);
    }
    pool->group_of[node]->size--;
    set_presence(pool, node, false);
}

bool pool_try_pod(const struct pool *pool, const struct mig_pod *pod, uint32_t from,
                  const uint64_t *barred, struct mig_decision *out)
{
    const struct engine *engine = pool->engine;
    struct mig_pod bound = *pod;

    bound.bound = true;
    for (bound.node = mig_cluster_next_fit(engine->cluster, pod, from); bound.node != MIG_NO_NODE;
         bound.node = mig_cluster_next_fit(engine->cluster, pod, bound.node + 1))
        if (!(barred && bitset_has(barred, bound.node)) &&
            mig_scheduler_fits(engine->scheduler, pod, bound.node) &&
            mig_scheduler_decide(compiled_plain_scheduler(engine->compiled), &bound, out) ==
                MIG_OK &&
            require_memory(mig_trial_place(engine->compiled->trial, NULL, pod, out)) == MIG_OK)
            return true;
    return false;
}
