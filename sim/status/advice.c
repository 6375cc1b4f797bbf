#include "sim/status/advice.h"

#include "migpolicy/health.h"
#include "migpolicy/supply.h"
#include "traces/model/node.h"

#define MOST_TRIES 4

void advice_add(struct status *status, struct remedy *remedy, struct advice advice,
                const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    advice.text = arena_own(status->arena, g_strdup_vprintf(format, arguments), g_free);
    va_end(arguments);
    g_array_append_val(remedy->advice, advice);
}

const char *advice_pod_names(const struct status *status, const GArray *pods)
{
    GString *text = arena_string(status->arena);

    for (guint i = 0; i < MIN(pods->len, MOST_PODS_NAMED); i++) {
        g_autofree char *name = resident_full_name(g_array_index(pods, struct named_pod, i).pod);

        g_string_append(text, !i ? "" : i + 1 == pods->len ? " and " : ", ");
        g_string_append(text, SHOWN(name));
    }
    if (pods->len > MOST_PODS_NAMED)
        g_string_append_printf(text, " and %u more", pods->len - MOST_PODS_NAMED);
    return text->str;
}

bool advice_place(struct status *status, const struct mig_pod *pod, uint32_t node)
{
    struct mig_pod bound = *pod;
    struct mig_decision decision;

    bound.bound = true;
    bound.node = node;
    return mig_cluster_check(status->cluster, pod, node) == MIG_FITS &&
           mig_scheduler_decide(compiled_plain_scheduler(status->compiled), &bound, &decision) ==
               MIG_OK &&
           require_memory(mig_trial_place(status->compiled->trial, NULL, &bound, &decision)) ==
               MIG_OK;
}

struct mig_pod advice_variant(struct status *status, const struct mig_pod *pod,
                              const struct mig_request_spec *spec)
{
    struct mig_pod variant = *pod;

    if (require_memory(mig_request_create(status->cluster, spec, &variant.request)) != MIG_OK)
        return *pod;
    if (mig_request_peers(pod->request))
        require_memory(mig_request_with_peers(
            status->cluster, variant.request, mig_request_peers(pod->request),
            pod->bound ? MIG_FILTER_PORTS : MIG_FILTER_ALL, &variant.request));
    return variant;
}

/* What is changed in the requests of all members. */
struct change {
    const GArray *tolerated; /* Of struct mig_taint, or NULL. */
    bool drops_selectors;
};

static struct mig_pod changed_pod(struct status *status, const struct mig_pod *pod,
                                  struct change change)
{
    struct mig_request_spec spec = *mig_request_spec(pod->request);

    if (!change.tolerated && !change.drops_selectors)
        return *pod;
    for (guint i = 0; change.tolerated && i < change.tolerated->len; i++) {
        struct mig_taint taint = g_array_index(change.tolerated, struct mig_taint, i);

        request_add_toleration(
            status->arena, &spec,
            (struct mig_toleration){taint.key, taint.value, !taint.key, taint.effect});
    }
    if (change.drops_selectors)
        spec.selector_count = spec.affinity_count = 0;
    return advice_variant(status, pod, &spec);
}

static bool is_sure(const struct status *status, const struct mig_pod *pod, uint32_t node)
{
    return !node_is_in_doubt(status, node) || !mig_request_device_count(pod->request);
}

static uint32_t next_sure_fit(const struct status *status, const struct mig_pod *pod, uint32_t from)
{
    uint32_t node = mig_cluster_next_fit(status->cluster, pod, from);

    while (node != MIG_NO_NODE && !is_sure(status, pod, node))
        node = mig_cluster_next_fit(status->cluster, pod, node + 1);
    return node;
}

/* A node on which the changed pod fits, with all its gang; or MIG_NO_NODE. Of a gang's nodes it is
 * one that the change has opened, if there is one. */
