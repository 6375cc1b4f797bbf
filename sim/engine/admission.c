#include "sim/engine/admission.h"

#include "sim/engine/pod_names.h"
#include "sim/engine/seams_private.h"

#define DISSOLVED "another member of its gang could not run"

static bool pass_gate(void *state, struct engine *engine, struct pod_record *pod)
{
    const struct shape *shape = shape_of(engine, pod)->source;

    (void)state;
    if (!shape->gate)
        return true;
    pod_hold(engine, pod, shape->gate_is_constraint ? CAUSE_CONSTRAINTS : CAUSE_GATED);
    return false;
}

const struct admission admission_gates = {.admit = pass_gate};

struct gang_state {
    uint32_t missing;
    bool was_placed;
    bool dissolved; /* A member ended without running its course, and so do all the others. */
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

static bool gather(void *states, struct engine *engine, struct pod_record *pod)
{
    const struct compiled_shape *shape = shape_of(engine, pod);

    if (!states || (!shape->gang && !shape->follows))
        return true;

    struct gang_state *state = state_of(engine, shape->gang ? shape->gang : shape->follows);

    if (shape->follows && state->was_placed)
        return true;
    if (!state->dissolved)
        return shape->gang && --state->missing == 0;
    pod_end(engine, pod, state->end, DISSOLVED);
    return false;
}

static void end_member(struct engine *engine, struct pod_record *pod, enum pod_state end)
{
    pod_end(engine, pod, end == POD_REJECTED && pod->has_started ? POD_LOST : end, DISSOLVED);
}

static void dissolve(void *states, const struct engine *seen, const struct pod_record *pod)
{
    struct engine *engine = ((struct gang_states *)states)->engine;
    const struct gang *gang = shape_of(seen, pod)->gang;

    if (!gang || state_of(engine, gang)->dissolved || pod->end == POD_FINISHED ||
        pod->end == POD_NEVER_FIT || (pod->end == POD_DEADLINE_EXCEEDED && pod->has_started))
        return;

    struct gang_state *state = state_of(engine, gang);

    state->dissolved = true;
    state->end = pod->end;
    FOR_EACH_MEMBER(member, engine, gang)
        end_member(engine, member, state->end);
    for (uint32_t i = 0; !state->was_placed && i < gang->follower_count; i++)
        if (engine->records[gang->followers[i]])
            end_member(engine, engine->records[gang->followers[i]], state->end);
}

static void expect_again(void *states, const struct engine *engine, const struct pod_record *pod)
{
    (void)states;
    if (shape_of(engine, pod)->gang)
        state_of(engine, shape_of(engine, pod)->gang)->missing++;
}

static void *create_gang_states(struct engine *engine)
{
    static const struct observer observer = {
        .on = {[STEP_REFUSED] = dissolve, [STEP_REPLACED] = expect_again, [STEP_ENDED] = dissolve}};
    const GPtrArray *gangs = engine->compiled->gangs;

    if (!gangs->len)
        return NULL;

    struct gang_states *states = g_malloc0(sizeof *states + gangs->len * sizeof *states->of_gang);

    states->engine = engine;
    for (guint i = 0; i < gangs->len; i++) {
        const struct gang *gang = gangs->pdata[i];

        states->of_gang[i].missing = gang->member_count + gang->lacking;
    }
    engine_watch(engine, &observer, states);
    return states;
}

const struct admission admission_gangs = {create_gang_states, g_free, gather};

void gang_release_followers(struct engine *engine, const struct gang *gang)
{
    struct gang_state *state = state_of(engine, gang);

    if (state->was_placed || state->dissolved)
        return;
    state->was_placed = true;
    for (uint32_t i = 0; i < gang->follower_count; i++) {
        struct pod_record *pod = engine->records[gang->followers[i]];

        if (pod && !shape_of(engine, pod)->source->gate)
            pod_offer_to_queue(engine, pod, true);
    }
}

void pod_disrupt(struct engine *engine, struct pod_record *pod, enum pod_state end,
                 const char *reason, int64_t delay_ms)
{
    const struct gang *gang = shape_of(engine, pod)->gang;
    struct loss loss = {end, reason, delay_ms, false};

    if (!gang) {
        pod_lose_place(engine, pod, loss);
        return;
    }
    /* A gang comes back only if all its members are recreated. */
    FOR_EACH_MEMBER(member, engine, gang)
        loss.for_good |= pod_recreated_by(engine, member) == CONTROLLER_NONE;
    if (loss.for_good) {
        state_of(engine, gang)->dissolved = true;
        state_of(engine, gang)->end = end;
    }
    pod_lose_place(engine, pod, loss);
    loss.reason = "another member of its gang lost its place";
    FOR_EACH_MEMBER(member, engine, gang)
        if (pod_is_bound(member))
            pod_lose_place(engine, member, loss);
}

void pod_delete(struct engine *engine, uint32_t number, const char *reason)
{
    struct pod_record *pod = engine->records[number];

    /* A controller would replace a waiting pod by its like, so nothing changes for that one. */
    if (!pod)
        pod_names_free(private_of(engine)->names, number);
    else if (pod_is_bound(pod))
        pod_disrupt(engine, pod, POD_DELETED, reason, 0);
    else if (pod_recreated_by(engine, pod) == CONTROLLER_NONE)
        pod_lose_place(engine, pod, (struct loss){POD_DELETED, reason, .for_good = true});
}
