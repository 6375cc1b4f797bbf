#include "sim/status/advice_nodes.h"

#include <string.h>

#include "migpolicy/supply.h"
#include "sim/status/advice.h"
#include "traces/kube/dra/claims.h"
#include "traces/model/node.h"

#define MOST_KINDS 32 /* Of nodes that are tried. */

static bool are_alike(const struct mig_node_spec *a, const struct mig_node_spec *b)
{
    return a->model == b->model && a->gpu_count == b->gpu_count && a->gpus == b->gpus &&
           a->plugin == b->plugin && a->slices == b->slices &&
           a->counter_count == b->counter_count && a->cpu_milli == b->cpu_milli &&
           a->memory_bytes >> 30 == b->memory_bytes >> 30;
}

/* A new node has another name, which a selector or a local volume may rule out. */
static bool would_accept_a_copy(const struct compiled_shape *shape,
                                const struct mig_node_spec *node)
{
    struct mig_node_spec copy = *node;
    g_autofree struct mig_label *labels = g_new(struct mig_label, node->label_count + 1);

    copy.name = "(new)";
    copy.labels = labels;
    for (size_t i = 0; i < node->label_count; i++)
        labels[i] = g_str_equal(node->labels[i].key, HOSTNAME_LABEL) ||
                            g_str_equal(node->labels[i].value, node->name)
                        ? (struct mig_label){node->labels[i].key, copy.name}
                        : node->labels[i];
    return !shape->pod.bound &&
           !(shape->source->claims && strchr(shape->source->claims, HELD_BY_ANOTHER)) &&
           mig_check_constraints(mig_request_spec(shape->pod.request), &copy) == MIG_FITS;
}

/* Such rules depend on the pods of other nodes too, so an emptied node is no test of them. */
static bool has_rules_across_nodes(const struct mig_peer_spec *peers)
{
    for (size_t i = 0; peers && i < peers->term_count; i++)
        if (!peers->terms[i].weight && !g_str_equal(peers->terms[i].topology_key, HOSTNAME_LABEL))
            return true;
    for (size_t i = 0; peers && i < peers->constraint_count; i++)
        if (!peers->constraints[i].schedule_anyway &&
            !g_str_equal(peers->constraints[i].topology_key, HOSTNAME_LABEL))
            return true;
    return false;
}

/* Would a new node beside this one be closed to the pod by a rule that emptying this one lifts? */
static bool is_ruled_out(const struct status *status, const struct compiled_shape *shape,
                         uint32_t node)
{
    const struct status_node *own = &status->nodes[node];

    if (mig_check_peers(status->cluster, shape->pod.request, node) == MIG_FITS)
        return false;
    for (const struct resident *pod = own->residents; pod < own->residents + own->resident_count;
         pod++)
        if (has_rules_across_nodes(pod->shape->source->peers) &&
            mig_peer_matters(shape->pod.request, pod->pod->request))
            return true;
    return has_rules_across_nodes(shape->source->peers);
}

/* Take from `waiting` the pods that a new node would hold. The node stands in for it, emptied of
 * all but its DaemonSets. */
static guint fill_copy(struct status *status, uint32_t node, GPtrArray *waiting)
{
    const struct status_node *own = &status->nodes[node];
    struct mig_trial *trial = status->compiled->trial;
    size_t mark = mig_trial_begin(trial);
    const struct compiled_shape *refused = NULL;
    guint before = waiting->len;
    guint kept = 0;

    for (const struct resident *pod = own->residents; pod < own->residents + own->resident_count;
         pod++)
        if (pod->shape->source->life.controller != CONTROLLER_DAEMON_SET)
            require_memory(mig_trial_lift(trial, pod->pod, &pod->held));
    for (guint i = 0; i < before; i++) {
        const struct compiled_shape *shape = waiting->pdata[i];

        if (shape == refused || !advice_place(status, &shape->pod, node))
            refused = waiting->pdata[kept++] = (gpointer)shape;
    }
    mig_trial_roll_back(trial, mark);
    g_ptr_array_set_size(waiting, (gint)kept);
    return before - kept;
}