static uint32_t try_change(struct status *status, const struct remedy *remedy, struct change change)
{
    uint32_t count = remedy_members(remedy);
    g_autofree struct member_place *places = g_new0(struct member_place, count);
    const struct mig_request *request = NULL;
    uint32_t node = MIG_NO_NODE;

    for (uint32_t i = 0; i < count; i++) {
        const struct compiled_shape *shape = remedy_pod(remedy, i)->shape;

        places[i] = member_place_of(shape, i);
        places[i].pod.request = shape->pod.request == request
                                    ? places[i - 1].pod.request
                                    : changed_pod(status, &shape->pod, change).request;
        request = shape->pod.request;
    }
    if (count == 1)
        return next_sure_fit(status, &places->pod, 0);
    if (!gang_find_nodes(status->compiled, places, count))
        return MIG_NO_NODE;
    for (uint32_t i = 0; i < count; i++) {
        if (!is_sure(status, &places[i].pod, places[i].node))
            return MIG_NO_NODE;
        if (!i || !mig_request_permits(remedy_pod(remedy, i)->shape->pod.request, places[i].node))
            node = places[i].node;
    }
    return node;
}

static const char *where(struct status *status, const struct remedy *remedy, uint32_t node)
{
    return arena_printf(status->arena,
                        remedy->is_for_gang ? "the gang would fit, using %s" : "it would fit on %s",
                        SHOWN(status_node_name(status, node)));
}

bool advise_waiting(struct status *status, struct remedy *remedy)
{
    struct mig_trial *trial = status->compiled->trial;
    size_t mark = mig_trial_begin(trial);
    GArray *pods = NULL;

    for (guint i = 0; i < status->terminating->len; i++) {
        const struct resident *pod = status->terminating->pdata[i];

        if (mig_request_permits(remedy_pod(remedy, 0)->shape->pod.request, pod->held.node))
            require_memory(mig_trial_lift(trial, pod->pod, &pod->held));
    }

    uint32_t node =
        status->terminating->len ? try_change(status, remedy, (struct change){0}) : MIG_NO_NODE;

    mig_trial_roll_back(trial, mark);
    for (guint i = 0; node != MIG_NO_NODE && i < status->terminating->len; i++) {
        struct named_pod named = {.pod = status->terminating->pdata[i]};

        if (remedy->is_for_gang || named.pod->held.node == node) {
            pods = pods ? pods : arena_array(status->arena, sizeof named);
            g_array_append_val(pods, named);
        }
    }
    if (pods)
        advice_add(status, remedy, (struct advice){.kind = ADVICE_WAIT, .node = node, .pods = pods},
                   "%s %s being deleted, and after that %s.", advice_pod_names(status, pods),
                   pods->len > 1 ? "are" : "is", where(status, remedy, node));
    return pods != NULL;
}

/* The taints that keep the pod off the node. NULL if one of them tells of a fault or a removal,
 * which nobody should tolerate. */
static GArray *taints_in_the_way(const struct mig_request_spec *request,
                                 const struct mig_node_spec *node)
{
    g_autoptr(GArray) taints = g_array_new(false, false, sizeof(struct mig_taint));

    for (const struct mig_taint *taint = node->taints; taint < node->taints + node->taint_count;
         taint++) {
        if (taint->effect == MIG_EFFECT_PREFER_NO_SCHEDULE || mig_tolerates(request, taint) ||
            (node->cordoned && g_str_equal(taint->key, "node.kubernetes.io/unschedulable")))
            continue;
        if (text_contains_any(taint->key,
                              KEYS("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/",
                                   "ToBeDeletedByClusterAutoscaler", "karpenter.sh/")))
            return NULL;
        g_array_append_val(taints, *taint);
    }
    return g_steal_pointer(&taints);
}

static const char *taint_names(struct status *status, const GArray *taints)
{
    GString *text = arena_string(status->arena);

    for (guint i = 0; i < taints->len; i++) {
        const struct mig_taint *taint = &g_array_index(taints, struct mig_taint, i);

        g_string_append_printf(text, "%s%s", i ? " and " : "", SHOWN(taint->key));
        if (unless_empty(taint->value))
            g_string_append_printf(text, "=%s", SHOWN(taint->value));
        g_string_append_printf(text, ":%s", effect_names[taint->effect]);
    }
    return text->str;
}

