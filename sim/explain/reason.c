#include "sim/explain/reason.h"

#include "sim/compiled/request_text.h"
#include "sim/engine/attempt.h"
#include "sim/explain/placements.h"
#include "sim/quota/resource_quota.h"
#include "traces/loader/inventory.h"

#define VERDICTS (MIG_UNFIT_REPELLED + 1)

/* What a node says to a pod: as an item of a list, and as a sentence. */
static const struct {
    const char *item;
    const char *sentence;
} verdicts[VERDICTS] = {
    [MIG_FITS] = {NULL, "it has room"},
    [MIG_UNFIT_BOUND_ELSEWHERE] = {NULL, "the pod names another node"},
    [MIG_UNFIT_CORDONED] = {"cordoned", "it is cordoned"},
    [MIG_UNFIT_TAINT] = {"a taint that it does not tolerate",
                         "it has a taint that the pod does not tolerate"},
    [MIG_UNFIT_SELECTOR] = {"labels that it does not select", "the pod does not select its labels"},
    [MIG_UNFIT_MODEL] = {"another GPU model", "it has another GPU model"},
    [MIG_UNFIT_DEVICES] = {"too few devices", NULL}, /* See lack_of_devices(). */
    [MIG_UNFIT_COUNTER] = {"too little", "too little of another resource is free"},
    [MIG_UNFIT_CPU] = {"too little CPU", "too little CPU is free"},
    [MIG_UNFIT_MEMORY] = {"too little memory", "too little memory is free"},
    [MIG_UNFIT_POD_LIMIT] = {"no pod slot", "it has no pod slot"},
    [MIG_UNFIT_DOWN] = {"out of service", "it is down"},
    [MIG_UNFIT_HOST_PORT] = {"a host port that is in use", "a host port of the pod is in use"},
    [MIG_UNFIT_SPREAD_LABEL] = {"no label for its topology spread",
                                "it lacks the label by which the pod is spread"},
    [MIG_UNFIT_SPREAD] = {"too much skew for its topology spread",
                          "the pod would exceed the maxSkew of its topology spread"},
    [MIG_UNFIT_POD_AFFINITY] = {"no pod that its affinity asks for",
                                "no pod that the pod's affinity asks for is in its domain"},
    [MIG_UNFIT_ANTI_AFFINITY] = {"a pod that its anti-affinity avoids",
                                 "a pod that the pod's anti-affinity avoids is in its domain"},
    [MIG_UNFIT_REPELLED] = {"a pod whose anti-affinity avoids it",
                            "a pod in its domain has anti-affinity to the pod"},
};

static char *list_verdicts(const char *lead, const struct mig_cluster *cluster,
                           const struct mig_pod *pod)
{
    GString *text = g_string_new(lead);
    uint32_t nodes[VERDICTS] = {0};
    const char *separator = ": ";

    for (uint32_t node = 0; node < mig_node_count(cluster); node++)
        nodes[mig_cluster_check(cluster, pod, node)]++;
    for (size_t verdict = 0; verdict < VERDICTS; verdict++) {
        if (!nodes[verdict] || !verdicts[verdict].item)
            continue;
        g_string_append_printf(text, "%s%s", separator, verdicts[verdict].item);
        for (size_t i = 0;
             verdict == MIG_UNFIT_COUNTER && i < mig_request_spec(pod->request)->counter_count; i++)
            g_string_append_printf(text, "%s%s", i ? " or " : " ",
                                   SHOWN(mig_request_spec(pod->request)->counters[i].resource));
        if (verdict == MIG_UNFIT_DEVICES)
            append_wants(g_string_append(text, " for "), mig_request_spec(pod->request));
        g_string_append_printf(text, " (%s)",
                               pod->bound ? mig_node_spec(cluster, pod->node)->name
                                          : COUNTED(nodes[verdict], "node"));
        separator = "; ";
    }
    return g_string_free(text, false);
}

