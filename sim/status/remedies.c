#include "sim/status/remedies.h"

#include "migpolicy/health.h"
#include "migpolicy/moves.h"
#include "sim/status/advice.h"
#include "sim/status/advice_layout.h"
#include "sim/status/advice_nodes.h"
#include "sim/status/remedy_planner.h"

#define TOTAL_EFFORT (14 * MIG_USUAL_EFFORT)
#define LEAST_EFFORT 20000U

/* Many kinds of Pending pods must not make the answer slow, so they share the effort. */
static uint32_t effort_for(const GPtrArray *remedies)
{
    return MAX(TOTAL_EFFORT / (remedies->len + 3), LEAST_EFFORT);
}

/* Equal for the pods that share a remedy. */
static char *remedy_key(const struct pending_pod *pod)
{
    const struct mig_pod *asks = &pod->shape->pod;

    if (pod->shape->gang)
        return g_strdup_printf("gang %u", pod->shape->gang->number);
    return g_strdup_printf("%p %p %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %d %u",
                           (const void *)pod->group, (const void *)asks->request, asks->cpu_milli,
                           asks->memory_bytes, asks->priority, asks->bound ? asks->node + 1 : 0);
}

static int largest_first(const void *a, const void *b)
{
    const struct compiled_shape *first = (*(const struct pending_pod *const *)a)->shape;
    const struct compiled_shape *second = (*(const struct pending_pod *const *)b)->shape;

    return first->units != second->units ? THREE_WAY(second->units, first->units)
                                         : THREE_WAY(second->pod.cpu_milli, first->pod.cpu_milli);
}

/* The planner keeps what it knows for as long as the priority stays the same. */
static int by_priority(const void *a, const void *b)
{
    return THREE_WAY(remedy_pod(*(const struct remedy *const *)a, 0)->shape->pod.priority,
                     remedy_pod(*(const struct remedy *const *)b, 0)->shape->pod.priority);
}

static GPtrArray *gather(struct status *status, struct arena *scratch)
{
    GHashTable *by_key = arena_table(scratch, g_free);
    GPtrArray *remedies = arena_pointers(scratch);

    for (guint i = 0; i < status->pending->len; i++) {
        struct pending_pod *pod = &g_array_index(status->pending, struct pending_pod, i);

        if (!pod->group->lacks_room || pod->shape->follows ||
            (pod->shape->gang && pod->shape->gang->lacking))
            continue;

        g_autofree char *key = remedy_key(pod);

        pod->remedy = g_hash_table_lookup(by_key, key);
        if (!pod->remedy) {
            pod->remedy = ARENA_MAKE(status->arena, struct remedy, arena_pointers(status->arena),
                                     pod->shape->gang != NULL, {.is_certain = true},
                                     arena_array(status->arena, sizeof(struct advice)));
            g_hash_table_insert(by_key, g_steal_pointer(&key), pod->remedy);
            g_ptr_array_add(remedies, pod->remedy);
        }
        g_ptr_array_add(pod->remedy->pods, pod);
    }
    for (guint i = 0; i < remedies->len; i++) {
        struct remedy *remedy = remedies->pdata[i];

        if (remedy->is_for_gang)
            g_ptr_array_sort(remedy->pods, largest_first);
    }
    g_ptr_array_sort(remedies, by_priority);
    return remedies;
}

/* A node that the plan leaves without any pod of unknown devices is in no doubt. */
static bool rests_on_a_guess(const struct status *status, const struct move_plan *plan,
                             struct mig_decision place)
{
    const struct status_node *node = &status->nodes[place.node];
    uint32_t guessed = 0;

    if (!place.device_count || !node_is_in_doubt(status, place.node))
        return false;
    for (uint32_t i = 0; i < node->resident_count; i++)
        guessed += node->residents[i].holding != HOLDING_KNOWN;
    for (const struct pod_move *move = plan->moves; move < plan->moves + plan->move_count; move++)
        guessed -= move->from == place.node && move->pod->holding != HOLDING_KNOWN;
    return guessed || node->is_overfull;
}

static uint32_t doubtful_node(const struct status *status, const struct move_plan *plan)
{
    for (uint32_t i = 0; i < plan->place_count; i++)
        if (rests_on_a_guess(status, plan, plan->places[i]))
            return plan->places[i].node;
    for (uint32_t i = 0; i < plan->move_count; i++)
        if (rests_on_a_guess(status, plan, plan->moves[i].to))
            return plan->moves[i].to.node;
    return MIG_NO_NODE;
}

/* Plan again, without the nodes in doubt, where a plan relies on one. */
static void replace_guesses(struct status *status, const GPtrArray *remedies)
{
    g_autoptr(Arena) scratch = arena_create();
    uint32_t node_count = mig_node_count(status->cluster);
    enum mig_service *services = ARENA_NEW(scratch, enum mig_service, node_count + 1);
    struct remedy_planner *planner = NULL;

    for (guint i = 0; i < remedies->len; i++) {
        struct remedy *remedy = remedies->pdata[i];
        uint32_t doubtful = doubtful_node(status, &remedy->plan);

        if (doubtful == MIG_NO_NODE)
            continue;
        for (uint32_t node = 0; !planner && node < node_count; node++) {
            services[node] = mig_node_service(status->cluster, node);
            if (node_is_in_doubt(status, node))
                mig_cluster_set_service(status->cluster, node, MIG_DOWN);
        }
        planner = planner ? planner : remedy_planner_create(status, scratch, false);
        remedy->plan = remedy_planner_plan(planner, remedy, effort_for(remedies));
        remedy->plan.is_certain = remedy->plan.move_count == 1;
        if (!remedy->plan.places)
            advice_add(status, remedy, (struct advice){.kind = ADVICE_UNKNOWN, .node = doubtful},
                       "Moves might make room on %s, but that depends on which GPUs its pods hold, "
                       "and the dump does not say.",
                       SHOWN(status_node_name(status, doubtful)));
    }
    for (uint32_t node = 0; planner && node < node_count; node++)
        mig_cluster_set_service(status->cluster, node, services[node]);
}

