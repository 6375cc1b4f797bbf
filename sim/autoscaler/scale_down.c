#include "sim/autoscaler/scale_down.h"

#include "migpolicy/health.h"
#include "policies/support/bits.h"
#include "sim/autoscaler/drain.h"
#include "sim/autoscaler/utilization.h"

#define RECHECK_MS                                                                                 \
    (30 * SCAN_MS)          /* A node that could not be removed is left alone for so long.         \
                             */
#define MOST_AT_ONCE 10     /* Of which one may have pods. */
#define REMOVALS_PER_NODE 4 /* See is_going_in_circles(). */

struct node_state {
    struct load load;
    const struct load *limit;  /* NULL for a node that is not autoscaled. */
    int64_t unneeded_since_ms; /* Or NO_END. */
    int64_t recheck_ms;
    int64_t pods_with_peers; /* Those that mind them, or may when they are recreated. */
    bool would_fail_again;   /* Nothing has changed since its removal was last tried. */
    bool is_wanted;
};

/* The order in which removals are tried. */
enum rank {
    EMPTY,
    UNNEEDED_ALREADY,
    OTHER,
    RANKS
};

struct scale_down {
    struct pool *pool;
    struct drain *drain;
    struct node_state *nodes;
    uint32_t *gpus_of_shape;
    uint64_t *watched; /* A bit set with every node that is underused, or was in the last run. */
    uint32_t watched_count;
    GArray *candidates[RANKS];
    bool changed_its_mind;  /* In this run, on which nodes are unneeded. */
    bool changed_last_time; /* In the last. */
    uint64_t fruitless_removals;
};

static bool is_underused(const struct scale_down *own, uint32_t node)
{
    const struct node_state *state = &own->nodes[node];

    return state->limit && load_is_within(&state->load, state->limit) &&
           mig_node_service(own->pool->engine->cluster, node) <= MIG_CORDONED;
}

static void watch_if_underused(struct scale_down *own, uint32_t node)
{
    if (!bitset_has(own->watched, node) && is_underused(own, node)) {
        bitset_flip(own->watched, node);
        own->watched_count++;
    }
}

static inline void add_load(struct scale_down *own, const struct pod_record *pod, int64_t sign)
{
    const struct compiled_shape *shape = shape_of(own->pool->engine, pod);
    const struct mig_pod *asked = &shape->pod;
    struct load *load = &own->nodes[pod->held.node].load;

    if (!own->pool->group_of[pod->held.node] || goes_with_node(shape))
        return;
    if (shape->minds_peers || shape->traits->life.successor)
        own->nodes[pod->held.node].pods_with_peers += sign;
    load->pods += sign;
    load->units += sign * pod->held_units;
    load->gpus += sign * own->gpus_of_shape[pod->shape];
    load->cpu_milli += sign * asked->cpu_milli;
    load->memory_bytes += sign * asked->memory_bytes;
}

static void note_bound(void *own, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine;
    add_load(own, pod, 1);
}

static void note_released(void *own, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine;
    if (!((struct scale_down *)own)->pool->group_of[pod->held.node])
        return;
    add_load(own, pod, -1);
    watch_if_underused(own, pod->held.node);
}

static void note_node(void *state, const struct engine *engine, uint32_t node)
{
    struct scale_down *own = state;

    if (mig_node_service(engine->cluster, node) == MIG_ABSENT) {
        own->nodes[node].unneeded_since_ms = NO_END;
        own->nodes[node].recheck_ms = 0;
        own->nodes[node].would_fail_again = false;
    }
    watch_if_underused(own, node);
}

static void note_progress(void *own, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine, (void)pod;
    ((struct scale_down *)own)->fruitless_removals = 0;
}

static void set_limits(struct scale_down *own, const struct scaled_group *group)
{
    const struct engine *engine = own->pool->engine;

    if (!group->size)
        pool_pretend(own->pool, group->first, true);

    struct load limit =
        underuse_limit(engine->cluster, group->first, group->rules->utilization_threshold);
    const struct load *kept = arena_copy(engine->arena, &limit, sizeof limit);

    if (!group->size)
        pool_pretend(own->pool, group->first, false);
    for (uint32_t node = group->first; node < group->end; node++) {
        own->nodes[node] = (struct node_state){.limit = kept, .unneeded_since_ms = NO_END};
        watch_if_underused(own, node);
    }
}

