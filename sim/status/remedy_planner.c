#include "sim/status/remedy_planner.h"

#include "migpolicy/moves.h"
#include "traces/loader/movability.h"

struct remedy_planner {
    struct status *status;
    struct arena *arena;
    bool is_lenient;
    struct mig_tenant **tenants; /* By node, once asked for. Each tag is a resident. */
    struct mig_tenancy tenancy;
    struct mig_budgets budgets;
    bool *unready_are_free;
    struct mig_pod *unbound; /* If lenient, by shape: a bare pod as if it were made again. */
    struct mig_planner *library;
};

static const struct loader *loader_of(const struct remedy_planner *planner)
{
    return planner->status->scenario->loader;
}

static uint32_t shape_number(const struct remedy_planner *planner, const struct resident *pod)
{
    return (uint32_t)(pod->shape - planner->status->compiled->shapes);
}

static struct movability movability(const struct remedy_planner *planner,
                                    const struct resident *pod)
{
    return movability_of(loader_of(planner), shape_number(planner, pod), pod->held.node, 0);
}

static const struct compiled_shape *recreated_shape(const struct remedy_planner *planner,
                                                    const struct resident *pod)
{
    uint32_t successor = pod->shape->source->life.successor;

    return successor ? &planner->status->compiled->shapes[successor - 1] : NULL;
}

static const struct mig_pod *replacement_of(void *data, const struct mig_tenant *tenant)
{
    const struct remedy_planner *planner = data;
    const struct resident *pod = tenant->tag;

    if (pod->is_terminating || (!planner->is_lenient && movability(planner, pod).stays))
        return NULL;

    const struct compiled_shape *recreated = recreated_shape(planner, pod);
    const struct mig_pod *made = recreated ? &recreated->pod
                                 : planner->is_lenient
                                     ? &planner->unbound[shape_number(planner, pod)]
                                     : NULL;

    return made && made->request && !made->bound ? made : NULL;
}

static size_t list_tenants(void *data, uint32_t node, struct mig_tenant **tenants)
{
    struct remedy_planner *planner = data;
    const struct status_node *own = &planner->status->nodes[node];

    if (!planner->tenants[node]) {
        planner->tenants[node] =
            ARENA_NEW(planner->arena, struct mig_tenant, own->resident_count + 1);
        for (uint32_t i = 0; i < own->resident_count; i++) {
            struct resident *pod = &own->residents[i];

            planner->tenants[node][i] = (struct mig_tenant){
                pod->pod, pod->held, pod->shape->source->life.recorded_start_ms, i, pod};
        }
    }
    *tenants = planner->tenants[node];
    return own->resident_count;
}

static uint32_t budgets_of(const struct remedy_planner *planner, const struct resident *pod)
{
    const struct shape *shape = pod->shape->source;

    return budgets_asked(shape, !shape->life.is_starting, planner->unready_are_free);
}

static size_t list_budgets(void *planner, const struct mig_tenant *tenant, const uint32_t **budgets)
{
    const struct resident *pod = tenant->tag;

    *budgets = pod->shape->source->budgets;
    return budgets_of(planner, pod);
}

static void cover(struct covered_pods *covered, const struct shape *shape, int running)
{
    for (uint32_t i = 0; i < shape->budget_count; i++)
        covered_pods_add(&covered[shape->budgets[i]], shape, 1, running);
}

static void count_budgets(struct remedy_planner *planner)
{
    const struct status *status = planner->status;
    const GArray *budgets = loader_of(planner)->budgets;
    g_autofree struct covered_pods *covered = g_new0(struct covered_pods, budgets->len + 1);

    planner->budgets = (struct mig_budgets){ARENA_NEW(planner->arena, int32_t, budgets->len + 1),
                                            list_budgets, planner};
    planner->unready_are_free = ARENA_NEW(planner->arena, bool, budgets->len + 1);
    for (uint32_t node = 0; budgets->len && node < mig_node_count(status->cluster); node++) {
        for (uint32_t i = 0; i < status->nodes[node].resident_count; i++) {
            const struct shape *shape = status->nodes[node].residents[i].shape->source;

            cover(covered, shape, !shape->life.is_starting);
        }
    }
    for (guint i = 0; i < status->pending->len; i++) {
        const struct pending_pod *pod = &g_array_index(status->pending, struct pending_pod, i);

        if (!pod->group->is_trial && !pod->shape->source->admitted)
            cover(covered, pod->shape->source, 0);
    }
    for (guint i = 0; i < budgets->len; i++) {
        struct allowance allowance = budget_stated_allowance(
            &g_array_index(budgets, struct disruption_budget, i), covered[i]);

        planner->budgets.allowed[i] = allowance.evictions;
        planner->unready_are_free[i] = allowance.unready_are_free;
    }
}

