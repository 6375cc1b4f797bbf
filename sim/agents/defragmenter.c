/* Moves running pods so that one which has waited long enough can start. */
#include "sim/engine/attempt.h"
#include "sim/engine/budgets.h"
#include "sim/engine/tenants.h"
#include "sim/queue/waiting.h"
#include "traces/loader/movability.h"

#define EFFORT 100000 /* Less than usual, since it plans again after every finish. */

/* A pod that is overdue at this time, if it is still in the queue by then. */
struct due {
    int64_t at_ms;
    uint32_t pod;
};

struct defragmenter {
    struct engine *engine;
    struct mig_tenancy tenancy;
    const struct mig_budgets *budgets;
    struct mig_planner *planner; /* NULL until it is needed, and again once it is out of date. */
    int64_t protection_ends_ms;  /* Of the first pod that the planner was told must stay a while. */
    struct waiting *queued;      /* NULL if no pod holds up another. */
    struct waiting *overdue;
    bool *is_overdue; /* By pod. */
    uint32_t overdue_count;
    GArray *dues; /* In the order of time; those before `next_due` are over. */
    guint next_due;
    GSequenceIter *alarm;
    int64_t alarm_ms;
    GArray *candidates; /* Scratch space, like the next two. */
    GArray *places;
    GArray *members;
};

static void wake(struct engine *engine, struct timed_task task);

static void wake_at(struct defragmenter *own, int64_t at_ms)
{
    if (at_ms == NO_END || (own->alarm && own->alarm_ms <= at_ms))
        return;
    engine_cancel(own->engine, &own->alarm);
    own->alarm_ms = at_ms;
    own->alarm = engine_schedule(own->engine,
                                 (struct timed_task){at_ms, TASK_MOVE, .run = wake, .state = own});
}

static void note_change(void *state, const struct engine *engine, const struct pod_record *pod)
{
    (void)pod;
    if (((struct defragmenter *)state)->overdue_count)
        wake_at(state, engine->now_ms);
}

static void forget_planner(struct defragmenter *own)
{
    g_clear_pointer(&own->planner, mig_planner_destroy);
    own->protection_ends_ms = NO_END;
}

static void note_node(void *state, const struct engine *engine, uint32_t node)
{
    (void)node;
    forget_planner(state);
    note_change(state, engine, NULL);
}

/* A new pod takes room, and so helps only as a peer, or by what it lets a budget allow. */
static void note_newcomer(void *state, const struct engine *engine, const struct pod_record *pod)
{
    if (shape_of(engine, pod)->source->peers || shape_of(engine, pod)->source->budget_count)
        note_change(state, engine, pod);
}

static void note_queued(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct defragmenter *own = state;
    struct due due = {engine->now_ms + engine->scenario->defragment.after_ms, pod->number};

    if (pod != pod_leader(engine, pod))
        return;
    if (own->queued)
        waiting_add(own->queued, shape_of(engine, pod)->line, pod->number);
    g_array_append_val(own->dues, due);
    wake_at(own, due.at_ms);
}

static void note_dequeued(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct defragmenter *own = state;

    if (!engine->queued) /* Else the alarm could make the run last longer than its pods. */
        engine_cancel(own->engine, &own->alarm);
    if (pod != pod_leader(engine, pod))
        return;
    if (own->is_overdue[pod->number]) {
        waiting_remove(own->overdue, shape_of(engine, pod)->line, pod->number);
        own->is_overdue[pod->number] = false;
        own->overdue_count--;
    }
    if (own->queued) {
        waiting_remove(own->queued, shape_of(engine, pod)->line, pod->number);
        note_change(own, engine, pod); /* Another pod may have come to the front. */
    }
}

/* Returns when the next pod is due, or NO_END. */
static int64_t find_overdue(struct defragmenter *own)
{
    const struct engine *engine = own->engine;

    for (; own->next_due < own->dues->len; own->next_due++) {
        struct due due = g_array_index(own->dues, struct due, own->next_due);
        const struct pod_record *pod = engine->records[due.pod];

        if (!pod || pod->phase != PHASE_QUEUED || own->is_overdue[due.pod] ||
            pod->since_ms + engine->scenario->defragment.after_ms != due.at_ms)
            continue;
        if (due.at_ms > engine->now_ms)
            return due.at_ms;
        waiting_add(own->overdue, shape_of(engine, pod)->line, due.pod);
        own->is_overdue[due.pod] = true;
        own->overdue_count++;
    }
    own->next_due = 0;
    g_array_set_size(own->dues, 0);
    return NO_END;
}

static const struct mig_pod *replacement_of(void *data, const struct mig_tenant *tenant)
{
    struct defragmenter *own = ((struct tenants *)data)->owner;
    const struct engine *engine = own->engine;
    const struct pod_record *pod = tenant->tag;
    uint32_t origin = shape_of(engine, pod)->origin;
    struct movability movability =
        movability_of(engine->scenario->loader, origin, pod->held.node,
                      engine->now_ms - MIN(pod->accepted_ms, engine->now_ms));
    const struct compiled_shape *recreated =
        &engine->shapes[movability.recreated == origin ? pod->shape : movability.recreated];

    if (movability.for_ms)
        own->protection_ends_ms = MIN(own->protection_ends_ms, engine->now_ms + movability.for_ms);
    return movability.stays || !recreated->can_run ? NULL : &recreated->pod;
}

