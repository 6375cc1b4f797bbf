/* A trouble is kept as the time at which it ends, so that overlapping events need no care. */
#include "sim/agents/node_faults.h"

#include <string.h>

#include "migpolicy/health.h"
#include "sim/engine/eviction.h"
#include "traces/loader/inventory.h"

enum trouble {
    DOWN,
    NO_PLUGIN,
    HUNG,
    HUNG_WITH_MIG,
    CORDONED,
    FAULTS, /* So many end with `recover`. */
    RECONFIGURING = FAULTS,
    STARTING,
    TROUBLES
};

struct node_state {
    int64_t until_ms[TROUBLES];
    int64_t joined_ms; /* When an autoscaler last added or removed it. */
    bool absent;
    bool drain_stalls;                       /* A drain waits for the kubelet to come unstuck. */
    GSequenceIter *refresh;                  /* When its next trouble ends. */
    const struct mig_node_spec *next_layout; /* It waits for GPUs to come free. */
};

/* What a change of MIG layout takes, as mig-parted would make it. */
struct relayout {
    bool changes;
    bool clears[MIG_MAX_GPUS_PER_NODE]; /* The GPUs that have to be free of pods. */
    int64_t duration_ms;
};

struct faults {
    struct engine *engine;
    struct node_state *states;
    int64_t *unhealthy_until_ms; /* By GPU. */
    struct disruption failed;    /* Only what it says of layouts. */
};

static bool has_mig_on(const struct mig_node_spec *node, unsigned gpu)
{
    return node->gpus && node->gpus[gpu].mode != MIG_MODE_OFF;
}

static int64_t instance_count(const struct mig_node_spec *node, unsigned gpu)
{
    return has_mig_on(node, gpu) ? (int64_t)node->gpus[gpu].instance_count : 0;
}

static void relayout_plan(const struct mig_node_spec *from, const struct mig_node_spec *to,
                          const int64_t delays_ms[DELAYS], struct relayout *out)
{
    bool switches_mode = false;
    int64_t slowest_ms = 0;

    out->changes = false;
    for (unsigned gpu = 0; gpu < from->gpu_count; gpu++)
        switches_mode |= has_mig_on(from, gpu) != has_mig_on(to, gpu);
    for (unsigned gpu = 0; gpu < from->gpu_count; gpu++) {
        /* A change of mode anywhere destroys every instance, and Ampere resets all its GPUs. */
        out->clears[gpu] =
            !mig_same_layout(from, to, gpu) ||
            (switches_mode && (has_mig_on(from, gpu) || mig_model_needs_reset(from->model)));
        out->changes |= out->clears[gpu];
        if (out->clears[gpu])
            slowest_ms =
                MAX(slowest_ms, instance_count(from, gpu) * delays_ms[DELAY_DESTROY_INSTANCE] +
                                    instance_count(to, gpu) * delays_ms[DELAY_CREATE_INSTANCE]);
    }
    out->duration_ms =
        delays_ms[DELAY_MIG_MANAGER] + (switches_mode ? delays_ms[DELAY_MIG_MODE] : 0) + slowest_ms;
}

static bool has(const struct faults *faults, uint32_t node, enum trouble trouble)
{
    return faults->states[node].until_ms[trouble] > faults->engine->now_ms;
}

static int64_t *unhealthy_until_ms(const struct faults *faults, uint32_t node)
{
    return &faults->unhealthy_until_ms[mig_node_status(faults->engine->cluster, node)->first_gpu];
}

static void refresh(struct faults *faults, uint32_t node);

static void refresh_now(struct engine *engine, struct timed_task task)
{
    (void)engine;
    ((struct faults *)task.state)->states[task.subject].refresh = NULL;
    refresh(task.state, task.subject);
}

static void refresh_at(struct faults *faults, uint32_t node, int64_t at_ms)
{
    GSequenceIter **task = &faults->states[node].refresh;

    engine_cancel(faults->engine, task);
    if (at_ms != FOR_GOOD)
        *task = engine_schedule(faults->engine, (struct timed_task){at_ms, TASK_NODE, node,
                                                                    refresh_now, .state = faults});
}

static int64_t next_end_ms(const struct faults *faults, const int64_t *until_ms, size_t count,
                           int64_t earliest_ms)
{
    for (size_t i = 0; i < count; i++)
        earliest_ms =
            until_ms[i] > faults->engine->now_ms ? MIN(earliest_ms, until_ms[i]) : earliest_ms;
    return earliest_ms;
}

