/* The order of kube-scheduler 1.34, with its back-off. A pod that fails is parked. New room wakes
 * all parked pods for a round of attempts: first those whose back-off is over, and then at once the
 * rest, by the second in which it ends. Within each of these windows a higher priority comes first,
 * and then the earlier failure. Each failure doubles the back-off, up to ten seconds.
 *
 * The pods that have reached that limit all failed in the last round, so they share a window and
 * keep their order. Only the young ones, each for four rounds, are moved before or behind them. */
#include "sim/engine/attempt.h"
#include "sim/queue/kubernetes.h"

#define SECOND_MS 1000
#define LONGEST_BACK_OFF_MS 10000
#define FAILURES_OF_THE_OLD 5 /* The first with that back-off. */
#define LONGEST_PARKED_MS 300000
#define FLUSH_PERIOD_MS 30000
#define ACTIVE (-1) /* The window of pods whose back-off is over. */

/* Tickets spread from the middle, and leave both ends to the pods that a round puts first or last
 * whatever their priority. */
#define MIDDLE_TICKET (1U << 31)
#define MOST_TICKETS (MIDDLE_TICKET - MAX_PODS)

struct back_off {
    int64_t failed_ms;
    unsigned failures;
    int64_t window; /* In this round. */
};

struct young_pod {
    struct back_off back_off;
    uint32_t pod;
    uint32_t line;
    uint64_t order;       /* Between rounds. */
    uint64_t round_order; /* This and the next are for the round under way. */
    int side;             /* Before the old pods of its priority, among them or behind: -1, 0, 1. */
};

struct queue {
    struct engine *engine;
    void *plain; /* A `queue_kubernetes`, which finds the first pod that fits. */
    struct waiting *waiting;
    struct back_off old;
    GArray *young;
    uint32_t *slots; /* By waiting pod: its index in `young`, if that entry is of this pod. */
    uint32_t tickets_before;
    uint32_t tickets_behind;
    bool is_woken;
};

static void *create(struct engine *engine)
{
    void *plain = queue_kubernetes.create(engine);

    return ARENA_MAKE(engine->arena, struct queue, engine, plain, kubernetes_queue_lines(plain),
                      .young = arena_array(engine->arena, sizeof(struct young_pod)),
                      .slots =
                          arena_own(engine->arena, g_new(uint32_t, engine->submitted), g_free));
}

static struct young_pod *young_at(const struct queue *queue, guint index)
{
    return &g_array_index(queue->young, struct young_pod, index);
}

static uint64_t take_ticket(struct queue *queue, uint32_t line, bool goes_before)
{
    uint32_t taken = goes_before ? ++queue->tickets_before : ++queue->tickets_behind;

    if (taken == MOST_TICKETS && !queue->engine->error)
        g_set_error(&queue->engine->error, SIM_ERROR, 0,
                    "policy %s: the queue has been reordered two billion times; set \"until\"",
                    queue->engine->policy);
    return waiting_order_by_priority(queue->engine->shapes[line].pod.priority,
                                     goes_before ? MIDDLE_TICKET - taken : MIDDLE_TICKET + taken);
}

/* A pod is queued when its first attempt has failed. */
static void add(void *state, struct pod_record *pod)
{
    struct queue *queue = state;
    uint32_t line = shape_of(queue->engine, pod)->line;
    struct young_pod young = {.back_off = {queue->engine->now_ms, 1, ACTIVE},
                              .pod = pod->number,
                              .line = line,
                              .order = take_ticket(queue, line, false)};

    waiting_insert(queue->waiting, line, pod->number, young.order);
    queue->slots[pod->number] = queue->young->len;
    g_array_append_val(queue->young, young);
}

static void forget_young(const struct queue *queue, guint index)
{
    queue->slots[young_at(queue, queue->young->len - 1)->pod] = index;
    g_array_remove_index_fast(queue->young, index);
}

static void remove_pod(void *state, struct pod_record *pod)
{
    const struct queue *queue = state;
    uint32_t slot = queue->slots[pod->number];

    queue_kubernetes.remove(queue->plain, pod);
    if (slot < queue->young->len && young_at(queue, slot)->pod == pod->number)
        forget_young(queue, slot);
}

/* Every 30 seconds, the pods that have been parked for over five minutes are tried again. With no
 * new room they fail, which matters only for their order, so it is worked out afterwards. */
static void count_flushes(struct back_off *back_off, int64_t now_ms)
{
    const int64_t every_ms = LONGEST_PARKED_MS + FLUSH_PERIOD_MS;
    int64_t first_ms = back_off->failed_ms / FLUSH_PERIOD_MS * FLUSH_PERIOD_MS + every_ms;

    if (first_ms >= now_ms)
        return;

    int64_t further = (now_ms - 1 - first_ms) / every_ms;

    back_off->failed_ms = first_ms + further * every_ms;
    back_off->failures = (unsigned)MIN(back_off->failures + 1 + further, FAILURES_OF_THE_OLD);
}

