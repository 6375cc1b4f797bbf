#include "sim/engine/admission.h"

#include "sim/engine/seams_private.h"

#define DISSOLVED "another member of its gang could not run"

static bool pass_gate(void *state, struct engine *engine, struct pod_record *pod)
{
    (void)state;
    if (!shape_of(engine, pod)->traits->gate)
        return true;
    pod_hold(engine, pod, CAUSE_GATED);
    return false;
}

static void *find_gates(struct engine *engine)
{
    for (uint32_t i = 0; i < engine->compiled->shape_count; i++)
        if (engine->shapes[i].traits->gate)
            return engine;
    return NULL;
}

const struct admission admission_gates = {.create = find_gates, .admit = pass_gate};

struct gang_state {
    uint32_t missing;
    bool was_placed;
    bool dissolved; /* A member ended without running its course, and so do all the others. */
    bool was_deleted;
    bool has_lost_member;
    enum pod_state end;
};

struct gang_states {
    struct engine *engine;
    struct gang_state of_gang[];
};

static struct gang_state *state_of(const struct engine *engine, const struct gang *gang)
{
    return &((struct gang_states *)private_of(engine)->admissions[ADMISSION_gangs])
                ->of_gang[gang->number];
}

static void end_member(struct engine *engine, struct pod_record *pod,
                       const struct gang_state *state)
{
    if (state->was_deleted)
        pod_lose_place(engine, pod, (struct loss){POD_DELETED, DISSOLVED, .for_good = true});
    else
        pod_end(engine, pod, state->end == POD_REJECTED && pod->has_started ? POD_LOST : state->end,
                DISSOLVED);
}

static bool admit_member(void *states, struct engine *engine, struct pod_record *pod)
{
    const struct compiled_shape *shape = shape_of(engine, pod);

    (void)states;
    if (!shape->gang && !shape->follows)
        return true;
    pod->has_joined = true;

    struct gang_state *state = state_of(engine, shape->gang ? shape->gang : shape->follows);

    if (shape->follows && state->was_placed)
        return true;
    if (!state->dissolved)
        return shape->gang && --state->missing == 0;
    end_member(engine, pod, state);
    return false;
}

static void dissolve(void *states, const struct engine *seen, const struct pod_record *pod)
{
    struct engine *engine = ((struct gang_states *)states)->engine;
    const struct gang *gang = shape_of(seen, pod)->gang;
    bool ran_its_course = pod->end == POD_FINISHED ||
                          (pod->end == POD_DEADLINE_EXCEEDED && pod->has_started && !pod->is_down);

    if (gang)
        state_of(engine, gang)->has_lost_member = true;
    if (!gang || state_of(engine, gang)->dissolved || ran_its_course || pod->end == POD_NEVER_FIT)
        return;

    struct gang_state *state = state_of(engine, gang);

    gang_close(engine, gang, pod->end);
    /* A stalled pod of a dump ends as deleted too, but by no event of the run. */
    state->was_deleted = pod->end == POD_DELETED && !shape_of(engine, pod)->traits->stall;
    FOR_EACH_MEMBER(member, engine, gang)
        end_member(engine, member, state);
    for (uint32_t i = 0; !state->was_placed && i < gang->follower_count; i++)
        if (engine->records[gang->followers[i]])
            end_member(engine, engine->records[gang->followers[i]], state);
}

static void expect_again(void *states, const struct engine *engine, const struct pod_record *pod)
{
    (void)states;
    if (shape_of(engine, pod)->gang && pod->has_joined)
        state_of(engine, shape_of(engine, pod)->gang)->missing++;
}

static void *create_gang_states(struct engine *engine)
{
    static const struct observer observer = {
        .on = {[STEP_REFUSED] = dissolve, [STEP_REPLACED] = expect_again, [STEP_ENDED] = dissolve}};
    const GPtrArray *gangs = engine->compiled->gangs;

    if (!gangs->len)
        return NULL;

    struct gang_states *states =
        arena_alloc(engine->arena, sizeof *states + gangs->len * sizeof *states->of_gang);

    states->engine = engine;
    for (guint i = 0; i < gangs->len; i++) {
        const struct gang *gang = gangs->pdata[i];

        states->of_gang[i].missing = gang->member_count + gang->lacking;
    }
    engine_watch(engine, &observer, states);
    return states;
}

const struct admission admission_gangs = {.create = create_gang_states, .admit = admit_member};

void gang_release_followers(struct engine *engine, const struct gang *gang)
{
    struct gang_state *state = state_of(engine, gang);

    if (state->was_placed || state->dissolved)
        return;
    state->was_placed = true;
    for (uint32_t i = 0; i < gang->follower_count; i++) {
        struct pod_record *pod = engine->records[gang->followers[i]];

        if (pod && pod->has_joined)
            pod_offer_to_queue(engine, pod, true);
    }
}

void gang_close(struct engine *engine, const struct gang *gang, enum pod_state end)
{
    state_of(engine, gang)->dissolved = true;
    state_of(engine, gang)->end = end;
}

bool gang_has_given_up(const struct engine *engine, const struct pod_record *pod)
{
    const struct compiled_shape *shape = shape_of(engine, pod);

    return shape->gang ? state_of(engine, shape->gang)->dissolved
                       : shape->follows && state_of(engine, shape->follows)->dissolved &&
                             !state_of(engine, shape->follows)->was_placed;
}

bool gang_is_whole(const struct engine *engine, const struct gang *gang)
{
    return !state_of(engine, gang)->has_lost_member;
}
