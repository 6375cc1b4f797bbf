#include "sim/reason.h"

#include "migpolicy/scheduler.h"

#define VERDICTS (MIG_UNFIT_POD_LIMIT + 1)

static const char *const verdict_texts[VERDICTS] = {
    [MIG_UNFIT_CORDONED] = "cordoned",
    [MIG_UNFIT_TAINT] = "a taint that it does not tolerate",
    [MIG_UNFIT_SELECTOR] = "labels that it does not select",
    [MIG_UNFIT_MODEL] = "another GPU model",
    [MIG_UNFIT_DEVICES] = "too few devices",
    [MIG_UNFIT_COUNTER] = "too little",
    [MIG_UNFIT_CPU] = "too little CPU",
    [MIG_UNFIT_MEMORY] = "too little memory",
    [MIG_UNFIT_POD_LIMIT] = "no pod slot",
};

static void append_wants(GString *text, const struct mig_request_spec *spec)
{
    for (size_t i = 0; i < spec->want_count; i++) {
        const struct mig_want *want = &spec->wants[i];

        g_string_append(text, i ? " and " : " for ");
        if (want->share)
            g_string_append_printf(text, "%g of an unsliced GPU",
                                   (double)want->share / MIG_FULL_SHARE);
        else
            g_string_append_printf(text, "%u %s", want->count, want->resource);
    }
}

static char *list_verdicts(const char *lead, const struct mig_cluster *cluster,
                           const struct mig_pod *pod)
{
    GString *text = g_string_new(lead);
    uint32_t nodes[VERDICTS] = {0};
    const char *separator = ": ";

    for (uint32_t node = 0; node < mig_node_count(cluster); node++)
        nodes[mig_cluster_check(cluster, pod, node)]++;
    for (size_t verdict = 0; verdict < VERDICTS; verdict++) {
        if (!nodes[verdict] || !verdict_texts[verdict])
            continue;
        g_string_append_printf(text, "%s%s", separator, verdict_texts[verdict]);
        for (size_t i = 0;
             verdict == MIG_UNFIT_COUNTER && i < mig_request_spec(pod->request)->counter_count; i++)
            g_string_append_printf(text, "%s%s", i ? " or " : " ",
                                   SHOWN(mig_request_spec(pod->request)->counters[i].resource));
        if (verdict == MIG_UNFIT_DEVICES)
            append_wants(text, mig_request_spec(pod->request));
        g_string_append_printf(text, " (%s)",
                               pod->bound ? mig_node_spec(cluster, pod->node)->name
                                          : COUNTED(nodes[verdict], "node"));
        separator = "; ";
    }
    return g_string_free(text, false);
}

static char *reason_for_waiting(const struct history *history, uint32_t shape)
{
    const struct mig_cluster *cluster = history->testbed->cluster;
    const struct mig_pod *pod = &history->testbed->shapes[shape].pod;
    uint32_t node = mig_cluster_next_fit(cluster, pod, 0);

    if (node == MIG_NO_NODE)
        return list_verdicts("no node has room", cluster, pod);
    while (node != MIG_NO_NODE && !mig_scheduler_fits(history->scheduler, pod, node))
        node = mig_cluster_next_fit(cluster, pod, node + 1);
    if (node == MIG_NO_NODE)
        return g_strdup("the policy declines: no node has enough distinct devices");
    if (history->scenario->queue == QUEUE_FIFO && history->first_in_queue != shape)
        return g_strdup("it fits, but an earlier pod holds up the fifo queue");
    return g_strdup("it fits, but the policy declines");
}

char *reason_for_pod(const struct history *history, const struct testbed *empty, uint32_t pod)
{
    uint32_t number = pod_at(history->pods, pod)->shape;
    const struct compiled_shape *shape = &empty->shapes[number];

    if (shape->source->rejection)
        return g_strdup(shape->source->rejection);
    if (history->start_ms[pod] == REFUSED_ON_NODE)
        return g_strdup("UnexpectedAdmissionError: the device plugin refuses more than one replica "
                        "of a shared resource (failRequestsGreaterThanOne)");
    if (shape->can_run)
        return reason_for_waiting(history, number);
    if (shape->pod.bound && shape->pod.node == MIG_NO_NODE)
        return g_strdup_printf("there is no node \"%s\"", SHOWN(shape->source->node));
    return list_verdicts("no node could take it even when empty", empty->cluster, &shape->pod);
}

char *reason_for_log(const struct history *history, const struct testbed *empty, uint32_t pod)
{
    char text[REASON_SIZE];

    if (history_state(history, pod) != POD_REJECTED &&
        mig_scheduler_explain(history->scheduler,
                              &history->testbed->shapes[pod_at(history->pods, pod)->shape].pod,
                              text, sizeof text))
        return g_strdup(text);
    return reason_for_pod(history, empty, pod);
}