static char *reason_for_waiting(const struct outcomes *outcomes, uint32_t shape)
{
    const struct mig_cluster *cluster = outcomes->compiled->cluster;
    const struct compiled_shape *own = &outcomes->compiled->shapes[shape];
    const struct queue_kind *queue = queue_of(outcomes->scenario);
    const struct mig_pod *pod = &own->pod;
    struct mig_pod plain = mig_pod_without_peers(*pod);
    bool has_room = mig_cluster_next_fit(cluster, &plain, 0) != MIG_NO_NODE;

    if (has_room && own->gang && own->minds_peers && !gang_fits(outcomes->compiled, own->gang) &&
        gang_fits_without_peers(outcomes->compiled, own->gang))
        return g_strdup("there is room for its gang, but not where pod affinity, topology spread "
                        "and host ports allow");
    /* A member's peers may be the other members. */
    if (!has_room || (!own->gang && mig_cluster_next_fit(cluster, pod, 0) == MIG_NO_NODE))
        return list_verdicts(has_room ? "no node with room can take it" : "no node has room",
                             cluster, pod);
    if (first_usable_node(cluster, outcomes->scheduler, own->gang ? &plain : pod) == MIG_NO_NODE)
        return g_strdup("the policy declines: no node has enough distinct devices");
    if (own->gang && !gang_fits(outcomes->compiled, own->gang))
        return g_strdup("there is no room for its whole gang");
    if (!queue->passes_over &&
        !(outcomes->line_is_declined && outcomes->line_is_declined[own->line]))
        return g_strconcat("it fits, but ",
                           queue->holds_back ? queue->holds_back : "the queue holds it back", NULL);
    return g_strdup("it fits, but the policy declines");
}

static char *reason_for_gang(const struct compiled *empty, const struct gang *gang)
{
    g_autofree char *parts = gang_describe(empty, gang);

    return g_strdup_printf("its gang \"%s\" of %s has no room at once, even in the empty cluster%s",
                           SHOWN(gang->name), parts,
                           empty->shapes[gang->parts->shape].minds_peers
                               ? ", where its pod affinity, topology spread and host ports allow"
                               : "");
}

static const char *reason_for_rejection(const struct quotas *quotas,
                                        const struct compiled_shape *shape)
{
    if (shape->source->rejection)
        return shape->source->rejection;
    if (shape->gang)
        return "its node, or the API server, refused a member of its gang";
    return quotas && quota_of_shape(quotas, shape->origin)->charge_count &&
                   shape->source->life.controller == CONTROLLER_NONE
               ? EXCEEDED_QUOTA
               : ADMISSION_ERROR;
}

char *reason_for_pod(const struct outcomes *outcomes, const struct compiled *empty, uint32_t pod)
{
    uint32_t number = outcomes_shape(outcomes, pod);
    const struct compiled_shape *shape = &empty->shapes[number];
    bool has_flavors = shape->variant_count > 0;

    if (outcomes_state(outcomes, pod) == POD_REJECTED)
        return g_strdup(reason_for_rejection(outcomes->scenario->loader->quotas, shape));
    if (shape->can_run)
        return reason_for_waiting(outcomes, number);
    if (has_flavors)
        shape = &empty->shapes[shape->first_variant];
    if (shape->pod.bound && shape->pod.node == MIG_NO_NODE)
        return g_strdup_printf("there is no node \"%s\"", SHOWN(shape->source->node));

    struct mig_pod probe = shape->gang ? mig_pod_without_peers(shape->pod) : shape->pod;

    if ((shape->gang || shape->follows) &&
        mig_cluster_next_fit(empty->cluster, &probe, 0) != MIG_NO_NODE)
        return reason_for_gang(empty, shape->gang ? shape->gang : shape->follows);
    return list_verdicts(has_flavors ? "no node could take it even when empty, with any flavor of "
                                       "its ClusterQueue. With the first"
                                     : "no node could take it even when empty",
                         empty->cluster, &shape->pod);
}

#define CORE_MILLI 1000
#define LEAST_MILLICORES 100

struct phrase reason_likely_slip(const struct compiled *empty, uint32_t shape)
{
    const struct shape *source = empty->shapes[shape].source;
    const struct mig_request_spec *spec = mig_request_spec(empty->shapes[shape].pod.request);
    int64_t cores = source->cpu_milli / CORE_MILLI;
    int64_t most_gpus = 0;
    bool has_cpu = false;

    for (uint32_t node = 0; node < mig_node_count(empty->cluster); node++) {
        const struct mig_node_spec *own = mig_node_spec(empty->cluster, node);

        most_gpus = MAX(most_gpus, (int64_t)own->gpu_count);
        has_cpu |= own->cpu_milli == MIG_NO_LIMIT || own->cpu_milli >= source->cpu_milli;
    }
    if (spec->want_count == 1 && g_strcmp0(spec->wants->resource, MIG_GPU_RESOURCE) == 0 &&
        most_gpus && spec->wants->count > most_gpus && !source->life.splits && !source->gang)
        return phrase_printf(
            ". If it is a job of several nodes, put \"split_job: true\" beside its "
            "file, or write a pod for each node, with one \"gang\"");
    if (!has_cpu && cores >= LEAST_MILLICORES && source->cpu_milli % CORE_MILLI == 0 &&
        cores % 10 == 0)
        return phrase_printf(". If its %s are millicores, write %" G_GINT64_FORMAT "m",
                             COUNTED((guint64)cores, "CPU"), cores);
    return (struct phrase){""};
}