static void advise_of_blockers(struct status *status, struct remedy *remedy,
                               struct remedy_planner *lenient, uint32_t effort)
{
    struct move_plan plan = remedy_planner_plan(lenient, remedy, effort);
    GArray *blockers = arena_array(status->arena, sizeof(struct named_pod));
    g_autoptr(GString) text = g_string_new(NULL);

    if (!plan.places || doubtful_node(status, &plan) != MIG_NO_NODE)
        return;

    int32_t priority = INT32_MAX;

    for (uint32_t i = 0; i < remedy_members(remedy); i++)
        priority = MIN(priority, remedy_pod(remedy, i)->shape->pod.priority);
    remedy_planner_list_blockers(lenient, &plan, priority, blockers);
    for (guint i = 0; i < MIN(blockers->len, MOST_PODS_NAMED); i++) {
        const struct named_pod *blocker = &g_array_index(blockers, struct named_pod, i);
        g_autofree char *name = resident_full_name(blocker->pod);

        g_string_append_printf(text, "%s%s stays because %s", i ? "; " : "", SHOWN(name),
                               blocker->reason);
    }
    if (blockers->len > MOST_PODS_NAMED)
        g_string_append_printf(text, "; %u more must stay too", blockers->len - MOST_PODS_NAMED);
    if (blockers->len)
        advice_add(
            status, remedy,
            (struct advice){.kind = ADVICE_BLOCKED, .node = plan.places->node, .pods = blockers},
            "Moving %s would make room on %s%s, but %s.", COUNTED(plan.move_count, "pod"),
            SHOWN(status_node_name(status, plan.places->node)),
            remedy->is_for_gang ? " and for the rest of the gang" : "", text->str);
}

static void admit_doubt(struct status *status, struct remedy *remedy)
{
    if (remedy->plan.is_certain || remedy->advice->len)
        return;
    advice_add(status, remedy, (struct advice){.kind = ADVICE_UNKNOWN, .node = MIG_NO_NODE},
               "No moves were found, but not every plan could be tried, so some may exist.");
}

static GPtrArray *list_terminating(struct status *status)
{
    GPtrArray *pods = arena_pointers(status->arena);

    for (uint32_t node = 0; node < mig_node_count(status->cluster); node++)
        for (uint32_t i = 0; i < status->nodes[node].resident_count; i++)
            if (status->nodes[node].residents[i].is_terminating)
                g_ptr_array_add(pods, &status->nodes[node].residents[i]);
    return pods;
}

/* Returns those for which more effort might find a plan, or a shorter one. */
static GPtrArray *plan_each(struct remedy_planner *planner, const GPtrArray *remedies,
                            struct arena *scratch)
{
    GPtrArray *unsettled = arena_pointers(scratch);

    for (guint i = 0; i < remedies->len; i++) {
        struct remedy *remedy = remedies->pdata[i];
        struct move_plan plan = remedy_planner_plan(planner, remedy, effort_for(remedies));

        if (plan.places || !remedy->plan.places)
            remedy->plan = plan;
        if (!plan.places || (!plan.is_certain && plan.move_count <= MIG_EXACT_MOVES))
            g_ptr_array_add(unsettled, remedy);
    }
    return unsettled;
}

/* Most searches end early, so the others share the effort anew, while that at least doubles it. */
static void plan_all(struct status *status, const GPtrArray *remedies)
{
    g_autoptr(Arena) scratch = arena_create();
    GPtrArray *unsettled = arena_pointers(scratch);
    uint32_t effort = 0;

    for (guint i = 0; i < remedies->len; i++)
        if (!remedy_pod(remedies->pdata[i], 0)->group->never_fits)
            g_ptr_array_add(unsettled, remedies->pdata[i]);
    if (!unsettled->len)
        return;

    struct remedy_planner *planner = remedy_planner_create(status, scratch, false);

    while (effort < MIG_USUAL_EFFORT && effort_for(unsettled) >= 2 * effort) {
        effort = effort_for(unsettled);
        unsettled = plan_each(planner, unsettled, scratch);
    }
}

void remedies_find(struct status *status)
{
    g_autoptr(Arena) scratch = arena_create();
    const GPtrArray *remedies = gather(status, scratch);
    struct remedy_planner *lenient = NULL;

    plan_all(status, remedies);
    replace_guesses(status, remedies);
    status->terminating = list_terminating(status);
    for (guint i = 0; i < remedies->len; i++) {
        struct remedy *remedy = remedies->pdata[i];

        if (!remedy->plan.places)
            admit_doubt(status, remedy);
        if (!remedy->plan.places && !remedy_pod(remedy, 0)->group->never_fits) {
            lenient = lenient ? lenient : remedy_planner_create(status, scratch, true);
            advise_of_blockers(status, remedy, lenient, effort_for(remedies));
        }
    }
    /* These trials touch many nodes, and would make a planner look at them all again. */
    for (guint i = 0; i < remedies->len; i++) {
        struct remedy *remedy = remedies->pdata[i];

        if (advise_waiting(status, remedy) || remedy->plan.places)
            continue;
        advise_of_constraints(status, remedy);
        advise_of_layout(status, remedy);
        advise_of_nodes(status, remedy);
    }
}