static bool find_plan(struct defragmenter *own, const struct pod_record *pod, struct mig_plan *plan)
{
    if (!own->planner) {
        own->planner = mig_planner_create(&own->tenancy, replacement_of, own->budgets);
        require_memory(own->planner ? MIG_OK : MIG_NO_MEMORY);
        mig_planner_set_effort(own->planner, EFFORT);
    }
    attempt_member_places(own->engine, pod, own->places);
    g_array_set_size(own->members, own->places->len);
    for (guint i = 0; i < own->places->len; i++) {
        const struct member_place *place = &g_array_index(own->places, struct member_place, i);

        g_array_index(own->members, struct mig_member, i) =
            (struct mig_member){place->pod, place->needs_own_node};
    }
    /* A pod that fits without a move waits for its policy or its queue. */
    return require_memory(
               mig_planner_plan(own->planner, (void *)own->members->data, own->members->len,
                                own->engine->scenario->defragment.moves, plan)) == MIG_OK &&
           plan->move_count;
}

static struct pod_record *pod_of_step(const struct defragmenter *own, const struct mig_step *step)
{
    return step->moved
               ? step->moved->tag
               : own->engine->records[g_array_index(own->places, struct member_place, step->member)
                                          .member];
}

static void carry_out(struct defragmenter *own, struct pod_record *pod, const struct mig_plan *plan)
{
    struct engine *engine = own->engine;
    const struct mig_step *end = plan->steps + plan->step_count;
    g_autoptr(GString) name = g_string_new(NULL);
    const char *reason = arena_printf(engine->compiled->arena, "to make room for %s",
                                      pod_name(pod_at(engine->pods, pod->number), name));

    for (const struct mig_step *step = plan->steps; step < end; step++)
        if (step->moved)
            pod_leave_for(engine, step->moved->tag, pod, reason);
    for (const struct mig_step *step = plan->steps; step < end; step++)
        if (!attempt_commit(engine, pod_of_step(own, step), &step->to))
            return;
    for (const struct mig_step *step = plan->steps; step < end; step++)
        if (step->moved)
            attempt_bind(engine, pod_of_step(own, step));
    attempt_bind(engine, pod);
}

static gint in_queue_order(gconstpointer a, gconstpointer b, gpointer overdue)
{
    return waiting_line_order(overdue, *(const uint32_t *)a) <
                   waiting_line_order(overdue, *(const uint32_t *)b)
               ? -1
               : 1;
}

/* Where one pod holds up the others, moves for a later one would not let it start. */
static bool has_its_turn(const struct defragmenter *own, uint32_t pod)
{
    return !own->queued || waiting_first_pod(own->queued, waiting_first_line(own->queued)) == pod;
}

static void help_one(struct defragmenter *own)
{
    const uint32_t *lines = NULL;
    size_t count = waiting_lines(own->overdue, &lines);
    struct mig_plan plan;

    g_array_append_vals(g_array_set_size(own->candidates, 0), lines, (guint)count);
    g_array_sort_with_data(own->candidates, in_queue_order, own->overdue);
    for (guint i = 0; i < count; i++) {
        uint32_t pod = waiting_first_pod(own->overdue, g_array_index(own->candidates, uint32_t, i));

        if (has_its_turn(own, pod) && find_plan(own, own->engine->records[pod], &plan)) {
            carry_out(own, own->engine->records[pod], &plan);
            return; /* The moves wake it again, once the queue has seen the room that they leave. */
        }
    }
}

static void wake(struct engine *engine, struct timed_task task)
{
    struct defragmenter *own = task.state;

    own->alarm = NULL;
    wake_at(own, find_overdue(own));
    if (engine->now_ms >= own->protection_ends_ms)
        forget_planner(own);
    help_one(own);
    if (own->overdue_count)
        wake_at(own, own->protection_ends_ms);
}

static void *create(struct engine *engine)
{
    static const struct observer observer = {.on = {[STEP_QUEUED] = note_queued,
                                                    [STEP_DEQUEUED] = note_dequeued,
                                                    [STEP_BOUND] = note_newcomer,
                                                    [STEP_STARTED] = note_newcomer,
                                                    [STEP_RELEASED] = note_change},
                                             .on_node = note_node};

    if (!engine->scenario->defragment.moves)
        return NULL;

    struct arena *arena = engine->arena;
    struct defragmenter *own = ARENA_MAKE(
        arena, struct defragmenter, .engine = engine,
        .budgets = budgets_create(engine, FOR_EVICTION), .protection_ends_ms = NO_END,
        .queued = queue_of(engine->scenario)->passes_over ? NULL : waiting_create(engine),
        .overdue = waiting_create(engine), .is_overdue = ARENA_NEW(arena, bool, engine->pods->len),
        .dues = arena_array(arena, sizeof(struct due)),
        .candidates = arena_array(arena, sizeof(uint32_t)),
        .places = arena_array(arena, sizeof(struct member_place)),
        .members = arena_array(arena, sizeof(struct mig_member)));

    own->tenancy = tenancy_create(engine, own);
    engine_watch(engine, &observer, own);
    return own;
}

static void destroy(void *own)
{
    forget_planner(own);
}

const struct agent agent_defragmenter = {.create = create, .destroy = destroy};