char *reason_for_log(const struct outcomes *outcomes, const struct compiled *empty, uint32_t pod)
{
    const struct compiled_shape *shape = &outcomes->compiled->shapes[outcomes_shape(outcomes, pod)];
    char text[REASON_SIZE];

    if (outcomes_state(outcomes, pod) != POD_REJECTED && !shape->gang && !shape->follows &&
        !shape->variant_count &&
        mig_scheduler_explain(outcomes->scheduler, &shape->pod, text, sizeof text))
        return g_strdup(text);
    return reason_for_pod(outcomes, empty, pod);
}

#define NODES_NAMED 3

static const char *lack_of_devices(const struct mig_cluster *cluster, const struct mig_pod *pod,
                                   uint32_t node)
{
    const struct mig_request_spec *spec = mig_request_spec(pod->request);
    struct mig_supply supply;
    bool enough = true;
    bool enough_otherwise = true;

    mig_node_supply(cluster, pod->request, node, &supply);
    for (unsigned want = 0; want < spec->want_count; want++) {
        int64_t free = MIN(supply.wants[want].by_memory, supply.wants[want].by_compute);

        if (!mig_node_status(cluster, node)->gpu_count ||
            !mig_want_profiles(pod->request, mig_node_status(cluster, node)->type, want))
            return "it has no such devices";
        enough &= free >= mig_want_amount(&spec->wants[want]);
        enough_otherwise &=
            free + supply.wants[want].as_other_profiles >= mig_want_amount(&spec->wants[want]);
    }
    if (supply.pods_if_repaired)
        return "the GPUs that would do are out of service";
    if (supply.pods_by_size)
        return "enough slices are free, but at no legal start";
    if (!enough_otherwise || supply.free_units < mig_request_units(cluster, pod->request))
        return "too few of its devices are free";
    return enough ? "enough is free, but split across GPUs"
                  : "enough is free, but as other fixed profiles";
}

static const char *answer_of(const struct outcomes *outcomes, const struct compiled_shape *shape,
                             uint32_t node)
{
    const struct mig_cluster *cluster = outcomes->compiled->cluster;
    const struct mig_pod *pod = &shape->pod;
    enum mig_fit fit = mig_cluster_check(cluster, pod, node);

    if (mig_node_service(cluster, node) == MIG_ABSENT)
        return inventory_is_autoscaled(outcomes->scenario->loader, node)
                   ? "it is not there; the autoscaler has not added it"
                   : "it has not joined the cluster yet";
    if (fit == MIG_FITS && !mig_scheduler_fits(outcomes->scheduler, pod, node))
        return "it has enough replicas, but too few distinct devices";
    if (fit == MIG_FITS && shape->gang)
        return "it has room for this member of the gang";
    return fit == MIG_UNFIT_DEVICES ? lack_of_devices(cluster, pod, node) : verdicts[fit].sentence;
}

char *reason_by_node(const struct outcomes *outcomes, const struct compiled_shape *shape)
{
    const struct mig_cluster *cluster = outcomes->compiled->cluster;
    uint32_t count = mig_node_count(cluster);
    g_autofree const char **answers = g_new(const char *, count);
    GString *text = g_string_new(NULL);

    for (uint32_t node = 0; node < count; node++)
        answers[node] = answer_of(outcomes, shape, node);
    for (uint32_t first = 0; first < count; first++) {
        const char *answer = answers[first];
        g_autoptr(GString) names = answer ? g_string_new(NULL) : NULL;
        uint32_t alike = 0;

        for (uint32_t node = first; answer && node < count; node++) {
            if (answers[node] != answer)
                continue;
            answers[node] = NULL;
            if (++alike <= NODES_NAMED)
                g_string_append_printf(names, "%s%s", alike > 1 ? ", " : "",
                                       SHOWN(mig_node_spec(cluster, node)->name));
        }
        if (answer)
            g_string_append_printf(text, "%s (%s%s): %s\n", COUNTED(alike, "node"), names->str,
                                   alike > NODES_NAMED ? ", ..." : "", answer);
    }
    return g_string_free(text, false);
}
