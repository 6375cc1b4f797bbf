#include "sim/engine/attempt.h"

#include "sim/engine/admission.h"
#include "sim/engine/preemption.h"
#include "sim/engine/seams_private.h"

/* If it succeeds, the decision is the pod's `held`. */
static inline enum mig_status commit(struct engine *engine, struct pod_record *pod,
                                     const struct mig_pod *wanted,
                                     const struct mig_decision *decision, bool in_trial)
{
    const struct mig_node_status *node = mig_node_status(engine->cluster, decision->node);
    int64_t units_before = node->held_units;
    enum mig_status status =
        in_trial ? mig_trial_place(engine->compiled->trial, engine->scheduler, wanted, decision)
                 : mig_cluster_commit(engine->cluster, wanted, decision);

    if (status != MIG_OK)
        return status;
    if (decision->device_count > pod->device_capacity) {
        pod->device_capacity = MAX(decision->device_count, 2 * pod->device_capacity);
        pod->held.devices = pod->device_capacity == 1
                                ? &pod->only_device
                                : ARENA_NEW(engine->arena, struct mig_device, pod->device_capacity);
    }
    pod->held.node = decision->node;
    pod->held.device_count = decision->device_count;
    for (uint32_t i = 0; i < decision->device_count; i++)
        pod->held.devices[i] = decision->devices[i];
    pod->held_units = node->held_units - units_before;
    pod->first_gpu = node->first_gpu + (decision->device_count ? decision->devices->gpu : 0);
    if (!in_trial)
        mig_scheduler_observe(engine->scheduler, MIG_POD_PLACED, wanted, decision);
    return MIG_OK;
}

/* The policy still chooses the devices. */
G_GNUC_NO_INLINE static bool take_first_choice(struct engine *engine, struct pod_record *pod,
                                               const struct mig_pod *wanted, bool in_trial)
{
    struct mig_pod there = *wanted;
    struct mig_decision decision;

    there.bound = true;
    there.node = shape_of(engine, pod)->traits->first_choice - 1;
    return !wanted->bound && !pod->has_started &&
           mig_scheduler_fits(engine->scheduler, wanted, there.node) &&
           mig_scheduler_decide(engine->scheduler, &there, &decision) == MIG_OK &&
           commit(engine, pod, wanted, &decision, in_trial) == MIG_OK;
}

static inline bool ask_policy(struct engine *engine, struct pod_record *pod,
                              const struct mig_pod *wanted, bool in_trial)
{
    /* A pod of the starting state keeps the devices that it really has, if it can. */
    const struct mig_decision *recorded =
        wanted->bound ? shape_of(engine, pod)->source->held : NULL;
    struct mig_decision decision;

    if (recorded && commit(engine, pod, wanted, recorded, in_trial) == MIG_OK)
        return true;
    if (shape_of(engine, pod)->traits->first_choice && engine->compiled->takes_first_choices &&
        take_first_choice(engine, pod, wanted, in_trial))
        return true;

    enum mig_status status = mig_scheduler_decide(engine->scheduler, wanted, &decision);

    if (status == MIG_OK)
        status = commit(engine, pod, wanted, &decision, in_trial);
    if (status == MIG_NO_PLACE) {
        int64_t after_ms = MIN(mig_scheduler_retry_ms(engine->scheduler), TIME_LIMIT_MS);

        if (after_ms)
            private_of(engine)->retry_ms =
                MIN(private_of(engine)->retry_ms, engine->now_ms + after_ms);
    } else if (status != MIG_OK) {
        fail_on_pod(engine, pod, status == MIG_NO_MEMORY ? "cannot decide" : "illegal decision",
                    status);
    }
    return status == MIG_OK;
}

bool attempt_in_trial(struct engine *engine, struct pod_record *pod, const struct mig_pod *wanted)
{
    return ask_policy(engine, pod, wanted, true);
}

void attempt_lift(const struct engine *engine, const struct pod_record *pod)
{
    require_memory(
        mig_trial_lift(engine->compiled->trial, &shape_of(engine, pod)->pod, &pod->held));
}

bool attempt_commit(struct engine *engine, struct pod_record *pod,
                    const struct mig_decision *decision)
{
    enum mig_status status = commit(engine, pod, &shape_of(engine, pod)->pod, decision, false);

    if (status != MIG_OK)
        fail_on_pod(engine, pod, "illegal move", status);
    return status == MIG_OK;
}

static void bind_gang(struct engine *engine, const struct gang *gang)
{
    FOR_EACH_MEMBER(member, engine, gang)
        pod_bind(engine, member);
    /* Those that their node refuses go first, so that no other has started by then. */
    FOR_EACH_MEMBER(member, engine, gang)
        if (pod_will_be_refused(engine, member))
            pod_hand_to_kubelet(engine, member);
    FOR_EACH_MEMBER(member, engine, gang)
        if (member->phase == PHASE_BOUND)
            pod_hand_to_kubelet(engine, member);
    gang_release_followers(engine, gang);
}

void attempt_bind(struct engine *engine, struct pod_record *pod)
{
    if (pod->phase == PHASE_QUEUED)
        pod_dequeue(engine, pod);
    if (shape_of(engine, pod)->gang) {
        bind_gang(engine, shape_of(engine, pod)->gang);
    } else {
        pod_bind(engine, pod);
        pod_hand_to_kubelet(engine, pod);
    }
}

uint32_t first_usable_node(const struct mig_cluster *cluster, const struct mig_scheduler *scheduler,
                           const struct mig_pod *pod)
{
    uint32_t node = mig_cluster_next_fit(cluster, pod, 0);

    while (node != MIG_NO_NODE && !mig_scheduler_fits(scheduler, pod, node))
        node = mig_cluster_next_fit(cluster, pod, node + 1);
    return node;
}

