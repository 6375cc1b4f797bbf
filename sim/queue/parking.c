#include "sim/queue/parking.h"

#include "sim/engine/preemption.h"
#include "sim/queue/line_counts.h"

/* A parked line that may preempt. */
struct preemptor {
    struct counted_line counted;
    uint32_t pod; /* Its first. */
};

struct parking {
    const struct engine *engine;
    struct waiting *waiting;
    bool *is_parked; /* By line. */
    GArray *lines;   /* All that are parked, and some that were. */
    bool has_new_hope;
    uint64_t reached; /* By this pass. */

    /* These are made when the first preemptor is parked. */
    struct preemptor *preemptors; /* By line. */
    struct waiting *searched;     /* Their first pods. Every node is noted. */
    struct counted_line *by_order;
};

static void note_node(void *parking, const struct engine *engine, uint32_t node)
{
    (void)engine, (void)node;
    ((struct parking *)parking)->has_new_hope = true;
}

static void note_release(void *parking, const struct engine *engine, const struct pod_record *pod)
{
    if (pod->left_ms == RUNS_TO_THE_END || pod->accepted_ms == NO_END)
        note_node(parking, engine, pod->held.node);
}

struct parking *parking_create(struct engine *engine, struct waiting *waiting)
{
    static const struct observer observer = {.on = {[STEP_RELEASED] = note_release},
                                             .on_node = note_node};
    struct parking *parking =
        ARENA_MAKE(engine->arena, struct parking, engine, waiting,
                   ARENA_NEW(engine->arena, bool, engine->compiled->shape_count),
                   .lines = arena_array(engine->arena, sizeof(uint32_t)));

    engine_watch(engine, &observer, parking);
    return parking;
}

static bool may_preempt(const struct parking *parking, uint32_t line)
{
    return preemption_is_open_to(parking->engine, &parking->engine->shapes[line]);
}

static void add_preemptor(struct parking *parking, uint32_t line)
{
    const struct engine *engine = parking->engine;

    if (!parking->searched) {
        parking->preemptors =
            ARENA_NEW(engine->arena, struct preemptor, engine->compiled->shape_count);
        parking->searched = waiting_create(engine);
        for (uint32_t node = 0; node < mig_node_count(engine->cluster); node++)
            waiting_note_release(parking->searched, node);
    }

    struct preemptor *own = &parking->preemptors[line];

    *own = (struct preemptor){{.order = waiting_line_order(parking->waiting, line)},
                              waiting_first_pod(parking->waiting, line)};
    waiting_insert(parking->searched, line, own->pod, own->counted.order);
    line_counts_add(&parking->by_order, &own->counted);
}

/* The search for a gang of unlike members is not exact, and might succeed in less room. */
bool parking_admit(struct parking *parking, uint32_t line)
{
    const struct engine *engine = parking->engine;
    const struct compiled_shape *shape = &engine->shapes[line];

    if (shape->minds_peers || (may_preempt(parking, line) && engine->compiled->minds_trials) ||
        (shape->gang && shape->gang->part_count > 1) || engine->scenario->takes_no_shortcuts)
        return false;
    if (may_preempt(parking, line))
        add_preemptor(parking, line);
    parking->is_parked[line] = true;
    g_array_append_val(parking->lines, line);
    waiting_park(parking->waiting, line, true);
    return true;
}

void parking_release(struct parking *parking, uint32_t line)
{
    if (!parking->is_parked[line])
        return;
    if (may_preempt(parking, line)) {
        waiting_remove(parking->searched, line, parking->preemptors[line].pod);
        line_counts_remove(&parking->by_order, &parking->preemptors[line].counted);
    }
    waiting_park(parking->waiting, line, false);
    parking->is_parked[line] = false;
}

void parking_note_leaving(struct parking *parking, uint32_t line, uint32_t pod)
{
    if (parking->by_order && parking->preemptors[line].pod == pod && may_preempt(parking, line))
        parking_release(parking, line);
}

void parking_begin_pass(struct parking *parking)
{
    parking->reached = 0;
}

static void give_hope(struct parking *parking, uint32_t line)
{
    parking_release(parking, line);
    if (waiting_has_line(parking->waiting, line) &&
        waiting_line_order(parking->waiting, line) < parking->reached)
        waiting_set_aside(parking->waiting, line);
}

static uint64_t first_order(const struct waiting *waiting)
{
    uint32_t line = waiting_first_line(waiting);

    return line == NO_SHAPE ? NO_ORDER : waiting_line_order(waiting, line);
}

/* Each of those that stay parked would have drawn a node to begin its search for victims at. */
static void review_preemptors(struct parking *parking)
{
    for (uint32_t line = 0; (line = waiting_first_preemptor(
                                 parking->searched, first_order(parking->waiting))) != NO_SHAPE;)
        give_hope(parking, line);
    preemption_skip_failures(
        parking->engine,
        line_counts_between(parking->by_order, parking->reached, first_order(parking->waiting)));
}

uint32_t parking_next_line(struct parking *parking)
{
    for (; parking->has_new_hope && parking->lines->len; parking->lines->len--)
        give_hope(parking, g_array_index(parking->lines, uint32_t, parking->lines->len - 1));
    parking->has_new_hope = false;
    if (parking->by_order)
        review_preemptors(parking);

    uint32_t line = waiting_first_line(parking->waiting);

    if (line != NO_SHAPE)
        parking->reached = MAX(parking->reached, waiting_line_order(parking->waiting, line));
    return line;
}