struct scale_down *scale_down_create(struct pool *pool)
{
    static const struct observer observer = {.on = {[STEP_SUBMITTED] = note_progress,
                                                    [STEP_BOUND] = note_bound,
                                                    [STEP_RELEASED] = note_released,
                                                    [STEP_ENDED] = note_progress},
                                             .on_node = note_node};
    struct engine *engine = pool->engine;
    struct arena *arena = engine->arena;
    uint32_t node_count = mig_node_count(engine->cluster);
    struct scale_down *own =
        ARENA_MAKE(arena, struct scale_down, pool, drain_create(pool),
                   .nodes = ARENA_NEW(arena, struct node_state, node_count),
                   .gpus_of_shape = ARENA_NEW(arena, uint32_t, engine->compiled->shape_count),
                   .watched = ARENA_NEW(arena, uint64_t, bitset_words(node_count)));

    for (enum rank rank = 0; rank < RANKS; rank++)
        own->candidates[rank] = arena_array(arena, sizeof(uint32_t));
    for (uint32_t i = 0; i < engine->compiled->shape_count; i++)
        if (engine->shapes[i].pod.request)
            own->gpus_of_shape[i] = gpus_asked(&engine->shapes[i].pod);
    FOR_EACH_GROUP(group, pool)
    if (group->rules->max)
        set_limits(own, group);
    engine_watch(engine, &observer, own);
    return own;
}

bool scale_down_has_work(const struct scale_down *own)
{
    return own->watched_count > 0;
}

static bool can_shrink(const struct scaled_group *group)
{
    return group->size > group->rules->min;
}

static void mark_needed(struct scale_down *own, struct node_state *state)
{
    own->changed_its_mind |= state->unneeded_since_ms != NO_END;
    state->unneeded_since_ms = NO_END;
}

/* Rechecks that were sure to fail have been slept through. */
static void catch_up(struct node_state *state, int64_t now_ms, bool is_changed)
{
    if (state->would_fail_again && state->recheck_ms < now_ms)
        state->recheck_ms +=
            (now_ms - state->recheck_ms + RECHECK_MS - 1) / RECHECK_MS * RECHECK_MS;
    state->would_fail_again &= !is_changed;
}

/* Returns when the node is to be looked at again, or NO_END. */
static int64_t consider(struct scale_down *own, uint32_t node, bool is_changed)
{
    struct node_state *state = &own->nodes[node];
    int64_t now_ms = own->pool->engine->now_ms;
    bool is_low = is_underused(own, node);

    catch_up(state, now_ms, is_changed);
    if (!is_low) {
        bitset_flip(own->watched, node);
        own->watched_count--;
    }
    if (!is_low || state->is_wanted || !can_shrink(own->pool->group_of[node])) {
        mark_needed(own, state);
        return NO_END;
    }
    if (state->recheck_ms > now_ms)
        return state->would_fail_again ? NO_END : state->recheck_ms;
    g_array_append_val(own->candidates[!state->load.pods                    ? EMPTY
                                       : state->unneeded_since_ms != NO_END ? UNNEEDED_ALREADY
                                                                            : OTHER],
                       node);
    return NO_END;
}

static void mark_wanted(const struct scale_down *own, const GArray *nodes, bool is_wanted)
{
    for (guint i = 0; i < nodes->len; i++)
        own->nodes[g_array_index(nodes, uint32_t, i)].is_wanted = is_wanted;
}

static int64_t find_candidates(struct scale_down *own, const GArray *wanted, bool is_changed)
{
    size_t words = bitset_words(mig_node_count(own->pool->engine->cluster));
    int64_t again_ms = NO_END;

    for (enum rank rank = 0; rank < RANKS; rank++)
        own->candidates[rank]->len = 0;
    mark_wanted(own, wanted, true);
    for (size_t word = 0; word < words; word++) {
        FOR_EACH_BIT(bit, own->watched[word]) {
            int64_t at_ms = consider(own, (uint32_t)(word * 64 + bit), is_changed);

            again_ms = MIN(again_ms, at_ms);
        }
    }
    mark_wanted(own, wanted, false);
    return again_ms;
}

