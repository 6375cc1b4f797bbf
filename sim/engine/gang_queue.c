#include "sim/engine/gang_queue.h"

#include "sim/engine/binding.h"
#include "sim/engine/lives.h"

#define DISSOLVED "another member of its gang could not run"

struct gang_state {
    uint32_t missing;
    bool was_placed;
    bool dissolved;
    enum pod_state end;
};

struct gang_state *gang_states_create(const struct compiled *compiled)
{
    struct gang_state *states = g_new0(struct gang_state, compiled->gangs->len);

    for (guint i = 0; i < compiled->gangs->len; i++) {
        const struct gang *gang = compiled->gangs->pdata[i];

        states[i].missing = gang->member_count + gang->lacking;
    }
    return states;
}

bool gang_gather(struct engine *engine, const struct gang *gang, uint32_t pod)
{
    struct gang_state *state = &engine->gangs[gang->number];

    if (state->dissolved)
        life_end(engine, engine->lives[pod], state->end, DISSOLVED);
    return !state->dissolved && --state->missing == 0;
}

bool gang_lets_follow(struct engine *engine, const struct gang *gang, uint32_t pod)
{
    const struct gang_state *state = &engine->gangs[gang->number];

    if (state->dissolved && !state->was_placed)
        life_end(engine, engine->lives[pod], state->end, DISSOLVED);
    return state->was_placed;
}

void gang_expect_member(struct engine *engine, const struct gang *gang)
{
    if (gang)
        engine->gangs[gang->number].missing++;
}

void gang_mark_dissolved(struct engine *engine, const struct gang *gang, enum pod_state state)
{
    engine->gangs[gang->number].dissolved = true;
    engine->gangs[gang->number].end = state;
}

static void end_member(struct engine *engine, struct life *life, enum pod_state state)
{
    life_end(engine, life,
             state == POD_REJECTED && engine->outcomes->of_pod[life->pod].started ? POD_LOST
                                                                                  : state,
             DISSOLVED);
}

void gang_dissolve(struct engine *engine, const struct gang *gang, enum pod_state state)
{
    if (engine->gangs[gang->number].dissolved)
        return;
    gang_mark_dissolved(engine, gang, state);
    for (uint32_t i = 0; i < gang->member_count; i++)
        if (gang->members[i] < engine->arrived && engine->lives[gang->members[i]])
            end_member(engine, engine->lives[gang->members[i]], state);
    for (uint32_t i = 0; !engine->gangs[gang->number].was_placed && i < gang->follower_count; i++)
        if (engine->lives[gang->followers[i]])
            end_member(engine, engine->lives[gang->followers[i]], state);
}

uint32_t gang_leader(const struct engine *engine, const struct gang *gang)
{
    const uint32_t *member = gang->members;

    while (!engine->lives[*member])
        member++;
    return *member;
}

GArray *gang_places(const struct engine *engine, uint32_t pod)
{
    const struct gang *gang = engine->shapes[shape_now(engine, pod)].gang;
    const uint32_t *members = gang ? gang->members : &pod;
    GArray *places = g_array_new(false, false, sizeof(struct member_place));

    for (uint32_t i = 0; i < (gang ? gang->member_count : 1); i++) {
        if (engine->lives[members[i]]) {
            struct member_place place =
                member_place_of(&engine->shapes[shape_now(engine, members[i])], members[i]);

            g_array_append_val(places, place);
        }
    }
    return places;
}

/* A policy places one pod at a time, and may leave a later member no room. Then it is given less
 * to choose. */
enum freedom {
    ANY_NODE,
    ANY_DEVICES, /* On the nodes that the search found. */
    NO_CHOICE,
};

/* Unless it is PLACED, nothing stays reserved. */
static enum attempt reserve_all(struct engine *engine, const GArray *places, enum freedom freedom,
                                struct mig_decision *held)
{
    const struct member_place *place = (const void *)places->data;
    enum attempt attempt = PLACED;
    guint count = 0;

    for (; count < places->len; count++) {
        struct mig_pod wanted = place[count].pod;

        wanted.bound |= freedom != ANY_NODE;
        wanted.node = freedom != ANY_NODE ? place[count].node : wanted.node;
        if (!(freedom == NO_CHOICE
                  ? binding_reserve_plainly(engine, place[count].member, &wanted, &held[count])
                  : binding_reserve(engine, place[count].member, &wanted, &held[count]))) {
            attempt = queue_fits_somewhere(engine, &wanted) ? DECLINED : NO_ROOM;
            break;
        }
        held[count].devices =
            g_memdup2(held[count].devices, held[count].device_count * sizeof *held->devices);
        if (freedom == ANY_NODE && place[count].needs_own_node)
            mig_scheduler_avoid(engine->scheduler, held[count].node, true);
    }
    for (guint i = 0; freedom == ANY_NODE && i < count; i++)
        if (place[i].needs_own_node)
            mig_scheduler_avoid(engine->scheduler, held[i].node, false);
    while (attempt != PLACED && count-- > 0) {
        binding_undo(engine, place[count].member, &held[count]);
        g_free(held[count].devices);
    }
    return attempt;
}

static void release_followers(struct engine *engine, const struct gang *gang)
{
    struct gang_state *state = &engine->gangs[gang->number];

    if (state->was_placed || state->dissolved)
        return;
    state->was_placed = true;
    for (uint32_t i = 0; i < gang->follower_count; i++) {
        const struct life *life = engine->lives[gang->followers[i]];

        if (life && life->cause != CAUSE_GATED)
            queue_follow_gang(engine, life->pod);
    }
}

enum attempt gang_try(struct engine *engine, const struct gang *gang)
{
    uint32_t leader = gang_leader(engine, gang);
    g_autoptr(GArray) places = gang_places(engine, leader);
    g_autofree struct mig_decision *held = g_new(struct mig_decision, places->len);
    enum attempt attempt = NO_ROOM;

    if (!gang_find_nodes(engine->outcomes->compiled, (void *)places->data, places->len))
        return NO_ROOM;
    for (enum freedom freedom = ANY_NODE; attempt == NO_ROOM && freedom <= NO_CHOICE; freedom++)
        attempt = reserve_all(engine, places, freedom, held);
    if (attempt != PLACED)
        return DECLINED;
    queue_leave(engine, leader);
    for (guint i = 0; i < places->len; i++) {
        binding_confirm(engine, g_array_index(places, struct member_place, i).member, &held[i]);
        g_free(held[i].devices);
    }
    /* Those that their node refuses first, so that no other has started by then. */
    for (guint i = 0; i < 2 * places->len; i++) {
        struct life *life =
            engine->lives[g_array_index(places, struct member_place, i % places->len).member];

        if (life && life->phase == PHASE_BLOCKED &&
            (i >= places->len || binding_refusal(engine, life->shape, &life->held)))
            life_admit(engine, life);
    }
    release_followers(engine, gang);
    return PLACED;
}