/* A bare pod's request was compiled without its constraints, since it is on its node already. */
static void unbind_bare_pods(struct remedy_planner *planner)
{
    const struct compiled *compiled = planner->status->compiled;
    const struct shapes *shapes = loader_of(planner)->shapes;
    g_autoptr(GHashTable) requests = g_hash_table_new(NULL, NULL);

    planner->unbound = ARENA_NEW(planner->arena, struct mig_pod, compiled->shape_count + 1);
    for (uint32_t i = 0; i < compiled->shape_count; i++) {
        const struct compiled_shape *shape = &compiled->shapes[i];

        if (!shape->pod_count || !shape->source->admitted ||
            lifecycle_controller(&shape->source->life) != CONTROLLER_NONE)
            continue;

        const struct mig_request *base = mig_request_base(shape->pod.request);
        const struct mig_request *request = g_hash_table_lookup(requests, base);

        if (!request) {
            const struct mig_request_spec *own = shapes_request(shapes, shape->source->request);
            struct mig_request_spec spec = *mig_request_spec(shape->pod.request);

            spec.toleration_count = own->toleration_count;
            spec.selector_count = own->selector_count;
            spec.affinity_count = own->affinity_count;
            require_memory(mig_request_create(compiled->cluster, &spec, &request));
            g_hash_table_insert(requests, (gpointer)base, (gpointer)request);
        }
        if (shape->source->peers)
            require_memory(mig_request_with_peers(compiled->cluster, request, shape->source->peers,
                                                  MIG_FILTER_ALL, &request));
        planner->unbound[i] = shape->pod;
        planner->unbound[i].request = request;
        planner->unbound[i].bound = false;
    }
}

struct remedy_planner *remedy_planner_create(struct status *status, struct arena *arena,
                                             bool is_lenient)
{
    struct remedy_planner *planner = ARENA_MAKE(
        arena, struct remedy_planner, .status = status, .arena = arena, .is_lenient = is_lenient,
        .tenants = ARENA_NEW(arena, struct mig_tenant *, mig_node_count(status->cluster) + 1));

    planner->tenancy = (struct mig_tenancy){
        status->cluster, compiled_plain_scheduler(status->compiled), list_tenants, planner};
    count_budgets(planner);
    if (is_lenient)
        unbind_bare_pods(planner);
    planner->library = mig_planner_create(&planner->tenancy, replacement_of,
                                          is_lenient ? NULL : &planner->budgets);
    require_memory(planner->library ? MIG_OK : MIG_NO_MEMORY);
    arena_own(arena, planner->library, (GDestroyNotify)mig_planner_destroy);
    return planner;
}

static struct mig_decision keep_decision(struct arena *arena, struct mig_decision decision)
{
    if (decision.device_count)
        decision.devices =
            arena_copy(arena, decision.devices, decision.device_count * sizeof *decision.devices);
    return decision;
}

struct move_plan remedy_planner_plan(struct remedy_planner *planner, const struct remedy *remedy,
                                     uint32_t effort)
{
    struct arena *arena = planner->status->arena;
    uint32_t count = remedy_members(remedy);
    g_autofree struct mig_member *members = g_new(struct mig_member, count);
    struct mig_plan found = {0};

    for (uint32_t i = 0; i < count; i++) {
        const struct compiled_shape *shape = remedy_pod(remedy, i)->shape;

        members[i] = (struct mig_member){shape->pod, shape->source->needs_own_node};
        if (planner->is_lenient)
            members[i].pod.priority = INT32_MAX;
    }
    mig_planner_set_effort(planner->library, effort);
    if (require_memory(mig_planner_plan(planner->library, members, count, MIG_MAX_MOVES, &found)) !=
        MIG_OK)
        return (struct move_plan){.is_certain = found.certain};

    struct move_plan plan = {ARENA_NEW(arena, struct mig_decision, count), count,
                             ARENA_NEW(arena, struct pod_move, found.move_count + 1), 0,
                             found.certain};

    for (const struct mig_step *step = found.steps; step < found.steps + found.step_count; step++) {
        const struct resident *moved = step->moved ? step->moved->tag : NULL;
        struct mig_decision to = keep_decision(arena, step->to);

        if (moved)
            plan.moves[plan.move_count++] =
                (struct pod_move){moved, recreated_shape(planner, moved), moved->held.node, to};
        else
            plan.places[step->member] = to;
    }
    return plan;
}

static struct named_pod judge(const struct remedy_planner *planner, const struct move_plan *plan,
                              const struct resident *pod, int32_t priority)
{
    const char *stays = movability(planner, pod).stays;
    uint32_t budget_count = budgets_of(planner, pod);

    if (stays || pod->shape->source->priority > priority)
        return (struct named_pod){pod, stays ? stays : "it has a higher priority", NULL};
    if (budget_count != 1)
        return (struct named_pod){
            pod, budget_count ? "it is under several PodDisruptionBudgets" : NULL, NULL};

    uint32_t number = *pod->shape->source->budgets;
    const struct disruption_budget *budget =
        &g_array_index(loader_of(planner)->budgets, struct disruption_budget, number);
    int32_t allowed = planner->budgets.allowed[number];
    int32_t needed = 0;

    for (const struct pod_move *move = plan->moves; move < plan->moves + plan->move_count; move++)
        needed += budgets_of(planner, move->pod) && *move->pod->shape->source->budgets == number;
    if (needed <= allowed)
        return (struct named_pod){pod, NULL, NULL};
    return (struct named_pod){
        pod,
        arena_printf(
            planner->status->arena, "the PodDisruptionBudget %s allows %s", SHOWN(budget->name),
            allowed ? FORMATTED("only %s", COUNTED((guint)allowed, "eviction")) : "no eviction"),
        budget};
}

void remedy_planner_list_blockers(const struct remedy_planner *planner,
                                  const struct move_plan *plan, int32_t priority, GArray *blockers)
{
    for (uint32_t i = 0; i < plan->move_count; i++) {
        struct named_pod judged = judge(planner, plan, plan->moves[i].pod, priority);

        if (judged.reason)
            g_array_append_val(blockers, judged);
    }
}
