#include "sim/engine/peer_changes.h"

#include "sim/compiled/peers.h"
#include "sim/engine/seams_private.h"

struct peer_changes {
    struct engine *engine;
    uint32_t *queued;    /* By line. */
    GHashTable *readers; /* From a count's key to the set of waiting lines that read it. */
    GHashTable *lines;   /* The set of all that mind their peers and have pods. */
};

struct line_visit {
    struct peer_changes *changes;
    uint32_t line;
};

static void add_reader(void *data, const void *key)
{
    const struct line_visit *visit = data;
    GHashTable *lines = g_hash_table_lookup(visit->changes->readers, key);

    if (!lines)
        g_hash_table_insert(visit->changes->readers, (gpointer)key,
                            lines = g_hash_table_new(NULL, NULL));
    g_hash_table_add(lines, GUINT_TO_POINTER(visit->line));
}

static void remove_reader(void *data, const void *key)
{
    const struct line_visit *visit = data;
    GHashTable *lines = g_hash_table_lookup(visit->changes->readers, key);

    if (lines && g_hash_table_remove(lines, GUINT_TO_POINTER(visit->line)) &&
        !g_hash_table_size(lines))
        g_hash_table_remove(visit->changes->readers, key);
}

static void join(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct peer_changes *changes = state;
    const struct compiled_shape *shape = shape_of(engine, pod);

    if (!shape->minds_peers || changes->queued[shape->line]++)
        return;
    g_hash_table_add(changes->lines, GUINT_TO_POINTER(shape->line));
    peers_list_counts_read(engine->compiled, &engine->shapes[shape->line], add_reader,
                           &(struct line_visit){changes, shape->line});
}

static void leave(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct peer_changes *changes = state;
    const struct compiled_shape *shape = shape_of(engine, pod);

    if (!shape->minds_peers || --changes->queued[shape->line])
        return;
    g_hash_table_remove(changes->lines, GUINT_TO_POINTER(shape->line));
    peers_list_counts_read(engine->compiled, &engine->shapes[shape->line], remove_reader,
                           &(struct line_visit){changes, shape->line});
}

struct change {
    const struct peer_changes *changes;
    const struct mig_request *request; /* Of the pod that came or went; NULL concerns all lines. */
    bool is_placed;
};

static void wake_line(gpointer key, gpointer value, gpointer data)
{
    const struct change *change = data;
    struct engine *engine = change->changes->engine;
    const struct engine_private *own = private_of(engine);
    uint32_t line = GPOINTER_TO_UINT(key);

    (void)value;
    if (change->request &&
        !peers_affect(engine->compiled, &engine->shapes[line], change->request, change->is_placed))
        return;
    engine->peer_changes[line]++;
    if (own->queue_kind->note_peers)
        own->queue_kind->note_peers(own->queue, line);
    engine_wake_queue(engine);
}

static void wake_readers(void *change, const void *key)
{
    GHashTable *lines = g_hash_table_lookup(((struct change *)change)->changes->readers, key);

    if (lines)
        g_hash_table_foreach(lines, wake_line, change);
}

static void note_pod(void *changes, const struct compiled_shape *shape, bool is_placed)
{
    mig_peer_counts_changed(shape->pod.request, wake_readers,
                            &(struct change){changes, shape->pod.request, is_placed});
}

static void note_binding(void *changes, const struct engine *engine, const struct pod_record *pod)
{
    note_pod(changes, shape_of(engine, pod), true);
}

static void note_release(void *changes, const struct engine *engine, const struct pod_record *pod)
{
    note_pod(changes, shape_of(engine, pod), false);
}

/* A node that joins or leaves service changes the domains over which pods are spread. */
static void note_node(void *changes, const struct engine *engine, uint32_t node)
{
    (void)engine, (void)node;
    g_hash_table_foreach(((struct peer_changes *)changes)->lines, wake_line,
                         &(struct change){.changes = changes});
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

    GHashTable *readers =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);

    engine->peer_changes = ARENA_NEW(engine->arena, uint64_t, count);
    engine_watch(engine, &observer,
                 ARENA_MAKE(engine->arena, struct peer_changes, engine,
                            ARENA_NEW(engine->arena, uint32_t, count),
                            arena_own_table(engine->arena, readers),
                            arena_own_table(engine->arena, g_hash_table_new(NULL, NULL))));
}
