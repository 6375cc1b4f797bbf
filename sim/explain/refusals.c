/* Each node's answer to a pod, in more detail than a log has room for. */
#include "migpolicy/migpolicy.h"
#include "sim/explain/reason.h"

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

static const char *answer_of(const struct outcomes *outcomes, const struct mig_pod *pod,
                             uint32_t node)
{
    static const char *const answers[] = {
        [MIG_FITS] = "it has room",
        [MIG_UNFIT_BOUND_ELSEWHERE] = "the pod names another node",
        [MIG_UNFIT_CORDONED] = "it is cordoned",
        [MIG_UNFIT_TAINT] = "it has a taint that the pod does not tolerate",
        [MIG_UNFIT_SELECTOR] = "the pod does not select its labels",
        [MIG_UNFIT_MODEL] = "it has another GPU model",
        [MIG_UNFIT_COUNTER] = "too little of another resource is free",
        [MIG_UNFIT_CPU] = "too little CPU is free",
        [MIG_UNFIT_MEMORY] = "too little memory is free",
        [MIG_UNFIT_POD_LIMIT] = "it has no pod slot",
        [MIG_UNFIT_DOWN] = "it is down",
    };
    const struct mig_cluster *cluster = outcomes->compiled->cluster;
    enum mig_fit fit = mig_cluster_check(cluster, pod, node);

    if (mig_node_service(cluster, node) == MIG_ABSENT)
        return "it has not joined the cluster yet";
    if (fit == MIG_FITS && !mig_scheduler_fits(outcomes->scheduler, pod, node))
        return "it has enough replicas, but too few distinct devices";
    return fit == MIG_UNFIT_DEVICES ? lack_of_devices(cluster, pod, node) : answers[fit];
}

char *reason_by_node(const struct outcomes *outcomes, const struct mig_pod *pod)
{
    const struct mig_cluster *cluster = outcomes->compiled->cluster;
    uint32_t count = mig_node_count(cluster);
    g_autofree const char **answers = g_new(const char *, count);
    GString *text = g_string_new(NULL);

    for (uint32_t node = 0; node < count; node++)
        answers[node] = answer_of(outcomes, pod, node);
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
