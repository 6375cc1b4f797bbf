#include "sim/engine/peer_changes.h"

#include "sim/compiled/peers.h"
#include "sim/engine/seams_private.h"

struct peer_changes {
    struct engine *engine;
    uint32_t *queued; /* By line. */
    GArray *lines;    /* Those that mind their peers and have pods. */
};

static void join(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct peer_changes *changes = state;
    const struct compiled_shape *shape = shape_of(engine, pod);

    if (shape->minds_peers && !changes->queued[shape->line]++)
        g_array_append_vals(changes->lines, &shape->line, 1);
}

static void leave(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct peer_changes *changes = state;
    const struct compiled_shape *shape = shape_of(engine, pod);
    guint at = 0;

    if (!shape->minds_peers || --changes->queued[shape->line])
        return;
    while (g_array_index(changes->lines, uint32_t, at) != shape->line)
        at++;
    g_array_remove_index_fast(changes->lines, at);
}

/* Those that a pod of `request` affects; with NULL, all. */
static void wake_lines(const struct peer_changes *changes, const struct mig_request *request,
                       bool is_placed)
{
    struct engine *engine = changes->engine;
    const struct engine_private *own = private_of(engine);

    for (guint i = 0; i < changes->lines->len; i++) {
        uint32_t line = g_array_index(changes->lines, uint32_t, i);

        if (request && !peers_affect(engine->compiled, &engine->shapes[line], request, is_placed))
            continue;
        engine->peer_changes[line]++;
        if (own->queue_kind->note_peers)
            own->queue_kind->note_peers(own->queue, line);
        engine_wake_queue(engine);
    }
}

static void note_binding(void *changes, const struct engine *engine, const struct pod_record *pod)
{
    if (shape_of(engine, pod)->source->peers)
        wake_lines(changes, shape_of(engine, pod)->pod.request, true);
}

static void note_release(void *changes, const struct engine *engine, const struct pod_record *pod)
{
    if (shape_of(engine, pod)->source->peers)
        wake_lines(changes, shape_of(engine, pod)->pod.request, false);
}

/* A node that joins or leaves service changes the domains over which pods are spread. */
static void note_node(void *changes, const struct engine *engine, uint32_t node)
{
    (void)engine, (void)node;
    wake_lines(changes, NULL, false);
}

void peer_changes_watch(struct engine *engine)
{
    static const struct observer observer = {.on = {[STEP_QUEUED] = join,
                                                    [STEP_DEQUEUED] = leave,
                                                    [STEP_BOUND] = note_binding,
                                                    [STEP_RELEASED] = note_release},
                                             .on_node = note_node};
    uint32_t count = engine->compiled->shape_count;

    if (!engine->compiled->minds_peers)
        return;
    engine->peer_changes = ARENA_NEW(engine->arena, uint64_t, count);
    engine_watch(engine, &observer,
                 ARENA_MAKE(engine->arena, struct peer_changes, engine,
                            ARENA_NEW(engine->arena, uint32_t, count),
                            arena_array(engine->arena, sizeof(uint32_t))));
}
