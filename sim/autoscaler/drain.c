#include "sim/autoscaler/drain.h"

#include "migpolicy/health.h"
#include "policies/support/bits.h"
#include "sim/engine/budgets.h"
#include "traces/loader/movability.h"

/* A pod that the trial has put on another node. */
struct guest {
    const struct compiled_shape *shape;
    uint32_t node;
    uint32_t device_count;
    guint first_device;    /* In `devices`. */
    guint previous;        /* The guest before it on its node, plus one. */
    uint32_t earlier_room; /* Its line's `first_room` before it was placed. */
};

struct removal {
    uint32_t node;
    enum mig_service service; /* Before it. */
};

struct drain {
    const struct pool *pool;
    const struct mig_budgets *budgets; /* NULL if there are none. */
    size_t mark;
    bool minds_peers;
    uint64_t *is_removed; /* A bit set. */
    GArray *removals;
    GArray *guests;
    guint *last_guest;    /* By node, plus one. */
    uint32_t *first_room; /* By line: no node before this one has room for it. */
    GArray *devices;
    GArray *spent;     /* A budget's number for each eviction that it has allowed. */
    GPtrArray *movers; /* The shapes in which the pods of the node being tried are recreated. */
};

struct drain *drain_create(const struct pool *pool)
{
    struct engine *engine = pool->engine;
    struct arena *arena = engine->arena;

    return ARENA_MAKE(
        arena, struct drain, pool, budgets_create(engine, FOR_EVICTION),
        .is_removed = ARENA_NEW(arena, uint64_t, bitset_words(mig_node_count(engine->cluster))),
        .removals = arena_array(arena, sizeof(struct removal)),
        .guests = arena_array(arena, sizeof(struct guest)),
        .last_guest = ARENA_NEW(arena, guint, mig_node_count(engine->cluster)),
        .first_room = ARENA_NEW(arena, uint32_t, engine->compiled->shape_count),
        .devices = arena_array(arena, sizeof(struct mig_device)),
        .spent = arena_array(arena, sizeof(uint32_t)), .movers = arena_pointers(arena));
}

void drain_begin(struct drain *drain, bool minds_peers)
{
    drain->minds_peers = minds_peers;
    drain->mark = mig_trial_begin(drain->pool->engine->compiled->trial);
}

#define FOR_EACH_GUEST(guest, drain, node)                                                         \
    for (const struct guest *guest = guest_at(drain, (drain)->last_guest[node]); (guest) != NULL;  \
         (guest) = guest_at(drain, (guest)->previous))

static const struct guest *guest_at(const struct drain *drain, guint number)
{
    return number ? &g_array_index(drain->guests, struct guest, number - 1) : NULL;
}

/* Forget all but the first `keep`. */
static void forget_guests(struct drain *drain, guint keep)
{
    for (; drain->guests->len > keep; drain->guests->len--) {
        const struct guest *guest = guest_at(drain, drain->guests->len);

        drain->last_guest[guest->node] = guest->previous;
        drain->first_room[guest->shape->line] = guest->earlier_room;
        drain->devices->len = guest->first_device;
    }
}

/* The Eviction API refuses a pod that has several budgets. */
static bool budget_allows(const struct drain *drain, struct pod_record *pod)
{
    const uint32_t *covering = NULL;
    size_t count = drain->budgets
                       ? drain->budgets->covering(drain->budgets->data,
                                                  &(struct mig_tenant){.tag = pod}, &covering)
                       : 0;

    if (count == 1)
        g_array_append_val(drain->spent, *covering);
    return !count || (count == 1 && drain->budgets->allowed[*covering] > 0);
}

static enum drain_result list_movers(struct drain *drain, uint32_t node)
{
    const struct engine *engine = drain->pool->engine;

    drain->movers->len = 0;
    FOR_EACH_POD_ON(pod, engine, node) {
        const struct compiled_shape *shape = shape_of(engine, pod);

        if (engine->nodes[node].kubelet_is_stuck)
            return DRAIN_FAILS;
        if (goes_with_node(shape))
            continue;

        struct movability movability =
            movability_in_scale_down(engine->scenario->loader, shape->origin, node,
                                     engine->now_ms - MIN(pod->accepted_ms, engine->now_ms));

        if (movability.stays)
            return movability.for_ms ? DRAIN_FAILS_FOR_NOW : DRAIN_FAILS;
        if (!budget_allows(drain, pod))
            return DRAIN_FAILS;
        if (movability.recreated != shape->origin)
            shape = &engine->shapes[movability.recreated];
        g_ptr_array_add(drain->movers, (gpointer)shape);
    }
    return DRAIN_WORKS;
}