static void find_window(struct back_off *back_off, int64_t now_ms)
{
    count_flushes(back_off, now_ms);

    int64_t length_ms = MIN(SECOND_MS << (back_off->failures - 1), LONGEST_BACK_OFF_MS);
    int64_t second = (back_off->failed_ms + length_ms) / SECOND_MS;

    back_off->window = second < now_ms / SECOND_MS ? ACTIVE : second;
}

static int compare_back_offs(const struct back_off *a, const struct back_off *b)
{
    return a->window != b->window ? THREE_WAY(a->window, b->window)
                                  : THREE_WAY(a->failed_ms, b->failed_ms);
}

static gint in_round_order(gconstpointer a, gconstpointer b, gpointer engine)
{
    const struct compiled_shape *lines = ((const struct engine *)engine)->shapes;
    const struct young_pod *first = a;
    const struct young_pod *second = b;
    int by_priority = THREE_WAY(lines[second->line].pod.priority, lines[first->line].pod.priority);
    int by_back_off = compare_back_offs(&first->back_off, &second->back_off);

    if (by_priority && first->back_off.window == second->back_off.window)
        return by_priority;
    return by_back_off ? by_back_off : THREE_WAY(first->order, second->order);
}

static gint in_standing_order(gconstpointer a, gconstpointer b)
{
    return THREE_WAY(((const struct young_pod *)a)->order, ((const struct young_pod *)b)->order);
}

/* The young pods are sorted, so each goes to one end of its line. */
static void move_young(const struct queue *queue, bool for_round)
{
    guint count = queue->young->len;

    for (guint i = 0; i < count; i++) {
        queue->slots[young_at(queue, i)->pod] = i;
        if (young_at(queue, i)->side)
            waiting_remove(queue->waiting, young_at(queue, i)->line, young_at(queue, i)->pod);
    }
    for (int side = -1; side <= 1; side += 2) {
        for (guint i = 0; i < count; i++) {
            const struct young_pod *young = young_at(queue, side < 0 ? count - 1 - i : i);

            if (young->side == side)
                waiting_insert(queue->waiting, young->line, young->pod,
                               for_round ? young->round_order : young->order);
        }
    }
}

static void begin_round(struct queue *queue)
{
    guint count = queue->young->len;

    queue->old.failures = FAILURES_OF_THE_OLD;
    find_window(&queue->old, queue->engine->now_ms);
    for (guint i = 0; i < count; i++)
        find_window(&young_at(queue, i)->back_off, queue->engine->now_ms);
    g_array_sort_with_data(queue->young, in_round_order, queue->engine);
    for (guint i = count; i-- > 0;) {
        struct young_pod *young = young_at(queue, i);

        young->side = compare_back_offs(&young->back_off, &queue->old);
        if (young->side < 0)
            young->order = take_ticket(queue, young->line, true);
    }
    for (guint i = 0; i < count; i++) {
        struct young_pod *young = young_at(queue, i);

        if (young->side > 0)
            young->order = take_ticket(queue, young->line, false);
        young->round_order = young->back_off.window == queue->old.window ? young->order
                             : young->side < 0                           ? i
                                                                         : UINT64_MAX - count + i;
        /* Unless it is placed. */
        young->back_off.failed_ms = queue->engine->now_ms;
        young->back_off.failures++;
    }
    queue->old.failed_ms = queue->engine->now_ms;
    move_young(queue, true);
}

static void end_round(const struct queue *queue)
{
    g_array_sort(queue->young, in_standing_order);
    move_young(queue, false);
    for (guint i = queue->young->len; i-- > 0;)
        if (young_at(queue, i)->back_off.failures >= FAILURES_OF_THE_OLD)
            forget_young(queue, i);
}

/* A change of peers wakes single lines, and is no round. Room that a round makes brings another. */
static void serve(void *state)
{
    struct queue *queue = state;

    if (!queue->is_woken)
        queue_kubernetes.serve(queue->plain);
    while (queue->is_woken) {
        queue->is_woken = false;
        begin_round(queue);
        queue_kubernetes.serve(queue->plain);
        end_round(queue);
    }
}

static void submit(void *state, struct pod_record *pod, bool follows_gang)
{
    queue_kubernetes.submit(((struct queue *)state)->plain, pod, follows_gang);
}

static void note_room(void *state, uint32_t node)
{
    struct queue *queue = state;

    queue->is_woken = true;
    queue_kubernetes.note_room(queue->plain, node);
}

static void note_peers(void *state, uint32_t line)
{
    queue_kubernetes.note_peers(((struct queue *)state)->plain, line);
}

const struct queue_kind queue_kube_scheduler = {
    .summary = "The queue is kube-scheduler's: it passes over a pod that does not fit, and pods "
               "that have often failed back off behind newer ones.",
    .create = create,
    .add = add,
    .remove = remove_pod,
    .serve = serve,
    .submit = submit,
    .note_room = note_room,
    .note_peers = note_peers,
    .passes_over = true,
};
