/* First in, first out within each priority: a pod that does not fit holds up all behind it. */
#include "sim/engine/attempt.h"
#include "sim/queue/waiting.h"

struct fifo {
    struct engine *engine;
    struct waiting *waiting;
};

static void *create(struct engine *engine)
{
    return ARENA_MAKE(engine->arena, struct fifo, engine, waiting_create(engine));
}

static void add(void *state, struct pod_record *pod)
{
    const struct fifo *fifo = state;

    waiting_add(fifo->waiting, shape_of(fifo->engine, pod)->line, pod->number);
}

static void remove_pod(void *state, struct pod_record *pod)
{
    const struct fifo *fifo = state;

    waiting_remove(fifo->waiting, shape_of(fifo->engine, pod)->line, pod->number);
}

/* NULL if the queue is empty. */
static struct pod_record *head(const struct fifo *fifo)
{
    uint32_t line = waiting_first_line(fifo->waiting);

    return line == NO_SHAPE ? NULL : fifo->engine->records[waiting_first_pod(fifo->waiting, line)];
}

static void serve(void *state)
{
    const struct fifo *fifo = state;
    struct pod_record *pod = head(fifo);

    while (pod && attempt_pod(fifo->engine, pod, true) == PLACED)
        pod = head(fifo);
}

static void submit(void *state, struct pod_record *pod, bool follows_gang)
{
    const struct fifo *fifo = state;
    const struct compiled_shape *lines = fifo->engine->shapes;
    uint32_t first = waiting_first_line(fifo->waiting);
    bool comes_first =
        first == NO_SHAPE ||
        lines[first].pod.priority < lines[shape_of(fifo->engine, pod)->line].pod.priority;

    attempt_or_enqueue(fifo->engine, pod, comes_first || follows_gang);
}

static void list_declined(void *fifo, declined_f *visit, void *data)
{
    const struct pod_record *first = head(fifo);

    if (first)
        visit(data, first, false);
}

const struct queue_kind queue_fifo = {
    .summary = "The queue is first in, first out: it stops at a pod that does not fit.",
    .create = create,
    .add = add,
    .remove = remove_pod,
    .serve = serve,
    .submit = submit,
    .list_declined = list_declined,
    .holds_back = "an earlier pod holds up the fifo queue",
    .is_strict = true,
};