static bool try_tolerating(struct status *status, struct remedy *remedy, GArray *taints)
{
    uint32_t node = try_change(status, remedy, (struct change){.tolerated = taints});

    if (node == MIG_NO_NODE)
        return false;
    arena_own(status->arena, g_array_ref(taints), (GDestroyNotify)g_array_unref);
    advice_add(
        status, remedy, (struct advice){.kind = ADVICE_TOLERATION, .node = node, .taints = taints},
        "With a toleration for %s, %s.", taint_names(status, taints), where(status, remedy, node));
    return true;
}

/* The taint goes with the cordon, so tolerating it comes to the same for this node. */
static bool try_uncordoning(struct status *status, struct remedy *remedy, uint32_t node)
{
    struct mig_taint cordon = {"node.kubernetes.io/unschedulable", "", MIG_EFFECT_NO_SCHEDULE};
    g_autoptr(GArray) taints = g_array_new(false, false, sizeof cordon);
    g_autoptr(GArray) closed = g_array_new(false, false, sizeof(uint32_t));

    g_array_append_val(taints, cordon);
    for (uint32_t other = 0; remedy->is_for_gang && other < mig_node_count(status->cluster);
         other++)
        if (other != node && mig_node_spec(status->cluster, other)->cordoned &&
            mig_node_service(status->cluster, other) == MIG_IN_SERVICE)
            g_array_append_val(closed, other);
    for (guint i = 0; i < closed->len; i++)
        mig_cluster_set_service(status->cluster, g_array_index(closed, uint32_t, i), MIG_DOWN);

    uint32_t found = try_change(status, remedy, (struct change){.tolerated = taints});

    for (guint i = 0; i < closed->len; i++)
        mig_cluster_set_service(status->cluster, g_array_index(closed, uint32_t, i),
                                MIG_IN_SERVICE);
    if (found != MIG_NO_NODE)
        advice_add(status, remedy, (struct advice){.kind = ADVICE_UNCORDON, .node = node},
                   "If %s were uncordoned, %s would fit.", SHOWN(status_node_name(status, node)),
                   remedy->is_for_gang ? "the gang" : "it");
    return found != MIG_NO_NODE;
}

static void advise_of_taints(struct status *status, struct remedy *remedy)
{
    const struct mig_pod *pod = &remedy_pod(remedy, 0)->shape->pod;
    g_autoptr(GArray) every = g_array_new(false, true, sizeof(struct mig_taint));
    struct mig_pod tolerant =
        changed_pod(status, pod, (struct change){.tolerated = g_array_set_size(every, 1)});
    unsigned tolerations_left = MOST_TRIES;
    unsigned cordons_left = MOST_TRIES;

    for (uint32_t node = next_sure_fit(status, &tolerant, 0);
         node != MIG_NO_NODE && (tolerations_left || cordons_left);
         node = next_sure_fit(status, &tolerant, node + 1)) {
        const struct mig_node_spec *spec = mig_node_spec(status->cluster, node);
        g_autoptr(GArray) taints = taints_in_the_way(mig_request_spec(pod->request), spec);

        if (taints && taints->len && !spec->cordoned && tolerations_left)
            tolerations_left = try_tolerating(status, remedy, taints) ? 0 : tolerations_left - 1;
        else if (taints && !taints->len && spec->cordoned && cordons_left)
            cordons_left = try_uncordoning(status, remedy, node) ? 0 : cordons_left - 1;
    }
}

void advise_of_constraints(struct status *status, struct remedy *remedy)
{
    const struct compiled_shape *shape = remedy_pod(remedy, 0)->shape;
    const struct mig_request_spec *spec = mig_request_spec(shape->pod.request);

    advise_of_taints(status, remedy);
    if (!spec->selector_count && !spec->affinity_count)
        return;

    uint32_t node = try_change(status, remedy, (struct change){.drops_selectors = true});

    if (node != MIG_NO_NODE)
        advice_add(status, remedy, (struct advice){.kind = ADVICE_SELECTOR, .node = node},
                   "Without %s, %s.",
                   !spec->affinity_count ? "its nodeSelector"
                   : spec->selector_count
                       ? "its nodeSelector, and its own or its volumes' node affinity"
                       : "its own or its volumes' node affinity",
                   where(status, remedy, node));
}