static void prolong(const struct faults *faults, int64_t *until_ms, int64_t for_ms)
{
    *until_ms = MAX(*until_ms, for_ms == FOR_GOOD ? FOR_GOOD : faults->engine->now_ms + for_ms);
}

static void afflict(struct faults *faults, uint32_t node, enum trouble trouble, int64_t for_ms)
{
    prolong(faults, &faults->states[node].until_ms[trouble], for_ms);
}

/* The driver and plugin then have to start again. */
static void stop_plugin(struct faults *faults, uint32_t node, int64_t for_ms)
{
    afflict(faults, node, NO_PLUGIN,
            for_ms == FOR_GOOD ? for_ms
                               : for_ms + faults->engine->scenario->delays_ms[DELAY_NODE_STARTUP]);
}

static bool is_hung(const struct faults *faults, uint32_t node)
{
    const struct mig_node_spec *spec = mig_node_spec(faults->engine->cluster, node);

    for (unsigned gpu = 0; has(faults, node, HUNG_WITH_MIG) && gpu < spec->gpu_count; gpu++)
        if (has_mig_on(spec, gpu))
            return true;
    return has(faults, node, HUNG);
}

/* Their numbers, since disturbing one pod can end others. */
static GArray *list_residents(const struct faults *faults, uint32_t node)
{
    GArray *pods = g_array_new(false, false, sizeof(uint32_t));

    FOR_EACH_POD_ON(pod, faults->engine, node)
        g_array_append_val(pods, pod->number);
    return pods;
}

static bool uses_any(const struct pod_record *pod, const bool *gpus)
{
    for (uint32_t i = 0; i < pod->held.device_count; i++)
        if (gpus[pod->held.devices[i].gpu])
            return true;
    return false;
}

/* Those that use one of `gpus`; or if that is NULL all, but that an eviction spares DaemonSets. */
static void remove_pods(struct faults *faults, uint32_t node, const bool *gpus,
                        enum pod_state state, const char *reason)
{
    g_autoptr(GArray) pods = list_residents(faults, node);
    int64_t delay_ms =
        state == POD_LOST && !gpus ? faults->engine->scenario->delays_ms[DELAY_NODE_LOSS] : 0;

    for (guint i = 0; i < pods->len; i++) {
        struct pod_record *pod = faults->engine->records[g_array_index(pods, uint32_t, i)];

        if (pod && pod_is_bound(pod) &&
            (gpus ? uses_any(pod, gpus)
                  : state == POD_LOST ||
                        pod_recreated_by(faults->engine, pod) != CONTROLLER_DAEMON_SET))
            pod_disrupt(faults->engine, pod, state, reason, delay_ms);
    }
}

static void drain(struct faults *faults, uint32_t node)
{
    struct node_state *state = &faults->states[node];

    state->drain_stalls = faults->engine->nodes[node].kubelet_is_stuck;
    if (!faults->engine->nodes[node].kubelet_is_stuck)
        remove_pods(faults, node, NULL, POD_EVICTED, "its node was drained");
}

static void unblock(struct faults *faults, uint32_t node)
{
    struct node_state *state = &faults->states[node];

    faults->engine->nodes[node].kubelet_is_stuck = false;
    if (state->drain_stalls && has(faults, node, CORDONED))
        drain(faults, node);
    state->drain_stalls = false;

    g_autoptr(GArray) pods = list_residents(faults, node);

    for (guint i = 0; i < pods->len; i++) {
        struct pod_record *pod = faults->engine->records[g_array_index(pods, uint32_t, i)];

        if (pod && pod->phase == PHASE_BOUND)
            pod_hand_to_kubelet(faults->engine, pod);
    }
}

static bool holds_pods(const struct faults *faults, uint32_t node, const struct relayout *plan)
{
    FOR_EACH_POD_ON(pod, faults->engine, node)
        if (uses_any(pod, plan->clears))
            return true;
    return false;
}

static void change_layout_if_free(struct faults *faults, uint32_t node)
{
    struct node_state *state = &faults->states[node];
    struct relayout plan;

    relayout_plan(mig_node_spec(faults->engine->cluster, node), state->next_layout,
                  faults->engine->scenario->delays_ms, &plan);
    if (holds_pods(faults, node, &plan))
        return;
    mig_cluster_set_layout(faults->engine->cluster, node, g_steal_pointer(&state->next_layout));
    afflict(faults, node, RECONFIGURING, plan.duration_ms);
}