/* Returns when the node is to be tried again, or NO_END. */
static int64_t try_candidate(struct scale_down *own, uint32_t node)
{
    struct node_state *state = &own->nodes[node];
    int64_t now_ms = own->pool->engine->now_ms;
    enum drain_result result = drain_try(own->drain, node);

    if (result == DRAIN_WORKS) {
        own->changed_its_mind |= state->unneeded_since_ms == NO_END;
        state->unneeded_since_ms = MIN(state->unneeded_since_ms, now_ms);
        state->would_fail_again = false;
        return NO_END;
    }
    mark_needed(own, state);
    state->recheck_ms = now_ms + RECHECK_MS;
    state->would_fail_again = result == DRAIN_FAILS;
    return state->would_fail_again ? NO_END : state->recheck_ms;
}

static bool candidates_mind_peers(const struct scale_down *own)
{
    const struct compiled *compiled = own->pool->engine->compiled;
    bool may_mind = compiled->takes_no_shortcuts || compiled->minds_trials;

    for (enum rank rank = 0; rank < RANKS; rank++)
        for (guint i = 0; i < own->candidates[rank]->len; i++)
            may_mind |=
                own->nodes[g_array_index(own->candidates[rank], uint32_t, i)].pods_with_peers > 0;
    return may_mind && compiled->minds_peers;
}

static int64_t find_unneeded(struct scale_down *own)
{
    int64_t again_ms = NO_END;

    drain_begin(own->drain, candidates_mind_peers(own));
    for (enum rank rank = 0; rank < RANKS; rank++) {
        for (guint i = 0; i < own->candidates[rank]->len; i++) {
            int64_t at_ms = try_candidate(own, g_array_index(own->candidates[rank], uint32_t, i));

            again_ms = MIN(again_ms, at_ms);
        }
    }
    drain_end(own->drain);
    return again_ms;
}

/* A policy may place evicted pods so badly that they need a node again, for ever. A real cluster
 * would go on so, but a run without `until` has to end. */
static bool is_going_in_circles(const struct scale_down *own)
{
    const struct engine *engine = own->pool->engine;

    return engine->scenario->until_ms == NO_END && engine->arrived == engine->submitted &&
           own->fruitless_removals >= (uint64_t)REMOVALS_PER_NODE * mig_node_count(engine->cluster);
}

/* Returns when the next of those that are left is due, or NO_END. */
static int64_t remove_due_nodes(struct scale_down *own)
{
    struct pool *pool = own->pool;
    int64_t again_ms = NO_END;
    unsigned removed = 0;

    for (enum rank rank = 0; rank < RANKS && !is_going_in_circles(own); rank++) {
        for (guint i = 0; i < own->candidates[rank]->len; i++) {
            uint32_t node = g_array_index(own->candidates[rank], uint32_t, i);
            const struct scaled_group *group = pool->group_of[node];
            int64_t since_ms = own->nodes[node].unneeded_since_ms;

            if (since_ms == NO_END || !can_shrink(group))
                continue;

            int64_t due_ms = MAX(since_ms + group->rules->unneeded_ms,
                                 pool->last_scale_up_ms + group->rules->delay_after_add_ms);

            if (due_ms > pool->engine->now_ms) {
                again_ms = MIN(again_ms, due_ms);
                continue;
            }
            own->fruitless_removals++;
            pool_remove(pool, node);
            if (++removed == MOST_AT_ONCE || rank != EMPTY)
                return pool->engine->now_ms;
        }
    }
    return again_ms;
}

int64_t scale_down_run(struct scale_down *own, const struct scale_up_report *report,
                       bool is_changed)
{
    own->changed_its_mind = false;

    int64_t look_ms = find_candidates(own, report->wanted, is_changed || own->changed_last_time);
    int64_t try_ms = find_unneeded(own);
    int64_t due_ms = report->pods_are_new ? NO_END : remove_due_nodes(own);

    /* That changes the order in which they are tried. */
    own->changed_last_time = own->changed_its_mind;
    return own->changed_its_mind ? own->pool->engine->now_ms : MIN(MIN(look_ms, try_ms), due_ms);
}
