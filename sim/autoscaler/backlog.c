#include "sim/autoscaler/backlog.h"

/* Pods on new nodes could be the peers that it needs, and the search for a gang of several parts
 * may end otherwise once others are packed. */
static bool may_use_pool(const struct backlog *backlog, const struct compiled_shape *shape)
{
    if (backlog->is_strict || backlog->engine->scenario->takes_no_shortcuts ||
        backlog->engine->compiled->minds_trials || shape->minds_peers ||
        (shape->gang && shape->gang->part_count > 1))
        return true;
    FOR_EACH_GROUP(group, backlog->pool)
    for (uint32_t node = group->first; node < group->end; node++)
        if (mig_request_permits(shape->pod.request, node))
            return true;
    return false;
}

static struct line *line_of(struct backlog *backlog, const struct pod_record *pod)
{
    const struct engine *engine = backlog->engine;
    uint32_t number = shape_of(engine, pod)->line;
    struct line **line = &backlog->line_of[number];

    for (uint32_t other = 0; backlog->is_strict && !*line && other < engine->compiled->shape_count;
         other++)
        if (engine->shapes[other].pod.priority == engine->shapes[number].pod.priority)
            *line = backlog->line_of[other];
    if (!*line)
        *line = ARENA_MAKE(engine->arena, struct line, .shape = &engine->shapes[number],
                           .may_use_pool = may_use_pool(backlog, &engine->shapes[number]));
    return *line;
}

static void note_queued(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct backlog *backlog = state;

    if (pod != pod_leader(engine, pod) || shape_of(engine, pod)->pod.priority < LOWEST_PRIORITY)
        return;

    struct line *line = line_of(backlog, pod);
    struct waiter *waiter = g_new(struct waiter, 1);

    *waiter = (struct waiter){{.data = waiter}, {.data = waiter}, pod, MIG_NO_NODE};
    g_hash_table_insert(backlog->waiters, (gpointer)pod, waiter);
    if (!line->waiters.length) {
        line->position = backlog->lines->len;
        g_ptr_array_add(backlog->lines, line);
    }
    g_queue_push_tail_link(&line->waiters, &waiter->link);
    backlog->unpromised++;
}

static void note_dequeued(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct backlog *backlog = state;
    struct waiter *waiter = g_hash_table_lookup(backlog->waiters, pod);
    GPtrArray *lines = backlog->lines;

    (void)engine;
    if (!waiter)
        return;

    struct line *line = line_of(backlog, pod);

    backlog_promise(backlog, waiter, MIG_NO_NODE);
    backlog->unpromised--;
    g_queue_unlink(&line->waiters, &waiter->link);
    g_hash_table_remove(backlog->waiters, pod);
    if (!line->waiters.length) {
        ((struct line *)lines->pdata[lines->len - 1])->position = line->position;
        g_ptr_array_remove_index_fast(lines, line->position);
    }
}

void backlog_promise(struct backlog *backlog, struct waiter *waiter, uint32_t node)
{
    if (waiter->promised != MIG_NO_NODE) {
        g_queue_unlink(&backlog->promises, &waiter->promise_link);
        backlog->unpromised++;
    }
    waiter->promised = node;
    if (node != MIG_NO_NODE) {
        g_queue_push_tail_link(&backlog->promises, &waiter->promise_link);
        backlog->unpromised--;
    }
}

static void note_node(void *state, const struct engine *engine, uint32_t node)
{
    struct backlog *backlog = state;

    for (GList *link = engine->nodes[node].is_on_its_way ? NULL : backlog->promises.head; link;) {
        struct waiter *waiter = link->data;

        link = link->next;
        if (waiter->promised == node)
            backlog_promise(backlog, waiter, MIG_NO_NODE);
    }
}

struct backlog *backlog_create(const struct pool *pool)
{
    static const struct observer observer = {
        .on = {[STEP_QUEUED] = note_queued, [STEP_DEQUEUED] = note_dequeued}, .on_node = note_node};
    struct engine *engine = pool->engine;
    struct arena *arena = engine->arena;
    struct backlog *backlog = ARENA_MAKE(
        arena, struct backlog, .engine = engine, .pool = pool,
        .is_strict = queue_of(engine->scenario)->is_strict, .lines = arena_pointers(arena),
        .line_of = ARENA_NEW(arena, struct line *, engine->compiled->shape_count),
        .waiters = arena_own_table(arena, g_hash_table_new_full(NULL, NULL, NULL, g_free)));

    engine_watch(engine, &observer, backlog);
    return backlog;
}