/* 0 if no number of them would do. */
static uint32_t copies_needed(struct status *status, uint32_t node, GPtrArray *pods)
{
    g_autoptr(GPtrArray) waiting = g_ptr_array_copy(pods, NULL, NULL);
    uint32_t copies = 0;

    for (guint i = 0; i < pods->len; i++)
        if ((!i || pods->pdata[i] != pods->pdata[i - 1]) &&
            !would_accept_a_copy(pods->pdata[i], mig_node_spec(status->cluster, node)))
            return 0;
    while (waiting->len) {
        bool are_all_alike = true;

        for (guint i = 1; are_all_alike && i < waiting->len; i++)
            are_all_alike = waiting->pdata[i] == waiting->pdata[0];

        guint taken = fill_copy(status, node, waiting);

        if (!taken)
            return 0;
        copies++;
        if (are_all_alike)
            return copies + (waiting->len + taken - 1) / taken;
    }
    return copies;
}

/* The shapes of the pods that need new nodes. Some of a gang's members may have room already. */
static GPtrArray *pods_without_room(struct status *status, const struct remedy *remedy)
{
    GPtrArray *pods = g_ptr_array_new();
    size_t mark = mig_trial_begin(status->compiled->trial);
    const struct compiled_shape *refused = NULL;

    for (guint i = 0; i < remedy->pods->len; i++) {
        const struct compiled_shape *shape = remedy_pod(remedy, remedy->is_for_gang ? i : 0)->shape;
        uint32_t node = remedy->is_for_gang && shape != refused
                            ? mig_cluster_next_fit(status->cluster, &shape->pod, 0)
                            : MIG_NO_NODE;

        if (node == MIG_NO_NODE || !advice_place(status, &shape->pod, node))
            g_ptr_array_add(pods, (gpointer)(refused = shape));
    }
    mig_trial_roll_back(status->compiled->trial, mark);
    return pods;
}

void advise_of_nodes(struct status *status, struct remedy *remedy)
{
    g_autoptr(GPtrArray) pods = pods_without_room(status, remedy);

    if (!pods->len)
        return;

    const struct compiled_shape *first = pods->pdata[0];
    bool has_rules = has_rules_across_nodes(first->source->peers);
    const struct mig_node_spec *tried[MOST_KINDS];
    struct advice best = {.kind = ADVICE_NODES, .node = MIG_NO_NODE};
    uint64_t least_gpus = UINT64_MAX;
    size_t kinds = 0;
    unsigned failures = 0;

    if (has_rules && remedy->is_for_gang)
        return;
    if (has_rules)
        g_ptr_array_set_size(pods, 1);
    for (uint32_t node = 0; node < mig_node_count(status->cluster) && kinds < MOST_KINDS; node++) {
        const struct mig_node_spec *spec = mig_node_spec(status->cluster, node);
        bool is_new = mig_request_allows(first->pod.request, node) &&
                      (spec->gpu_count || !mig_request_device_count(first->pod.request));

        for (size_t i = 0; is_new && i < kinds; i++)
            is_new = !are_alike(tried[i], spec);
        if (!is_new || is_ruled_out(status, first, node))
            continue;

        uint32_t count = copies_needed(status, node, pods);
        uint64_t gpus = (uint64_t)count * spec->gpu_count;

        /* The node may have failed for its name or its DaemonSets, and a like one may not. */
        if (count || ++failures > MOST_KINDS)
            tried[kinds++] = spec;
        if (count && (gpus < least_gpus || (gpus == least_gpus && count < best.count))) {
            least_gpus = gpus;
            best.node = node;
            best.count = count;
        }
    }
    if (best.count)
        advice_add(status, remedy, best, "%s like %s would make room for %s.",
                   COUNTED(best.count, "more node"), SHOWN(status_node_name(status, best.node)),
                   remedy->is_for_gang ? "the gang"
                   : pods->len > 1     ? FORMATTED("%s of them", COUNTED(pods->len, ""))
                   : remedy_pod(remedy, 0)->group->pods->len == 1 ? "it"
                                                                  : "one of them");
}
