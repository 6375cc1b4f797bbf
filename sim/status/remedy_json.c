#include "sim/status/remedy_json.h"

#include "sim/status/remedy_commands.h"
#include "sim/status/remedy_text.h"
#include "traces/model/node.h"

static const char *const advice_names[] = {[ADVICE_WAIT] = "wait",
                                           [ADVICE_BLOCKED] = "blocked",
                                           [ADVICE_TOLERATION] = "toleration",
                                           [ADVICE_UNCORDON] = "uncordon",
                                           [ADVICE_SELECTOR] = "selector",
                                           [ADVICE_LAYOUT] = "layout",
                                           [ADVICE_NODES] = "nodes",
                                           [ADVICE_UNKNOWN] = "unknown"};

static void write_devices(yajl_gen json, const char *key, const struct status *status,
                          struct mig_decision place)
{
    if (!place_is_known(status, place))
        return;
    json_open_list(json, key);
    for (const struct mig_device *device = place.devices;
         device < place.devices + place.device_count; device++) {
        json_open_map(json, NULL);
        json_count(json, "gpu", device->gpu);
        if (device->profile != MIG_WHOLE_GPU)
            json_text(
                json, "profile",
                mig_node_spec(status->cluster, place.node)->model->profiles[device->profile].name);
        if (device->profile != MIG_WHOLE_GPU &&
            mig_node_spec(status->cluster, place.node)->claims_only)
            json_count(json, "start", device->start);
        json_close_map(json);
    }
    json_close_list(json);
}

static void write_pod(yajl_gen json, const struct resident *pod)
{
    g_autofree char *name = resident_full_name(pod);

    json_text(json, "pod", name);
}

static void write_plan(yajl_gen json, const struct status *status, const struct pending_pod *pod)
{
    const struct move_plan *plan = &pod->remedy->plan;
    g_autoptr(GPtrArray) commands = remedy_commands(status, plan);
    g_autoptr(GPtrArray) cautions = remedy_cautions(status, pod->remedy);
    guint member = 0;

    if (pod->remedy->is_for_gang)
        g_ptr_array_find(pod->remedy->pods, pod, &member);
    json_open_map(json, "remedy");
    json_text(json, "node", status_node_name(status, plan->places[member].node));
    write_devices(json, "devices", status, plan->places[member]);
    json_open_list(json, "moves");
    for (const struct pod_move *move = plan->moves; move < plan->moves + plan->move_count; move++) {
        json_open_map(json, NULL);
        write_pod(json, move->pod);
        json_text(json, "from", status_node_name(status, move->from));
        json_text(json, "to", status_node_name(status, move->to.node));
        write_devices(json, "from_devices", status, move->pod->held);
        write_devices(json, "to_devices", status, move->to);
        json_close_map(json);
    }
    json_close_list(json);
    json_boolean(json, "fewest", plan->is_certain);
    if (pod->remedy->is_for_gang)
        json_text(json, "gang", pod->shape->gang->name);
    json_texts(json, "commands", commands);
    json_texts(json, "cautions", cautions);
    json_close_map(json);
}

static void write_named_pods(yajl_gen json, const GArray *pods)
{
    json_open_list(json, "pods");
    for (guint i = 0; i < pods->len; i++) {
        const struct named_pod *named = &g_array_index(pods, struct named_pod, i);

        json_open_map(json, NULL);
        write_pod(json, named->pod);
        if (named->reason)
            json_text(json, "reason", named->reason);
        if (named->budget)
            json_text(json, "budget", named->budget->name);
        json_close_map(json);
    }
    json_close_list(json);
}

static void write_tolerations(yajl_gen json, const GArray *taints)
{
    json_open_list(json, "tolerations");
    for (guint i = 0; i < taints->len; i++) {
        const struct mig_taint *taint = &g_array_index(taints, struct mig_taint, i);

        json_open_map(json, NULL);
        json_text(json, "key", taint->key);
        json_text(json, "value", taint->value ? taint->value : "");
        json_text(json, "effect", effect_names[taint->effect]);
        json_close_map(json);
    }
    json_close_list(json);
}

static void write_layouts(yajl_gen json, const struct mig_model *model, const GArray *gpus)
{
    json_open_list(json, "gpus");
    for (guint i = 0; i < gpus->len; i++) {
        const struct new_layout *layout = &g_array_index(gpus, struct new_layout, i);

        json_open_map(json, NULL);
        if (layout->gpu < 0)
            json_null(json, "gpu");
        else
            json_count(json, "gpu", (uint64_t)layout->gpu);
        json_open_list(json, "instances");
        for (size_t at = 0; at < layout->spec.instance_count; at++)
            json_text(json, NULL, model->profiles[layout->spec.instances[at].profile].name);
        json_close_list(json);
        json_close_map(json);
    }
    json_close_list(json);
}

static void write_advice(yajl_gen json, const struct status *status, const struct advice *advice)
{
    json_open_map(json, NULL);
    json_text(json, "kind", advice_names[advice->kind]);
    json_text(json, "node",
              advice->node == MIG_NO_NODE ? NULL : status_node_name(status, advice->node));
    json_text(json, "text", advice->text);
    if (advice->kind == ADVICE_NODES || advice->kind == ADVICE_LAYOUT)
        json_count(json, advice->kind == ADVICE_NODES ? "count" : "without_room", advice->count);
    if (advice->pods)
        write_named_pods(json, advice->pods);
    if (advice->taints)
        write_tolerations(json, advice->taints);
    if (advice->gpus)
        write_layouts(json, mig_node_spec(status->cluster, advice->node)->model, advice->gpus);
    json_close_map(json);
}

void remedy_write_json(yajl_gen json, const struct status *status, const struct pending_pod *pod)
{
    const struct remedy *remedy = pod->remedy;

    if (remedy && remedy->plan.places)
        write_plan(json, status, pod);
    else
        json_null(json, "remedy");
    json_open_list(json, "advice");
    for (guint i = 0; remedy && i < remedy->advice->len; i++)
        write_advice(json, status, &g_array_index(remedy->advice, struct advice, i));
    json_close_list(json);
}
