/* The planner of moves against a search through every plan, on seeded random clusters. */
#include <string.h>

#include "migpolicy/moves.h"
#include "policies/tests/world.h"

#define BUDGETS 2
#define MOST_MEMBERS 3
#define SEEDS 25

/* What the planner is told of a world. */
struct scene {
    struct world *world;
    struct mig_tenant tenants[MOST_RUNNING];
    bool stays[MOST_RUNNING];
    uint32_t budgets[MOST_RUNNING][BUDGETS];
    size_t budget_counts[MOST_RUNNING];
    int32_t allowed[BUDGETS];
};

static struct mig_decision held_by(struct running *running)
{
    return (struct mig_decision){running->held.node, running->held.device_count, running->devices};
}

static size_t index_of(const struct scene *scene, const struct mig_tenant *tenant)
{
    return (size_t)((struct running *)tenant->tag - scene->world->running);
}

static size_t list_tenants(void *data, uint32_t node, struct mig_tenant **out)
{
    struct scene *scene = data;
    size_t count = 0;

    for (struct running *running = scene->world->running;
         running < scene->world->running + scene->world->running_count; running++)
        if (running->held.node == node)
            scene->tenants[count++] =
                (struct mig_tenant){&running->pod, held_by(running), .tag = running};
    *out = scene->tenants;
    return count;
}

static const struct mig_pod *replacement_of(void *data, const struct mig_tenant *tenant)
{
    const struct scene *scene = data;

    return scene->stays[index_of(scene, tenant)] ? NULL : tenant->pod;
}

static size_t list_budgets(void *data, const struct mig_tenant *tenant, const uint32_t **out)
{
    const struct scene *scene = data;

    *out = scene->budgets[index_of(scene, tenant)];
    return scene->budget_counts[index_of(scene, tenant)];
}

static bool may_move(const struct scene *scene, size_t index, const struct mig_pod *waiting)
{
    return !scene->stays[index] && scene->world->running[index].pod.priority <= waiting->priority &&
           (!scene->budget_counts[index] ||
            (scene->budget_counts[index] == 1 && scene->allowed[*scene->budgets[index]] > 0));
}

static void lift(struct scene *scene, size_t index)
{
    struct running *running = &scene->world->running[index];
    struct mig_decision held = held_by(running);

    ledger_give_back(&scene->world->ledgers[held.node], &running->pod, &held);
    if (scene->budget_counts[index])
        scene->allowed[*scene->budgets[index]]--;
}

/* The naive twin tries every set of pods, every node for each, and every device, on the ledgers. */
struct twin {
    struct scene *scene;
    const struct mig_pod *pods[MIG_EXACT_MOVES + MOST_MEMBERS];
    size_t count;
    size_t placed;
};

static bool rest_fits(void *data)
{
    struct twin next = *(struct twin *)data;
    struct world *world = next.scene->world;

    if (next.placed++ == next.count)
        return true;

    const struct mig_pod *pod = next.pods[next.placed - 1];

    for (uint32_t node = 0; node < world->node_count; node++)
        if ((!pod->bound || pod->node == node) &&
            ledger_fits_so_that(&world->ledgers[node], pod, false, rest_fits, &next))
            return true;
    return false;
}

/* This only saves time. */
static bool each_fits_alone(struct twin twin)
{
    for (size_t i = 0; i < twin.count; i++)
        if (!rest_fits(&(struct twin){twin.scene, {twin.pods[i]}, 1, 0}))
            return false;
    return true;
}

static bool has_plan(struct twin twin, size_t first, size_t moves)
{
    struct world *world = twin.scene->world;
    bool found = !moves && each_fits_alone(twin) && rest_fits(&twin);

    for (size_t i = first; moves && !found && i < world->running_count; i++) {
        struct twin next = twin;

        if (!may_move(twin.scene, i, twin.pods[0]))
            continue;

        struct ledger *ledger = &world->ledgers[world->running[i].held.node];
        struct ledger before = *ledger; /* Putting a part back could break a rule of order. */
        int32_t allowed[BUDGETS] = {twin.scene->allowed[0], twin.scene->allowed[1]};

        next.pods[next.count++] = &world->running[i].pod;
        lift(twin.scene, i);
        found = has_plan(next, i + 1, moves - 1);
        *ledger = before;
        memcpy(twin.scene->allowed, allowed, sizeof allowed);
    }
    return found;
}

/* Carry it out on the ledgers, which fail the test if it breaks a rule. */
static void check_plan(struct scene *scene, const struct mig_pod *pod, const struct mig_plan *plan)
{
    struct world *world = scene->world;
    g_autofree struct ledger *before =
        g_memdup2(world->ledgers, world->node_count * sizeof *before);
    int32_t allowed[BUDGETS] = {scene->allowed[0], scene->allowed[1]};
    size_t moves = 0;

    for (const struct mig_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (!step->moved)
            continue;
        assert_true(may_move(scene, index_of(scene, step->moved), pod));
        lift(scene, index_of(scene, step->moved));
        moves++;
    }
    assert_int_equal(moves, plan->move_count);
    for (const struct mig_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        assert_true(!world->nodes[step->to.node].taint_count ||
                    mig_request_spec(step->pod->request)->toleration_count);
        assert_true(!step->pod->bound || step->pod->node == step->to.node);
        ledger_take(&world->ledgers[step->to.node], step->pod, &step->to);
    }
    memcpy(world->ledgers, before, world->node_count * sizeof *before);
    memcpy(scene->allowed, allowed, sizeof allowed);
}

