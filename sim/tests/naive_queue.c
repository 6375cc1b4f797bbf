#include "sim/tests/naive_queue.h"

#include "sim/engine/attempt.h"
#include "sim/engine/preemption.h"

struct queue {
    struct engine *engine;
    GPtrArray *pods; /* In the order in which they are tried. */
};

static void note_pod(void *queue, const struct engine *engine, const struct pod_record *pod)
{
    (void)pod;
    if (engine->queued)
        engine_wake_queue(((struct queue *)queue)->engine);
}

static void note_node(void *queue, const struct engine *engine, uint32_t node)
{
    (void)node;
    note_pod(queue, engine, NULL);
}

static void *create(struct engine *engine)
{
    static const struct observer observer = {
        .on = {[STEP_BOUND] = note_pod, [STEP_RELEASED] = note_pod}, .on_node = note_node};
    struct queue *queue =
        ARENA_MAKE(engine->arena, struct queue, engine, arena_pointers(engine->arena));

    engine_watch(engine, &observer, queue);
    return queue;
}

static const struct compiled_shape *shape_at(const struct queue *queue, guint place)
{
    return shape_of(queue->engine, queue->pods->pdata[place]);
}

static void add(void *state, struct pod_record *pod)
{
    const struct queue *queue = state;
    guint place = 0;

    while (place < queue->pods->len &&
           shape_at(queue, place)->pod.priority >= shape_of(queue->engine, pod)->pod.priority)
        place++;
    g_ptr_array_insert(queue->pods, (gint)place, pod);
}

static void remove_pod(void *queue, struct pod_record *pod)
{
    g_ptr_array_remove(((struct queue *)queue)->pods, pod);
}

/* A new pod is tried at once, but does not overtake one that asks for the same. */
static void submit(void *state, struct pod_record *pod, bool follows_gang)
{
    const struct queue *queue = state;
    bool is_first = true;

    for (guint i = 0; i < queue->pods->len; i++)
        is_first &= shape_at(queue, i)->line != shape_of(queue->engine, pod)->line;
    attempt_or_enqueue(queue->engine, pod, is_first || follows_gang);
}

/* A preemption that fails would draw a random number, and so change the later ones. */
static bool is_worth_trying(const struct engine *engine, const struct compiled_shape *shape)
{
    const struct mig_pod *pod = &shape->pod;

    for (uint32_t node = 0; node < mig_node_count(engine->cluster); node++)
        if (shape->gang || mig_scheduler_fits(engine->scheduler, pod, node) ||
            (preemption_is_open_to(engine, shape) && preemption_would_help(engine, pod, node)))
            return true;
    return false;
}

static void serve(void *state)
{
    const struct queue *queue = state;

    for (guint i = 0; i < queue->pods->len && !queue->engine->error;) {
        bool is_placed = is_worth_trying(queue->engine, shape_at(queue, i)) &&
                         attempt_pod(queue->engine, queue->pods->pdata[i], true) == PLACED;

        i = is_placed ? 0 : i + 1;
    }
}

const struct queue_kind naive_queue = {.create = create,
                                       .add = add,
                                       .remove = remove_pod,
                                       .serve = serve,
                                       .submit = submit,
                                       .passes_over = true};