static void set_mig(struct faults *faults, const struct event *event, uint32_t position)
{
    uint32_t node = event->nodes[position];
    struct node_state *state = &faults->states[node];
    struct disruption *disruption = &faults->failed;
    struct relayout plan;

    relayout_plan(mig_node_spec(faults->engine->cluster, node), &event->layouts[position],
                  faults->engine->scenario->delays_ms, &plan);
    state->next_layout = plan.changes ? &event->layouts[position] : NULL;
    if (!holds_pods(faults, node, &plan) || event->if_busy == BUSY_WAIT)
        return;
    if (event->if_busy == BUSY_EVICT) {
        remove_pods(faults, node, plan.clears, POD_EVICTED, "its GPU was given another MIG layout");
        return;
    }
    state->next_layout = NULL;
    afflict(faults, node, RECONFIGURING, faults->engine->scenario->delays_ms[DELAY_MIG_MANAGER]);
    if (!disruption->failed_layout_changes++) {
        disruption->first_failed_node =
            g_intern_string(mig_node_spec(faults->engine->cluster, node)->name);
        disruption->first_failed_ms = faults->engine->now_ms;
    }
}

static void fail_gpus(struct faults *faults, const struct event *event, uint32_t node,
                      uint64_t draw)
{
    uint32_t gpu_count = mig_node_status(faults->engine->cluster, node)->gpu_count;
    bool failed[MIG_MAX_GPUS_PER_NODE] = {0};
    int64_t index = 0;

    FOR_EACH_ITEM(gpu, event->gpus)
        if (field_integer(value_field(gpu), 0, MIG_MAX_GPUS_PER_NODE - 1, &index, NULL))
            failed[index] = true;
    if (!event->gpus && gpu_count)
        failed[draw % gpu_count] = true;
    for (unsigned gpu = 0; gpu < gpu_count; gpu++)
        if (failed[gpu])
            prolong(faults, &unhealthy_until_ms(faults, node)[gpu], event->for_ms);
    if (event->evicts)
        remove_pods(faults, node, failed, POD_LOST, "its GPU failed");
}

static void fail_node(struct faults *faults, uint32_t node, int64_t for_ms)
{
    afflict(faults, node, DOWN, for_ms);
    stop_plugin(faults, node, for_ms);
    remove_pods(faults, node, NULL, POD_LOST, "its node failed");
    faults->engine->nodes[node].kubelet_is_stuck = faults->states[node].drain_stalls = false;
}

static void recover(struct faults *faults, uint32_t node)
{
    bool restarts = has(faults, node, NO_PLUGIN);

    memset(faults->states[node].until_ms, 0, FAULTS * sizeof(int64_t));
    memset(unhealthy_until_ms(faults, node), 0,
           mig_node_status(faults->engine->cluster, node)->gpu_count * sizeof(int64_t));
    if (restarts)
        stop_plugin(faults, node, 0);
}

void faults_apply(struct faults *faults, const struct event *event, uint32_t position,
                  uint64_t draw)
{
    uint32_t node = event->nodes[position];

    if (faults->states[node].absent && event->action != ADD_NODES)
        return;
    switch (event->action) {
    case HANG_PLUGIN:
        afflict(faults, node, event->only_mig ? HUNG_WITH_MIG : HUNG, event->for_ms);
        break;
    case STOP_PLUGIN:
        stop_plugin(faults, node, event->for_ms);
        break;
    case FAIL_NODE:
        fail_node(faults, node, event->for_ms);
        break;
    case FAIL_GPU:
        fail_gpus(faults, event, node, draw);
        break;
    case CORDON:
    case DRAIN:
        afflict(faults, node, CORDONED, event->for_ms);
        if (event->action == DRAIN)
            drain(faults, node);
        break;
    case UNCORDON:
        faults->states[node].until_ms[CORDONED] = 0;
        break;
    case RECOVER:
        recover(faults, node);
        break;
    case ADD_NODES:
        faults->states[node].absent = false;
        afflict(faults, node, STARTING, faults->engine->scenario->delays_ms[DELAY_NODE_STARTUP]);
        break;
    default:
        set_mig(faults, event, position);
    }
    refresh(faults, node);
}