/* Only peers can tell that a barred node is still there with its pods. */
static void hide_from_peers(const struct drain *drain, uint32_t node)
{
    const struct engine *engine = drain->pool->engine;

    FOR_EACH_POD_ON(pod, engine, node)
        require_memory(
            mig_trial_lift(engine->compiled->trial, &shape_of(engine, pod)->pod, &pod->held));
    FOR_EACH_GUEST(guest, drain, node)
    {
        struct mig_decision held = {node, guest->device_count, NULL};

        if (guest->device_count)
            held.devices = &g_array_index(drain->devices, struct mig_device, guest->first_device);
        require_memory(mig_trial_lift(engine->compiled->trial, &guest->shape->pod, &held));
    }
    mig_cluster_set_service(engine->cluster, node, MIG_ABSENT);
}

static bool rehouse(struct drain *drain, const struct compiled_shape *shape)
{
    uint32_t *first_room = &drain->first_room[shape->line];
    struct mig_decision to;

    if (!pool_try_pod(drain->pool, &shape->pod, *first_room, drain->is_removed, &to))
        return false;

    struct guest guest = {
        shape,      to.node, to.device_count, drain->devices->len, drain->last_guest[to.node],
        *first_room};

    g_array_append_val(drain->guests, guest);
    g_array_append_vals(drain->devices, to.devices, to.device_count);
    drain->last_guest[to.node] = drain->guests->len;
    if (!shape->minds_peers && !drain->pool->engine->scenario->takes_no_shortcuts)
        *first_room = to.node;
    return true;
}

static bool rehouse_all(struct drain *drain, uint32_t node)
{
    const struct engine *engine = drain->pool->engine;
    struct removal removal = {node, mig_node_service(engine->cluster, node)};
    size_t mark = mig_trial_begin(engine->compiled->trial);
    guint guests_before = drain->guests->len;
    bool all_fit = true;

    FOR_EACH_GUEST(guest, drain, node)
    g_ptr_array_add(drain->movers, (gpointer)guest->shape);
    bitset_flip(drain->is_removed, node);
    if (drain->minds_peers)
        hide_from_peers(drain, node);
    for (guint i = 0; all_fit && i < drain->movers->len; i++)
        all_fit = rehouse(drain, drain->movers->pdata[i]);
    if (all_fit) {
        g_array_append_val(drain->removals, removal);
        return true;
    }
    mig_cluster_set_service(engine->cluster, node, removal.service);
    mig_trial_roll_back(engine->compiled->trial, mark);
    bitset_flip(drain->is_removed, node);
    forget_guests(drain, guests_before);
    return false;
}

enum drain_result drain_try(struct drain *drain, uint32_t node)
{
    guint spent_before = drain->spent->len;
    enum drain_result result = list_movers(drain, node);

    if (result == DRAIN_WORKS && !rehouse_all(drain, node))
        result = DRAIN_FAILS;
    if (result != DRAIN_WORKS)
        drain->spent->len = spent_before;
    for (guint i = spent_before; i < drain->spent->len; i++)
        drain->budgets->allowed[g_array_index(drain->spent, uint32_t, i)]--;
    return result;
}

void drain_end(struct drain *drain)
{
    const struct engine *engine = drain->pool->engine;

    for (guint i = 0; i < drain->removals->len; i++) {
        struct removal removal = g_array_index(drain->removals, struct removal, i);

        mig_cluster_set_service(engine->cluster, removal.node, removal.service);
        bitset_flip(drain->is_removed, removal.node);
    }
    mig_trial_roll_back(engine->compiled->trial, drain->mark);
    for (guint i = 0; i < drain->spent->len; i++)
        drain->budgets->allowed[g_array_index(drain->spent, uint32_t, i)]++;
    forget_guests(drain, 0);
    drain->removals->len = drain->spent->len = 0;
}