bool attempt_could_succeed(const struct engine *engine, const struct mig_pod *pod)
{
    uint32_t *last_fit = &private_of(engine)->last_fit;

    if (*last_fit == MIG_NO_NODE || !mig_scheduler_fits(engine->scheduler, pod, *last_fit))
        *last_fit = first_usable_node(engine->cluster, engine->scheduler, pod);
    return *last_fit != MIG_NO_NODE;
}

void attempt_member_places(const struct engine *engine, const struct pod_record *pod,
                           GArray *places)
{
    const struct gang alone = {.member_count = 1, .members = (uint32_t[]){pod->number}};
    const struct gang *gang = shape_of(engine, pod)->gang ? shape_of(engine, pod)->gang : &alone;

    g_array_set_size(places, 0);
    FOR_EACH_MEMBER(member, engine, gang) {
        struct member_place place = member_place_of(shape_of(engine, member), member->number);

        g_array_append_val(places, place);
    }
}

/* A policy places one pod at a time, and may leave a later member no room. Then it is given less
 * to choose. */
enum freedom {
    ANY_NODE,
    ANY_DEVICES, /* On the nodes that the search found. */
    NO_CHOICE,
};

static bool place_without_policy(struct engine *engine, struct pod_record *pod,
                                 const struct mig_pod *wanted)
{
    struct mig_decision decision;

    return mig_scheduler_decide(compiled_plain_scheduler(engine->compiled), wanted, &decision) ==
               MIG_OK &&
           !mig_short_of_devices(wanted->request, &decision) &&
           commit(engine, pod, wanted, &decision, true) == MIG_OK;
}

/* Unless it is PLACED, the cluster is as before. */
static enum attempt place_members(struct engine *engine, const GArray *places, enum freedom freedom)
{
    const struct member_place *place = (const void *)places->data;
    size_t mark = mig_trial_begin(engine->compiled->trial);
    enum attempt attempt = PLACED;
    guint count = 0;

    for (; count < places->len; count++) {
        struct pod_record *member = engine->records[place[count].member];
        struct mig_pod wanted = place[count].pod;

        wanted.bound |= freedom != ANY_NODE;
        wanted.node = freedom != ANY_NODE ? place[count].node : wanted.node;
        if (!(freedom == NO_CHOICE ? place_without_policy : attempt_in_trial)(engine, member,
                                                                              &wanted)) {
            attempt = attempt_could_succeed(engine, &wanted) ? DECLINED : NO_ROOM;
            break;
        }
        if (freedom == ANY_NODE && place[count].needs_own_node)
            mig_scheduler_avoid(engine->scheduler, member->held.node, true);
    }
    for (guint i = 0; freedom == ANY_NODE && i < count; i++)
        if (place[i].needs_own_node)
            mig_scheduler_avoid(engine->scheduler, engine->records[place[i].member]->held.node,
                                false);
    (attempt == PLACED ? mig_trial_keep : mig_trial_roll_back)(engine->compiled->trial, mark);
    return attempt;
}

/* A search costs a step for each member, and a count next to nothing once it is kept anyway. */
static bool is_ruled_out(const struct engine *engine, const struct pod_record *pod)
{
    const struct gang *gang = shape_of(engine, pod)->gang;

    return pod->phase == PHASE_QUEUED && !engine->scenario->takes_no_shortcuts &&
           !mig_trial_begin(engine->compiled->trial) && gang_is_whole(engine, gang) &&
           !supplies_may_hold(engine->supplies, gang);
}

static enum attempt attempt_gang(struct engine *engine, struct pod_record *pod)
{
    if (is_ruled_out(engine, pod))
        return NO_ROOM;

    g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct member_place));
    enum attempt attempt = NO_ROOM;

    attempt_member_places(engine, pod, places);
    if (!gang_find_nodes(engine->compiled, (void *)places->data, places->len))
        return NO_ROOM;
    for (enum freedom freedom = ANY_NODE; attempt == NO_ROOM && freedom <= NO_CHOICE; freedom++)
        attempt = place_members(engine, places, freedom);
    if (attempt != PLACED)
        return DECLINED;
    attempt_bind(engine, pod);
    return PLACED;
}

/* Evicting a peer may open other nodes too, but kube-scheduler first tries that of the victims. */
__attribute__((cold)) static bool try_nominated_node(struct engine *engine, struct pod_record *pod,
                                                     uint32_t node)
{
    struct mig_pod wanted = shape_of(engine, pod)->pod;
    size_t mark = mig_trial_begin(engine->compiled->trial);

    wanted.bound = true;
    wanted.node = node;

    bool placed = attempt_in_trial(engine, pod, &wanted);

    mig_trial_keep(engine->compiled->trial, mark);
    return placed;
}

enum attempt attempt_pod(struct engine *engine, struct pod_record *pod, bool may_preempt)
{
    const struct compiled_shape *shape = shape_of(engine, pod);

    if (shape->gang)
        return attempt_gang(engine, pod);
    while (!ask_policy(engine, pod, &shape->pod, false)) {
        if (engine->error || attempt_could_succeed(engine, &shape->pod))
            return DECLINED;

        uint32_t node = may_preempt ? preemption_make_room(engine, pod) : MIG_NO_NODE;

        if (node == MIG_NO_NODE)
            return NO_ROOM;
        if (shape->minds_peers && try_nominated_node(engine, pod, node))
            break;
    }
    attempt_bind(engine, pod);
    return PLACED;
}

enum attempt attempt_or_enqueue(struct engine *engine, struct pod_record *pod, bool may_try)
{
    enum attempt attempt = may_try ? attempt_pod(engine, pod, true) : NO_ROOM;

    if (attempt != PLACED)
        pod_enqueue(engine, pod);
    return attempt;
}