static void refresh(struct faults *faults, uint32_t node)
{
    struct node_state *state = &faults->states[node];
    struct node_record *record = &faults->engine->nodes[node];

    if (state->next_layout)
        change_layout_if_free(faults, node);

    enum mig_service service = state->absent                 ? MIG_ABSENT
                               : has(faults, node, DOWN)     ? MIG_DOWN
                               : has(faults, node, CORDONED) ? MIG_CORDONED
                                                             : MIG_IN_SERVICE;
    bool reconfiguring = state->next_layout || has(faults, node, RECONFIGURING);
    bool offers_none = state->absent || reconfiguring || has(faults, node, NO_PLUGIN) ||
                       has(faults, node, STARTING);
    bool faulty = service != MIG_IN_SERVICE || has(faults, node, NO_PLUGIN);

    mig_cluster_set_service(faults->engine->cluster, node, service);
    for (unsigned gpu = 0; gpu < mig_node_status(faults->engine->cluster, node)->gpu_count; gpu++) {
        bool unhealthy = unhealthy_until_ms(faults, node)[gpu] > faults->engine->now_ms;

        mig_cluster_withhold_gpu(faults->engine->cluster, node, gpu, offers_none || unhealthy);
        faulty |= unhealthy && !offers_none;
    }
    record->obstacle = state->absent   ? NO_CAUSE
                       : faulty        ? CAUSE_NODE_FAULT
                       : reconfiguring ? CAUSE_RECONFIGURATION
                       : offers_none   ? CAUSE_STARTUP
                                       : NO_CAUSE;
    record->plugin_hangs = is_hung(faults, node);
    refresh_at(faults, node,
               next_end_ms(faults, state->until_ms, TROUBLES,
                           next_end_ms(faults, unhealthy_until_ms(faults, node),
                                       mig_node_status(faults->engine->cluster, node)->gpu_count,
                                       FOR_GOOD)));
    if (record->kubelet_is_stuck && !record->plugin_hangs)
        unblock(faults, node);
    engine_note_node(faults->engine, node);
}

/* A change of layout may have been waiting for this pod to leave. */
static void note_release(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct faults *faults = state;

    if (faults->states[pod->held.node].next_layout)
        refresh_at(faults, pod->held.node, engine->now_ms);
}

/* An autoscaler's next node of this name is another machine, with none of the last one's troubles.
 */
static void note_node(void *state, const struct engine *engine, uint32_t node)
{
    struct faults *faults = state;
    bool absent = mig_node_service(engine->cluster, node) == MIG_ABSENT;

    if (absent == faults->states[node].absent)
        return;
    engine_cancel(faults->engine, &faults->states[node].refresh);
    faults->states[node] = (struct node_state){.joined_ms = engine->now_ms, .absent = absent};
    memset(unhealthy_until_ms(faults, node), 0,
           mig_node_status(engine->cluster, node)->gpu_count * sizeof(int64_t));
    if (absent)
        mig_cluster_set_layout(engine->cluster, node,
                               inventory_node(engine->scenario->loader, node));
}

bool faults_reach(const struct faults *faults, uint32_t node, int64_t at_ms)
{
    return !faults->states[node].absent && faults->states[node].joined_ms <= at_ms;
}

struct faults *faults_create(struct engine *engine)
{
    struct faults *faults = ARENA_MAKE(
        engine->arena, struct faults, .engine = engine,
        .states = ARENA_NEW(engine->arena, struct node_state, mig_node_count(engine->cluster)),
        .unhealthy_until_ms = ARENA_NEW(engine->arena, int64_t, mig_gpu_count(engine->cluster)));

    struct observer observer = {.on_node = note_node};

    for (guint i = 0; i < engine->scenario->events->len; i++)
        if (event_at(engine->scenario, i)->layouts)
            observer.on[STEP_RELEASED] = note_release;
    engine_watch(engine, &observer, faults);
    for (uint32_t node = 0; node < mig_node_count(engine->cluster); node++) {
        faults->states[node].absent = inventory_joins_ms(engine->scenario->loader, node) > 0;
        if (faults->states[node].absent)
            refresh(faults, node);
    }
    return faults;
}

void faults_conclude(const struct faults *faults, struct disruption *disruption)
{
    disruption->failed_layout_changes = faults->failed.failed_layout_changes;
    disruption->first_failed_node = faults->failed.first_failed_node;
    disruption->first_failed_ms = faults->failed.first_failed_ms;
}
