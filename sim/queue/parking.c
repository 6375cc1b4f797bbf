#include "sim/queue/parking.h"

#include "sim/engine/preemption.h"

struct parking {
    const struct engine *engine;
    struct waiting *waiting;
    bool *is_parked; /* By line. */
    GArray *lines;   /* All that are parked, and some that were. */
    bool has_new_hope;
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

/* The search for a gang of unlike members is not exact, and might succeed in less room. */
bool parking_admit(struct parking *parking, uint32_t line)
{
    const struct engine *engine = parking->engine;
    const struct compiled_shape *shape = &engine->shapes[line];

    if (shape->minds_peers || preemption_is_open_to(engine, shape) ||
        (shape->gang && shape->gang->part_count > 1) || engine->scenario->takes_no_shortcuts)
        return false;
    parking->is_parked[line] = true;
    g_array_append_val(parking->lines, line);
    waiting_park(parking->waiting, line, true);
    return true;
}

void parking_release(struct parking *parking, uint32_t line)
{
    if (parking->is_parked[line])
        waiting_park(parking->waiting, line, false);
    parking->is_parked[line] = false;
}

void parking_review(struct parking *parking, uint64_t order)
{
    for (; parking->has_new_hope && parking->lines->len; parking->lines->len--) {
        uint32_t line = g_array_index(parking->lines, uint32_t, parking->lines->len - 1);

        parking_release(parking, line);
        if (waiting_has_line(parking->waiting, line) &&
            waiting_line_order(parking->waiting, line) < order)
            waiting_set_aside(parking->waiting, line);
    }
    parking->has_new_hope = false;
}