static struct mig_pod random_pod(const struct world *world, unsigned requests)
{
    return (struct mig_pod){.request = world->requests[world_below(world, requests)],
                            .cpu_milli = world_below(world, 3) ? 1 : world_below(world, 12),
                            .priority = !world_below(world, 8)};
}

/* Pods come to random places and go, which leaves the room in pieces. */
static void churn(struct scene *scene, struct mig_scheduler *scheduler, unsigned requests,
                  size_t most_pods)
{
    struct world *world = scene->world;

    for (unsigned releases = world_below(world, 3); releases && world->running_count; releases--) {
        world_release_one(world);
        /* That has renumbered a pod, so the planner has to list every node again. */
        for (struct running *running = world->running;
             running < world->running + world->running_count; running++) {
            struct mig_decision held = held_by(running);

            assert_int_equal(mig_cluster_release(world->cluster, &running->pod, &held), MIG_OK);
            assert_int_equal(mig_cluster_restore(world->cluster, &running->pod, &held), MIG_OK);
        }
    }
    for (unsigned tries = 0; tries < 8 && world->running_count < most_pods; tries++) {
        struct mig_pod pod = random_pod(world, requests);
        struct mig_decision decision;
        size_t index = world->running_count;

        if (mig_scheduler_decide(scheduler, &pod, &decision) != MIG_OK)
            continue;
        world_commit(world, &pod, &decision);
        scene->stays[index] = !world_below(world, 10);
        scene->budget_counts[index] = world_below(world, 4) ? 0 : 1 + !world_below(world, 8);
        scene->budgets[index][0] = world_below(world, BUDGETS);
        scene->budgets[index][1] = 1 - scene->budgets[index][0];
    }
}

/* Returns the number of moves, or one more than MIG_EXACT_MOVES if so many do not help. */
static size_t check_pods(struct scene *scene, struct mig_planner *planner, unsigned requests)
{
    struct world *world = scene->world;
    struct mig_member members[MOST_MEMBERS] = {0};
    struct twin twin = {scene,
                        .count = world_below(world, 3) ? 1 : 1 + world_below(world, MOST_MEMBERS)};

    for (size_t i = 0; i < twin.count; i++) {
        members[i] = (struct mig_member){
            .pod = i && world_below(world, 4) ? members->pod : random_pod(world, requests)};
        members[i].pod.priority = members->pod.priority;
        members[i].pod.bound = !i && !world_below(world, 12);
        members[i].pod.node = world_below(world, world->node_count);
        twin.pods[i] = &members[i].pod;
    }

    struct mig_plan plan;
    enum mig_status status = mig_planner_plan(planner, members, twin.count, MIG_MAX_MOVES, &plan);
    size_t fewest = 0;

    while (fewest <= MIG_EXACT_MOVES && !has_plan(twin, 0, fewest))
        fewest++;
    assert_int_equal(plan.step_count, status == MIG_OK ? twin.count + plan.move_count : 0);
    if (status == MIG_OK)
        check_plan(scene, &members->pod, &plan);
    else
        assert_int_equal(status, MIG_NO_PLACE);
    assert_int_equal(
        status == MIG_OK ? MIN(plan.move_count, MIG_EXACT_MOVES + 1) : MIG_EXACT_MOVES + 1, fewest);
    assert_int_equal(plan.certain, status != MIG_OK || fewest <= MIG_EXACT_MOVES);
    return fewest;
}

static void check_kind(enum world_kind kind, guint32 seeds)
{
    unsigned by_moves[MIG_EXACT_MOVES + 2] = {0};

    for (guint32 seed = 1; seed <= seeds; seed++) {
        struct world *world = world_create(seed, kind, 5);
        g_autofree struct scene *scene = g_new0(struct scene, 1);
        unsigned requests = seed % 2 ? REQUESTS : 6; /* With few, more nodes are alike. */
        struct mig_scheduler *scheduler = NULL;

        scene->world = world;
        assert_int_equal(
            mig_scheduler_create(
                world->cluster,
                &(struct mig_scheduler_spec){.placement = mig_builtin_find("random"), .seed = seed},
                &scheduler),
            MIG_OK);

        struct mig_planner *planner = mig_planner_create(
            &(struct mig_tenancy){world->cluster, scheduler, list_tenants, scene}, replacement_of,
            &(const struct mig_budgets){scene->allowed, list_budgets, scene});

        for (unsigned round = 0; round < 6; round++) {
            churn(scene, scheduler, requests, 12);
            for (size_t i = 0; i < BUDGETS; i++)
                scene->allowed[i] = (int32_t)world_below(world, 3);
            for (unsigned i = 0; i < 4; i++)
                by_moves[check_pods(scene, planner, i ? REQUESTS : requests)]++;
        }
        mig_planner_destroy(planner);
        mig_scheduler_destroy(scheduler);
        world_destroy(world);
    }
    for (size_t moves = 0; moves < G_N_ELEMENTS(by_moves); moves++)
        assert_true(by_moves[moves] > 0);
}

static void plans_on_gpus_and_instances_are_the_shortest(void **state)
{
    (void)state;
    check_kind(WORLD_PLAIN, SEEDS);
}

static void plans_on_parts_of_gpus_are_the_shortest(void **state)
{
    (void)state;
    check_kind(WORLD_OF_PARTS, SEEDS);
}

static void plans_on_claims_are_the_shortest(void **state)
{
    (void)state;
    check_kind(WORLD_OF_CLAIMS, SEEDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_on_gpus_and_instances_are_the_shortest),
        cmocka_unit_test(plans_on_parts_of_gpus_are_the_shortest),
        cmocka_unit_test(plans_on_claims_are_the_shortest),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
