#include "bench/measure/conformance/kube_replay.h"

#include "sim/compiled/compile.h"
#include "traces/loader/inventory.h"
#include "traces/workload/workload.h"

struct kube_replay *kube_replay_create(const char *scenario, GError **error)
{
    g_autoptr(KubeReplay) replay = g_new0(struct kube_replay, 1);

    replay->scenario = scenario_load(scenario, NULL, error);
    replay->pods = replay->scenario ? workload_pods(replay->scenario->workload, 1, error) : NULL;
    replay->compiled = replay->pods ? compiled_create(replay->scenario, replay->pods, error) : NULL;
    if (!replay->compiled)
        return NULL;

    struct mig_scheduler_spec spec = {.placement = mig_builtin_find("kube-scheduler"),
                                      .kube = replay->scenario->kube.settings};
    enum mig_status status =
        mig_scheduler_create(replay->compiled->cluster, &spec, &replay->scheduler);

    if (status == MIG_OK)
        status = scheduler_config_set_peer_profiles(&replay->scenario->kube, replay->scheduler);
    if (status == MIG_OK)
        return g_steal_pointer(&replay);
    g_set_error_literal(error, SIM_ERROR, 0, mig_status_text(status));
    return NULL;
}

void kube_replay_destroy(struct kube_replay *replay)
{
    if (!replay)
        return;
    mig_scheduler_destroy(replay->scheduler);
    compiled_destroy(replay->compiled);
    g_clear_pointer(&replay->pods, g_array_unref);
    scenario_destroy(replay->scenario);
    g_free(replay);
}

const struct mig_pod *kube_replay_pod(const struct kube_replay *replay, guint index)
{
    return &replay->compiled->shapes[pod_at(replay->pods, index)->shape].pod;
}

static bool put_on_node(struct kube_replay *replay, struct mig_pod pod, uint32_t node)
{
    struct mig_decision decision;

    pod.bound = true;
    pod.node = node;
    if (mig_scheduler_decide(replay->scheduler, &pod, &decision) != MIG_OK ||
        mig_cluster_commit(replay->compiled->cluster, &pod, &decision) != MIG_OK)
        return false;
    mig_scheduler_observe(replay->scheduler, MIG_POD_PLACED, &pod, &decision);
    return true;
}

guint kube_replay_place_residents(struct kube_replay *replay)
{
    guint count = 0;

    for (; count < replay->pods->len; count++) {
        const struct mig_pod *pod = kube_replay_pod(replay, count);

        if (!pod->bound || !put_on_node(replay, *pod, pod->node))
            break;
    }
    return count;
}

struct kube_verdict kube_replay_step(struct kube_replay *replay, guint index, const char *node,
                                     const char *message)
{
    const struct mig_pod *pod = kube_replay_pod(replay, index);
    struct kube_verdict verdict = {
        .ranked = node_choice_rank(scheduler_placement_context(replay->scheduler), pod)};
    uint32_t real = node ? inventory_find(replay->scenario->loader, node) : MIG_NO_NODE;
    int64_t highest = INT64_MIN;

    for (size_t i = 0; i < verdict.ranked.count; i++)
        highest = MAX(highest, verdict.ranked.totals[i]);
    for (size_t i = 0; i < verdict.ranked.count; i++) {
        verdict.best_count += verdict.ranked.totals[i] == highest;
        verdict.agrees |= verdict.ranked.totals[i] == highest && verdict.ranked.nodes[i] == real;
    }
    if (node)
        verdict.agrees &= put_on_node(replay, *pod, real);
    else if (mig_scheduler_explain(replay->scheduler, pod, verdict.message, sizeof verdict.message))
        verdict.agrees = !verdict.ranked.count && g_strcmp0(verdict.message, message) == 0;
    return verdict;
}
