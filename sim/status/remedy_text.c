#include "sim/status/remedy_text.h"

#include "sim/status/advice.h"
#include "sim/status/gpu_map.h"

bool status_has_plans(const struct status *status)
{
    for (guint i = 0; i < status->pending->len; i++) {
        const struct remedy *remedy = g_array_index(status->pending, struct pending_pod, i).remedy;

        if (remedy && remedy->plan.places)
            return true;
    }
    return false;
}

bool place_is_known(const struct status *status, struct mig_decision place)
{
    return place.device_count && !gpu_map_shows_counts(status, place.node);
}

/* Only the position of a dynamic instance bears on the plan. */
static void append_place(GString *text, const struct status *status, struct mig_decision place)
{
    g_string_append(text, SHOWN(status_node_name(status, place.node)));
    if (place_is_known(status, place) && place.device_count == 1 &&
        place.devices->profile != MIG_WHOLE_GPU &&
        mig_gpu_status(status->cluster, place.node, place.devices->gpu)->dynamic)
        g_string_append_printf(text, " (GPU %u, slice %u)", place.devices->gpu,
                               place.devices->start);
}

char *move_describe(const struct status *status, const struct pod_move *move)
{
    g_autofree char *name = resident_full_name(move->pod);
    GString *text = g_string_new(SHOWN(name));

    append_place(g_string_append(text, " from "), status, move->pod->held);
    append_place(g_string_append(text, " to "), status, move->to);
    return g_string_free(text, false);
}

static void append_gang_nodes(GString *text, const struct status *status,
                              const struct move_plan *plan)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    for (uint32_t i = 0; i < plan->place_count; i++)
        if (g_hash_table_add(seen, GUINT_TO_POINTER(plan->places[i].node + 1)) &&
            g_hash_table_size(seen) <= MOST_PODS_NAMED)
            g_string_append_printf(text, "%s%s", i ? ", " : "",
                                   SHOWN(status_node_name(status, plan->places[i].node)));
    if (g_hash_table_size(seen) > MOST_PODS_NAMED)
        g_string_append_printf(text, " and %u more", g_hash_table_size(seen) - MOST_PODS_NAMED);
}

char *remedy_summary(const struct status *status, const struct remedy *remedy)
{
    const struct move_plan *plan = &remedy->plan;
    GString *text = g_string_new(NULL);

    if (!plan->places) {
        g_string_append(text, remedy_pod(remedy, 0)->group->never_fits ? "No moves help."
                              : plan->is_certain ? "No moves were found that help."
                                                 : "");
        return g_string_free(text, false);
    }
    g_string_printf(text, "Moving %s%s makes room for %s on ", COUNTED(plan->move_count, "pod"),
                    plan->is_certain ? "" : ", which may not be the fewest,",
                    remedy->is_for_gang                            ? "the whole gang"
                    : remedy_pod(remedy, 0)->group->pods->len == 1 ? "it"
                                                                   : "one of them");
    if (remedy->is_for_gang)
        append_gang_nodes(text, status, plan);
    else
        append_place(text, status, *plan->places);
    return g_string_free(g_string_append_c(text, '.'), false);
}

static bool starts_over(const struct pod_move *move)
{
    return move->pod->shape->source->life.controller == CONTROLLER_JOB &&
           !move->pod->shape->source->life.is_starting;
}

static bool loses_data(const struct pod_move *move)
{
    return move->pod->shape->source->life.has_local_data;
}

static bool may_be_tied(const struct pod_move *move)
{
    return move->recreated->source->life.has_unseen_volume && move->from != move->to.node;
}

static bool ignores_cordons(const struct pod_move *move)
{
    return mig_tolerates(
        mig_request_spec(move->recreated->pod.request),
        &(struct mig_taint){"node.kubernetes.io/unschedulable", "", MIG_EFFECT_NO_SCHEDULE});
}

