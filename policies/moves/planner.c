/* Asks for plans of one move, then two, and so on, and each time for the simple plans first. */
#include <stdlib.h>

#include "policies/moves/choice.h"
#include "policies/scheduling/scheduler.h"

#define LONGEST_CHAIN 6
#define WORK_FOR_CHOICE 8 /* So many times less than for a search. */

struct mig_planner {
    struct movables movables;
    struct classifier *classifier;
    struct draft draft;
    struct search search;
    struct choice *choice;
    struct movable waiting[MIG_MAX_MEMBERS];
    int64_t effort;
    bool is_certain;
    struct pool pool;
};

struct mig_planner *mig_planner_create(const struct mig_tenancy *tenancy,
                                       mig_replacement_f *replacement,
                                       const struct mig_budgets *budgets)
{
    struct mig_planner *planner = calloc(1, sizeof *planner);

    if (!planner)
        return NULL;
    planner->movables = (struct movables){
        .tenancy = *tenancy,
        .replacement = replacement,
        .budgets = budgets,
        .nodes = POOL_NEW(&planner->pool, struct node_pods, tenancy->cluster->node_count),
        .seen = NEVER_CAUGHT_UP,
        .pool = &planner->pool};
    planner->classifier = classifier_create(&planner->movables);
    draft_init(&planner->draft, &planner->movables,
               tenancy->scheduler && scheduler_placement_context(tenancy->scheduler)->distinct);
    planner->search.draft = &planner->draft;
    planner->choice = choice_create(&planner->search);
    planner->effort = MIG_USUAL_EFFORT;
    if (planner->pool.failed || !planner->choice) {
        mig_planner_destroy(planner);
        return NULL;
    }
    return planner;
}

void mig_planner_destroy(struct mig_planner *planner)
{
    if (!planner)
        return;
    choice_destroy(planner->choice);
    pool_free(&planner->pool);
    free(planner);
}

void mig_planner_set_effort(struct mig_planner *planner, uint32_t steps)
{
    planner->effort = steps;
}

/* Moves free nothing, but for what pods lose in weight on another model. */
static bool enough_is_free(const struct mig_planner *planner, unsigned most_moves)
{
    const struct movables *movables = &planner->movables;
    int64_t missing = -movables->free_units;

    for (uint32_t i = 0; i < planner->draft.waiting_count; i++)
        missing += planner->waiting[i].least_units;
    for (uint32_t node = 0; missing > 0 && node < movables->tenancy.cluster->node_count; node++)
        if (movables->nodes[node].most_shrinkage * most_moves >= missing)
            return true;
    return missing <= 0;
}

static bool run(struct mig_planner *planner, enum view view, enum reach reach, unsigned moves,
                int64_t work)
{
    planner->draft.view = view;
    planner->search.classes =
        classifier_classes(planner->classifier, view, planner->draft.priority);
    return search_run(&planner->search, reach, moves, work);
}

static bool find(struct mig_planner *planner, enum reach reach, unsigned moves, int64_t work,
                 struct mig_plan *plan)
{
    bool has_outlines = run(planner, IN_FULL, reach, moves, work);

    if (has_outlines && choice_make(planner->choice, planner->effort / WORK_FOR_CHOICE, plan))
        return true;
    planner->is_certain &=
        moves > MIG_EXACT_MOVES || !(has_outlines || planner->search.was_cut_short);
    return false;
}

static bool find_fewest(struct mig_planner *planner, unsigned most_moves, struct mig_plan *plan)
{
    bool devices_allow_it = false;

    for (unsigned moves = 0; moves <= most_moves && moves <= MIG_EXACT_MOVES; moves++) {
        bool was_certain = planner->is_certain;

        if (!devices_allow_it) {
            devices_allow_it = run(planner, DEVICES_ONLY, CHAINS, moves, planner->effort) ||
                               planner->search.was_cut_short;
            if (!devices_allow_it)
                continue;
        }
        if (find(planner, ALL_PLACES, moves, planner->effort, plan) ||
            (moves && find(planner, CHAINS, moves, planner->effort, plan))) {
            planner->is_certain = was_certain;
            return true;
        }
    }
    return false;
}

/* All the searches of one reach share one effort. */
static bool find_longer(struct mig_planner *planner, enum reach reach, unsigned most_moves,
                        struct mig_plan *plan)
{
    int64_t work_limit = planner->draft.work + planner->effort;

    for (unsigned moves = MIG_EXACT_MOVES;
         moves < most_moves && planner->draft.work < work_limit;) {
        moves += moves < 8 ? 1 : moves / 4;
        if (find(planner, reach, moves < most_moves ? moves : most_moves,
                 work_limit - planner->draft.work, plan))
            return true;
        if (!planner->search.wanted_more)
            break;
    }
    return false;
}

static void take_on(struct mig_planner *planner, const struct mig_member *members, uint32_t count)
{
    struct draft *draft = &planner->draft;

    draft->mover_count = draft->waiting_count = count;
    draft->priority = INT32_MAX;
    for (uint32_t i = 0; i < count; i++) {
        movables_describe(&planner->movables, &members[i].pod, &planner->waiting[i]);
        planner->waiting[i].needs_own_node = members[i].needs_own_node;
        draft->movers[i] = (struct mover){&planner->waiting[i], NULL};
        draft->priority =
            members[i].pod.priority < draft->priority ? members[i].pod.priority : draft->priority;
    }
}

enum mig_status mig_planner_plan(struct mig_planner *planner, const struct mig_member *members,
                                 size_t count, unsigned most_moves, struct mig_plan *plan)
{
    *plan = (struct mig_plan){0};
    if (count > MIG_MAX_MEMBERS)
        return MIG_NO_PLACE;
    most_moves = most_moves < MIG_MAX_MOVES ? most_moves : MIG_MAX_MOVES;
    movables_catch_up(&planner->movables);
    take_on(planner, members, (uint32_t)count);
    planner->is_certain = true;
    planner->draft.was_too_large = false;

    bool found = !planner->pool.failed && enough_is_free(planner, most_moves) &&
                 (find_fewest(planner, most_moves, plan) ||
                  find_longer(planner, FIRST_PLACES, most_moves, plan) ||
                  find_longer(planner, CHAINS,
                              most_moves < LONGEST_CHAIN ? most_moves : LONGEST_CHAIN, plan));

    /* The trials of the choice have changed nothing. */
    planner->movables.seen = planner->movables.tenancy.cluster->changed_nodes.count;
    plan->certain =
        planner->is_certain && !planner->draft.was_too_large && plan->move_count <= MIG_EXACT_MOVES;
    return planner->pool.failed ? MIG_NO_MEMORY : found ? MIG_OK : MIG_NO_PLACE;
}
