/* cluster-autoscaler's loop. It sleeps through the scans in which it would find what it found in
 * the last one. sim/autoscaler has its parts. */
#include "migpolicy/health.h"
#include "sim/autoscaler/scale_down.h"

struct autoscaler {
    struct pool *pool;
    struct scale_up *up;
    struct scale_down *down;
    GSequenceIter *alarm;
    int64_t alarm_ms;
    int64_t last_loop_ms;
    bool is_changed;           /* Since the last loop began. */
    GSequenceIter **give_back; /* By node: the task that removes it, while it is down. */
    bool *exists;              /* By node: it is there, or on its way. */
    uint64_t node_count;       /* Of those. */
    uint64_t peak_nodes;
};

static void loop(struct engine *engine, struct timed_task task);

static void wake_at(struct autoscaler *own, int64_t at_ms)
{
    if (at_ms == NO_END)
        return;
    at_ms = MAX((at_ms + SCAN_MS - 1) / SCAN_MS * SCAN_MS, own->last_loop_ms + SCAN_MS);
    if (own->alarm && own->alarm_ms <= at_ms)
        return;
    engine_cancel(own->pool->engine, &own->alarm);
    own->alarm_ms = at_ms;
    own->alarm = engine_schedule(own->pool->engine,
                                 (struct timed_task){at_ms, TASK_SCALE, .run = loop, .state = own});
}

static void loop(struct engine *engine, struct timed_task task)
{
    struct autoscaler *own = task.state;
    bool is_changed = own->is_changed;

    own->alarm = NULL;
    own->last_loop_ms = engine->now_ms;
    own->is_changed = false;

    struct scale_up_report report = scale_up_run(own->up);

    wake_at(own, report.again_ms);
    wake_at(own, scale_down_run(own->down, &report, is_changed));
    if (engine->scenario->takes_no_shortcuts)
        wake_at(own, engine->now_ms);
}

static void note_change(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct autoscaler *own = state;

    (void)pod;
    if (own->is_changed || !(scale_up_has_work(own->up) || scale_down_has_work(own->down)))
        return;
    own->is_changed = true;
    wake_at(own, engine->now_ms);
}

/* The cloud keeps a group at its least size. */
static void give_back(struct engine *engine, struct timed_task task)
{
    struct autoscaler *own = task.state;
    const struct scaled_group *group = own->pool->group_of[task.subject];

    (void)engine;
    own->give_back[task.subject] = NULL;
    pool_remove(own->pool, task.subject);
    if (group->size < group->rules->min)
        pool_request(own->pool, task.subject);
}

static void count_node(struct autoscaler *own, const struct engine *engine, uint32_t node)
{
    bool exists =
        mig_node_service(engine->cluster, node) != MIG_ABSENT || engine->nodes[node].is_on_its_way;

    own->node_count += (uint64_t)exists - own->exists[node];
    own->exists[node] = exists;
    own->peak_nodes = MAX(own->peak_nodes, own->node_count);
}

static void note_node(void *state, const struct engine *engine, uint32_t node)
{
    struct autoscaler *own = state;
    const struct scaled_group *group = own->pool->group_of[node];

    count_node(own, engine, node);
    if (mig_node_service(engine->cluster, node) != MIG_DOWN)
        engine_cancel(own->pool->engine, &own->give_back[node]);
    else if (group && !own->give_back[node])
        own->give_back[node] = engine_schedule(
            own->pool->engine, (struct timed_task){engine->now_ms + group->rules->unready_ms,
                                                   TASK_NODE, node, give_back, .state = own});
    note_change(own, engine, NULL);
}

static void *create(struct engine *engine)
{
    struct observer observer = {.on = {[STEP_QUEUED] = note_change,
                                       [STEP_DEQUEUED] = note_change,
                                       [STEP_BOUND] = note_change,
                                       [STEP_RELEASED] = note_change},
                                .on_node = note_node};
    struct pool *pool = pool_create(engine);
    uint32_t node_count = mig_node_count(engine->cluster);

    if (!pool)
        return NULL;

    struct autoscaler *own =
        ARENA_MAKE(engine->arena, struct autoscaler, pool, .last_loop_ms = -SCAN_MS,
                   .give_back = ARENA_NEW(engine->arena, GSequenceIter *, node_count),
                   .exists = ARENA_NEW(engine->arena, bool, node_count));

    own->up = scale_up_create(pool);
    own->down = scale_down_create(pool);
    if (engine->scenario->loader->budgets->len) /* These change what a budget allows. */
        observer.on[STEP_REFUSED] = observer.on[STEP_SUBMITTED] = observer.on[STEP_STARTED] =
            observer.on[STEP_ENDED] = note_change;
    engine_watch(engine, &observer, own);
    for (uint32_t node = 0; node < node_count; node++)
        count_node(own, engine, node);
    wake_at(own, 0);
    return own;
}

static void conclude(void *own, struct run_result *result)
{
    result->cluster.peak_nodes = ((struct autoscaler *)own)->peak_nodes;
}

const struct agent agent_autoscaler = {.create = create, .conclude = conclude};