static const struct {
    bool (*applies)(const struct pod_move *move);
    const char *before;
    const char *after;
} pod_cautions[] = {
    {starts_over, "The work of ", " starts over, and the eviction may count as a failure."},
    {loses_data, "The emptyDir or hostPath data of ", " does not move."},
    {may_be_tied, "A volume of ", " is in no file, and may not be reachable from the new node."},
    {ignores_cordons, "A cordon does not keep ", " from coming back to the same node."},
};

/* Is a pod to go to a node that stays closed until a Pending pod may go there too? */
static bool shares_a_node(const struct move_plan *plan)
{
    for (uint32_t i = 0; i < plan->move_count; i++)
        for (uint32_t j = 0; j < plan->place_count; j++)
            if (plan->moves[i].to.node == plan->places[j].node)
                return true;
    return false;
}

static bool needs_positions(const struct status *status, const struct move_plan *plan)
{
    for (const struct pod_move *move = plan->moves; move < plan->moves + plan->move_count; move++)
        if (move->to.device_count &&
            mig_gpu_status(status->cluster, move->to.node, move->to.devices->gpu)->dynamic)
            return plan->move_count > 1;
    return false;
}

GPtrArray *remedy_cautions(const struct status *status, const struct remedy *remedy)
{
    const struct move_plan *plan = &remedy->plan;
    GPtrArray *cautions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) pods = g_array_new(false, false, sizeof(struct named_pod));

    for (size_t i = 0; i < G_N_ELEMENTS(pod_cautions); i++) {
        g_array_set_size(pods, 0);
        for (uint32_t move = 0; move < plan->move_count; move++)
            if (pod_cautions[i].applies(&plan->moves[move]))
                g_array_append_vals(pods, &(struct named_pod){.pod = plan->moves[move].pod}, 1);
        if (pods->len)
            g_ptr_array_add(cautions,
                            g_strconcat(pod_cautions[i].before, advice_pod_names(status, pods),
                                        pod_cautions[i].after, NULL));
    }
    if (shares_a_node(plan) || needs_positions(status, plan))
        g_ptr_array_add(cautions,
                        g_strdup("kubectl cannot choose a pod's GPU or slice, or the order of the "
                                 "pods that wait for a node, so the result may differ."));
    return cautions;
}

static char *wording_of(const struct status *status, const struct remedy *remedy)
{
    g_autofree char *summary = remedy_summary(status, remedy);
    GString *text = g_string_new(summary);

    for (uint32_t i = 0; i < remedy->plan.move_count; i++)
        g_string_append_printf(text, " %p %u", (const void *)remedy->plan.moves[i].pod,
                               remedy->plan.moves[i].to.node);
    for (guint i = 0; i < remedy->advice->len; i++)
        g_string_append(text, g_array_index(remedy->advice, struct advice, i).text);
    return g_string_free(text, false);
}

static void shown_remedy_destroy(void *shown)
{
    g_ptr_array_unref(((struct shown_remedy *)shown)->pods);
    g_free(shown);
}

GPtrArray *group_remedies(const struct status *status, const struct pending_group *group)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(shown_remedy_destroy);
    g_autoptr(GHashTable) by_wording = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (guint i = 0; i < group->pods->len; i++) {
        const struct pending_pod *pod = group->pods->pdata[i];
        g_autofree char *wording = pod->remedy ? wording_of(status, pod->remedy) : NULL;
        struct shown_remedy *shown = wording ? g_hash_table_lookup(by_wording, wording) : NULL;

        if (wording && !shown) {
            shown = g_new(struct shown_remedy, 1);
            *shown = (struct shown_remedy){pod->remedy, g_ptr_array_new()};
            g_hash_table_insert(by_wording, g_steal_pointer(&wording), shown);
            g_ptr_array_add(all, shown);
        }
        if (shown)
            g_ptr_array_add(shown->pods, (gpointer)pod);
    }
    return all;
}
