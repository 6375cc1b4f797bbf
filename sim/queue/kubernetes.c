/* By priority, then by age, passing over a pod that does not fit: kube-scheduler without its
 * back-off. */
#include "sim/queue/kubernetes.h"

#include "sim/engine/attempt.h"
#include "sim/engine/preemption.h"

struct queue {
    struct engine *engine;
    struct waiting *waiting;
    GArray *recalled; /* Lines that any node may take: the policy had declined them, or their peers
                         have changed. */
};

static void *create(struct engine *engine)
{
    return ARENA_MAKE(engine->arena, struct queue, engine, waiting_create(engine),
                      arena_array(engine->arena, sizeof(uint32_t)));
}

struct waiting *kubernetes_queue_lines(void *queue)
{
    return ((struct queue *)queue)->waiting;
}

static void add(void *state, struct pod_record *pod)
{
    const struct queue *queue = state;

    waiting_add(queue->waiting, shape_of(queue->engine, pod)->line, pod->number);
}

static void remove_pod(void *state, struct pod_record *pod)
{
    const struct queue *queue = state;
    uint32_t line = shape_of(queue->engine, pod)->line;

    waiting_remove(queue->waiting, line, pod->number);
    /* The next of a long line came so long ago that it has left the processor's cache. */
    if (waiting_has_line(queue->waiting, line))
        pod_prefetch(queue->engine->records[waiting_first_pod(queue->waiting, line)]);
}

static void note_room(void *state, uint32_t node)
{
    waiting_note_release(((struct queue *)state)->waiting, node);
}

static void note_peers(void *state, uint32_t line)
{
    GArray *recalled = ((struct queue *)state)->recalled;

    for (guint i = 0; i < recalled->len; i++)
        if (g_array_index(recalled, uint32_t, i) == line)
            return;
    g_array_append_val(recalled, line);
}

static void submit(void *state, struct pod_record *pod, bool follows_gang)
{
    const struct queue *queue = state;
    uint32_t line = shape_of(queue->engine, pod)->line;
    /* If an earlier pod of its line has no room, it has none either. */
    bool may_try = follows_gang || !waiting_has_line(queue->waiting, line) ||
                   waiting_is_set_aside(queue->waiting, line);

    if (attempt_or_enqueue(queue->engine, pod, may_try) == DECLINED)
        waiting_set_aside(queue->waiting, line);
}

static uint64_t order_of(const struct queue *queue, uint32_t line)
{
    return line == NO_SHAPE ? UINT64_MAX : waiting_line_order(queue->waiting, line);
}

static bool fits_somewhere(const struct engine *engine, const struct compiled_shape *line)
{
    for (uint32_t i = 1; line->gang && i < line->gang->part_count; i++)
        if (attempt_could_succeed(engine, &engine->shapes[line->gang->parts[i].shape].pod))
            return true;
    return attempt_could_succeed(engine, &line->pod);
}

/* The first of `line` and the recalled lines that fit. Any other line can newly fit only on a node
 * that has gained room, so no node needs a look for the sake of these. */
static uint32_t first_or_recalled(const struct queue *queue, uint32_t line)
{
    for (guint i = queue->recalled->len; i-- > 0;) {
        uint32_t other = g_array_index(queue->recalled, uint32_t, i);
        const struct compiled_shape *shape = &queue->engine->shapes[other];

        if (!waiting_has_line(queue->waiting, other) ||
            waiting_is_set_aside(queue->waiting, other)) {
            g_array_remove_index_fast(queue->recalled, i);
        } else if (fits_somewhere(queue->engine, shape)) {
            line = order_of(queue, other) < order_of(queue, line) ? other : line;
        } else {
            g_array_remove_index_fast(queue->recalled, i);
            /* It has not needed to preempt until now, so any node could serve for that. */
            for (uint32_t node = 0; preemption_is_open_to(queue->engine, shape) &&
                                    node < mig_node_count(queue->engine->cluster);
                 node++)
                waiting_note_release(queue->waiting, node);
        }
    }
    return line;
}

static void pass_over(const struct queue *queue, uint32_t line)
{
    waiting_pass_over(queue->waiting, line);
    for (guint i = queue->recalled->len; i-- > 0;)
        if (g_array_index(queue->recalled, uint32_t, i) == line)
            g_array_remove_index_fast(queue->recalled, i);
}

static void serve(void *state)
{
    struct queue *queue = state;
    struct engine *engine = queue->engine;

    waiting_recall(queue->waiting, queue->recalled);
    while (!engine->error) {
        uint32_t line = first_or_recalled(queue, waiting_next_fitting(queue->waiting));
        uint32_t preemptor = preemption_is_on(engine)
                                 ? waiting_first_preemptor(queue->waiting, order_of(queue, line))
                                 : NO_SHAPE;

        line = preemptor == NO_SHAPE ? line : preemptor;
        if (line == NO_SHAPE)
            break;

        enum attempt attempt =
            attempt_pod(engine, engine->records[waiting_first_pod(queue->waiting, line)], true);

        if (attempt == NO_ROOM && engine->shapes[line].gang)
            pass_over(queue, line);
        else if (attempt != PLACED)
            waiting_set_aside(queue->waiting, line);
    }
    waiting_forget_nodes(queue->waiting);
}

const struct queue_kind queue_kubernetes = {
    .summary = "The queue is that of Kubernetes: by priority, then by age, passing over a pod that "
               "does not fit.",
    .create = create,
    .add = add,
    .remove = remove_pod,
    .serve = serve,
    .submit = submit,
    .note_room = note_room,
    .note_peers = note_peers,
    .passes_over = true,
};
