/* Steps through a scenario's pods beside a record of what the real kube-scheduler did with them.
 * After each pod it follows the record, since two runs part ways at their first tie. */
#ifndef BENCH_MEASURE_CONFORMANCE_KUBE_REPLAY_H
#define BENCH_MEASURE_CONFORMANCE_KUBE_REPLAY_H

#include "migpolicy/scheduler.h"
#include "policies/kube/node_choice.h"
#include "policies/scheduling/scheduler.h"
#include "sim/compiled/compiled.h"
#include "sim/scenario/scenario.h"

struct kube_replay {
    struct scenario *scenario;
    GArray *pods;
    struct compiled *compiled;
    struct mig_scheduler *scheduler;
};

struct kube_replay *kube_replay_create(const char *scenario, GError **error);
void kube_replay_destroy(struct kube_replay *replay); /* Accepts NULL. */

const struct mig_pod *kube_replay_pod(const struct kube_replay *replay, guint index);

/* Put the first pods on their nodes, as far as a dump has them there, and return their number. */
guint kube_replay_place_residents(struct kube_replay *replay);

struct kube_verdict {
    struct ranked_nodes ranked;
    size_t best_count; /* The nodes that tie for the highest total. */
    bool agrees;       /* The real node is among those, or the real message is ours. */
    char message[1024];
};

/* Judge the pod against the real `node`, or if that is NULL the real `message`; then follow it. */
struct kube_verdict kube_replay_step(struct kube_replay *replay, guint index, const char *node,
                                     const char *message);

typedef struct kube_replay KubeReplay;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KubeReplay, kube_replay_destroy)

#endif
